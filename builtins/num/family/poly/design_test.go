package poly

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

// exponential returns samples of exp(sum of x_j / (j + 1)), with their derivatives.
func exponential(X *mat.Dense) model.Samples {
	m, d := X.Dims()
	s := model.Samples{X: X, Y: mat.NewDense(m, 1, nil), G: mat.NewDense(m, d, nil)}
	for i := range m {
		sum := 0.0
		for j, x := range X.RawRowView(i) {
			sum += x / float64(j+1)
		}
		s.Y.Set(i, 0, math.Exp(sum))
		for j := range d {
			s.G.Set(i, j, math.Exp(sum)/float64(j+1))
		}
	}
	return s
}

func TestGradientsCutTheErrorAndTheVariance(t *testing.T) {
	box := dist.Cube(4)
	estimator := adaptive(model.Problem{Inputs: box})[0]
	test := exponential(draw(t, 400, box, 2))
	judge := func(s model.Samples) (missed, claimed float64) {
		fitted := numtest.Must(estimator.Fit(t.Context(), s))(t)
		R := numtest.Must(fitted.Eval(t.Context(), test.X))(t)
		R.Sub(R, test.Y)
		V := numtest.Must(model.Variance(t.Context(), fitted.Model, test.X))(t)
		return mat.Norm(R, 2), math.Sqrt(mat.Sum(V))
	}
	s := exponential(draw(t, 40, box, 1))
	missed, claimed := judge(s)
	alone, _ := judge(model.Samples{X: s.X, Y: s.Y})
	if missed > alone/10 || claimed > 10*missed || claimed < missed/10 {
		t.Errorf("with gradients the error is %.2g, and is claimed to be %.2g; without, %.2g", missed, claimed, alone)
	}
}

// Hermite interpolation: three values and three slopes determine a quintic.
func TestSlopesDoubleTheDegreeLimit(t *testing.T) {
	b := numtest.Must(NewBasis(Set{Inputs: 1}, nil, ""))(t)
	s := exponential(model.Column([]float64{-1, 0, 1, 1}))
	if got := b.design(s, s.Len()).degreeLimits()[0]; got != 5 {
		t.Errorf("the limit is %d", got)
	}
}
