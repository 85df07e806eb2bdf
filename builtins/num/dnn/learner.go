package dnn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"ersatz/builtins/num/simd"
)

// A Design is a small network for data whose inputs span [-1, 1] and whose one output has variance 1.
type Design struct {
	Activation Activation
	Widths     []int
	// Separate gives each unit of the first layer one input, in turn. The network then learns a
	// transformation of each input before it combines them.
	Separate  bool
	Frequency float64 // the size of the first layer's initial weights
	Sparsity  float64
	Temper    float64
	Every     int
}

// A Learner trains a design, and infers its penalties from the data as it goes (MacKay's evidence
// framework). Each weight has a normal prior, whose variance is that of its kind: the weights that leave
// one input or one unit. So unused inputs and units fade away, and the penalty vanishes unless there is noise.
type Learner struct {
	Design
	*marquardt
	steps int
	done  bool
}

// NewLearner starts a design from random weights.
func NewLearner(design Design, d Data, rng *rand.Rand) *Learner {
	inputs := d.X.RawMatrix().Cols
	arch := Architecture{Sizes: slices.Concat([]int{inputs}, design.Widths, []int{1}), Activation: design.Activation}
	var w, scales []float64
	for l := range arch.Layers() {
		fanIn := arch.Sizes[l]
		for i := range arch.Sizes[l+1] {
			size, bias := 1/math.Sqrt(float64(fanIn)), 0.5*rng.NormFloat64()
			if l == 0 && design.Separate {
				size = 1
			}
			if l == 0 {
				size *= design.Frequency
				bias = design.Frequency * (2*rng.Float64() - 1)
			}
			for j := range fanIn {
				switch {
				case l == 0 && design.Separate && j != i%inputs:
					w, scales = append(w, 0), append(scales, 0)
				case l == 0 && (design.Separate || inputs == 1):
					w, scales = append(w, size*(0.5+rng.Float64())), append(scales, size)
				case l > 0 && (design.Separate && l == 1 || l == arch.Layers()-1):
					w, scales = append(w, 0.3*size*rng.NormFloat64()), append(scales, size)
				default:
					w, scales = append(w, size*rng.NormFloat64()), append(scales, size)
				}
			}
			w, scales = append(w, bias), append(scales, max(1, size))
		}
	}
	return &Learner{Design: design, marquardt: newMarquardt(arch, d, w, scales, 1e-3)}
}

// Network returns a copy of the network as it stands.
func (l *Learner) Network() *Network {
	return &Network{Architecture: l.Architecture, Params: slices.Clone(l.w)}
}

// Work returns about how many multiplications the learner has taken.
func (l *Learner) Work() float64 { return l.work }

// Free returns the number of parameters that are still in use.
func (l *Learner) Free() int     { return len(l.free) }
func (l *Learner) Steps() int    { return l.steps }
func (l *Learner) Loss() float64 { return l.sse / float64(l.count()) }

// Run trains for so many more multiplications, or until nothing improves.
func (l *Learner) Run(ctx context.Context, work float64) error {
	for end := l.work + work; l.work < end && !l.done; {
		before := l.sse
		for range l.Every {
			if l.steps++; l.step() < 1e-6 || ctx.Err() != nil {
				break
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		l.reweigh()
		l.done = math.Abs(l.sse-before) <= 1e-5*before
	}
	return nil
}

// reweigh sets the noise and the priors to the values that the fit suggests.
func (l *Learner) reweigh() {
	l.linearize()
	l.factor(l.lambda)
	l.work += 2 * l.factorCost()
	determined, freedom := make([]float64, len(l.w)), float64(l.count())
	for k, share := range l.ridge.Determined() {
		determined[l.free[k]], freedom = share, freedom-share
	}
	l.lambda = l.Temper * l.sse / max(freedom, 1)
	offsets := l.Offsets()
	for layer := range l.Layers() {
		width := l.Sizes[layer] + 1
		w, shares, scales := l.w[offsets[layer]:offsets[layer+1]], determined[offsets[layer]:offsets[layer+1]], l.scales[offsets[layer]:offsets[layer+1]]
		squares, counts := make([]float64, width), make([]float64, width)
		for i := range w {
			squares[i%width], counts[i%width] = squares[i%width]+w[i]*w[i], counts[i%width]+shares[i]
		}
		common := (simd.Sum(squares[:width-1]) + 0.1) / (simd.Sum(counts[:width-1]) + 0.1)
		for i := range w {
			if scales[i] == 0 {
				continue
			}
			a := 1.0
			if layer == 0 && !l.Separate {
				a = 0.001
			}
			variance := (squares[i%width] + a*common) / (counts[i%width] + a)
			if i%width == width-1 {
				variance = (squares[width-1] + 1) / (counts[width-1] + 1)
			} else if l.Sparsity > 0 {
				variance = (w[i]*w[i] + l.Sparsity*variance) / (shares[i] + l.Sparsity)
			}
			scales[i] = math.Sqrt(variance)
		}
	}
	l.changed()
}

// LeaveOneOut returns the error at each sample had it been left out, by linearisation.
func (l *Learner) LeaveOneOut() []float64 {
	l.linearize()
	l.factor(l.lambda)
	errors := l.ridge.Leverages()
	for i, leverage := range errors {
		errors[i] = l.r[i] / max(1-leverage, 1e-6)
	}
	return errors
}
