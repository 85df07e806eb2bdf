package dist_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/numtest"
)

func TestCopulaMapsScoresByItsFactor(t *testing.T) {
	copula := numtest.Must(dist.NewCopula(mat.NewDense(2, 2, []float64{1, 0.6, 0.6, 1})))(t)
	marginals := dist.Joint{dist.Normal{Mean: 1, Std: 2}, dist.LogNormal{Mean: 0, Std: 0.5}}
	d := dist.Distribution{Marginals: marginals, Copula: copula}
	Z := mat.NewDense(1, 2, []float64{1, 2})
	X := d.AtScores(Z)
	second := math.Exp(0.5 * (0.6*1 + 0.8*2))
	numtest.Close(t, "the point", X.RawRowView(0), []float64{3, second}, 1e-14)
	G := d.Pullback(Z, X, mat.NewDense(1, 2, []float64{1, 1}))
	numtest.Close(t, "the sum's gradient", G.RawRowView(0), []float64{2 + 0.3*second, 0.4 * second}, 1e-13)
}

func TestCopulaRefusesWhatIsNoCorrelationMatrix(t *testing.T) {
	for want, entries := range map[string][]float64{
		"1 on its diagonal":     {2, 0, 0, 0, 1, 0, 0, 0, 1},
		"is symmetric":          {1, 0.5, 0, 0.2, 1, 0, 0, 0, 1},
		"above -1 and below 1":  {1, 1.5, 0, 1.5, 1, 0, 0, 0, 1},
		"not positive definite": {1, 0.9, 0.9, 0.9, 1, -0.9, 0.9, -0.9, 1},
	} {
		_, err := dist.NewCopula(mat.NewDense(3, 3, entries))
		numtest.Refused(t, err, want)
	}
}
