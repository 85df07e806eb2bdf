package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A trend is the line Centre + Slope z in the last coordinate z. A model fits what that leaves, over Scale.
type trend struct {
	Slope  float64 `json:"slope"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	Hidden bool    `json:"hidden,omitempty"` // z is not among that model's inputs
}

// newTrend returns the one with a given slope that leaves of some samples a mean of 0 and a variance of 1.
func newTrend(s model.Samples, slope float64) *trend {
	left := (&trend{Slope: slope, Scale: 1}).remove(s).Y
	centre, scale := stat.PopMeanStdDev(left.RawMatrix().Data, nil)
	return &trend{Slope: slope, Centre: centre, Scale: max(scale, rounding)}
}

// likeliestSlope returns that of the values in the last coordinate, by generalised least squares. What it leaves is
// taken to be a smooth function of the others, with the Gaussian correlation and the noise that are likeliest. Ordinary
// least squares would leave a share of the guide's own roughness.
func likeliestSlope(ctx context.Context, s model.Samples) (slope float64) {
	const mostRows = 300
	const level = 10 // the variance of a constant, which stands for the intercept
	s = s.Take(sample.Subset(s.Len(), mostRows))
	n, d := s.X.Dims()
	y, z := mat.Col(nil, 0, s.Y), lastColumn(s.X)
	K, factors := linalg.Padded(n, n), linalg.NewCholesky(ctx, n)
	least := math.Inf(1)
	for _, length := range []float64{0.5, 1, 1.5, 2, 3, 5, 8} { // in units of the box's diagonal
		for a := range n {
			for b := a; b < n; b++ {
				r := floats.Distance(s.X.RawRowView(a)[:d-1], s.X.RawRowView(b)[:d-1], 2) / length
				K.Row(a, n)[b] = level + math.Exp(-r*r/float64(2*(d-1)))
			}
		}
		for _, noise := range []float64{1e-10, 1e-8, 1e-6, 1e-4, 1e-2, 1} {
			if !factors.Factor(K, noise) {
				continue
			}
			weights := slices.Clone(z)
			factors.Solve(weights)
			precision := simd.Dot(weights, z)
			rho := simd.Dot(weights, y) / precision
			left := slices.Clone(y)
			simd.Axpy(left, z, -rho)
			solved := slices.Clone(left)
			factors.Solve(solved)
			misfit := max(simd.Dot(left, solved), leastVariance)
			deviance := float64(n-1)*math.Log(misfit) + factors.LogDet() + math.Log(precision)
			if deviance < least && precision > 0 {
				slope, least = rho, deviance
			}
		}
	}
	return slope
}

func lastColumn(Z *mat.Dense) []float64 { return mat.Col(nil, Z.RawMatrix().Cols-1, Z) }

// seen returns the coordinates that the model sees.
func (t *trend) seen(Z *mat.Dense) *mat.Dense {
	if !t.Hidden {
		return Z
	}
	rows, d := Z.Dims()
	return mat.DenseCopyOf(Z.Slice(0, rows, 0, d-1))
}

// remove returns the points and values that the model is fitted to.
func (t *trend) remove(s model.Samples) model.Samples {
	left := mat.Col(nil, 0, s.Y)
	for i, z := range lastColumn(s.X) {
		left[i] = (left[i] - t.Centre - t.Slope*z) / t.Scale
	}
	return model.Samples{X: t.seen(s.X), Y: model.Column(left)}
}

// A trended model is a trend, and a model of one output for the rest.
type trended struct {
	trend
	rest model.Model
}

// Dims implements model.Model.
func (t *trended) Dims() (inputs, outputs int) {
	inputs, outputs = t.rest.Dims()
	if t.Hidden {
		inputs++
	}
	return inputs, outputs
}

// Eval implements model.Model.
func (t *trended) Eval(ctx context.Context, Z *mat.Dense) (*mat.Dense, error) {
	return model.InBlocks(ctx, t, Z, func(Z *mat.Dense) (*mat.Dense, error) {
		Y, err := t.rest.Eval(ctx, t.seen(Z))
		if err != nil {
			return nil, err
		}
		for i, z := range lastColumn(Z) {
			Y.Set(i, 0, t.Centre+t.Slope*z+t.Scale*Y.At(i, 0))
		}
		return Y, nil
	})
}

// Gradient implements model.Model.
func (t *trended) Gradient(ctx context.Context, Z *mat.Dense) (*mat.Dense, error) {
	return model.InBlocks(ctx, t, Z, func(Z *mat.Dense) (*mat.Dense, error) {
		own, err := t.rest.Gradient(ctx, t.seen(Z))
		if err != nil {
			return nil, err
		}
		rows, d := Z.Dims()
		G := mat.NewDense(rows, d, nil)
		G.Copy(own)
		for i := range rows {
			g := G.RawRowView(i)
			simd.Scale(g, g, t.Scale)
			g[d-1] += t.Slope
		}
		return G, nil
	})
}

// Variance implements model.Uncertain.
func (t *trended) Variance(ctx context.Context, Z *mat.Dense) (*mat.Dense, error) {
	return model.InBlocks(ctx, t, Z, func(Z *mat.Dense) (*mat.Dense, error) {
		V, err := model.Variance(ctx, t.rest, t.seen(Z))
		if err == nil {
			V.Scale(t.Scale*t.Scale, V)
		}
		return V, err
	})
}

// Export implements model.Model.
func (t *trended) Export(z *ops.Node) *ops.Node {
	d, _ := t.Dims()
	line := z.Columns(d-1).With(ops.Mul, t.Slope).With(ops.Add, t.Centre).Noted("The trend in the last input")
	if t.Hidden {
		z = z.Columns(allBut(d-1, nil)...)
	}
	return line.Combine(ops.Add, t.rest.Export(z).With(ops.Mul, t.Scale))
}

// Save implements model.Model.
func (t *trended) Save(w *model.Writer) {
	w.Describe("trend", t.trend)
	w.Part(t.rest)
}

func openTrended(r *model.Reader) (part model.Part, err error) {
	t := &trended{}
	r.Fields(&t.trend)
	t.rest, err = model.OpenPart[model.Model](r, 0)
	if err != nil {
		return nil, err
	}
	if _, outputs := t.Dims(); outputs != 1 {
		return nil, errors.New("a trend does not suit its model")
	}
	return t, nil
}
