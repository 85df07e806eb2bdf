package l1_test

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/funcs"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/quad"
)

// A reference is a basis pursuit problem with an optimum certified elsewhere.
type reference struct {
	D, S           int
	Weighted       bool
	Eta, Objective float64
	Error          float64 `json:"rel_l2_error"`

	name    string
	f       model.Func
	basis   poly.Basis
	problem l1.Problem
}

func references(t testing.TB) []*reference {
	var byName map[string]*reference
	if err := json.Unmarshal(numtest.Must(os.ReadFile(numtest.Reference(t, "l1/optima.json")))(t), &byName); err != nil {
		t.Fatal(err)
	}
	var all []*reference
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		r := byName[name]
		text := numtest.Must(os.ReadFile(numtest.Reference(t, "l1/"+name+".csv")))(t)
		rows := numtest.Must(csv.NewReader(strings.NewReader(string(text))).ReadAll())(t)[1:]
		table := mat.NewDense(len(rows), r.D+1, nil)
		table.Apply(func(i, j int, _ float64) float64 { return numtest.Must(strconv.ParseFloat(rows[i][j], 64))(t) }, table)
		r.name = name
		r.f = map[string]model.Func{"exp": funcs.ExpCos, "log": funcs.LogSin(1), "rat": funcs.Rational, "hal": funcs.Halfspace}[name[:3]]
		r.basis = numtest.Must(poly.NewBasis(numtest.Must(poly.HyperbolicCross(r.D, r.S, nil))(t), nil, ""))(t)
		scale := 1 / math.Sqrt(float64(len(rows)))
		r.problem.A = numtest.Must(r.basis.Matrix(t.Context(), table.Slice(0, len(rows), 0, r.D).(*mat.Dense), scale))(t)
		for i := range rows {
			r.problem.B = append(r.problem.B, scale*table.At(i, r.D))
		}
		if r.Weighted {
			r.problem.Weights = r.basis.Weights()
		}
		all = append(all, r)
	}
	return all
}

func (r *reference) goal() l1.Goal { return l1.Goal{Form: l1.BPDN, Value: r.Eta} }

func (r *reference) functionError(t testing.TB, x []float64) float64 {
	p := numtest.Must(poly.New(r.basis, mat.NewDense(len(x), 1, x)))(t)
	return numtest.Must(quad.Error(t.Context(), r.f, p, dist.Cube(r.D), nil))(t).RelL2
}
