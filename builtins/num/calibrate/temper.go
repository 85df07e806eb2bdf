package calibrate

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/simd"
)

// particles returns the size of the population. A mode with too few of them to fit a component to dies out, so it
// grows with the dimension and with the mixture.
func (s *sampler) particles() int {
	const least, most, perCoordinate, perPart = 1024, 4096, 128, 128
	wanted := perCoordinate * s.dim
	if s.mixture != nil {
		wanted = max(wanted, perPart*s.mixture.parts())
	}
	return max(least, min(wanted, most))
}

// fromPrior returns draws of the prior at which the function has a value.
func (s *sampler) fromPrior(ctx context.Context, exact *likelihood) ([]point, error) {
	const mostBatches = 64
	s.target = target{study: s.study, to: exact}
	var population []point
	for batch := 0; batch < mostBatches && len(population) < s.particles(); batch++ {
		Z := mat.NewDense(s.particles(), s.dim, nil)
		fillNormal(s.rng, Z.RawMatrix().Data)
		points, err := s.evaluate(ctx, Z, false)
		if err != nil {
			return nil, err
		}
		points = slices.DeleteFunc(points, func(p point) bool { return math.IsNaN(0 * p.to) })
		population = append(population, points...)
	}
	if len(population) < 2*s.dim+4 {
		return nil, errors.New("nearly everywhere in the bounds, f is not finite or is too far from the observations " +
			"to square the difference")
	}
	return population, nil
}

// For the display of progress: the share of the work that is tempering, and about how many stages that takes.
const tempering, usualStages = 0.3, 15

// aim sets the target, and the population's likelihoods under it.
func (s *sampler) aim(ctx context.Context, population []point, from, to *likelihood) error {
	s.target = target{study: s.study, from: from, to: to}
	_, err := s.inTeams(ctx, population, func(t *team) error {
		points, err := t.evaluate(ctx, coordinatesOf(t.chains), true)
		for i := range points {
			points[i].z = t.chains[i].z // copies go on sharing it
		}
		copy(t.chains, points)
		return err
	})
	return err
}

// temper takes a population from one posterior to another by sequential Monte Carlo, through powers of the ratio of
// their likelihoods (Del Moral, Doucet and Jasra, 2006). A nil from stands for the prior.
func (s *sampler) temper(ctx context.Context, population []point, from, to *likelihood) ([]point, error) {
	const mostStages = 1000 // the last takes all that is left, and the chains' checks will tell
	if err := s.aim(ctx, population, from, to); err != nil {
		return nil, err
	}
	for stage := 1; s.beta < 1; stage++ {
		logRatios := make([]float64, len(population))
		for i, p := range population {
			logRatios[i] = p.to - p.from
			if math.IsNaN(logRatios[i]) {
				logRatios[i] = math.Inf(-1)
			}
		}
		if math.IsInf(floats.Max(logRatios), -1) {
			return nil, errors.New("the model's variance is not finite where it fits the observations")
		}
		floats.AddConst(-floats.Max(logRatios), logRatios)
		rise := 1 - s.beta
		if stage < mostStages {
			rise = nextRise(logRatios, rise)
		}
		if rise == 1-s.beta {
			s.beta = 1
		} else {
			s.beta += rise
		}
		s.task.Reach(tempering * float64(stage) / float64(stage+usualStages))
		population = s.resample(population, weigh(logRatios, rise), max(s.particles(), len(population)))
		if err := s.settle(ctx, population); err != nil {
			return nil, err
		}
	}
	s.from = nil
	return population, nil
}

// weigh returns the weights for a rise in beta.
func weigh(logRatios []float64, rise float64) []float64 {
	weights := make([]float64, len(logRatios))
	for i, logRatio := range logRatios {
		weights[i] = max(rise*logRatio, leastLog/2) // they are squared
	}
	simd.Exp(weights, weights)
	return weights
}

// nextRise returns the largest rise in beta, up to a limit, that leaves an effective half of the population.
func nextRise(logRatios []float64, most float64) float64 {
	const bisections = 16 // of the logarithm, which finds it to 1%
	leavesHalf := func(rise float64) bool {
		weights := weigh(logRatios, rise)
		sum := floats.Sum(weights)
		return sum*sum >= simd.Dot(weights, weights)*float64(len(weights))/2
	}
	if leavesHalf(most) {
		return most
	}
	low, high := math.Log(1e-300), math.Log(most)
	for range bisections {
		middle := (low + high) / 2
		if leavesHalf(math.Exp(middle)) {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(low)
}

// resample draws points in proportion to their weights, systematically.
func (s *sampler) resample(population []point, weights []float64, count int) []point {
	drawn := make([]point, count)
	spacing, offset := floats.Sum(weights)/float64(count), s.rng.Float64()
	i, passed := 0, weights[0]
	for k := range drawn {
		for passed < (float64(k)+offset)*spacing && i < len(weights)-1 {
			i++
			passed += weights[i]
		}
		drawn[k] = population[i]
	}
	return drawn
}

// settle shakes a population until its density has stopped rising. It lags where the posterior shrinks through many
// scales at one beta, as it does with an inferred noise.
func (s *sampler) settle(ctx context.Context, population []point) error {
	const (
		mostShakes = 100
		still      = 0.2 // a rise in the mean log-density, over its standard deviation
	)
	densities := make([]float64, len(population))
	level := func() (mean, std float64) {
		for i := range population {
			densities[i] = s.logDensity(&population[i])
		}
		return stat.MeanStdDev(densities, nil)
	}
	for range mostShakes {
		before, _ := level()
		if err := s.shake(ctx, population); err != nil {
			return err
		}
		if after, std := level(); !(after-before > still*std) {
			break
		}
	}
	return nil
}

// shake fits the mixture to a population and moves that, until few of its points are still copies of each other.
// Trajectories cost more than jumps, and are used only where those do badly.
func (s *sampler) shake(ctx context.Context, population []point) error {
	const (
		mostSweeps = 4
		unmoved    = 0.2 // the share that may be left
		acceptance = 0.65
	)
	s.mixture = fitMixture(population, nil)
	left := 1.0
	for sweep := 0; sweep < mostSweeps && left > unmoved; sweep++ {
		t, err := s.inTeams(ctx, population, func(t *team) error { return t.jump(ctx) })
		if err != nil {
			return err
		}
		left *= 1 - t.jumpRate()
		if t.jumpRate() >= goodJumpRate {
			continue
		}
		if err := s.tune(ctx, population, acceptance); err != nil {
			return err
		}
		left *= 1 - acceptance
	}
	return nil
}

// goodJumpRate is the acceptance above which jumps alone mix faster, for their cost, than with trajectories.
const goodJumpRate = 0.4
