package uq

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

func pointwise(f func(x []float64) float64) model.Func {
	return model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		y := make([]float64, X.RawMatrix().Rows)
		for i := range y {
			y[i] = f(X.RawRowView(i))
		}
		return model.Column(y), nil
	})
}

func inputs(d int, m dist.Marginal) dist.Joint { return slices.Repeat(dist.Joint{m}, d) }

func lognormals(d int, sigma float64) dist.Joint {
	return inputs(d, dist.LogNormal{Mean: 0, Std: sigma})
}

func lognormalVariance(sigma float64) float64 { return math.Exp(sigma*sigma) * math.Expm1(sigma*sigma) }

// within fails unless a figure is within four of its standard errors of want, and that error is at most allowed.
func within(t *testing.T, e Estimate, figure int, want, allowed float64) {
	t.Helper()
	got, stated := e.Values.At(0, figure), e.Errors.At(0, figure)
	t.Logf("figure %d: %.8g ± %.2g, want %.8g, from %d points", figure, got, stated, want, e.Points)
	if !(math.Abs(got-want) <= 4*stated+1e-14*math.Abs(want) && stated <= allowed) {
		t.Errorf("figure %d is %g ± %g, want %g ± %g", figure, got, stated, want, allowed)
	}
}

func TestMomentsMatchClosedForms(t *testing.T) {
	normal := inputs(1, dist.Normal{Mean: 0, Std: 1})
	unit := inputs(1, dist.Uniform{Low: 0, High: 1})
	rare := math.Erfc(4.5/math.Sqrt2) / 2
	for _, c := range []struct {
		name                     string
		f                        func(x []float64) float64
		dom                      dist.Joint
		mean, variance, relative float64
	}{
		{"uniform", floats.Sum, inputs(3, dist.Uniform{Low: 0, High: 1}), 1.5, 0.25, 1e-4},
		{"normal", floats.Sum, inputs(2, dist.Normal{Mean: 1, Std: 2}), 2, 8, 1e-4},
		{"sigma 1", floats.Sum, lognormals(1, 1), math.Exp(0.5), lognormalVariance(1), 1e-4},
		{"sigma 2", floats.Sum, lognormals(1, 2), math.Exp(2), lognormalVariance(2), 1e-4},
		{"sigma 3", floats.Sum, lognormals(1, 3), math.Exp(4.5), lognormalVariance(3), 1e-4},
		{"sigma 8", floats.Sum, lognormals(1, 8), math.Exp(32), lognormalVariance(8), 1e-3},
		{"sum", floats.Sum, lognormals(5, 3), 5 * math.Exp(4.5), 5 * lognormalVariance(3), 1e-3},
		{"product", floats.Prod, lognormals(9, 1), math.Exp(4.5), lognormalVariance(3), 1e-2},
		{"both tails", func(x []float64) float64 { return math.Cosh(3 * x[0]) }, normal,
			math.Exp(4.5), (math.Exp(18)+1)/2 - math.Exp(9), 1e-3},
		{"hidden behind a bounded input", func(x []float64) float64 { return 1 + x[0] + 1e-10*x[1] },
			slices.Concat(dist.Cube(1), lognormals(1, 5)),
			1 + 1e-10*math.Exp(12.5), 1.0/3 + 1e-20*lognormalVariance(5), 1e-4},
		{"rare event", func(x []float64) float64 { return max(0, math.Copysign(1, x[0]-4.5)) }, normal,
			rare, rare * (1 - rare), 1e-3},
		{"undefined far out", func(x []float64) float64 { return math.Pow(math.Sqrt(x[0]), 4) },
			inputs(1, dist.Normal{Mean: 7, Std: 1}), 50, 198, 1e-3},
		{"jump", func(x []float64) float64 { return math.Floor(x[0] + 0.01) }, unit, 0.01, 0.0099, 1e-3},
		{"singular", func(x []float64) float64 { return math.Pow(x[0], -0.35) }, unit,
			1 / 0.65, 1/0.3 - 1/0.65/0.65, 0.2},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := numtest.Must(Plain(pointwise(c.f), c.dom).Moments(t.Context()))(t)
			within(t, e, Mean, c.mean, c.relative*c.mean)
			within(t, e, Variance, c.variance, c.relative*c.variance)
		})
	}
}

func TestAnInfiniteVarianceHasNoFiniteError(t *testing.T) {
	for name, f := range map[string]func(x []float64) float64{
		"a pole":      func(x []float64) float64 { return 1 / x[0] },
		"fast growth": func(x []float64) float64 { return math.Exp(0.3 * x[0] * x[0]) },
	} {
		e := numtest.Must(Plain(pointwise(f), inputs(1, dist.Normal{Mean: 0, Std: 1})).Moments(t.Context()))(t)
		if !math.IsInf(e.Errors.At(0, Variance), 1) {
			t.Errorf("%s: the variance is %g ± %g", name, e.Values.At(0, Variance), e.Errors.At(0, Variance))
		}
	}
}

func TestIshigamiAtAnyScale(t *testing.T) {
	const a, b = 7, 0.1
	pi4 := math.Pow(math.Pi, 4)
	v1, v2, v13 := (1+b*pi4/5)*(1+b*pi4/5)/2, a*a/8.0, 8*b*b*pi4*pi4/225
	variance := v1 + v2 + v13
	for _, c := range []struct{ scale, offset float64 }{{1, 0}, {1e170, 0}, {1e-170, 0}, {1, 1e11}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			f := pointwise(func(x []float64) float64 {
				sine := math.Sin(x[1])
				return c.offset + c.scale*(math.Sin(x[0])*(1+b*x[2]*x[2]*x[2]*x[2])+a*sine*sine)
			})
			dom := inputs(3, dist.Uniform{Low: -math.Pi, High: math.Pi})
			indices := numtest.Must(Plain(f, dom).Sobol(t.Context()))(t)
			for j, part := range []float64{v1, v2, 0, v1 + v13, v2, v13} {
				within(t, indices, j, part/variance, 2e-4)
			}
			moments := numtest.Must(Plain(f, dom).Moments(t.Context()))(t)
			within(t, moments, Mean, c.offset+c.scale*a/2, 1e-4*c.scale)
			within(t, moments, Deviation, c.scale*math.Sqrt(variance), 1e-3*c.scale)
		})
	}
}

// productIndices returns the indices of a product of independent factors with mean 1 and the given variances.
func productIndices(variances ...float64) []float64 {
	square := 1.0
	for _, v := range variances {
		square *= 1 + v
	}
	var first, total []float64
	for _, v := range variances {
		first = append(first, v/(square-1))
		total = append(total, v*square/(1+v)/(square-1))
	}
	return slices.Concat(first, total)
}

func TestIndicesMatchClosedForms(t *testing.T) {
	g := func(x []float64) float64 {
		return math.Abs(4*x[0]-2) * (math.Abs(4*x[1]-2) + 1) / 2 * (math.Abs(4*x[2]-2) + 9) / 10
	}
	for _, c := range []struct {
		name    string
		f       func(x []float64) float64
		dom     dist.Joint
		want    []float64
		allowed float64
	}{
		{"Sobol's g", g, inputs(3, dist.Uniform{Low: 0, High: 1}), productIndices(1.0/3, 1.0/12, 1.0/300), 1e-4},
		{"sum of lognormals", func(x []float64) float64 { return x[0] + 2*x[1] }, lognormals(2, 3),
			[]float64{0.2, 0.8, 0.2, 0.8}, 5e-3},
		{"product of lognormals", floats.Prod, lognormals(2, 1.5),
			productIndices(math.Expm1(2.25), math.Expm1(2.25)), 2e-3},
	} {
		t.Run(c.name, func(t *testing.T) {
			e := numtest.Must(Plain(pointwise(c.f), c.dom).Sobol(t.Context()))(t)
			for j, want := range c.want {
				within(t, e, j, want, c.allowed)
			}
		})
	}
}

func TestAConstantHasNoVarianceAndNoIndices(t *testing.T) {
	f := pointwise(func([]float64) float64 { return 0.1 })
	moments := numtest.Must(Plain(f, lognormals(2, 1)).Moments(t.Context()))(t)
	numtest.Close(t, "moments", moments.Values.RawRowView(0), []float64{0.1, 0, 0}, 0)
	indices := numtest.Must(Plain(f, lognormals(2, 1)).Sobol(t.Context()))(t)
	if !math.IsNaN(indices.Values.At(0, 0)) {
		t.Errorf("got the indices %v", indices.Values.RawRowView(0))
	}
}

func TestQuantilesAtAnyScale(t *testing.T) {
	for _, size := range []float64{1, 1e170, 1e-170} {
		dom := inputs(1, dist.Uniform{Low: 0, High: size})
		e := numtest.Must(Plain(pointwise(floats.Sum), dom).Quantiles(t.Context(), []float64{0.3}))(t)
		within(t, e, 0, 0.3*size, 1e-3*size)
	}
}
