package uq

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
)

// modes is a model that can only be evaluated.
type modes struct {
	model.Model
	inputs, rank int
	at           func(z, x []float64)
}

func (m modes) Dims() (inputs, outputs int) { return m.inputs, m.rank }

func (m modes) Eval(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
	Z := mat.NewDense(X.RawMatrix().Rows, m.rank, nil)
	for i := range X.RawMatrix().Rows {
		m.at(Z.RawRowView(i), X.RawRowView(i))
	}
	return Z, nil
}

// A field is a reduced model. Its Model is the latent one.
type field struct {
	model.Model
	basis  *mat.Dense
	centre []float64
}

func (f field) Reduction() (model.Model, *mat.Dense, []float64) { return f.Model, f.basis, f.centre }

// whole returns the field as a function that hides its reduction.
func (f field) whole() model.Func {
	return model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		Z, err := f.Eval(ctx, X)
		var Y mat.Dense
		Y.Mul(Z, f.basis)
		for i := range Y.RawMatrix().Rows {
			floats.Add(Y.RawRowView(i), f.centre)
		}
		return &Y, err
	})
}

// sines returns a field on a line with a sine for each latent value. Its first output is constant, and its last is so
// but for rounding.
func sines(latent model.Model, outputs int, size float64) field {
	_, rank := latent.Dims()
	f := field{latent, mat.NewDense(rank, outputs, nil), make([]float64, outputs)}
	for k := range outputs {
		at := float64(k) / float64(outputs-1)
		f.centre[k] = size * (1 + at)
		for i := range rank {
			f.basis.Set(i, k, size*math.Sin(float64(i+1)*math.Pi*at))
		}
	}
	return f
}

// correlated has the values x0, x1 and x0 + x0 x2.
var correlated = modes{inputs: 3, rank: 3, at: func(z, x []float64) { z[0], z[1], z[2] = x[0], x[1], x[0]+x[0]*x[2] }}

// correlatedParts returns the variances behind the first-order and the total indices of b z, and then its own, if each
// input has mean 0 and variance v.
func correlatedParts(b []float64, v float64) []float64 {
	v0, v1, v02 := (b[0]+b[2])*(b[0]+b[2])*v, b[1]*b[1]*v, b[2]*b[2]*v*v
	return []float64{v0, v1, 0, v0 + v02, v1, v02, v0 + v1 + v02}
}

func rowOf(e Estimate, k int) Estimate {
	return Estimate{Values: model.Rows(e.Values, k, k+1), Errors: model.Rows(e.Errors, k, k+1), Points: e.Points}
}

func TestMomentsAndIndicesOfAField(t *testing.T) {
	const outputs = 301
	// The orthonormal polynomial of degree 1 on [-1, 1] is x sqrt(3).
	root := 1 / math.Sqrt(3)
	terms := poly.Set{Inputs: 3, Terms: []poly.Index{
		{{Input: 0, Degree: 1}}, {{Input: 1, Degree: 1}}, {{Input: 0, Degree: 1}, {Input: 2, Degree: 1}},
	}}
	basis := numtest.Must(poly.NewBasis(terms, dist.Cube(3), ""))(t)
	exact := numtest.Must(poly.New(basis, mat.NewDense(3, 3, []float64{root, 0, root, 0, root, 0, 0, 0, 1.0 / 3})))(t)
	unit := sines(correlated, outputs, 1)
	for _, c := range []struct {
		name          string
		f             model.Func
		size, allowed float64
	}{
		{"whole", unit.whole(), 1, 0.01},
		{"reduced", unit, 1, 0.01},
		{"reduced and huge", sines(correlated, outputs, 1e170), 1e170, 0.01},
		{"polynomial", sines(exact, outputs, 1), 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := Plain(c.f, dist.Cube(3))
			s.budget = 1 << 15
			moments, indices := numtest.Must(s.Moments(t.Context()))(t), numtest.Must(s.Sobol(t.Context()))(t)
			sums := make([]float64, 7)
			for k := range outputs {
				parts := correlatedParts(mat.Col(nil, k, unit.basis), 1.0/3)
				floats.Add(sums, parts)
				if got, want := math.IsNaN(indices.Values.At(k, 0)), k == 0 || k == outputs-1; got != want {
					t.Errorf("output %d has the indices %v", k, indices.Values.RawRowView(k))
				}
				if k%80 != 30 {
					continue
				}
				within(t, rowOf(moments, k), Mean, c.size*unit.centre[k], c.size*c.allowed)
				within(t, rowOf(moments, k), Deviation, c.size*math.Sqrt(parts[6]), c.size*c.allowed)
				for j := range 6 {
					within(t, rowOf(indices, k), j, parts[j]/parts[6], c.allowed)
				}
			}
			for j := range 6 {
				within(t, *indices.Aggregate, j, sums[j]/sums[6], c.allowed)
			}
		})
	}
}

// Over many unrelated outputs, at the fewest points, the errors in units of the stated ones should follow Student's t
// with 15 degrees of freedom, whose root mean square is 1.07.
func TestErrorsOfManyOutputsAreHonest(t *testing.T) {
	const outputs, d = 400, 8
	rng := sample.Source(1)
	slopes := mat.NewDense(d, outputs, nil)
	slopes.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, slopes)
	f := field{modes{inputs: d, rank: d, at: func(z, x []float64) { copy(z, x) }}, slopes, make([]float64, outputs)}
	for name, f := range map[string]model.Func{"whole": f.whole(), "reduced": f} {
		s := Plain(f, inputs(d, dist.Normal{Std: 1}))
		s.budget = 1
		indices := numtest.Must(s.Sobol(t.Context()))(t)
		quantiles := numtest.Must(s.Quantiles(t.Context(), []float64{0.9}))(t)
		moments := numtest.Must(s.Moments(t.Context()))(t)
		scores := map[string][]float64{}
		score := func(figure string, e Estimate, k, j int, want float64) {
			scores[figure] = append(scores[figure], (e.Values.At(k, j)-want)/e.Errors.At(k, j))
		}
		for k := range outputs {
			b := mat.Col(nil, k, slopes)
			variance := floats.Dot(b, b)
			score("first", indices, k, k%d, b[k%d]*b[k%d]/variance)
			score("total", indices, k, d+k%d, b[k%d]*b[k%d]/variance)
			score("quantile", quantiles, k, 0, 1.2815515655446004*math.Sqrt(variance))
			score("variance", moments, k, Variance, variance)
		}
		for figure, z := range scores {
			size := floats.Norm(z, 2) / math.Sqrt(outputs)
			t.Logf("%s, %s: %.2f", name, figure, size)
			if !(size > 0.5 && size < 1.5) {
				t.Errorf("%s: the errors of the %s are %.2f of those stated", name, figure, size)
			}
		}
	}
}

func TestHeavyTailsOfAField(t *testing.T) {
	const outputs, sigma = 41, 2.5
	f := sines(modes{inputs: 2, rank: 2, at: func(z, x []float64) { copy(z, x) }}, outputs, 1)
	for name, g := range map[string]model.Func{"whole": f.whole(), "reduced": f} {
		t.Run(name, func(t *testing.T) {
			s := Plain(g, lognormals(2, sigma))
			s.budget = 1 << 16
			moments, indices := numtest.Must(s.Moments(t.Context()))(t), numtest.Must(s.Sobol(t.Context()))(t)
			// A quarter of the way along, the squares of the two sines are 1/2 and 1.
			variance := 1.5 * lognormalVariance(sigma)
			within(t, rowOf(moments, outputs/4), Variance, variance, 0.01*variance)
			within(t, rowOf(indices, outputs/4), 2, 1.0/3, 0.02)
			within(t, *indices.Aggregate, 2, 0.5, 0.02)
		})
	}
}

func TestAnInfiniteLatentVarianceReachesTheOutputsThatHaveIt(t *testing.T) {
	pole := modes{inputs: 2, rank: 2, at: func(z, x []float64) { z[0], z[1] = x[0], 1/x[1] }}
	s := Plain(field{pole, mat.NewDense(2, 3, []float64{1, 0.5, 0, 0, 0.5, 1}), make([]float64, 3)}, dist.Cube(2))
	s.budget = 1 << 14
	e := numtest.Must(s.Moments(t.Context()))(t)
	within(t, e, Variance, 1.0/3, 1e-3)
	if !math.IsInf(e.Errors.At(1, Variance), 1) {
		t.Errorf("the variance is %g ± %g", e.Values.At(1, Variance), e.Errors.At(1, Variance))
	}
}

func TestEffectsOfAField(t *testing.T) {
	const outputs, r = 41, 0.8
	s, X := overRuns(t, 2, func(x []float64) { x[1] = r*x[0] + math.Sqrt(1-r*r)*x[1] }, floats.Sum)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, X, nil)
	f := sines(modes{inputs: 2, rank: 2, at: func(z, x []float64) { copy(z, x) }}, outputs, 1)
	aggregate := make([]float64, 2)
	for k := 1; k < outputs-1; k++ {
		b := f.basis.ColView(k)
		floats.AddScaled(aggregate, mat.Inner(b, &covariance, b), linearEffects(mat.Col(nil, k, f.basis), &covariance))
	}
	for _, g := range []model.Func{f.whole(), f} {
		wide := Plain(g, s.dom)
		wide.Law, wide.budget = s.Law, 1<<16
		e := numtest.Must(wide.Sobol(t.Context()))(t)
		within(t, rowOf(e, 20), 4, linearEffects([]float64{1, 0}, &covariance)[0], 0.015)
		within(t, *e.Aggregate, 4, aggregate[0]/floats.Sum(aggregate), 0.015)
	}
}

// A fitted field expects the same error of every output.
type fitted struct {
	field
	rmse float64
}

func (f fitted) Members() int { return 1 }

func (f fitted) ErrorOver(context.Context, *mat.Dense) ([]float64, error) {
	return slices.Repeat([]float64{f.rmse}, len(f.centre)), nil
}

// The stand-in gives latent values if it is evaluated itself, so this also shows that it never is.
func TestAFittedFieldCarriesItsOwnError(t *testing.T) {
	const outputs, rmse = 101, 0.05
	dom := dist.Cube(3)
	X := numtest.Must(sample.Draw(t.Context(), sample.Latin(sample.Source(1)), 200, dom))(t)
	r := numtest.Must(region.Survey(t.Context(), X, dom, nil))(t)
	d := dist.Distribution{Marginals: dom}
	s := numtest.Must(OfFitted(t.Context(), fitted{sines(correlated, outputs, 1), rmse}, d, r, nil))(t)
	moments := numtest.Must(s.Moments(t.Context()))(t)
	numtest.Near(t, "the error of a mean", moments.Errors.At(outputs/4, Mean), aligned*rmse, 1e-3)
	// The sines are orthogonal, so the aggregate's parts are the sums of those of the three latent values.
	aggregate := *numtest.Must(s.Sobol(t.Context()))(t).Aggregate
	within(t, aggregate, 0, 0.6, 0.05)
	if stated := aggregate.Errors.At(0, 0); stated < rmse/2 {
		t.Errorf("the aggregate's error is only %g", stated)
	}
}

func TestNearlyConstantOutputsDoNotProlongSampling(t *testing.T) {
	rough := modes{inputs: 2, rank: 2, at: func(z, x []float64) { z[0], z[1] = x[0], math.Sin(1e6*x[0]*x[1]) }}
	points := func(ripple float64) []int {
		basis := mat.NewDense(2, 2, []float64{1, 0, 0, ripple})
		s := Plain(field{rough, basis, make([]float64, 2)}, dist.Cube(2))
		return []int{
			numtest.Must(s.Moments(t.Context()))(t).Points,
			numtest.Must(s.Sobol(t.Context()))(t).Points,
			numtest.Must(s.Quantiles(t.Context(), []float64{0.5}))(t).Points,
		}
	}
	if with, without := points(1e-9), points(0); !slices.Equal(with, without) {
		t.Errorf("took %d points, and %d with a constant", with, without)
	}
}

func TestAFieldHasTheSameBitsAtAnyThreadCount(t *testing.T) {
	figures := func() []float64 {
		s := Plain(sines(correlated, 1000, 1), dist.Cube(3))
		s.budget = 1
		return slices.Concat(
			numtest.Must(s.Moments(t.Context()))(t).Errors.RawMatrix().Data,
			numtest.Must(s.Sobol(t.Context()))(t).Aggregate.Errors.RawMatrix().Data,
			numtest.Must(s.Quantiles(t.Context(), []float64{0.5}))(t).Errors.RawMatrix().Data,
		)
	}
	numtest.Close(t, "errors", numtest.WithThreads(3, figures), numtest.WithThreads(1, figures), 0)
}

func TestSelectionAgreesWithSorting(t *testing.T) {
	rng := sample.Source(1)
	for _, distinct := range []int{1, 2, 10, 1 << 30} {
		for _, levels := range []int{2, 20} {
			y := make([]float64, 500)
			for i := range y {
				y[i] = float64(rng.IntN(distinct))
			}
			sorted, ranks := slices.Sorted(slices.Values(y)), []int{0, 24, 25, 25, 250, 499}
			selectRanks(y, 0, ranks, levels)
			numtest.Close(t, "values", model.Pick(y, ranks), model.Pick(sorted, ranks), 0)
		}
	}
}
