package kernel

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

// A Process is a Gaussian process of one output, whose kernel is a radial one in learnt coordinates and perhaps an
// additive part.
type Process struct {
	embedding *embedding
	machine   *Machine
	additive  *additive  // may be nil
	points    *mat.Dense // of the samples, if there is an additive part

	factors model.Lazy[*linalg.Cholesky]
}

func (p *Process) radial() *model.Pipeline {
	return &model.Pipeline{Input: p.embedding, Model: p.machine}
}

// Dims implements model.Model.
func (p *Process) Dims() (inputs, outputs int) { return p.embedding.Inputs, 1 }

// Eval implements model.Model.
func (p *Process) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return model.InBlocks(ctx, p, X, func(X *mat.Dense) (*mat.Dense, error) {
		Y, err := p.radial().Eval(ctx, X)
		if err == nil && p.additive != nil {
			p.additive.addValues(Y.RawMatrix().Data, X)
		}
		return Y, err
	})
}

// Gradient implements model.Model.
func (p *Process) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return model.InBlocks(ctx, p, X, func(X *mat.Dense) (*mat.Dense, error) {
		G, err := p.radial().Gradient(ctx, X)
		if err == nil && p.additive != nil {
			p.additive.addGradient(G, X)
		}
		return G, err
	})
}

// Variance implements model.Uncertain.
func (p *Process) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if p.additive == nil {
		return p.radial().Variance(ctx, X)
	}
	return model.InBlocks(ctx, p, X, func(X *mat.Dense) (*mat.Dense, error) {
		b, err := p.At(ctx, X)
		if err != nil {
			return nil, err
		}
		return model.Column(b.Variance), nil
	})
}

// factor returns the factors of the samples' kernel matrix with the penalty, which it raises if it must.
func (p *Process) factor(ctx context.Context) (*linalg.Cholesky, float64) {
	if p.additive == nil {
		return p.machine.factor(ctx)
	}
	n := p.points.RawMatrix().Rows
	K, factors := p.machine.matrix(), linalg.NewCholesky(ctx, n)
	addOuterProducts(ctx, K, p.additive.features(p.points), len(p.additive.Scales), n)
	return factors, factors.FactorAtLeast(K, p.machine.Penalty)
}

// condition returns the process with the same hyperparameters, but for the penalty, given some samples.
func (p *Process) condition(ctx context.Context, s model.Samples, penalty float64) (*Process, error) {
	prior := p.machine.prior()
	prior.Penalty = penalty
	out, U := &Process{embedding: p.embedding, machine: prior}, p.embedding.Apply(s.X)
	if p.additive == nil {
		var err error
		out.machine, err = prior.Condition(ctx, U, s.Y)
		return out, err
	}
	prior.Centres, out.points = U, s.X
	out.additive = &additive{Coordinates: p.additive.Coordinates, Terms: p.additive.Terms, Scales: p.additive.Scales}
	factors, penalty := out.factor(ctx)
	if err := prior.solveWith(ctx, factors, penalty, s.Y); err != nil {
		return nil, err
	}
	features := out.additive.features(s.X)
	for f := range out.additive.Scales {
		c := simd.Dot(features.Row(f, s.Len()), prior.Coefficients.RawMatrix().Data)
		out.additive.Coefficients = append(out.additive.Coefficients, c)
	}
	return out, nil
}

// leaveOneOut returns what the process would make of each centre without it.
func (p *Process) leaveOneOut(ctx context.Context) model.LeftOut {
	factors, _ := p.factor(ctx)
	var left model.LeftOut
	for i, precision := range factors.InverseDiagonal() {
		left.Residuals = append(left.Residuals, p.machine.Coefficients.At(i, 0)/precision)
		left.Variances = append(left.Variances, p.machine.Variances[0]/precision)
	}
	return left
}

// Export implements model.Model. Plain arithmetic will do, for the tuner keeps the coefficients small.
func (p *Process) Export(x *ops.Node) *ops.Node {
	y := p.machine.export(p.embedding.Export(x), arithmetic{})
	if p.additive != nil {
		y = y.Combine(ops.Add, p.additive.export(x))
	}
	return y
}

type processFields struct {
	Additive *additive `json:"additive,omitempty"`
}

// Save implements model.Model.
func (p *Process) Save(w *model.Writer) {
	w.Describe("process", processFields{p.additive})
	w.Part(p.embedding)
	w.Part(p.machine)
	if p.additive != nil {
		w.Matrix("points", p.points)
		w.Vector("scales", p.additive.Scales)
		w.Vector("coefficients", p.additive.Coefficients)
	}
}

func openProcess(r *model.Reader) (model.Part, error) {
	var saved processFields
	r.Fields(&saved)
	e, errEmbedding := model.OpenPart[*embedding](r, 0)
	m, errMachine := model.OpenPart[*Machine](r, 1)
	if err := errors.Join(errEmbedding, errMachine); err != nil {
		return nil, err
	}
	p := &Process{embedding: e, machine: m, additive: saved.Additive}
	consistent := p.radial().Check() == nil && len(m.Variances) == 1
	if a := p.additive; a != nil {
		p.points, a.Scales, a.Coefficients = r.Matrix("points"), r.Vector("scales"), r.Vector("coefficients")
		n, d := p.points.Dims()
		consistent = consistent && n == m.Centres.RawMatrix().Rows && d == e.Inputs && len(a.Coordinates) == d &&
			a.Terms > 0 && a.Terms < math.MaxInt32 && len(a.Scales) == d*a.Terms &&
			len(a.Coefficients) == len(a.Scales) && !slices.ContainsFunc(a.Scales, math.IsNaN)
	}
	if !consistent {
		return nil, errors.New("the parts of the process differ in size")
	}
	return p, nil
}
