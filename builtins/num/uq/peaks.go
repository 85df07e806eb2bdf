package uq

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A variance is the integral of (f - mean)^2 times the inputs' density. For a lognormal output that product peaks
// 2 sigma standard deviations out, where plain samples never go. So the peaks are found by climbing, and
// sampled on purpose. Distances here are in standard deviations of the unbounded inputs.
const (
	// nearest is how far out a peak must lie to need samples of its own. That of a linear function is at 1.41.
	nearest = 1.75
	// farthest is where the density underflows. A product that still rises there has no integral to be found.
	farthest = 30
	// apart is the least distance between two peaks, and the least move of a shift is a twentieth of it.
	apart = 1
	// negligible is the share of the variance below which a peak is left alone.
	negligible = 1e-6
	// The search is bounded, so that it costs no more than the sampling does.
	mostPeaks, mostProbes = 256, 1 << 20
)

// reachingTails makes an estimate from a proposal that covers the peaks of f. The errors of an output whose
// peaks cannot be covered are infinite.
func (s *Study) reachingTails(ctx context.Context, estimate func(proposal) (Estimate, error)) (Estimate, error) {
	found := &search{Study: s}
	if err := found.run(ctx); err != nil {
		return Estimate{}, err
	}
	e, err := estimate(s.proposal(found.shifts()...))
	if err != nil && found.peaks != nil && ctx.Err() == nil { // f may be undefined that far out
		e, err = estimate(s.proposal())
		for _, p := range found.peaks {
			found.lost[p.output] = found.lost[p.output] || found.beyondSamples(p)
		}
	}
	if err != nil {
		return Estimate{}, err
	}
	lose := func(k int) {
		simd.Fill(e.Errors.RawRowView(k), math.Inf(1))
		if e.Aggregate != nil {
			simd.Fill(e.Aggregate.Errors.RawRowView(0), math.Inf(1))
		}
	}
	for value, lost := range found.lost {
		if lost {
			s.reduction.dependents(value, lose)
		}
	}
	return e, nil
}

// A search looks for the peaks of each output of f. Of more than a few, it climbs only for those that stand highest at
// its starts, whose peaks then serve for the rest.
type search struct {
	*Study
	unbounded         []int
	means, deviations []float64 // rough ones
	probes            int
	peaks             []point
	lost              []bool // by output: a part of its variance is out of reach
}

// A point has standard coordinates, and a height for one output: the logarithm of the share of the rough
// variance that a peak of unit width there would hold.
type point struct {
	t      []float64
	output int
	height float64
}

func (s *search) run(ctx context.Context) error {
	for j, in := range s.dom {
		if !dist.Boxed(in) {
			s.unbounded = append(s.unbounded, j)
		}
	}
	if s.unbounded == nil {
		return nil
	}
	starts, err := s.pilot(ctx)
	if err != nil {
		return err
	}
	starts = append(starts, s.alongAxes(ctx, starts[0].t)...)
	slices.SortStableFunc(starts, highestFirst)
	for _, start := range starts {
		if math.IsInf(start.height, -1) || s.lost[start.output] || s.covered(start) {
			continue
		}
		if len(s.peaks) == mostPeaks || s.probes > s.probesAllowed() {
			s.lost[start.output] = s.beyondSamples(start)
			continue
		}
		peak, found := s.climb(ctx, start)
		switch {
		case peak.height < math.Log(negligible):
		case !found:
			s.lost[peak.output] = s.beyondSamples(peak)
		case s.radius(peak.t) > nearest && !s.covered(peak):
			s.peaks = append(s.peaks, peak)
		}
	}
	return ctx.Err()
}

func highestFirst(a, b point) int { return cmp.Compare(b.height, a.height) }

// probesAllowed returns the bound on the search, which falls as each probe costs more.
func (s *search) probesAllowed() int {
	const leastProbes = 4096
	return max(leastProbes, mostProbes/max(1, s.width/few))
}

// highest returns some points of different outputs, or only so many of the highest if there are many outputs.
func (s *search) highest(points []point, count int) []point {
	if s.width <= few {
		return points
	}
	slices.SortStableFunc(points, highestFirst)
	return points[:min(count, len(points))]
}

// beyondSamples reports whether a point matters, and lies where a million plain samples leave too few.
func (s *search) beyondSamples(p point) bool {
	const reach, matters = 3.5, 1e-3
	return s.radius(p.t) > reach && p.height > math.Log(matters)
}

// pilot sets the rough moments from plain samples, and returns those with each output's most extreme values.
func (s *search) pilot(ctx context.Context) ([]point, error) {
	const leastPoints, mostPoints = 256, 4096
	m := min(mostPoints, model.BlockRows(len(s.dom)), max(leastPoints, blockRows(s.width)))
	extremes := 4
	if s.width > few {
		extremes = 1
	}
	T, err := sample.Draw(ctx, sample.Random(sample.Source(math.MaxUint64-2)), m, standard(s.dom))
	if err != nil {
		return nil, err
	}
	values, err := s.valuesAt(ctx, s.inputs(T))
	if err != nil {
		return nil, err
	}
	s.lost = make([]bool, s.width)
	s.means, s.deviations = make([]float64, s.width), make([]float64, s.width)
	starts := make([]point, 2*extremes*s.width)
	err = eachColumn(ctx, values, nil, func(k int, y []float64) {
		s.means[k], s.deviations[k] = meanAndDeviation(y, nil)
		for i, at := range outermost(y, extremes) {
			t := T.RawRowView(at)
			starts[2*extremes*k+i] = point{t, k, s.height(t, k, y[at])}
		}
	})
	return s.highest(starts, few), err
}

// outermost returns the positions of the largest value and the least, then of the next two, and so on for some pairs.
func outermost(y []float64, pairs int) []int {
	if pairs == 1 {
		return []int{floats.MaxIdx(y), floats.MinIdx(y)}
	}
	order := make([]int, len(y))
	floats.Argsort(slices.Clone(y), order)
	var positions []int
	for rank := range pairs {
		positions = append(positions, order[len(y)-1-rank], order[rank])
	}
	return positions
}

// alongAxes returns the highest of some points far along each half of each unbounded axis, where one input may
// take over from those that rule the samples. Bounded inputs are as in base.
func (s *search) alongAxes(ctx context.Context, base []float64) []point {
	distances := []float64{3, 5, 8, 12}
	var starts []point
	for _, j := range s.unbounded {
		for _, sign := range []float64{1, -1} {
			along := func(i int, t []float64) {
				copy(t, base)
				for _, other := range s.unbounded {
					t[other] = 0
				}
				t[j] = sign * distances[i]
			}
			candidates := make([][]point, len(distances)) // by the distance at which each output stands highest
			for k, heights := range s.probe(ctx, len(distances), 0, s.width, along) {
				best := floats.MaxIdx(heights)
				if heights[best] > math.Log(negligible) {
					candidates[best] = append(candidates[best], point{output: k, height: heights[best]})
				}
			}
			for i, points := range candidates {
				for _, p := range s.highest(points, 1) {
					if len(starts) < 4*mostPeaks {
						p.t = make([]float64, len(base))
						along(i, p.t)
						starts = append(starts, p)
					}
				}
			}
		}
	}
	return starts
}

// climb goes uphill from a point, and reports whether it came to a peak. The gradient is the whole way there if
// the logarithm of f is linear.
func (s *search) climb(ctx context.Context, p point) (peak point, found bool) {
	const (
		mostSteps = 30
		spacing   = 0.01 // of the finite differences
		longest   = 4    // step
		leastGain = 0.01
	)
	lengths := []float64{1, 0.5, 0.25, 0.1, 0.02}
	for range mostSteps {
		slopes := s.probe(ctx, len(s.unbounded), p.output, 1, func(i int, t []float64) {
			copy(t, p.t)
			t[s.unbounded[i]] += spacing
		})[0]
		floats.AddConst(-p.height, slopes)
		floats.Scale(1/spacing, slopes)
		steepness := linalg.Norm(slopes)
		if !(steepness < math.Inf(1)) || s.radius(p.t) > farthest {
			return p, false
		}
		step := func(i int, t []float64) {
			copy(t, p.t)
			for k, j := range s.unbounded {
				t[j] += lengths[i] * min(1, longest/steepness) * slopes[k]
			}
		}
		heights := s.probe(ctx, len(lengths), p.output, 1, step)[0]
		best := floats.MaxIdx(heights)
		if heights[best] < p.height+leastGain {
			return p, true
		}
		next := point{make([]float64, len(p.t)), p.output, heights[best]}
		step(best, next.t)
		p = next
	}
	return p, true
}

// probe returns the heights of count outputs, from a given one on, at n points, which set fills in. The points lie
// where f need not be defined, so a failure there is only the lowest of heights.
func (s *search) probe(ctx context.Context, n, output, count int, set func(i int, t []float64)) [][]float64 {
	heights := slices.Collect(slices.Chunk(slices.Repeat([]float64{math.Inf(-1)}, count*n), n))
	s.probes += n
	size := min(model.BlockRows(len(s.dom)), blockRows(s.width))
	for first := 0; first < n && ctx.Err() == nil; first += size {
		m := min(size, n-first)
		T := mat.NewDense(m, len(s.dom), nil)
		for i := range m {
			set(first+i, T.RawRowView(i))
		}
		Y, err := s.f.Eval(ctx, s.inputs(T))
		if err != nil || Y.RawMatrix().Rows != m || Y.RawMatrix().Cols != s.width {
			continue
		}
		for i := range m {
			for k, y := range Y.RawRowView(i)[output:][:count] {
				heights[k][first+i] = s.height(T.RawRowView(i), output+k, y)
			}
		}
	}
	return heights
}

func (s *search) inputs(T *mat.Dense) *mat.Dense {
	X := mat.DenseCopyOf(T)
	for i := range X.RawMatrix().Rows {
		toInputs(s.dom, X.RawRowView(i))
	}
	s.given.Couple(X)
	return X
}

// height returns that of a point at which an output has the value y.
func (s *search) height(t []float64, output int, y float64) float64 {
	distance := math.Abs(y - s.means[output])
	radius := s.radius(t)
	if !(distance < math.Inf(1)) || constant(s.means[output], distance) {
		return math.Inf(-1)
	}
	unit := cmp.Or(s.deviations[output], distance) // the pilot may have missed a rare event
	return 2*(math.Log(distance)-math.Log(unit)) - radius*radius/2
}

func (s *search) radius(t []float64) float64 {
	sum := 0.0
	for _, j := range s.unbounded {
		sum += t[j] * t[j]
	}
	return math.Sqrt(sum)
}

// covered reports whether a point lies on a peak that is known.
func (s *search) covered(p point) bool {
	between := make([]float64, len(p.t))
	return slices.ContainsFunc(s.peaks, func(peak point) bool {
		return s.radius(floats.SubTo(between, p.t, peak.t)) < apart
	})
}

// shifts returns one to each peak, and one halfway there, where the mean's own integrand peaks.
func (s *search) shifts() []shift {
	var shifts []shift
	for _, peak := range s.peaks {
		var whole, half shift
		for _, j := range s.unbounded {
			if math.Abs(peak.t[j]) > apart/20.0 {
				whole.inputs = append(whole.inputs, j)
				whole.by = append(whole.by, peak.t[j])
				half.by = append(half.by, peak.t[j]/2)
			}
		}
		half.inputs = whole.inputs
		shifts = append(shifts, whole, half)
	}
	return shifts
}
