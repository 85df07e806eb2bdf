package dnn

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/funcs"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

// line returns samples of offset + slope x.
func line(offset, slope float64) Data {
	X := model.Column(numtest.Uniform(numtest.Random(1), 32))
	var Y mat.Dense
	Y.Apply(func(_, _ int, x float64) float64 { return offset + slope*x }, X)
	return Data{X: X, Y: &Y}
}

func TestConvergenceMeansASmallRelativeError(t *testing.T) {
	for _, optimizer := range []Optimizer{"adam", "sgd", "rmsprop", "lbfgs"} {
		o := Recipe(0, 1, !optimizer.SecondOrder())
		o.Widths, o.Optimizer, o.Epochs, o.Rate, o.Tol, o.ScaleTol = nil, optimizer, 3000, 0.1, 5e-7, true
		problems := []Problem{{Data: line(0, 1)}, {Data: line(0, 1e-3)}, {Data: line(0, 1e-30)}, {Data: line(1, 1e-4)}}
		networks := numtest.Must(TrainAll(t.Context(), problems, o))(t)
		if networks[1].Record.Status != Converged {
			t.Errorf("%s: a small line ended as %q", optimizer, networks[1].Record.Status)
		}
		for i, n := range networks {
			Y := problems[i].Y
			residual := numtest.Must(n.Eval(t.Context(), problems[i].X))(t)
			residual.Sub(residual, Y)
			size := mat.Norm(residual, 2) / math.Sqrt(32)
			allowed := min(0.01*mat.Norm(Y, 2)/math.Sqrt(32), 0.1*(mat.Max(Y)-mat.Min(Y)))
			if n.Record.Status == Converged && size > allowed {
				t.Errorf("%s: problem %d converged with an error of %g, above %g", optimizer, i, size, allowed)
			}
		}
	}
}

func TestThePapersFunctionsKeepItsTolerance(t *testing.T) {
	o := Recipe(5, 50, true)
	o.ScaleTol = true
	for _, d := range []int{1, 2, 4, 8} {
		X := mat.NewDense(200, d, numtest.Uniform(numtest.Random(2), 200*d))
		for i, f := range []model.Func{funcs.ExpCos, funcs.Rational, funcs.Halfspace} {
			got := o.tolerance(numtest.Must(f.Eval(t.Context(), X))(t))
			if got != 5e-7 {
				t.Errorf("function %d in %d dimensions has the tolerance %g", i, d, got)
			}
		}
	}
}

func TestTheSmallestOutputSetsTheTolerance(t *testing.T) {
	o := Options{Tol: 1, ScaleTol: true}
	Y := mat.NewDense(2, 3, []float64{0, 5, 0.025, 0, -5, -0.025})
	numtest.Near(t, "scaled", o.tolerance(Y), 1.0/16, 0)
	o.ScaleTol = false
	numtest.Near(t, "as given", o.tolerance(Y), 1, 0)
}
