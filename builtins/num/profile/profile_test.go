package profile

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/transform"
)

func matrix(rows, columns int, at func(i, j int) float64) *mat.Dense {
	A := mat.NewDense(rows, columns, nil)
	A.Apply(func(i, j int, _ float64) float64 { return at(i, j) }, A)
	return A
}

// anywhere returns points that are uniform on the axes.
func anywhere(axes []Axis, count int) *mat.Dense {
	rng := sample.Source(7)
	return matrix(count, len(axes), func(_, j int) float64 { return axes[j].at(rng.Float64()) })
}

func TestExportedIgnoranceIsTheRegionsOwn(t *testing.T) {
	rng := sample.Source(1)
	unit, letters := dist.Uniform{Low: -1, High: 2}, dist.NewCategory([]string{"a", "b", "c", "d"})
	tied := matrix(60, 4, func(_, _ int) float64 { return rng.Float64() })
	for i := range 60 {
		tied.SetRow(i, []float64{tied.At(i, 0), 1 - tied.At(i, 0), float64(i % 2 * 2), float64(i % 3)})
	}
	star := matrix(13, 4, func(i, j int) float64 {
		if i%4 != j || j == 3 && i > 3 {
			return 0
		}
		return float64(1+i/4) / float64(max(1, 3-j))
	})
	for name, X := range map[string]*mat.Dense{"tied": tied, "star": star} {
		domain := dist.Joint{unit, unit, dist.Uniform{High: 3}, letters}
		r := numtest.Must(region.Survey(t.Context(), X, domain, nil))(t)
		if len(r.Relations)+len(r.Apart) == 0 {
			t.Fatalf("%s: the runs have no structure", name)
		}
		var points mat.Dense
		points.Stack(X, anywhere(Axes(domain, r), 200))
		got := ops.Eval(r.ExportIgnorance(ops.Input(4)), &points)
		for i, want := range numtest.Must(r.Ignorance(t.Context(), &points))(t) {
			if !(math.Abs(got.At(i, 0)-want) <= 1e-12*(1+want)) {
				t.Fatalf("%s: at %v the ignorance is %g, want %g", name, points.RawRowView(i), got.At(i, 0), want)
			}
		}
	}
}

func TestBandFollowsPredictAsItsFidelitySays(t *testing.T) {
	const level = 0.95
	rng := sample.Source(2)
	X := matrix(40, 2, func(_, _ int) float64 { return rng.Float64() })
	Y := matrix(40, 1, func(i, _ int) float64 { return math.Exp(X.At(i, 0)) + X.At(i, 1) + 0.05*rng.NormFloat64() })
	domain := dist.Joint{dist.Uniform{High: 1}, dist.Uniform{High: 2}} // the runs cover half of it
	o := fit.Options{Domain: domain, Declared: []bool{true, true}, Families: model.Families{poly.Family}, Effort: 0.01}
	s := numtest.Must(fit.Fit(t.Context(), X, Y, o))(t)
	axes, p := Axes(domain, s.Region), New(s, []int{0})
	if err := p.AddBand(t.Context(), numtest.Must(s.Widths(t.Context(), level))(t), axes); err != nil {
		t.Fatal(err)
	}

	points := anywhere(axes, 200)
	got, want := ops.Eval(p.Result, points), numtest.Must(s.Predict(t.Context(), points, level, false))(t)
	var ratios []float64
	outside := 0
	for i := range 200 {
		if math.Abs(got.At(i, 0)-want.Mean.At(i, 0)) > 1e-10 || (got.At(i, 2) > 0) != want.Outside[i] {
			t.Errorf("at %v got %v, want %g and %v", points.RawRowView(i), got.RawRowView(i), want.Mean.At(i, 0),
				want.Outside[i])
		}
		if want.Outside[i] {
			outside++
		} else {
			ratios = append(ratios, got.At(i, 1)/(want.High.At(i, 0)-want.Mean.At(i, 0)))
		}
	}
	slices.Sort(ratios)
	low, median := ratios[len(ratios)/10], ratios[len(ratios)/2]
	if outside < 50 || low < 1 || median > 1.5 || math.Abs(median/p.Fidelity.Typical-1) > 0.1 {
		t.Errorf("%d points are outside, and the ratios are %g and %g; it claims %+v", outside, low, median, p.Fidelity)
	}
}

func TestAFewOutputsOfManyKeepOnlyTheirNumbers(t *testing.T) {
	const outputs = 100_000
	basis := &transform.Basis{
		Vectors: matrix(2, outputs, func(j, k int) float64 { return float64(k + j) }), Centre: make([]float64, outputs),
	}
	m := &model.Pipeline{Model: &model.Constant{Inputs: 1, Values: []float64{1, 2}}, Output: basis}
	p := New(m, Evenly(outputs, 3))
	got := ops.Eval(p.Result, mat.NewDense(1, 1, nil)).RawRowView(0)
	if want := []float64{2, 3*49_999 + 2, 3*99_999 + 2}; !slices.Equal(got, want) || Size(p.Result) > 50 {
		t.Errorf("got %v from %d numbers, want %v", got, Size(p.Result), want)
	}
}
