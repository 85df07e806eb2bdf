package quad

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/funcs"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ortho"
)

func grid(t testing.TB, d, level int) *Rule {
	return numtest.Must(SparseGrid(t.Context(), dist.Cube(d), level))(t)
}

func pointwise(f func(x []float64) float64) model.Of {
	return func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		Y := mat.NewDense(X.RawMatrix().Rows, 1, nil)
		Y.Apply(func(i, _ int, _ float64) float64 { return f(X.RawRowView(i)) }, Y)
		return Y, nil
	}
}

func integral(t testing.TB, r *Rule, f model.Func) float64 {
	terms := numtest.Must(f.Eval(t.Context(), r.Points))(t).RawMatrix().Data
	floats.Mul(terms, r.Weights)
	return floats.SumCompensated(terms)
}

func TestThePapersGrids(t *testing.T) {
	for _, c := range []struct{ d, level, points int }{
		{1, 16, 65537}, {2, 15, 311297}, {4, 12, 643073}, {8, 9, 1863937},
	} {
		r := grid(t, c.d, c.level)
		if len(r.Weights) != c.points {
			t.Errorf("d=%d: %d points, want %d", c.d, len(r.Weights), c.points)
		}
		numtest.Near(t, "sum", floats.SumCompensated(r.Weights), 1, 1e-12)
	}
}

func TestGridsAgreeWithTasmanian(t *testing.T) {
	var ref struct {
		Grids []struct {
			D, Level, Points int
			SumAbs           float64 `json:"sum_abs_weights"`
			Integral         float64 `json:"quad_f13"`
		}
		Full []struct {
			D, Level int
			Points   [][]float64
			Weights  []float64
		} `json:"full_grids"`
	}
	numtest.ReadJSON(t, "testdata/sparse-grids.json", &ref)
	if len(ref.Grids) == 0 || len(ref.Full) == 0 {
		t.Fatal("there are no reference grids")
	}
	for _, c := range ref.Grids {
		r := grid(t, c.D, c.Level)
		if c.D == 100 && c.Level == 2 {
			// TASMANIAN's sum is off by 3e-10. In closed form the corners, the inner and outer points on
			// the axes and the centre give:
			c.SumAbs = 550 + 160.0/3 + 3280.0/3 + 491
		}
		got := []float64{float64(len(r.Weights)), floats.Norm(r.Weights, 1), integral(t, r, funcs.ExpCos)}
		numtest.Close(t, fmt.Sprint(c.D, c.Level), got, []float64{float64(c.Points), c.SumAbs, c.Integral}, 5e-11)
	}
	for _, c := range ref.Full {
		r := grid(t, c.D, c.Level)
		numtest.Close(t, "points", r.Points.RawMatrix().Data, slices.Concat(c.Points...), 1e-14)
		numtest.Close(t, "weights", r.Weights, c.Weights, 1e-14)
	}
}

func TestHighLevelsKeepPositiveWeights(t *testing.T) {
	for level := 16; level <= 18; level++ {
		r := grid(t, 1, level)
		if least := slices.Min(r.Weights); least <= 0 {
			t.Errorf("level %d has the weight %g", level, least)
		}
		numtest.Near(t, "sum", floats.SumCompensated(r.Weights), 1, 1e-14)
		power := pointwise(func(x []float64) float64 { return math.Pow(x[0], 1000) })
		numtest.Near(t, "x^1000", integral(t, r, power), 1.0/1001, 1e-14)
	}
}

func TestMappedRules(t *testing.T) {
	r := numtest.Must(SparseGrid(t.Context(), dist.Joint{dist.Uniform{Low: 0.9, High: 1.1}}, 1))(t)
	numtest.Close(t, "weights", r.Weights, []float64{1.0 / 6, 2.0 / 3, 1.0 / 6}, 1e-15)
	numtest.Close(t, "points", r.Points.RawMatrix().Data, []float64{0.9, 1, 1.1}, 0)
	for _, c := range []struct {
		in          dist.Marginal
		n           int
		power, want float64
	}{
		{dist.Uniform{Low: 0, High: 1}, 129, 200, 1.0 / 201},
		{dist.Uniform{Low: 0, High: 1}, 1, 1, 0.5},
		{dist.Normal{Mean: 0, Std: 2}, 4, 6, 15 * 64},
		{dist.Normal{Mean: 0, Std: 1}, ortho.MaxHermitePoints, 4, 3},
		{dist.LogNormal{Mean: 0, Std: 1}, 30, 1, math.Exp(0.5)},
		{dist.Arcsine{Low: -1, High: 1}, 3, 4, 3.0 / 8},
	} {
		r := numtest.Must(Gauss(dist.Joint{c.in}, c.n))(t)
		got := integral(t, r, pointwise(func(x []float64) float64 { return math.Pow(x[0], c.power) }))
		numtest.Near(t, c.in.Spec().String(), got/c.want, 1, 1e-13)
	}
}

func TestHugeRulesAreRefused(t *testing.T) {
	_, err := SparseGrid(t.Context(), dist.Cube(100), 12)
	numtest.Refused(t, err, "of memory")
	_, err = Gauss(dist.Cube(1000), 10)
	numtest.Refused(t, err, "of memory")
}

func TestErrorTrustsAGridOnlyWhenItIsRight(t *testing.T) {
	one := pointwise(func([]float64) float64 { return 1 })
	r := grid(t, 8, 5)
	perturbed := pointwise(func(x []float64) float64 { return 1 + 1e-8*x[0]*x[1] })
	smooth := numtest.Must(Error(t.Context(), one, perturbed, independent(r.Domain), r))(t)
	if smooth.Method != "grid" {
		t.Errorf("a smooth difference was measured by %s", smooth.Method)
	}
	numtest.Near(t, "smooth", smooth.RelL2*3e8, 1, 1e-6)
	numtest.Near(t, "largest", smooth.LInf*1e8, 1, 1e-6)

	for _, rule := range []*Rule{r, nil} {
		jump := numtest.Must(Error(t.Context(), one, funcs.Halfspace, independent(r.Domain), rule))(t)
		if jump.Method != "qmc" || math.Abs(jump.GridRelL2-math.Sqrt(0.5)) < 0.05 {
			t.Errorf("a jump was measured by %s, and by the grid as %g", jump.Method, jump.GridRelL2)
		}
		numtest.Near(t, "jump", jump.RelL2, math.Sqrt(0.5), 0.005)
	}
}

func TestErrorFindsNarrowFeaturesAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-200, 1, 1e200} {
		strip := pointwise(func(x []float64) float64 {
			if math.Abs(x[0]+x[1]) < 1e-3 { // a thousandth of the square
				return 0
			}
			return scale
		})
		constant := pointwise(func([]float64) float64 { return scale })
		d := numtest.Must(Error(t.Context(), constant, strip, independent(dist.Cube(2)), nil))(t)
		numtest.Near(t, "strip", d.RelL2/math.Sqrt(1e-3), 1, 0.015)
	}
	logarithm := pointwise(func(x []float64) float64 { return math.Log(x[0]) })
	_, err := Error(t.Context(), funcs.ExpCos, logarithm, independent(dist.Cube(1)), nil)
	numtest.Refused(t, err, "g is NaN at the point")
}

func independent(dom dist.Joint) dist.Distribution { return dist.Distribution{Marginals: dom} }
