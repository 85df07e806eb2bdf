package region

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/files"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/table"
)

func random(seed uint64, rows, d int) *mat.Dense {
	return mat.NewDense(rows, d, numtest.Uniform(numtest.Random(seed), rows*d))
}

func grid(levels, d int) *mat.Dense {
	X := mat.NewDense(int(math.Pow(float64(levels), float64(d))), d, nil)
	X.Apply(func(i, j int, _ float64) float64 {
		return float64(i / int(math.Pow(float64(levels), float64(j))) % levels)
	}, X)
	return X
}

func survey(t *testing.T, X *mat.Dense) *Region {
	return numtest.Must(Survey(t.Context(), X, dist.Guess(X), nil))(t)
}

func warnings(r *Region) string {
	return strings.Join(r.Warnings(func(j int) string { return fmt.Sprint("x", j) }), "\n")
}

func outside(t *testing.T, r *Region, point ...float64) bool {
	return numtest.Must(r.Ignorance(t.Context(), mat.NewDense(1, len(point), point)))(t)[0] > Unsupported
}

func TestIndependentRunsHaveNoStructure(t *testing.T) {
	for seed := range uint64(30) {
		r := survey(t, random(seed, 20+5*int(seed), 2+int(seed)%14))
		if r.Relations != nil || warnings(r) != "" {
			t.Errorf("seed %d: %d relations; %s", seed, len(r.Relations), warnings(r))
		}
	}
}

func TestRepeatsStayInOneFold(t *testing.T) {
	X := model.Take(random(1, 40, 1), slices.Repeat(sample.Subset(40, 40), 3))
	for _, f := range survey(t, X).Folds(X, 5, numtest.Random(1)) {
		isHeld := func(i int) bool { return slices.Contains(f.Held, i%40) }
		if len(f.Held) != 24 || slices.ContainsFunc(f.Train, isHeld) {
			t.Errorf("trained on %v and held %v", f.Train, f.Held)
		}
	}
}

// unseen reports whether row i of X has a value of some input that no training row has.
func unseen(X *mat.Dense, train []int, i int) bool {
	for j, x := range X.RawRowView(i) {
		if !slices.ContainsFunc(train, func(k int) bool { return X.At(k, j) == x }) {
			return true
		}
	}
	return false
}

func TestFoldsHoldOutWholeLevelsAndDesigns(t *testing.T) {
	designs, sweep := random(1, 20, 2), mat.NewDense(160, 3, nil)
	for i := range 160 {
		sweep.SetRow(i, append(slices.Clone(designs.RawRowView(i/8)), float64(i%8)))
	}
	for name, X := range map[string]*mat.Dense{"grid": grid(6, 3), "coarse grid": grid(3, 5), "sweep": sweep} {
		r := survey(t, X)
		for _, f := range r.Folds(X, 5, numtest.Random(1)) {
			seen := func(i int) bool { return !unseen(X, f.Train, i) }
			if !f.Between || len(f.Held) > len(f.Train) || slices.ContainsFunc(f.Held, seen) {
				t.Errorf("%s: a fold of %d rows tests nothing new", name, len(f.Held))
			}
		}
		probe := numtest.Must(r.Draw(t.Context(), sample.Random(sample.Source(1)), 1))(t).RawRowView(0)
		if probe[2] == math.Round(probe[2]) || outside(t, r, probe...) || r.Relations != nil {
			t.Errorf("%s: the region has the point %v, and %d relations", name, probe, len(r.Relations))
		}
	}
}

func TestAnInputThatFollowsAnother(t *testing.T) {
	X := random(1, 200, 3)
	for i := range 200 {
		X.Set(i, 1, X.At(i, 0)+0.1*X.At(i, 1))
	}
	r := survey(t, X)
	P := numtest.Must(r.Draw(t.Context(), sample.Latin(sample.Source(1)), 4000))(t)
	correlation := stat.Correlation(mat.Col(nil, 0, P), mat.Col(nil, 1, P), nil)
	numtest.Near(t, "correlation", correlation, 1/math.Sqrt(1.01), 1e-3)
	if r.Tied() || outside(t, r, 0.5, 0.55, 0) || !outside(t, r, 0.5, 0, 0) ||
		!strings.Contains(warnings(r), "x1 follows x0") {
		t.Errorf("tied: %v; %s", r.Tied(), warnings(r))
	}
}

func TestADerivedColumn(t *testing.T) {
	X := random(1, 60, 4)
	X.Apply(func(_, _ int, x float64) float64 { return 2 + x }, X)
	for i := range 60 {
		X.Set(i, 3, X.At(i, 0)/math.Sqrt(X.At(i, 2)))
	}
	r := survey(t, X)
	if outside(t, r, 2, 2, 1.44, 2/1.2) || !outside(t, r, 2, 2, 1.44, 1.5) ||
		!strings.Contains(warnings(r), "x3 is determined by x0 and x2 in every run") {
		t.Error(warnings(r))
	}
}

func TestWhatAStarAndTwoLevelsCannotTell(t *testing.T) {
	star := mat.NewDense(7, 3, []float64{0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 1, 0, 0, -1})
	r := survey(t, star)
	if outside(t, r, 0.5, 0, 0) || !outside(t, r, 0.5, 0.5, 0) ||
		!strings.Contains(warnings(r), "x0, x1 and x2 one at a time") {
		t.Error(warnings(r))
	}
	corners := grid(2, 3)
	corners.Scale(4, corners)
	r = survey(t, corners)
	if outside(t, r, 0, 4, 4) || !outside(t, r, 2, 4, 4) || !strings.Contains(warnings(r), "only two values") {
		t.Error(warnings(r))
	}
}

// A switch among random inputs has no values in between, and a few runs stop short of normal tails by chance.
func TestAllowanceIsForWhatMatters(t *testing.T) {
	allowance := func(r *Region) float64 {
		P := numtest.Must(r.Draw(t.Context(), sample.Latin(sample.Source(1)), 1000))(t)
		return numtest.Must(r.Allowance(t.Context(), P))(t)
	}
	X := random(1, 100, 3)
	for i := range 100 {
		X.Set(i, 2, 3.5*float64(1+i%2))
	}
	numtest.Near(t, "with a switch", allowance(survey(t, X)), 0.1, 1e-12)

	normal := dist.Joint{dist.Normal{Std: 1}}
	X = model.Column(numtest.Normal[float64](numtest.Random(1), 30))
	numtest.Near(t, "of normal runs", allowance(numtest.Must(Survey(t.Context(), X, normal, []bool{true}))(t)), 0, 0)
}

// The table has twelve shapes of building, so few that a steep polynomial ties their walls to the other inputs.
func TestDrawsKeepTiedInputsWithinTheirRange(t *testing.T) {
	read := numtest.Must(files.Read(t.Context(), numtest.Reference(t, "tables/ENB2012_data.xlsx"), files.TextOptions{}))
	inputs := numtest.Must(read(t).(*table.Table).Drop("Y2"))(t)
	X := numtest.Must(inputs.Array())(t).Dense()
	r := numtest.Must(Survey(t.Context(), X, dist.Guess(X), nil))(t)
	drawn := numtest.Must(r.Draw(t.Context(), sample.Latin(sample.Source(1)), 1000))(t)
	if least, greatest := mat.Min(drawn.ColView(2)), mat.Max(drawn.ColView(2)); least < 244 || greatest > 417 {
		t.Errorf("the walls run from %g to %g", least, greatest)
	}
}
