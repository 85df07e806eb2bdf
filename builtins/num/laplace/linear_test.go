package laplace

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/simd"
)

// linear has its inputs as its features.
type linear struct{ *model.Constant }

func (l linear) FeatureCount() int { return l.Inputs }

func (l linear) FillFeatures(_ context.Context, dst simd.Matrix[float64], X *mat.Dense) error {
	linalg.ViewOf(X).T().CopyTo(dst, 1)
	return nil
}

// The variance is x' (X'X / noise + I / prior)^-1 x, with more samples than parameters and with fewer.
func TestVarianceOfALinearModel(t *testing.T) {
	const d, prior, noise = 20, 3, 0.01
	for _, rows := range []int{50, 8} {
		rng := numtest.Random(1)
		X := mat.NewDense(rows, d, numtest.Uniform(rng, rows*d))
		T := mat.NewDense(300, d, numtest.Uniform(rng, 300*d))
		var precision, covariance mat.Dense
		precision.Mul(X.T(), X)
		precision.Scale(1/noise, &precision)
		for j := range d {
			precision.Set(j, j, precision.At(j, j)+1.0/prior)
		}
		if err := covariance.Inverse(&precision); err != nil {
			t.Fatal(err)
		}
		want := make([]float64, 300)
		for i := range want {
			want[i] = mat.Inner(T.RowView(i), &covariance, T.RowView(i))
		}
		p := &Posterior{Points: X, Prior: prior, Noise: noise}
		got := numtest.Must(p.Variance(t.Context(), linear{&model.Constant{Inputs: d}}, T))(t)
		numtest.Close(t, "variance", got.RawMatrix().Data, want, 1e-10)
	}
}
