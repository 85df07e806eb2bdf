package calibrate

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

// pointwise returns a Func of a function of one point.
func pointwise(f func(x []float64) []float64) model.Func {
	return model.Of(func(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
		var values []float64
		rows := X.RawMatrix().Rows
		for i := range rows {
			values = append(values, f(X.RawRowView(i))...)
		}
		return mat.NewDense(rows, len(values)/rows, values), nil
	})
}

var (
	identity = pointwise(func(x []float64) []float64 { return x })
	product  = pointwise(func(x []float64) []float64 { return []float64{x[0] * x[1]} })
	squares  = pointwise(func(x []float64) (y []float64) {
		for _, x := range x {
			y = append(y, x*x)
		}
		return y
	})
)

// problem returns one with some rows of measurements. A noise of 0 is inferred.
func problem(f model.Func, prior dist.Joint, noise float64, observed ...[]float64) *Problem {
	p := &Problem{F: f, Prior: dist.Distribution{Marginals: prior}}
	p.Observed = mat.NewDense(len(observed), len(observed[0]), slices.Concat(observed...))
	if noise > 0 {
		p.Noise = &mat.Dense{}
		p.Noise.Apply(func(int, int, float64) float64 { return noise }, p.Observed)
	}
	for j := range prior {
		p.Free, p.Parameters = append(p.Free, j), append(p.Parameters, fmt.Sprint("x", j))
	}
	for k := range observed[0] {
		p.Outputs = append(p.Outputs, fmt.Sprint("y", k))
	}
	return p
}

func converged(t *testing.T, p *Problem) *Result {
	t.Helper()
	r := numtest.Must(Run(t.Context(), p, Options{Draws: 4000, Effort: 1}))(t)
	if !r.Converged {
		t.Fatal(r.Warnings)
	}
	return r
}

// follows checks the draws of a parameter against a distribution function, by Kolmogorov's test at the level 0.001.
func follows(t *testing.T, r *Result, j int, cdf func(x float64) float64) {
	t.Helper()
	x := mat.Col(nil, j, r.Draws)
	slices.Sort(x)
	most := 1.95 / math.Sqrt(min(r.Diagnoses[j].Bulk, r.Diagnoses[j].Tail))
	for i := range x {
		if i+1 < len(x) && x[i+1] == x[i] {
			continue
		}
		if share := float64(i+1) / float64(len(x)); !(math.Abs(share-cdf(x[i])) < most) {
			t.Fatalf("parameter %d has the share %.3f up to %g, want %.3f", j, share, x[i], cdf(x[i]))
		}
	}
}

func warns(t *testing.T, r *Result, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Warnings, "\n"), want) {
		t.Errorf("no warning has %q: %q", want, r.Warnings)
	}
}

func TestPosteriorsMatchClosedForms(t *testing.T) {
	root := pointwise(func(x []float64) []float64 { return []float64{x[0] + 0*math.Sqrt(x[0])} })
	repeats := [][]float64{{1}, {1.2}, {0.9}, {1.1}, {0.8}}
	unit := distuv.UnitNormal.CDF
	for _, c := range []struct {
		name    string
		problem *Problem
		cdf     func(float64) float64
		warning string
	}{
		{
			"conjugate", problem(identity, dist.Joint{standard}, 0.5, []float64{1}, []float64{2}),
			distuv.Normal{Mu: 4.0 / 3, Sigma: 1.0 / 3}.CDF, "",
		},
		{
			"narrow", problem(identity, dist.Cube(3), 1e-8, []float64{0.1, 0.2, 0.3}),
			distuv.Normal{Mu: 0.1, Sigma: 1e-8}.CDF, "",
		},
		{
			"inferred noise", problem(identity, dist.Joint{dist.Uniform{Low: -50, High: 50}}, 0, repeats...),
			distuv.StudentsT{Mu: 1, Sigma: math.Sqrt(0.025 / 5), Nu: 4}.CDF, "",
		},
		{
			"at a bound", problem(identity, dist.Cube(1), 0.01, []float64{1.02}),
			func(x float64) float64 { return unit((x-1.02)/0.01) / unit(-2) }, "x0 is pressed against its bound 1",
		},
		{
			"no value below 0", problem(root, dist.Cube(1), 0.1, []float64{0}),
			func(x float64) float64 { return 2*unit(x/0.1) - 1 }, "",
		},
		{
			"unequal modes", problem(squares, dist.Joint{dist.Normal{Mean: 0.5, Std: 1}}, 2e-6, []float64{1}),
			func(x float64) float64 { return (unit((x+1)/1e-6) + math.E*unit((x-1)/1e-6)) / (1 + math.E) },
			"separate modes in x0",
		},
		{
			"curved ridge", problem(product, slices.Repeat(dist.Joint{dist.Uniform{Low: 0.5, High: 2}}, 2), 1e-3,
				[]float64{1}),
			func(x float64) float64 { return math.Log(2*x) / math.Log(4) }, "cannot separate x0 and x1",
		},
		{
			// n x = 6 has a root in (1, 4) for n from 2 to 5, and half of one for 6, each with the weight 1 / n.
			"integer", problem(product, dist.Joint{dist.Integer{Low: 1, High: 8}, dist.Uniform{Low: 1, High: 4}}, 0.01,
				[]float64{6}),
			func(n float64) float64 { return []float64{0, 0, 30, 50, 65, 77, 82, 82, 82}[int(n)] / 82 },
			"cannot separate x0 and x1",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := converged(t, c.problem)
			follows(t, r, 0, c.cdf)
			if c.warning != "" {
				warns(t, r, c.warning)
			} else if r.Warnings != nil {
				t.Error(r.Warnings)
			}
		})
	}
}

func TestEveryModeGetsItsShare(t *testing.T) {
	r := converged(t, problem(squares, dist.Cube(4), 1e-3, []float64{0.25, 0.25, 0.25, 0.25}))
	shares := make([]float64, 16)
	for i := range r.Draws.RawMatrix().Rows {
		mode := 0
		for j, x := range r.Draws.RawRowView(i) {
			if x > 0 {
				mode += 1 << j
			}
		}
		shares[mode] += 1 / float64(r.Draws.RawMatrix().Rows)
	}
	numtest.Close(t, "the shares", shares, slices.Repeat([]float64{1.0 / 16}, 16), 0.02)
}

// The second output steers tempering to the right, and only a root that the first has on the left satisfies both.
func TestAModeThatTemperingLosesIsFound(t *testing.T) {
	f := pointwise(func(x []float64) []float64 {
		if x[0] > -0.8 {
			return []float64{1e-4 * (x[0] - 0.5), 1e-5}
		}
		return []float64{x[0] + 0.9, 0}
	})
	r := converged(t, problem(f, dist.Cube(1), 1e-6, []float64{0, 0}))
	follows(t, r, 0, distuv.Normal{Mu: -0.9, Sigma: 1e-6}.CDF)
}

func TestARidgeTooThinToFollowIsNotCalledConverged(t *testing.T) {
	p := problem(product, slices.Repeat(dist.Joint{dist.Uniform{Low: 0.5, High: 2}}, 2), 1e-7, []float64{1})
	r := numtest.Must(Run(t.Context(), p, Options{Draws: MinDraws, Effort: 0.01}))(t)
	if r.Converged {
		follows(t, r, 0, func(x float64) float64 { return math.Log(2*x) / math.Log(4) })
	} else {
		warns(t, r, "have not converged")
	}
}

func TestWhatTheMeasurementsCannotTellIsNamed(t *testing.T) {
	f := pointwise(func(x []float64) []float64 { return []float64{x[0] + x[3], x[1], x[1] + 0.1*x[4]} })
	r := converged(t, problem(f, slices.Repeat(dist.Joint{standard}, 5), 1e-3, []float64{0, 0, 0}))
	if got := fmt.Sprint(r.Inseparable, r.Uninformed); got != "[[0 3]] [2]" {
		t.Errorf("got %s", got)
	}
}

func TestAMisfitIsReported(t *testing.T) {
	level := pointwise(func(x []float64) []float64 { return slices.Repeat(x, 30) })
	var slope []float64
	for k := range 30 {
		slope = append(slope, float64(k)/30)
	}
	for want, p := range map[string]*Problem{
		"the best miss by":  problem(level, dist.Cube(1), 0.01, slope),
		"in a pattern":      problem(level, dist.Cube(1), 0, slope),
		"scatter 14 times":  problem(identity, dist.Cube(1), 0.01, []float64{0.1}, []float64{0.3}),
		"within the bounds": problem(identity, dist.Cube(1), 0, []float64{5}, []float64{5.01}, []float64{4.99}),
	} {
		r := numtest.Must(Run(t.Context(), p, Options{Draws: MinDraws, Effort: 0.01}))(t)
		warns(t, r, want)
		if r.Fits {
			t.Errorf("%s: it is said to fit", want)
		}
	}
}

// curve is a model of one input whose outputs are all sin(x), with conditions that it may ignore.
type curve struct {
	model.Model
	inputs, outputs int
}

func (c curve) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return pointwise(func(x []float64) []float64 {
		return slices.Repeat([]float64{math.Sin(x[0])}, c.outputs)
	}).Eval(ctx, X)
}

func (c curve) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return pointwise(func(x []float64) []float64 {
		return slices.Repeat(append([]float64{math.Cos(x[0])}, make([]float64, c.inputs-1)...), c.outputs)
	}).Eval(ctx, X)
}

// doubtful gives a problem's model an error of one size everywhere.
func doubtful(p *Problem, c curve, std float64) *Problem {
	runs := mat.NewDense(30, c.inputs, numtest.Uniform(numtest.Random(1), 30*c.inputs))
	p.Surrogate = &Surrogate{Runs: runs, Ordered: slices.Repeat([]bool{true}, c.inputs)}
	p.Surrogate.Predict = func(_ context.Context, X *mat.Dense) (*model.Prediction, error) {
		rows := X.RawMatrix().Rows
		deviations := slices.Repeat([]float64{std}, rows*c.outputs)
		return &model.Prediction{Std: mat.NewDense(rows, c.outputs, deviations), Outside: make([]bool, rows)}, nil
	}
	return p
}

// Fifty copies of an output, or experiments that differ in an idle input, have one error between them. Were they
// independent, the posterior would be seven times as narrow.
func TestASharedErrorIsNotAveragedAway(t *testing.T) {
	const copies, std = 50, 0.01
	outputs := curve{inputs: 1, outputs: copies}
	alike := doubtful(problem(outputs, dist.Cube(1), 1e-3, make([]float64, copies)), outputs, std)
	conditioned := curve{inputs: 2, outputs: 1}
	idle := problem(conditioned, dist.Cube(1), 1e-3, slices.Repeat([][]float64{{0}}, copies)...)
	idle.Conditions = mat.NewDense(copies, 2, nil)
	idle.Conditions.SetCol(1, numtest.Uniform(numtest.Random(2), copies))
	for _, p := range []*Problem{alike, doubtful(idle, conditioned, std)} {
		r := converged(t, p)
		numtest.Near(t, "the width over the error", stat.StdDev(mat.Col(nil, 0, r.Draws), nil)/std-1, 0, 0.1)
	}
}

func TestTheGradientIsThatOfTheDensity(t *testing.T) {
	c := curve{inputs: 1, outputs: 2}
	p := problem(c, dist.Cube(1), 0, []float64{0.1, 0.3}, []float64{0.2, math.NaN()})
	s := numtest.Must(newStudy(p, Options{Draws: MinDraws, Effort: 1}))(t)
	shaped := covariance{directions: [][]float64{{0.6, 0.8}}, variances: []float64{0.5}, floor: 0.1}
	from, to := &likelihood{errors: []covariance{{floor: 0.3}}}, &likelihood{errors: []covariance{shaped}}
	target := target{study: s, from: from, to: to, beta: 0.3}
	const h = 1e-6
	Z := mat.NewDense(5, 2, []float64{0.4, 0.9, 0.4 + h, 0.9, 0.4 - h, 0.9, 0.4, 0.9 + h, 0.4, 0.9 - h})
	points := numtest.Must(target.evaluate(t.Context(), Z, false))(t)
	slope := func(i int) float64 {
		return (target.logDensity(&points[i]) - target.logDensity(&points[i+1])) / (2 * h)
	}
	G := numtest.Must(target.gradient(t.Context(), Z))(t)
	numtest.Close(t, "the gradient", G.RawRowView(0), []float64{slope(1), slope(3)}, 1e-6)
}

// Jumps hide a fault in the trajectories, so these run alone, with two metrics that do not suit the target.
func TestTrajectoriesKeepTheTarget(t *testing.T) {
	for _, f := range []model.Func{curve{inputs: 1, outputs: 1}, model.Of(curve{inputs: 1, outputs: 1}.Eval)} {
		study := numtest.Must(newStudy(problem(f, dist.Cube(1), 0.01, []float64{0}), Options{MinDraws, 1, 0}))(t)
		s := &sampler{target: target{study: study, to: &likelihood{errors: []covariance{{}}}, beta: 1}}
		s.rng, s.step, s.mixture = numtest.Random(1), 0.7, &mixture{freedom: 6}
		s.mixture.add(newComponent(1, []float64{-0.01}, []float64{1e-5}))
		s.mixture.add(newComponent(1, []float64{0.02}, []float64{3e-4}))
		chains := numtest.Must(s.evaluate(t.Context(), mat.NewDense(2000, 1, nil), true))(t)
		for range 40 {
			numtest.Must(s.inTeams(t.Context(), chains, func(team *team) error { return team.glide(t.Context()) }))(t)
		}
		r := &Result{Draws: parametersOf(chains), Diagnoses: []Diagnosis{{Bulk: 2000, Tail: 2000}}}
		follows(t, r, 0, distuv.Normal{Sigma: 0.01}.CDF)
	}
}

func TestThreadsDoNotChangeTheDraws(t *testing.T) {
	c := curve{inputs: 1, outputs: 3}
	p := doubtful(problem(c, dist.Cube(1), 0.01, []float64{0.1, 0.1, 0.1}), c, 0.01)
	draws := func() *mat.Dense { return converged(t, p).Draws }
	if !mat.Equal(numtest.WithThreads(1, draws), numtest.WithThreads(3, draws)) {
		t.Error("the draws differ")
	}
}

func TestDiagnosesOfKnownChains(t *testing.T) {
	const chains, length, phi = 8, 4000, 0.6
	rng := numtest.Random(1)
	draws := mat.NewDense(chains*length, 5, nil)
	x := 0.0
	for i := range chains * length {
		x = phi*x + rng.NormFloat64()
		shifted, wider := rng.NormFloat64(), rng.NormFloat64()
		if i < length {
			shifted, wider = shifted+1, 3*wider
		}
		draws.SetRow(i, []float64{x, math.Exp(9 * x), 7, shifted, wider})
	}
	d := Diagnose(draws, chains)
	numtest.Near(t, "an autoregression's size", d[0].Bulk, chains*length*(1-phi)/(1+phi), 0.1)
	numtest.Near(t, "its R-hat", d[0].RHat, 1, 1e-3)
	if d[1].Bulk != d[0].Bulk || d[1].Tail != d[0].Tail || d[2] != (Diagnosis{1, chains * length, chains * length}) {
		t.Errorf("ranks should ignore a monotone map, and a constant be perfect: %v", d[:3])
	}
	if d[3].RHat < 1.03 || d[4].RHat < 1.03 {
		t.Errorf("a chain with another mean or width goes unnoticed: %v", d[3:])
	}
}
