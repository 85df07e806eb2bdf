package poly

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/model/modeltest"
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
	if got := b.degreeLimits(b.design(s, s.Len()))[0]; got != 5 {
		t.Errorf("the limit is %d", got)
	}
}

// On a domain with every kind of coordinate, and with fewer points than terms.
func TestValuesAndGradientsDetermineAPolynomial(t *testing.T) {
	p := randomPolynomial(t)
	s := model.Samples{X: draw(t, 100, mixed, 3)}
	s.Y = numtest.Must(p.Eval(t.Context(), s.X))(t)
	s.G = numtest.Must(p.Gradient(t.Context(), s.X))(t)
	want := p.Coefficients.RawMatrix().Data
	fitted, rank, err := LeastSquaresAndRank(t.Context(), s, p.Basis)
	if err != nil || rank != p.Len() {
		t.Fatalf("rank %d, %v", rank, err)
	}
	numtest.Close(t, "least squares", fitted.Coefficients.RawMatrix().Data, want, 1e-10)
	for _, joint := range []bool{false, true} {
		sensed, _, err := Sense(t.Context(), s, p.Basis, Sensing{Weighted: true, Joint: joint, Truth: p})
		if err != nil {
			t.Fatal(err)
		}
		numtest.Close(t, "sensing", sensed.Coefficients.RawMatrix().Data, want, 1e-10)
	}
}

func TestContradictions(t *testing.T) {
	b := numtest.Must(NewBasis(Set{Inputs: 2}, nil, ""))(t)
	for name, c := range map[string]struct {
		mix   []float64
		input int // that is wrong, or -1 for none
	}{
		"sound":   {[]float64{1, 0, 0, 1}, -1},
		"sign":    {[]float64{1, 0, 0, -1}, 1},
		"unit":    {[]float64{2, 0, 0, 1}, 0},
		"swapped": {[]float64{0, 1, 1, 0}, 0},
	} {
		s := exponential(draw(t, 40, b.Domain, 1))
		s.G.Mul(mat.DenseCopyOf(s.G), mat.NewDense(2, 2, c.mix))
		found := numtest.Must(b.Contradiction(t.Context(), s))(t)
		if (found == nil) != (c.input < 0) || found != nil && name != "swapped" && found.Input != c.input {
			t.Errorf("%s: %+v", name, found)
		}
	}
}

func TestAVarianceWithGradientsSurvivesItsFile(t *testing.T) {
	box := dist.Cube(2)
	s := exponential(draw(t, 8, box, 1))
	fitted := numtest.Must(adaptive(model.Problem{Inputs: box})[0].Fit(t.Context(), s))(t)
	modeltest.Run(t, fitted.Model, model.Families{Family}, draw(t, 9, box, 2))
}
