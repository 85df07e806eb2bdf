package l1_test

import (
	"encoding/csv"
	"maps"
	"math"
	"os"
	"path/filepath"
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

// functions are those that the references sample, by the start of their names.
var functions = map[string]model.Func{
	"exp": funcs.ExpCos,
	"log": funcs.LogSin(1),
	"rat": funcs.Rational,
	"hal": funcs.Halfspace,
}

// references returns the full set of problems if that is beside the checkout, and otherwise its smallest.
func references(t testing.TB) []*reference {
	folder := numtest.ReferenceOr(t, "l1", "testdata")
	var byName map[string]*reference
	numtest.ReadJSON(t, filepath.Join(folder, "optima.json"), &byName)
	if len(byName) == 0 {
		t.Fatal("there are no reference problems")
	}
	var all []*reference
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		r := byName[name]
		r.name = name
		r.f = functions[name[:3]]
		r.pose(t, readTable(t, filepath.Join(folder, name+".csv")))
		all = append(all, r)
	}
	return all
}

// readTable returns the numbers below a file's header.
func readTable(t testing.TB, path string) *mat.Dense {
	text := numtest.Must(os.ReadFile(path))(t)
	rows := numtest.Must(csv.NewReader(strings.NewReader(string(text))).ReadAll())(t)[1:]
	table := mat.NewDense(len(rows), len(rows[0]), nil)
	for i, row := range rows {
		for j, field := range row {
			table.Set(i, j, numtest.Must(strconv.ParseFloat(field, 64))(t))
		}
	}
	return table
}

// pose sets up the problem from samples, whose last column has the values.
func (r *reference) pose(t testing.TB, samples *mat.Dense) {
	m, _ := samples.Dims()
	set := numtest.Must(poly.HyperbolicCross(r.D, r.S, nil))(t)
	r.basis = numtest.Must(poly.NewBasis(set, nil, ""))(t)
	scale := 1 / math.Sqrt(float64(m))
	X := samples.Slice(0, m, 0, r.D).(*mat.Dense)
	r.problem.A = numtest.Must(r.basis.Matrix(t.Context(), X, scale))(t)
	for i := range m {
		r.problem.B = append(r.problem.B, scale*samples.At(i, r.D))
	}
	if r.Weighted {
		r.problem.Weights = r.basis.Weights()
	}
}

func (r *reference) goal() l1.Goal { return l1.Goal{Form: l1.BPDN, Value: r.Eta} }

func (r *reference) functionError(t testing.TB, x []float64) float64 {
	p := numtest.Must(poly.New(r.basis, mat.NewDense(len(x), 1, x)))(t)
	return numtest.Must(quad.Error(t.Context(), r.f, p, dist.Distribution{Marginals: dist.Cube(r.D)}, nil))(t).RelL2
}
