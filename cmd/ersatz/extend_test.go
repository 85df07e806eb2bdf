package main

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins"
	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/dist/disttest"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/model/modeltest"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/ortho"
)

// These tests extend Ersatz from outside builtins, as a program that embeds it would.

// A vee is a + b |x|, of one input.
type vee struct{ A, B float64 }

var veeFamily = model.Family{
	Name:       "vee",
	Estimators: func(model.Problem) []model.Estimator { return []model.Estimator{model.EstimatorFunc(fitVee)} },
	Open: map[string]model.Opener{"vee": func(r *model.Reader) (model.Part, error) {
		var v vee
		r.Fields(&v)
		return v, nil
	}},
}

func (v vee) Dims() (inputs, outputs int) { return 1, 1 }
func (v vee) Save(w *model.Writer)        { w.Describe("vee", v) }

func (v vee) Export(x *ops.Node) *ops.Node {
	return x.Apply(ops.Abs).With(ops.Mul, v.B).With(ops.Add, v.A)
}

func (v vee) each(X *mat.Dense, f func(x float64) float64) (*mat.Dense, error) {
	var Y mat.Dense
	Y.Apply(func(_, _ int, x float64) float64 { return f(x) }, X)
	return &Y, model.CheckPoints(v, X)
}

func (v vee) Eval(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
	return v.each(X, func(x float64) float64 { return v.A + v.B*math.Abs(x) })
}

func (v vee) Gradient(_ context.Context, X *mat.Dense) (*mat.Dense, error) {
	return v.each(X, func(x float64) float64 { return v.B * math.Copysign(1, x) })
}

func fitVee(ctx context.Context, s model.Samples) (model.Fitted, error) {
	sizes, err := vee{B: 1}.Eval(ctx, s.X)
	A := mat.NewDense(s.Len(), 2, nil)
	floats.AddConst(1, A.RawMatrix().Data)
	A.SetCol(1, sizes.RawMatrix().Data)
	var c mat.Dense
	if err := errors.Join(err, c.Solve(A, s.Y)); err != nil {
		return model.Fitted{}, err
	}
	return model.Fitted{Model: vee{c.At(0, 0), c.At(1, 0)}, Name: "a vee"}, nil
}

func runEmbedded(t *testing.T, o builtins.Options, source string) {
	t.Helper()
	t.Chdir(t.TempDir())
	in := builtins.New(o)
	if err := in.Run(t.Context(), "test.star", source); err != nil {
		t.Fatal(in.Explain(err))
	}
}

func TestAFamilyIsOneRegistration(t *testing.T) {
	modeltest.Run(t, vee{1, 2}, model.Families{veeFamily}, model.Column([]float64{-0.5, 0.3, 2}))
	runEmbedded(t, builtins.Options{Families: model.Families{veeFamily}}, `
X = sample.uniform(40, 1, seed=1)
model = fit(X, 3 + 2 * abs(X[:, 0]), bounds=(-1, 1), effort=0.01, quiet=True)
assert.contains(str(model), "a vee")
io.write("vee.safetensors", model)
opened = io.read("vee.safetensors")
assert.close(opened([-0.5, 0, 0.25]), [4, 3, 3.5], rtol=1e-13)
io.write("vee.onnx", opened)
`)
}

// An exponential is a marginal that is neither bounded nor symmetric. Its polynomials are Laguerre's.
type exponential struct{ mean float64 }

type laguerre struct{}

func (laguerre) Recurrence(k int) (a, b float64) { return float64(2*k + 1), float64(k) }

func init() {
	dist.Register("toy", dist.Kind{
		Parameters: []string{"mean"},
		New:        func(p []float64) dist.Marginal { return exponential{p[0]} },
	})
}

func (m exponential) Spec() dist.Spec              { return dist.Spec{Kind: "toy", Parameters: []float64{m.mean}} }
func (m exponential) Check() error                 { return m.Coordinate().Check() }
func (m exponential) Support() (low, high float64) { return 0, math.Inf(1) }
func (m exponential) Density(x float64) float64    { return math.Exp(-x/m.mean) / m.mean }
func (m exponential) CDF(x float64) float64        { return -math.Expm1(-max(x, 0) / m.mean) }
func (m exponential) Quantile(u float64) float64   { return -m.mean * math.Log1p(-u) }
func (m exponential) Coordinate() coord.Map        { return coord.Map{Scale: m.mean} }
func (m exponential) Polynomials() ortho.Family    { return laguerre{} }

// The moments of an exponential of mean 2 are 2^k k!.
func TestAMarginalIsOneFile(t *testing.T) {
	disttest.Run(t, exponential{2}, 2, 4)
	runEmbedded(t, builtins.Options{}, `
bounds = [("toy", 2)]
X = sample.sobol(4096, bounds=bounds, seed=1)
assert.close(mean(X), 2, rtol=1e-3)
rule = quad.gauss(1, 3, bounds=bounds)
assert.close(rule.weights @ rule.points[:, 0]**5, 32 * 120)

io.write("p.safetensors", poly.fit(X[:50], X[:50, 0]**2, bounds=bounds))
p = io.read("p.safetensors")
assert.close(p.gradient(3), [6])
for moments in [uq.moments(p), uq.moments(lambda X: X[:, 0]**2, bounds=bounds)]:
    assert.close([moments.mean, moments.variance], [8, 384 - 64], rtol=1e-10 if moments.method == "exact" else 1e-3)
assert.eq(uq.moments(p).method, "exact")
`)
}
