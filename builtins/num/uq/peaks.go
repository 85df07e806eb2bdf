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
func reachingTails(
	ctx context.Context, f model.Func, dom dist.Joint, estimate func(proposal) (Estimate, error),
) (Estimate, error) {
	s := &search{f: f, dom: dom}
	if err := s.run(ctx); err != nil {
		return Estimate{}, err
	}
	e, err := estimate(proposal{dom: dom, shifts: s.shifts()})
	if err != nil && s.peaks != nil && ctx.Err() == nil { // f may be undefined that far out
		e, err = estimate(proposal{dom: dom})
		for _, p := range s.peaks {
			s.lost[p.output] = s.lost[p.output] || s.beyondSamples(p)
		}
	}
	if err != nil {
		return Estimate{}, err
	}
	for k, lost := range s.lost {
		if lost {
			simd.Fill(e.Errors.RawRowView(k), math.Inf(1))
		}
	}
	return e, nil
}

// A search looks for the peaks of each output.
type search struct {
	f                 model.Func
	dom               dist.Joint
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
		if !dist.Bounded(in) {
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
	slices.SortStableFunc(starts, func(a, b point) int { return cmp.Compare(b.height, a.height) })
	for _, start := range starts {
		if math.IsInf(start.height, -1) || s.lost[start.output] || s.covered(start) {
			continue
		}
		if len(s.peaks) == mostPeaks || s.probes > mostProbes {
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

// beyondSamples reports whether a point matters, and lies where a million plain samples leave too few.
func (s *search) beyondSamples(p point) bool {
	const reach, matters = 3.5, 1e-3
	return s.radius(p.t) > reach && p.height > math.Log(matters)
}

// pilot sets the rough moments from plain samples, and returns those with each output's most extreme values.
func (s *search) pilot(ctx context.Context) ([]point, error) {
	const mostPoints, extremes = 4096, 4
	m := min(mostPoints, model.BlockRows(len(s.dom)))
	T, err := sample.Draw(ctx, sample.Random(sample.Source(math.MaxUint64-2)), m, standard(s.dom))
	if err != nil {
		return nil, err
	}
	values, err := columns(ctx, s.f, s.inputs(T), 0)
	if err != nil {
		return nil, err
	}
	s.lost = make([]bool, len(values))
	var starts []point
	for k, y := range values {
		mean, deviation := meanAndDeviation(y, nil)
		s.means = append(s.means, mean)
		s.deviations = append(s.deviations, deviation)
		order := make([]int, m)
		floats.Argsort(y, order)
		for rank := range extremes {
			for _, at := range []int{m - 1 - rank, rank} {
				t := T.RawRowView(order[at])
				starts = append(starts, point{t, k, s.height(t, k, y[at])})
			}
		}
	}
	return starts, nil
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
			for k, heights := range s.probe(ctx, len(distances), along) {
				best := floats.MaxIdx(heights)
				if heights[best] > math.Log(negligible) && len(starts) < 4*mostPeaks {
					starts = append(starts, point{make([]float64, len(base)), k, heights[best]})
					along(best, starts[len(starts)-1].t)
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
		slopes := s.probe(ctx, len(s.unbounded), func(i int, t []float64) {
			copy(t, p.t)
			t[s.unbounded[i]] += spacing
		})[p.output]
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
		heights := s.probe(ctx, len(lengths), step)[p.output]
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

// probe returns each output's heights at n points, which set fills in. The points lie where f need not be
// defined, so a failure there is only the lowest of heights.
func (s *search) probe(ctx context.Context, n int, set func(i int, t []float64)) [][]float64 {
	heights := make([][]float64, len(s.means))
	for k := range heights {
		heights[k] = slices.Repeat([]float64{math.Inf(-1)}, n)
	}
	s.probes += n
	size := model.BlockRows(len(s.dom))
	for first := 0; first < n && ctx.Err() == nil; first += size {
		m := min(size, n-first)
		T := mat.NewDense(m, len(s.dom), nil)
		for i := range m {
			set(first+i, T.RawRowView(i))
		}
		Y, err := s.f.Eval(ctx, s.inputs(T))
		if err != nil || Y.RawMatrix().Rows != m || Y.RawMatrix().Cols != len(heights) {
			continue
		}
		for i := range m {
			for k, y := range Y.RawRowView(i) {
				heights[k][first+i] = s.height(T.RawRowView(i), k, y)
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
