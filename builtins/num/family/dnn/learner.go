package dnn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"ersatz/builtins/num/model"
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
	// Cautious applies the whole penalty that the evidence asks for. Without noise a lighter one does better,
	// since it keeps weights alive that later steps need.
	Cautious bool
}

// A Learner trains a design, and infers its penalties from the data as it goes (MacKay's evidence
// framework). Each weight has a normal prior, whose variance is that of its kind: the weights that leave
// one input or one unit. So unused inputs and units fade away, and the penalty vanishes unless there is noise.
type Learner struct {
	Design
	*marquardt
	noise float64 // the variance of the samples about the function
	done  bool
}

// NewLearner starts a design from random weights.
func NewLearner(design Design, s model.Samples, rng *rand.Rand) *Learner {
	inputs := s.X.RawMatrix().Cols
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
	return &Learner{Design: design, marquardt: newMarquardt(residualsOf(arch, s, firstWeight), w, scales, 1e-3)}
}

// residualsOf returns those of some samples' values, and with a weight those of any derivatives.
func residualsOf(arch Architecture, s model.Samples, weight float64) *residuals {
	r := newResiduals(arch, dataOf(s))
	r.slopes = newDifferences(arch, s, weight)
	return r
}

// Network returns a copy of the network as it stands.
func (l *Learner) Network() *Network {
	return &Network{Architecture: l.Architecture, Params: slices.Clone(l.w)}
}

// Free returns the number of parameters that are trained.
func (l *Learner) Free() int { return len(l.free) }

// Loss returns the mean squared error at the samples.
func (l *Learner) Loss() float64 { return l.sse / float64(l.count()) }

// StepWork returns about how many multiplications a step takes on m observations.
func (l *Learner) StepWork(m int) float64 {
	return (l.gramCost()+8*l.passCost())*float64(m)/float64(l.count()) + l.factorCost()
}

// On returns a learner that goes on from here with other samples.
func (l *Learner) On(s model.Samples) *Learner {
	w, scales := slices.Clone(l.w), slices.Clone(l.scales)
	weight := firstWeight
	if l.slopes != nil {
		weight = l.slopes.Weight
	}
	r := residualsOf(l.Architecture, s, weight)
	return &Learner{Design: l.Design, marquardt: newMarquardt(r, w, scales, l.lambda)}
}

// Run trains for so many more multiplications, or until nothing improves. Afterwards the learner holds
// little memory.
func (l *Learner) Run(ctx context.Context, work float64) error {
	const stepsPerRound, leastStepWork = 8, 1e7 // a small problem gains nothing from a million steps
	defer l.rest()
	for end := l.work + work; l.work < end && !l.done; {
		before, began := l.sse, l.work
		for range stepsPerRound {
			if l.step(ctx) < 1e-6 || ctx.Err() != nil || l.work > end+work {
				break
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		l.reweigh(ctx)
		l.work, l.done = max(l.work, began+stepsPerRound*leastStepWork), !(math.Abs(l.sse-before) > 1e-5*before)
	}
	return ctx.Err()
}

func (l *Learner) rest() { l.ridge, l.linear = nil, false }

// reweigh sets the noise and the priors to the values that the fit suggests.
func (l *Learner) reweigh(ctx context.Context) {
	l.linearize(ctx)
	l.factor(l.lambda)
	l.work += 2 * l.factorCost()
	determined, freedom := make([]float64, len(l.w)), float64(l.count())
	for k, share := range l.ridge.Determined() {
		determined[l.free[k]], freedom = share, freedom-share
	}
	l.noise = l.sse / max(freedom, 1)
	l.lambda = l.noise
	if !l.Cautious {
		l.lambda *= 0.3
	}
	if l.slopes != nil {
		l.slopes.reweigh(l.r, l.ridge.Leverages())
		l.work += l.gramCost()
	}
	offsets := l.Offsets()
	for layer := range l.Layers() {
		width := l.Sizes[layer] + 1
		lo, hi := offsets[layer], offsets[layer+1]
		w, shares, scales := l.w[lo:hi], determined[lo:hi], l.scales[lo:hi]
		squares, counts := make([]float64, width), make([]float64, width)
		for i := range w {
			squares[i%width], counts[i%width] = squares[i%width]+w[i]*w[i], counts[i%width]+shares[i]
		}
		common := (simd.Sum(squares[:width-1]) + 0.1) / (simd.Sum(counts[:width-1]) + 0.1)
		for i := range w {
			if scales[i] == 0 {
				continue
			}
			// A weight's variance leans on that of its kind, and that on the layer's. Each lean is worth a
			// number of weights.
			const onKind = 0.1
			onLayer := 1.0
			if layer == 0 && !l.Separate {
				onLayer = 0.001
			}
			kind := (squares[i%width] + onLayer*common) / (counts[i%width] + onLayer)
			variance := (w[i]*w[i] + onKind*kind) / (shares[i] + onKind)
			if i%width == width-1 { // a bias
				variance = (squares[width-1] + 1) / (counts[width-1] + 1)
			}
			scales[i] = math.Sqrt(variance)
		}
	}
	l.changed()
}

// leaveOneOut returns the residual at each sample had it been left out, by linearisation.
func (l *Learner) leaveOneOut(ctx context.Context) (left model.LeftOut) {
	defer l.rest()
	l.linearize(ctx)
	l.factor(l.lambda)
	for i, leverage := range l.ridge.Leverages()[:l.len] {
		left.Residuals = append(left.Residuals, -l.r[i]/max(1-leverage, 1e-6))
	}
	return left
}
