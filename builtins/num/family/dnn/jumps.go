package dnn

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A small network that fits many samples exactly, with saturated units, has found jumps. The samples only say that
// each jump lies somewhere in a gap between them, and held-out rows seldom fall there, so they can neither rank such
// models nor measure them. The mean over all networks that fit is the best guess, and their spread is its error.

const jumpLoss = 1e-7

// hasFoundJumps reports whether a learner is small, and fits exactly however sharp its first layer is made.
func hasFoundJumps(ctx context.Context, l *Learner, s model.Samples) bool {
	const samplesPerParameter = 10
	if l.Loss() > jumpLoss || samplesPerParameter*l.Free() > s.Len() {
		return false
	}
	return fitsWithin(ctx, sharpened(l.Network(), 10), s, 0.01)
}

func fitsWithin(ctx context.Context, m model.Model, s model.Samples, rms float64) bool {
	R, err := m.Eval(ctx, s.X)
	if err != nil {
		return false
	}
	R.Sub(R, s.Y)
	return mat.Norm(R, 2) < rms*math.Sqrt(float64(s.Len()))
}

func sharpened(n *Network, factor float64) *Network {
	first := n.Params[:n.Offsets()[1]]
	simd.Scale(first, first, factor)
	return n
}

// averageJumps returns the posterior mean about the network. If it cannot fit all the samples, it is only resumed.
func (t *training) averageJumps(ctx context.Context, s model.Samples) (model.Fitted, error) {
	n, err := t.refitExactly(ctx, s)
	if err != nil || n == nil {
		return t.resume(ctx, s)
	}
	sharpened(n, max(1, 10*float64(s.Len())/n.LargestWeight())) // as sharp as the gaps are narrow
	b := Bayes{
		Architecture: n.Architecture, Start: n.Params, Bound: 1.5 * n.LargestWeight(), Sparsity: 0.5, Noise: 0.1,
		Chains: 2, Draws: max(50, int(math.Min(1, 1000/float64(s.Len()))*1500)), Keep: 100, Seed: t.seed,
	}
	posterior, err := b.Sample(ctx, dataOf(s))
	if err != nil {
		return model.Fitted{}, err
	}
	for _, draw := range posterior.Networks {
		last := draw.Offsets()[draw.Layers()-1]
		copy(draw.Params[last:], n.Params[last:]) // the levels are known exactly
	}
	mean := model.Mean(posterior.Networks)
	if !fitsWithin(ctx, mean, s, 0.05) {
		return t.resume(ctx, s)
	}
	return model.Fitted{Model: mean, Name: t.learner.String(), Conclusive: true}, nil
}

// refitExactly returns the design's network that fits all the samples, or nil if it finds none.
func (t *training) refitExactly(ctx context.Context, s model.Samples) (*Network, error) {
	const tries, steps = 4, 400
	l, rng := t.learner.On(s), sample.Source(t.seed)
	for range tries {
		if err := l.Run(ctx, max(unitWork, steps*l.StepWork(l.count()))); err != nil {
			return nil, err
		}
		if l.Loss() <= jumpLoss {
			return l.Network(), nil
		}
		l = NewLearner(l.Design, s, rng) // saturated units have no gradient by which to move
	}
	return nil, nil
}
