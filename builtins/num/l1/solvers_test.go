package l1_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"

	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/numtest"
)

type solver func(context.Context, l1.Problem, l1.Goal) (*l1.Result, error)

var solvers = map[string]solver{
	"active set": l1.Solve,
	"spgl1": func(ctx context.Context, p l1.Problem, g l1.Goal) (*l1.Result, error) {
		return l1.SPGL1(ctx, p, g, l1.SPGL1Options{})
	},
}

func eachSolver(t *testing.T, test func(t *testing.T, solve solver)) {
	for name, solve := range solvers {
		t.Run(name, func(t *testing.T) { test(t, solve) })
	}
}

func problem(a *mat.Dense, b, weights []float64) l1.Problem {
	matrix, _ := l1.MatrixOf(linalg.ViewOf(a))
	return l1.Problem{A: matrix, B: b, Weights: weights}
}

func optimum(t *testing.T, solve solver, p l1.Problem, form l1.Form, value float64) *l1.Result {
	t.Helper()
	res := numtest.Must(solve(t.Context(), p, l1.Goal{Form: form, Value: value}))(t)
	if !res.Converged() {
		t.Fatalf("%d x %d, form %d at %g: %s with gap %g and residual %g",
			p.A.M, p.A.N, form, value, res.Status, res.Gap, res.Residual)
	}
	return res
}

func times(a *mat.Dense, x []float64) []float64 {
	var b mat.VecDense
	b.MulVec(a, mat.NewVecDense(len(x), x))
	return b.RawVector().Data
}

func TestCertifiedOptima(t *testing.T) {
	for _, r := range references(t) {
		for name, solve := range solvers {
			res := optimum(t, solve, r.problem, l1.BPDN, r.Eta)
			if math.Abs(res.Objective/r.Objective-1) > 1e-9 || res.Residual > r.Eta*(1+1e-6) {
				t.Errorf("%s, %s: objective %v and residual %v, want %v and %v",
					r.name, name, res.Objective, res.Residual, r.Objective, r.Eta)
			}
			numtest.Near(t, r.name+": share of the optimum's error", r.functionError(t, res.X)/r.Error, 1, 0.05)
		}
	}
}

func TestGradientStepsAloneNeverOverclaim(t *testing.T) {
	for _, r := range references(t) {
		options := l1.SPGL1Options{Pure: true, Iterations: 600}
		res := numtest.Must(l1.SPGL1(t.Context(), r.problem, r.goal(), options))(t)
		relativeError := math.Abs(res.Objective/r.Objective - 1)
		if res.Converged() && relativeError > 1e-9 || res.Gap < relativeError/2 {
			t.Errorf("%s: %s with gap %g, but the objective is off by %g", r.name, res.Status, res.Gap, relativeError)
		}
		if r.Eta >= 1e-3 && relativeError > 1e-6 {
			t.Errorf("%s: the objective is off by %g", r.name, relativeError)
		}
	}
}

func TestScaleDoesNotMatter(t *testing.T) {
	eachSolver(t, func(t *testing.T, solve solver) {
		for c := 1e-12; c < 2e12; c *= 1e3 {
			for _, s := range []float64{1e-9, 1, 1e9} {
				p := problem(mat.NewDense(2, 3, []float64{s, 0, s, 0, s, s}), []float64{c, c}, nil)
				x := optimum(t, solve, p, l1.BPDN, 0).X
				floats.Scale(s/c, x)
				numtest.Close(t, fmt.Sprint("x at ", c, s), x, []float64{0, 0, 1}, 1e-9)
			}
		}
	})
}

func TestSparseVectorsAreRecovered(t *testing.T) {
	eachSolver(t, func(t *testing.T, solve solver) {
		rng := numtest.Random(1)
		for range 20 {
			a := mat.NewDense(50, 128, numtest.Normal[float64](rng, 50*128))
			x := make([]float64, 128)
			for _, j := range rng.Perm(128)[:5] {
				x[j] = rng.NormFloat64()
			}
			for threads := 1; threads <= 2; threads++ {
				a.PermuteRows(rng.Perm(50), false)
				res := numtest.WithThreads(threads, func() *l1.Result {
					return optimum(t, solve, problem(a, times(a, x), nil), l1.BPDN, 0)
				})
				numtest.Close(t, "x", res.X, x, 1e-9)
			}
		}
	})
}

func TestTinyPenalty(t *testing.T) {
	p := problem(mat.NewDense(2, 2, []float64{1, 0, 0, 1}), []float64{1, 1e-8}, nil)
	x := optimum(t, l1.Solve, p, l1.Lasso, 1e-9).X
	numtest.Close(t, "x", []float64{x[0], x[1] * 1e9}, []float64{1 - 1e-9, 9}, 1e-14)
}

func TestDegenerateProblems(t *testing.T) {
	eachSolver(t, func(t *testing.T, solve solver) {
		for name, c := range map[string]struct {
			a, b           []float64
			eta, objective float64
		}{
			"repeated columns": {[]float64{1, 1, 0, 0, 0, 2}, []float64{3, 4}, 0, 5},
			"repeated rows":    {[]float64{1, 2, 1, 2, 1, 2}, []float64{4, 4, 4}, 0, 2},
			"zero column":      {[]float64{0, 3, 0, 4}, []float64{6, 8}, 5, 1},
			"zero b":           {[]float64{1, 2, 3, 4}, []float64{0, 0}, 0, 0},
			"large eta":        {[]float64{1, 2, 3, 4}, []float64{3, 4}, 6, 0},
			"eta equals b":     {[]float64{1, 2, 3, 4}, []float64{3, 4}, 5, 0},
			"ties":             {[]float64{1, 0, 0, 0, 1, 0, 0, 0, 1}, []float64{1, 1, 1}, math.Sqrt(0.75), 1.5},
		} {
			p := problem(mat.NewDense(len(c.b), len(c.a)/len(c.b), c.a), c.b, nil)
			numtest.Near(t, name, optimum(t, solve, p, l1.BPDN, c.eta).Objective, c.objective, 1e-9)
		}
		for name, c := range map[string]struct{ a, x []float64 }{
			"inconsistent": {[]float64{1, 2, 1, 2}, []float64{0, 1}},
			"zero matrix":  {make([]float64, 4), []float64{0, 0}},
		} {
			p := problem(mat.NewDense(2, 2, c.a), []float64{1, 3}, nil)
			res := numtest.Must(solve(t.Context(), p, l1.Goal{Value: 1}))(t)
			if res.Status != l1.Infeasible {
				t.Errorf("%s: %s", name, res.Status)
			}
			numtest.Close(t, name, res.X, c.x, 1e-9)
		}
	})
}

// awkward returns a random system of any shape, often with ties and dependent rows or columns.
func awkward(rng *rand.Rand, most int) (a *mat.Dense, b, weights []float64) {
	m, n := 1+rng.IntN(most), 1+rng.IntN(2*most)
	kind := rng.IntN(5)
	a = mat.NewDense(m, n, numtest.Normal[float64](rng, m*n))
	b = numtest.Normal[float64](rng, m)
	weights = slices.Repeat([]float64{1}, n)
	switch kind {
	case 0:
		a.Apply(func(_, _ int, x float64) float64 { return math.Round(x) }, a)
		for i := range b {
			b[i] = math.Round(2 * b[i])
		}
	case 1:
		for range n / 3 {
			a.SetCol(rng.IntN(n), mat.Col(nil, rng.IntN(n), a))
		}
	case 2:
		for range m / 3 {
			a.SetRow(rng.IntN(m), a.RawRowView(rng.IntN(m)))
		}
	case 3:
		for j := range weights {
			weights[j] = math.Exp(rng.NormFloat64())
		}
	}
	return a, b, weights
}

// coordinateDescent is an independent solver of the Lasso.
func coordinateDescent(a *mat.Dense, b, weights []float64, lambda float64) (size, residual float64) {
	x := make([]float64, len(weights))
	r := slices.Clone(b)
	at := mat.DenseCopyOf(a.T())
	for change := 1.0; change > 1e-14; {
		change = 0
		for j := range x {
			column := at.RawRowView(j)
			if square := floats.Dot(column, column); square > 0 {
				z := floats.Dot(column, r) + square*x[j]
				next := math.Copysign(max(0, math.Abs(z)-lambda*weights[j]), z) / square
				floats.AddScaled(r, x[j]-next, column)
				change = max(change, math.Abs(next-x[j]))
				x[j] = next
			}
		}
	}
	floats.Mul(x, weights)
	return floats.Norm(x, 1), floats.Norm(r, 2)
}

// One point of the path is the optimum of all four forms, each with its own parameter.
func TestEveryFormAgreesWithCoordinateDescent(t *testing.T) {
	rng := numtest.Random(2)
	for trial := range 400 {
		a, b, weights := awkward(rng, 25)
		p := problem(a, b, weights)
		lambda := math.Exp(3*rng.Float64() - 2)
		size, residual := coordinateDescent(a, b, weights, lambda)
		if residual == 0 {
			continue
		}
		what := fmt.Sprint("trial ", trial)
		lasso := optimum(t, l1.Solve, p, l1.Lasso, lambda)
		numtest.Near(t, what, lasso.Objective, residual*residual/2+lambda*size, 1e-9)
		sqrtLasso := optimum(t, l1.Solve, p, l1.SqrtLasso, lambda/residual)
		numtest.Near(t, what, sqrtLasso.Objective, residual+lambda/residual*size, 1e-9)
		for _, solve := range solvers {
			numtest.Near(t, what, optimum(t, solve, p, l1.BPDN, residual).Objective, size, 1e-8)
			numtest.Near(t, what, optimum(t, solve, p, l1.Budget, size).Objective, residual, 1e-8)
		}
	}
}

func TestBasisPursuitAgreesWithTheSimplexMethod(t *testing.T) {
	rng := numtest.Random(3)
	for trial := range 100 {
		m, n := 1+rng.IntN(15), 16+rng.IntN(20)
		a := mat.NewDense(m, n, numtest.Normal[float64](rng, m*n))
		b := numtest.Normal[float64](rng, m)
		var negated, both mat.Dense
		negated.Scale(-1, a)
		both.Augment(a, &negated)
		want, _, err := lp.Simplex(slices.Repeat([]float64{1}, 2*n), &both, b, 1e-10, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, solve := range solvers {
			res := optimum(t, solve, problem(a, b, nil), l1.BPDN, 0)
			numtest.Near(t, fmt.Sprint("trial ", trial), res.Objective, want, 1e-9)
		}
	}
}

// At the end of the path every form gives a least-squares solution, which BPDN must call infeasible
// unless it is exact.
func TestTheEndOfThePath(t *testing.T) {
	rng := numtest.Random(4)
	for trial := range 400 {
		a, b, weights := awkward(rng, 30)
		x := numtest.Must(linalg.LeastSquares(t.Context(), linalg.ViewOf(a), linalg.RowMajor(b, len(b), 1, 1)))(t)
		p := problem(a, b, weights)
		least := floats.Distance(times(a, x.RawMatrix().Data), b, 2)
		want := l1.Infeasible
		if least < 1e-9 {
			want = l1.Optimal
		}
		what := fmt.Sprint("trial ", trial)
		numtest.Near(t, what, optimum(t, l1.Solve, p, l1.Lasso, 0).Residual, least, 1e-9)
		numtest.Near(t, what, optimum(t, l1.Solve, p, l1.SqrtLasso, 1e-7).Residual, least, 1e-6)
		for name, solve := range solvers {
			numtest.Near(t, what, optimum(t, solve, p, l1.Budget, 1e9).Residual, least, 1e-9)
			res := numtest.Must(solve(t.Context(), p, l1.Goal{}))(t)
			if res.Status != want {
				t.Fatalf("%s, %s: %s, want %s", what, name, res.Status, want)
			}
			numtest.Near(t, what, res.Residual, least, 1e-9)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	eachSolver(t, func(t *testing.T, solve solver) {
		a := mat.NewDense(1, 2, []float64{1, 2})
		for want, p := range map[string]l1.Problem{
			"b has 2 values": problem(a, []float64{1, 2}, nil),
			"b has a NaN":    problem(a, []float64{math.NaN()}, nil),
			"weight 1 is 0":  problem(a, []float64{1}, []float64{1, 0}),
			"column 0":       problem(mat.NewDense(1, 1, []float64{math.NaN()}), []float64{1}, nil),
		} {
			_, err := solve(t.Context(), p, l1.Goal{})
			numtest.Refused(t, err, want)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := solve(ctx, problem(a, []float64{1}, nil), l1.Goal{}); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled solve gave %v", err)
		}
	})
}

func BenchmarkReferences(b *testing.B) {
	for _, r := range references(b) {
		for name, solve := range solvers {
			b.Run(r.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					numtest.Must(solve(b.Context(), r.problem, r.goal()))(b)
				}
			})
		}
	}
}
