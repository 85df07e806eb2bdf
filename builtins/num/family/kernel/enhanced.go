package kernel

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A process is conditioned on as many derivatives as keep its observations to mostObservations, but at least on
// leastDerivatives.
const (
	mostObservations = 2000
	leastDerivatives = 1000
)

// A jointLikelihood is a likelihood of values and derivatives. Its hyperparameters are those of a plain recipe, and
// then the logarithm of the ratio of the derivatives' noise to the signal.
type jointLikelihood struct {
	*hyperspace
	optimum
	ctx      context.Context
	samples  model.Samples
	observed []observation // of the derivatives
	shares   []float64     // of their noise, by input

	// The state at the last point.
	machine   *Machine
	joint     simd.Matrix[float64]
	factors   *linalg.Cholesky
	y, solved []float64 // the observations, and K^-1 y; nil if K could not be factorised
}

// newJointLikelihood takes at most so many observations of some samples, of which at most half are values.
func newJointLikelihood(ctx context.Context, space *hyperspace, s model.Samples, most int) *jointLikelihood {
	s = s.Take(sample.Subset(s.Len(), most/2))
	l := &jointLikelihood{hyperspace: space, optimum: optimum{least: math.Inf(1)}, ctx: ctx, samples: s}
	l.observed = space.someDerivatives(s, most-s.Len())
	n := s.Len() + len(l.observed)
	l.joint, l.factors = linalg.Padded(n, n), linalg.NewCholesky(ctx, n)

	// Noise is mostly in proportion to the size of a derivative, but even the least has some.
	const leastShare = 0.01
	l.shares = make([]float64, len(space.widths))
	for _, o := range l.observed {
		rise := s.G.At(o.centre, o.input) * space.widths[o.input]
		l.shares[o.input] += rise * rise
	}
	usual := stat.Mean(l.shares, nil) + 1e-300
	for j, width := range space.widths {
		l.shares[j] = (leastShare + l.shares[j]/usual) / (width * width)
	}
	return l
}

// someDerivatives returns at most so many of those that are known, by the inputs that vary.
func (s *hyperspace) someDerivatives(samples model.Samples, most int) (known []observation) {
	for a := range samples.Len() {
		for j, g := range samples.G.RawRowView(a) {
			if !math.IsNaN(g) && s.shortest[j] > 0 {
				known = append(known, observation{a, j})
			}
		}
	}
	return model.Pick(known, sample.Subset(len(known), most))
}

// machineAt returns the process with the hyperparameters x and no coefficients yet, and what it is to observe.
func (l *jointLikelihood) machineAt(x []float64, s model.Samples, observed []observation) (*Machine, []float64) {
	m := l.prior(x).machine
	m.Centres = s.X
	m.Mean = []float64{stat.Mean(mat.Col(nil, 0, s.Y), nil)}
	m.derivatives = &derivatives{observed: observed}
	for j, length := range m.Lengths {
		noise := math.Exp(x[len(x)-1]) * l.shares[j] * length * length
		m.derivatives.penalties = append(m.derivatives.penalties, leastPenalty+noise)
	}
	y := centred(s.Y, 0, m.Mean[0])
	for _, o := range observed {
		y = append(y, s.G.At(o.centre, o.input)*m.Lengths[o.input])
	}
	return m, y
}

func (l *jointLikelihood) variance() float64 {
	return max(simd.Dot(l.y, l.solved)/float64(len(l.y)), 1e-300)
}

func (l *jointLikelihood) value(x []float64) float64 {
	l.machine, l.y = l.machineAt(x, l.samples, l.observed)
	l.solved = nil
	l.machine.fillJoint(l.ctx, l.joint, l.machine.observations())
	if !l.factors.Factor(l.joint, 0) {
		return math.Inf(1)
	}
	l.solved = slices.Clone(l.y)
	l.factors.Solve(l.solved)
	logDet := l.factors.LogDet()
	for _, o := range l.observed { // whose scaling changes their density
		logDet -= 2 * math.Log(l.machine.Lengths[o.input])
	}
	total := (math.Log(l.variance()) + (logDet+2*l.penalty(x, nil))/float64(len(l.y))) / 2
	l.offer(x, total)
	return total
}

// gradient must follow value at the same point. It is the sum of the elements of W dK / 2n, as in a likelihood. A
// length scale changes K through r^2, which moves the profile up by one, and through the scaling of the derivatives.
func (l *jointLikelihood) gradient(g, x []float64) {
	clear(g)
	if l.solved == nil {
		return
	}
	m, W, variance := l.machine, l.joint, l.variance()
	all, into := m.observations(), l.split(g)
	l.factors.Inverse(W)
	for p, o := range all {
		row := W.Row(p, len(all))[p:]
		simd.Axpy(row, l.solved[p:], -l.solved[p]/variance)
		byNoise := row[0] * (m.penaltyOf(o) - leastPenalty)
		if o.input == noInput {
			into.noise[0] += byNoise / 2
			continue
		}
		g[len(g)-1] += byNoise / 2
		ofWK := 1 - l.solved[p]*l.y[p]/variance // its diagonal element
		into.lengths[o.input] += row[0]*leastPenalty - 2*(ofWK-byNoise)
	}
	m.overPairs(l.ctx, all, func(first, second []int, t, k []float64) {
		copies := 2.0 // of this block in the matrix
		if first[0] == second[0] {
			copies = 1
		}
		bySquare := 0.0
		for _, p := range first {
			for _, q := range second {
				i, j, w := all[p].input, all[q].input, copies*W.Data[upper(W, p, q)]
				bySquare += w * covariance(i, j, t, k[1:])
				if i == j && i != noInput {
					into.lengths[i] += w * k[1]
				}
			}
		}
		for j := range t {
			into.lengths[j] += bySquare * t[j] * t[j] / 2
		}
	})
	for j, length := range m.Lengths {
		into.lengths[j] *= 1 - l.shortest[j]/length
	}
	l.penalty(x, g)
	simd.Scale(g, g, 1/float64(len(all)))
}

// maximise searches from a start, or if that is nil from the best of a few with one length scale.
func (l *jointLikelihood) maximise(start []float64, evaluations int) error {
	if start == nil {
		for _, length := range startLengths {
			l.value(append(l.start(length), math.Log(startNoise)))
		}
		start = l.at
	}
	count := l.samples.Len() + len(l.observed)
	return l.descend(l.ctx, l.value, l.gradient, start, count, evaluations)
}

// condition returns the likeliest process, given all the samples. It raises the penalties until the coefficients are
// small, as conditionStably does.
func (l *jointLikelihood) condition(s model.Samples) (*Machine, error) {
	if l.at == nil {
		return nil, model.ErrUnfit
	}
	s.X = mat.DenseCopyOf(s.X)
	observed := l.someDerivatives(s, max(leastDerivatives, mostObservations-s.Len()))
	m, y := l.machineAt(l.at, s, observed)
	if err := checkSize(len(y)); err != nil {
		return nil, err
	}
	for floor := leastPenalty; ; {
		factors, added := m.factorJoint(l.ctx)
		if err := l.ctx.Err(); err != nil {
			return nil, err
		}
		if math.IsInf(added, 0) {
			return nil, model.ErrUnfit
		}
		c := slices.Clone(y)
		factors.Solve(c)
		m.Coefficients, m.derivatives.coefficients = model.Column(c[:s.Len()]), c[s.Len():]
		m.Variances = []float64{max(simd.Dot(y, c)/float64(len(y)), 1e-300)}
		size := max(linalg.Norm(y[:s.Len()])/math.Sqrt(float64(s.Len())), linalg.Epsilon*linalg.Norm(y))
		excess := linalg.Norm(c) / size / largestCoefficients
		if !(excess > 1) || floor > 1 {
			return m, nil
		}
		floor = max(floor, min(m.Penalty, slices.Min(m.derivatives.penalties))) * max(2, excess)
		m.Penalty = max(m.Penalty, floor)
		for j, penalty := range m.derivatives.penalties {
			m.derivatives.penalties[j] = max(penalty, floor)
		}
	}
}

// fitEnhanced returns the gradient-enhanced process of one output that is likeliest among the given kinds.
func fitEnhanced(ctx context.Context, s model.Samples, kinds []Kind) (*Machine, error) {
	if err := linalg.CheckSamples(s.X, s.Y); err != nil {
		return nil, err
	}
	if s.Len() > ExactRows {
		return nil, fmt.Errorf("with gradients there may be at most %d samples, got %d", ExactRows, s.Len())
	}
	var best *jointLikelihood
	for _, kind := range kinds {
		if !slices.Contains(EnhancedKinds, kind) {
			return nil, fmt.Errorf("with gradients the kernel must be one of %q, got %q", EnhancedKinds, kind)
		}
		l := newJointLikelihood(ctx, newHyperspace(Recipe{Kind: kind}, s.X, nil), s, TuningRows)
		if err := l.maximise(nil, thoroughEvaluations); err != nil {
			return nil, err
		}
		if best == nil || l.least < best.least {
			best = l
		}
	}
	if best.at == nil {
		return nil, errOverflow
	}
	return best.condition(s)
}

// takesGradients reports whether the estimator can use those of some samples. Only plain recipes can.
func (e processEstimator) takesGradients(s model.Samples) bool {
	isPlain := e.Recipe == Recipe{Kind: e.Kind}
	return s.G != nil && isPlain && slices.Contains(EnhancedKinds, e.Kind) && s.Len() <= mostObservations
}

func (e processEstimator) fitEnhanced(ctx context.Context, s model.Samples) (model.Fitted, error) {
	l := newJointLikelihood(ctx, newHyperspace(e.Recipe, s.X, e.domain), s, e.rows)
	if err := l.maximise(e.start, e.evaluations); err != nil {
		return model.Fitted{}, err
	}
	m, err := l.condition(s)
	if err != nil {
		return model.Fitted{}, err
	}
	warm := processEstimator{e.Recipe, e.domain, finalRows, warmEvaluations, l.at}
	return model.Fitted{Model: m, Name: e.String(), Noise: m.Penalty * m.Variances[0], WarmStart: warm}, nil
}
