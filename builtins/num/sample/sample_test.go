package sample

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/numtest"
)

func unit(t *testing.T, design Design, m, d int) *mat.Dense {
	return numtest.Must(Draw(t.Context(), design, m, slices.Repeat(dist.Joint{dist.Uniform{High: 1}}, d)))(t)
}

// The values are those of scipy.stats.qmc 1.18 with scramble=False.
func TestSequencesAgreeWithScipy(t *testing.T) {
	S := unit(t, numtest.Must(NewSobol(MaxSobolInputs, nil))(t).From(0), 1024, MaxSobolInputs)
	got := []float64{S.At(5, 1), S.At(100, 7), S.At(777, 39), S.At(1000, 999), S.At(1023, 4095)}
	numtest.Close(t, "Sobol", got, []float64{0.875, 0.4765625, 0.3583984375, 0.2001953125, 0.7822265625}, 0)
	H := unit(t, Halton(nil), 100, 30)
	got = []float64{H.At(99, 0), H.At(99, 1), H.At(99, 29)}
	numtest.Close(t, "Halton", got, []float64{0.7734375, 0.07818930041152262, 0.8761061946902655}, 1e-15)
}

func TestScramblingKeepsOnePointPerCell(t *testing.T) {
	S := unit(t, numtest.Must(NewSobol(50, Source(1)))(t).From(1024), 1024, 50)
	for name, c := range map[string]struct {
		X     *mat.Dense
		cells []int // along each input
	}{
		"Sobol in two inputs": {S, []int{32, 32}},
		"Sobol's last input":  {S.Slice(0, 1024, 49, 50).(*mat.Dense), []int{1024}},
		"Halton":              {unit(t, Halton(Source(1)), 8*9*5, 3), []int{8, 9, 5}},
		"Latin":               {unit(t, Latin(Source(1)), 77, 3), []int{1, 1, 77}},
	} {
		seen := map[string]bool{}
		for i := range c.X.RawMatrix().Rows {
			key := ""
			for j, n := range c.cells {
				key += fmt.Sprint(int(c.X.At(i, j)*float64(n)), " ")
			}
			if seen[key] {
				t.Fatalf("%s: two points in cell %s", name, key)
			}
			seen[key] = true
		}
	}
}

func TestMoments(t *testing.T) {
	dom := dist.Joint{
		dist.Uniform{Low: 2, High: 5}, dist.Normal{Mean: 1, Std: 0.5}, dist.Arcsine{Low: -1, High: 1},
		dist.LogUniform{Low: 1, High: math.E}, dist.LogNormal{Mean: 0, Std: 0.25},
	}
	X := numtest.Must(Draw(t.Context(), Random(Source(1)), 200_000, dom))(t)
	for j, want := range [][]float64{
		{3.5, 0.75},
		{1, 0.25},
		{0, 0.5},
		{math.E - 1, (math.E - 1) * (3 - math.E) / 2},
		{math.Exp(1.0 / 32), math.Expm1(1.0/16) * math.Exp(1.0/16)},
	} {
		mean, variance := stat.MeanVariance(mat.Col(nil, j, X), nil)
		numtest.Close(t, dom[j].Spec().String(), []float64{mean, variance}, want, 5e-3)
	}
}

func TestDrawsDependOnTheSeedAlone(t *testing.T) {
	draw := func(seed uint64, threads int) *mat.Dense {
		return numtest.WithThreads(threads, func() *mat.Dense { return unit(t, Random(Source(seed)), 50_000, 3) })
	}
	if !mat.Equal(draw(1, 1), draw(1, 7)) || draw(1, 1).At(0, 0) == draw(2, 1).At(0, 0) {
		t.Error("threads changed a sample, or the seed did not")
	}
}

func TestReversedBoundsNameTheInput(t *testing.T) {
	_, err := Draw(t.Context(), Random(Source(1)), 5, append(dist.Cube(2), dist.Uniform{Low: 5518, High: 5408}))
	numtest.Refused(t, err, "input 2")
}
