package optimize

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

// byRow makes a Func of a function of one point.
func byRow(f func(x []float64) []float64) model.Func {
	return model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		var values []float64
		rows := X.RawMatrix().Rows
		for i := range rows {
			values = append(values, f(X.RawRowView(i))...)
		}
		return mat.NewDense(rows, len(values)/rows, values), nil
	})
}

func square(x float64) float64 { return x * x }
func cube(x float64) float64   { return x * x * x }

func between(ends ...float64) (dom dist.Joint) {
	for pair := range slices.Chunk(ends, 2) {
		dom = append(dom, dist.Uniform{Low: pair[0], High: pair[1]})
	}
	return dom
}

// withLimits returns the problem of a function whose outputs after the first must be at most 0.
func withLimits(dom dist.Joint, constraints int, f func(x []float64) []float64) Problem {
	p := Problem{F: byRow(f), Domain: dom}
	for k := range constraints {
		p.Limits = append(p.Limits, Limit{Output: k + 1, Low: math.Inf(-1)})
	}
	return p
}

// sixteenths is the thickness of a plate, in those of an inch.
var sixteenths = dist.Integer{Low: 1, High: 99}

// The problems and their optima are those of the CEC 2006 competition (Liang et al.), and the pressure vessel's is
// that of Yang et al. (2013).
var constrained = map[string]struct {
	Problem
	least float64
}{
	"g06": {withLimits(between(13, 100, 0, 100), 2, func(x []float64) []float64 {
		return []float64{
			cube(x[0]-10) + cube(x[1]-20),
			100 - square(x[0]-5) - square(x[1]-5), square(x[0]-6) + square(x[1]-5) - 82.81,
		}
	}), -6961.81387558015},
	"g08": {withLimits(between(0, 10, 0, 10), 2, func(x []float64) []float64 {
		waves := cube(math.Sin(2*math.Pi*x[0])) * math.Sin(2*math.Pi*x[1])
		return []float64{-waves / (cube(x[0]) * (x[0] + x[1])), x[0]*x[0] - x[1] + 1, 1 - x[0] + square(x[1]-4)}
	}), -0.0958250414180359},
	"g10": {withLimits(between(100, 1e4, 1e3, 1e4, 1e3, 1e4, 10, 1e3, 10, 1e3, 10, 1e3, 10, 1e3, 10, 1e3), 6,
		func(x []float64) []float64 {
			return []float64{
				x[0] + x[1] + x[2],
				-1 + 0.0025*(x[3]+x[5]), -1 + 0.0025*(x[4]+x[6]-x[3]), -1 + 0.01*(x[7]-x[4]),
				-x[0]*x[5] + 833.33252*x[3] + 100*x[0] - 83333.333,
				-x[1]*x[6] + 1250*x[4] + x[1]*x[3] - 1250*x[3],
				-x[2]*x[7] + 1250000 + x[2]*x[4] - 2500*x[4],
			}
		}), 7049.24802052867},
	"an equation": {withLimits(between(-1, 1, -1, 1), 2, func(x []float64) []float64 {
		return []float64{x[0]*x[0] + square(x[1]-1), x[1] - x[0]*x[0], x[0]*x[0] - x[1]}
	}), 0.75},
	"pressure vessel": {withLimits(append(dist.Joint{sixteenths, sixteenths}, between(10, 200, 10, 200)...), 3,
		func(x []float64) []float64 {
			shell, head, radius, length := x[0]/16, x[1]/16, x[2], x[3]
			cost := 0.6224*shell*radius*length + 1.7781*head*radius*radius + shell*shell*(3.1661*length+19.84*radius)
			volume := math.Pi * radius * radius * (length + 4*radius/3)
			return []float64{cost, 0.0193*radius - shell, 0.00954*radius - head, 1296000 - volume}
		}), 6059.714335048436},
}

func TestMinimizeReachesPublishedOptima(t *testing.T) {
	for name, c := range constrained {
		for seed := range uint64(2) {
			c.Seed = seed
			r := numtest.Must(Minimize(t.Context(), c.Problem))(t)
			numtest.Near(t, name, r.Value, c.least, 1e-6)
			if !r.Feasible || name != "an equation" && slices.Max(r.Excess) > 0 {
				t.Errorf("%s: the constraints are %v", name, r.Excess)
			}
		}
	}
}

func TestMinimizeFindsOneBasinAmongTenBillion(t *testing.T) {
	rastrigin := byRow(func(x []float64) []float64 {
		sum := 0.0
		for _, x := range x {
			sum += x*x + 10*(1-math.Cos(2*math.Pi*x))
		}
		return []float64{sum}
	})
	p := Problem{F: rastrigin, Domain: slices.Repeat(between(-4, 6), 10)}
	numtest.Close(t, "x", numtest.Must(Minimize(t.Context(), p))(t).X, make([]float64, 10), 1e-7)
}

// mixed is least, at 0, for x = (0.01, 7, 2). It fails where the first input is above 1.
var mixed = Problem{
	Domain: dist.Joint{
		dist.LogUniform{Low: 1e-4, High: 10}, dist.Integer{Low: -20, High: 20},
		dist.NewCategory([]string{"a", "b", "c"}),
	},
	F: byRow(func(x []float64) []float64 {
		if x[0] > 1 {
			return []float64{math.NaN()}
		}
		return []float64{square(math.Log10(x[0])+2) + square(x[1]-7)/50 + []float64{0.5, 2, 0}[int(x[2])]}
	}),
}

func TestIntegersCategoriesAndFailures(t *testing.T) {
	numtest.Close(t, "cheap", numtest.Must(Minimize(t.Context(), mixed))(t).X, []float64{0.01, 7, 2}, 1e-8)
	for _, batch := range []int{1, 4} {
		r := numtest.Must(MinimizeCostly(t.Context(), mixed, Budget{Calls: 48, Batch: batch}))(t)
		numtest.Close(t, "costly", r.X, []float64{0.01, 7, 2}, 1e-4)
		failed := slices.DeleteFunc(r.Runs, func(r Run) bool { return !math.IsNaN(r.Value) })
		if r.Calls != 48 || len(failed) > 48/5 { // as many as at random
			t.Errorf("%d of %d runs failed", len(failed), r.Calls)
		}
	}
}

func TestACostlyProblemEndsOnItsConstraint(t *testing.T) {
	sum := byRow(func(x []float64) []float64 { return []float64{x[0] + 2*x[1]} })
	disc := []model.Func{byRow(func(x []float64) []float64 { return []float64{x[0]*x[0] + x[1]*x[1] - 1} })}
	for name, p := range map[string]Problem{"costly": {Constraints: disc}, "cheap": {Cheap: disc}} {
		p.F, p.Domain = sum, between(-2, 3, -2, 3)
		r := numtest.Must(MinimizeCostly(t.Context(), p, Budget{Calls: 30}))(t)
		numtest.Near(t, name, r.Value, -math.Sqrt(5), 1e-3)
		if !r.Feasible || r.Excess[0] > 0 {
			t.Errorf("%s: the constraint is %v", name, r.Excess)
		}
	}
}

func TestASmallGridIsNeverRunTwice(t *testing.T) {
	p := Problem{Domain: dist.Joint{dist.Integer{Low: 0, High: 3}, dist.Integer{Low: 0, High: 2}}, Maximize: true}
	p.F = byRow(func(x []float64) []float64 { return []float64{math.Mod(5*x[0]+7*x[1], 11)} })
	r := numtest.Must(MinimizeCostly(t.Context(), p, Budget{Calls: 40}))(t)
	if r.Calls != 12 || r.Value != 10 || r.Starved {
		t.Errorf("got %+v", r)
	}
}

func TestImpossibleConstraintsAreNotMet(t *testing.T) {
	p := withLimits(between(0, 1), 2, func(x []float64) []float64 { return []float64{x[0], 0.6 - x[0], x[0] - 0.599} })
	cheap := numtest.Must(Minimize(t.Context(), p))(t)
	costly := numtest.Must(MinimizeCostly(t.Context(), p, Budget{Calls: 15}))(t)
	if cheap.Feasible || costly.Feasible {
		t.Errorf("got %+v and %+v", cheap, costly)
	}
}

func TestAFunctionThatAlwaysFailsDoesNotSpendTheBudget(t *testing.T) {
	calls := 0
	p := Problem{Domain: between(0, 1), F: byRow(func([]float64) []float64 {
		calls++
		return []float64{math.NaN()}
	})}
	if _, err := MinimizeCostly(t.Context(), p, Budget{Calls: 500}); !errors.Is(err, ErrNoValue) || calls > 20 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestTheBitsDoNotDependOnTheThreads(t *testing.T) {
	run := func() []float64 { return numtest.Must(MinimizeCostly(t.Context(), mixed, Budget{Calls: 20}))(t).X }
	numtest.Close(t, "x", numtest.WithThreads(1, run), numtest.WithThreads(4, run), 0)
}

// The expected values are from 50-digit arithmetic.
func TestTheFarTailOfTheAcquisition(t *testing.T) {
	for z, want := range map[float64][]float64{
		1:     {-0.17275377902345, 0.0800262188493069},
		-20:   {-203.917155371097, -206.917838509425},
		-26:   {-342.178508929928, -345.439546722318},
		-1000: {-500007.826694812, -500014.734452091},
	} {
		numtest.Close(t, "logarithms", []float64{logNormalCDF(z), logImprovement(z)}, want, 1e-10)
	}
}
