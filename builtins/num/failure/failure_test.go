package failure

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

// beyond is the normal tail, worked out apart from the package.
func beyond(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

func normals(d int) dist.Joint { return slices.Repeat(dist.Joint{dist.Normal{Std: 1}}, d) }

func problemOf(inputs dist.Joint, g func(x []float64) float64) Problem {
	f := model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		y := make([]float64, X.RawMatrix().Rows)
		for i := range y {
			y[i] = g(X.RawRowView(i))
		}
		return model.Column(y), nil
	})
	criterion := Criterion{Below: []float64{0}}
	return Problem{G: f, Criterion: criterion, Inputs: dist.Distribution{Marginals: inputs}, Tolerance: 0.1}
}

func checkHolds(t *testing.T, r *Result, truth float64) {
	t.Helper()
	if !(r.Low <= truth && truth <= r.High) {
		t.Errorf("%+v after %d calls does not hold %g", r.Interval, r.Calls, truth)
	}
}

func checkWarns(t *testing.T, r *Result, want string) {
	t.Helper()
	if r.Converged || !strings.Contains(strings.Join(r.Warnings, "\n"), want) {
		t.Errorf("converged is %v and the warnings are %q, want %q", r.Converged, r.Warnings, want)
	}
}

func flag(fails bool) float64 {
	if fails {
		return -1
	}
	return 1
}

func TestCheapFunctionsMatchClosedForms(t *testing.T) {
	for name, c := range map[string]struct {
		inputs dist.Joint
		g      func(x []float64) float64
		truth  float64
	}{
		"common":      {normals(2), func(x []float64) float64 { return x[0] - 1.3 }, beyond(-1.3)},
		"certain":     {normals(1), func([]float64) float64 { return -1 }, 1},
		"many inputs": {normals(100), func(x []float64) float64 { return 60 - floats.Sum(x) }, beyond(6)},
		"flat":        {normals(3), func(x []float64) float64 { return flag(x[1] > 6) }, beyond(6)},
		"thin":        {normals(2), func(x []float64) float64 { return math.Abs(x[0]) - 1e-6 }, 1 - 2*beyond(1e-6)},
		"a corner":    {dist.Cube(6), func(x []float64) float64 { return 5.8 - floats.Sum(x) }, math.Pow(0.1, 6) / 720},
		"a false trail": {
			normals(2), func(x []float64) float64 { return min(6-x[0], 1e3*(5+x[1])) }, beyond(5) + beyond(6),
		},
		"sixty regions": {
			normals(30), func(x []float64) float64 { return 4 - floats.Norm(x, math.Inf(1)) },
			1 - math.Pow(1-2*beyond(4), 30),
		},
		"a shell": {
			normals(10), func(x []float64) float64 { return 50 - floats.Dot(x, x) },
			distuv.ChiSquared{K: 10}.Survival(50),
		},
		"a rare integer": {
			dist.Joint{dist.Integer{Low: 1, High: 1000}, dist.Normal{Std: 1}},
			func(x []float64) float64 { return max(math.Abs(x[0]-300)-0.5, 3-x[1]) }, beyond(3) / 1000,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := numtest.Must(Cheap(t.Context(), problemOf(c.inputs, c.g)))(t)
			checkHolds(t, r, c.truth)
			if !r.Converged {
				t.Errorf("%+v has not converged: %q", r.Interval, r.Warnings)
			}
		})
	}
}

func twoSides(x []float64) float64 { return min(5.8-0.6*x[0]-0.8*x[1], 3*(6+0.6*x[0]+0.8*x[1])) }

func TestRegionsHaveTheirDesignPoints(t *testing.T) {
	r := numtest.Must(Cheap(t.Context(), problemOf(normals(2), twoSides)))(t)
	if len(r.Regions) != 2 {
		t.Fatalf("got %+v", r.Regions)
	}
	numtest.Close(t, "the first point", r.Regions[0].Point, []float64{0.6 * 5.8, 0.8 * 5.8}, 0.01)
	numtest.Close(t, "the second", r.Regions[1].Point, []float64{-0.6 * 6, -0.8 * 6}, 0.01)
	numtest.Near(t, "its share", r.Regions[1].Share, beyond(6)/(beyond(6)+beyond(5.8)), 0.03)
}

func TestNoFailureIsNoConfidentZero(t *testing.T) {
	p := problemOf(normals(2), func(x []float64) float64 { return 1 + x[0]*x[0] })
	cheap := numtest.Must(Cheap(t.Context(), p))(t)
	for _, r := range []*Result{cheap, numtest.Must(Costly(t.Context(), p, 12, 4))(t)} {
		checkWarns(t, r, "no failure was found")
		if r.High < 2/float64(r.Calls) {
			t.Errorf("%d calls cannot show a probability below %g", r.Calls, r.High)
		}
	}
}

func TestTheUpperLimitCountsNaN(t *testing.T) {
	p := problemOf(normals(2), func(x []float64) float64 { return 3 - x[0] + 0*math.Sqrt(x[0]+2) })
	cheap := numtest.Must(Cheap(t.Context(), p))(t)
	for _, r := range []*Result{cheap, numtest.Must(Costly(t.Context(), p, 30, 2))(t)} {
		numtest.Near(t, "the probability over the truth", r.Probability/beyond(3), 1, 0.1)
		checkHolds(t, r, beyond(3))
		checkHolds(t, r, beyond(3)+beyond(2))
		checkWarns(t, r, "upper limit counts")
	}
}

func TestRunsThatDieAtFailureDoNotTrapTheSearch(t *testing.T) {
	const budget = 60
	p := problemOf(normals(2), func(x []float64) float64 { return math.Pow(math.Sqrt(3-x[0]), 2) })
	r := numtest.Must(Costly(t.Context(), p, budget, 2))(t)
	checkHolds(t, r, beyond(3))
	checkWarns(t, r, "gave no value")
	if r.Calls == budget {
		t.Errorf("the budget was spent, with %d runs that gave a value", len(r.Runs.Good()))
	}
}

func TestABudgetReachesRareRegions(t *testing.T) {
	const budget = 80
	calls := 0
	p := problemOf(normals(2), func(x []float64) float64 {
		calls++
		return twoSides(x)
	})
	r := numtest.Must(Costly(t.Context(), p, budget, 1))(t)
	checkHolds(t, r, beyond(5.8)+beyond(6))
	if !r.Converged || calls != r.Calls || calls >= budget || len(r.Regions) != 2 {
		t.Errorf("after %d calls: %+v", calls, r)
	}
}

func TestPointsDependOnNeitherBudgetNorThreads(t *testing.T) {
	p := problemOf(normals(2), twoSides)
	points := func(budget, threads int) [][]float64 {
		return numtest.WithThreads(threads, func() [][]float64 {
			return numtest.Must(Costly(t.Context(), p, budget, 3))(t).Runs.Points
		})
	}
	if few, more := points(11, 1), points(15, 4); len(few) != 11 || !reflect.DeepEqual(few, more[:11]) {
		t.Errorf("%v does not start with %v", more, few)
	}
}

func TestATinyBudgetTellsNothing(t *testing.T) {
	r := numtest.Must(Costly(t.Context(), problemOf(normals(4), twoSides), 3, 1))(t)
	checkWarns(t, r, "too small to tell")
	if r.Low != 0 || r.High != 1 || r.Calls != 3 {
		t.Errorf("got %+v", r)
	}
}

func TestRunsThatAllFailAlikeGiveNoZero(t *testing.T) {
	r := numtest.Must(Costly(t.Context(), problemOf(normals(2), func([]float64) float64 { return -1 }), 12, 4))(t)
	numtest.Near(t, "the probability", r.Probability, 1, 0.01)
	checkHolds(t, r, 1)
	checkHolds(t, r, 0.9)
}

func TestFailedRunsAndExhaustedInputsEndTheSearch(t *testing.T) {
	p := problemOf(normals(2), func([]float64) float64 { return math.NaN() })
	r := numtest.Must(Costly(t.Context(), p, 8, 4))(t)
	checkWarns(t, r, "8 of 8 runs gave no value")

	dice := dist.Joint{dist.Integer{Low: 1, High: 4}, dist.Integer{Low: 1, High: 3}}
	p = problemOf(dice, func(x []float64) float64 { return 5.5 - x[0] - x[1] })
	r = numtest.Must(Costly(t.Context(), p, 50, 4))(t)
	checkHolds(t, r, 3.0/12)
	if r.Calls > 12 {
		t.Errorf("%d calls for 12 points", r.Calls)
	}
}

func TestAFittedModelsErrorWidensTheInterval(t *testing.T) {
	const doubt = 0.25
	p := problemOf(normals(2), func(x []float64) float64 { return 4 - x[0] })
	predict := func(ctx context.Context, X *mat.Dense, _ float64, _ bool) (*model.Prediction, error) {
		mean, err := p.G.Eval(ctx, X)
		at := &model.Prediction{Low: mat.DenseCopyOf(mean), High: mat.DenseCopyOf(mean)}
		floats.AddConst(-doubt, at.Low.RawMatrix().Data)
		floats.AddConst(doubt, at.High.RawMatrix().Data)
		for _, x := range mat.Col(nil, 0, X) {
			at.Outside = append(at.Outside, x > 3)
		}
		return at, err
	}
	r := numtest.Must(Fitted(t.Context(), p, predict))(t)
	numtest.Near(t, "the lower limit over its value", r.Low/beyond(4+doubt), 1, 0.1)
	numtest.Near(t, "the upper limit over its value", r.High/beyond(4-doubt), 1, 0.1)
	checkWarns(t, r, "100% of the possible failures lie where the runs give no support")
}

func TestAnInterruptEndsTheWork(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := problemOf(normals(2), func(x []float64) float64 {
		cancel()
		return twoSides(x)
	})
	_, errCostly := Costly(ctx, p, 100, 1)
	_, errCheap := Cheap(ctx, p)
	if !errors.Is(errCostly, context.Canceled) || !errors.Is(errCheap, context.Canceled) {
		t.Errorf("got %v and %v", errCostly, errCheap)
	}
}
