package uq

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A Study is a function, the distribution of its inputs, and how far the function may be from what it stands for.
type Study struct {
	// Law is the runs' own distribution, or nil where the inputs follow the domain.
	Law *region.Law
	// Unsupported is the share of the distribution that the runs do not support, or 0 if that is only its fringe.
	Unsupported float64

	f         model.Func // the latent function, if there is a reduction
	width     int        // the number of its values at a point; 0 until that is known
	reduction *reduction
	given     dist.Distribution
	dom       dist.Joint // the independent inputs that it is made from
	doubts    []doubt    // by output; nil for a function that is taken at its word
	budget    int        // of evaluations; 0 for as many as a cheap function gets
}

// A blend is a model of many members that has assessed its own error. It ignores inputs that the runs hold constant.
type blend interface {
	ErrorOver(ctx context.Context, X *mat.Dense) ([]float64, error)
	Members() int
}

// Plain returns the study of a function with independent inputs.
func Plain(f model.Func, dom dist.Joint) *Study { return Over(f, dist.Distribution{Marginals: dom}) }

// Over returns the study of a function whose inputs have a given distribution.
func Over(f model.Func, d dist.Distribution) *Study {
	s := &Study{given: d, dom: d.Independent()}
	s.f, s.reduction = reduce(f)
	if m, ok := s.f.(model.Part); ok {
		_, s.width = m.Dims()
	}
	return s
}

// OfFitted returns the study of a model of some runs. The inputs that are not declared, here or in the region, follow
// the runs if these do not fill the domain.
func OfFitted(
	ctx context.Context, m model.Model, d dist.Distribution, r *region.Region, declared []bool,
) (*Study, error) {
	const pilotPoints = 256
	s := Over(m, d)
	s.Law = r.Law(d, declared)
	s.budget = s.budgetOf(m, r)
	X, err := sample.Draw(ctx, sample.Latin(sample.Source(1)), pilotPoints, s.proposal().source())
	if err != nil {
		return nil, err
	}
	if err := s.assess(ctx, m, r.Points.RawMatrix().Rows, s.Law.Place(X)); err != nil {
		return nil, err
	}
	_, isBlend := m.(blend)
	held := false
	for j, in := range r.Inputs {
		held = held || in.Levels == 1 && !in.Declared && (declared == nil || !declared[j])
	}
	if s.Law.Filled && (isBlend || !held) {
		s.Law = nil
	}
	return s, nil
}

// budgetOf returns how many evaluations of a blend take less time than its fit did, and 0 for any other model. The
// cost of one grows with the members, the runs, the inputs and the rank of a reduction.
func (s *Study) budgetOf(m model.Model, r *region.Region) int {
	const work, least, most = 1 << 28, 1 << 15, 1 << 20
	b, ok := m.(blend)
	if !ok {
		return 0
	}
	runs, d := r.Points.Dims()
	points := work / (b.Members() * runs * d)
	if s.reduction != nil {
		return max(least/2, min(points/s.width, most))
	}
	return max(least, min(points, most))
}

// fringe returns the share of a distribution that may well lie beyond so many draws from it. Each tail of an input
// that does not fill a box has 1/(runs+1) on average.
func fringe(dom dist.Joint, runs int) float64 {
	const byChance = 0.2
	within := 1 - byChance
	for _, in := range dom {
		if !dist.Boxed(in) {
			within *= 1 - 2/float64(runs+1)
		}
	}
	return 1 - within
}

// assess finds the doubts from some points of the distribution.
func (s *Study) assess(ctx context.Context, m model.Model, runs int, X *mat.Dense) error {
	ignorance, err := s.Law.Ignorance(ctx, X)
	if err != nil {
		return err
	}
	beyond := slices.DeleteFunc(slices.Clone(ignorance), func(x float64) bool { return x <= region.Unsupported })
	unknown := 0.0
	if float64(len(beyond)) > fringe(s.given.Marginals, runs)*float64(len(ignorance)) {
		s.Unsupported = float64(len(beyond)) / float64(len(ignorance))
		unknown = region.UnknownEffects * math.Sqrt(stat.Mean(ignorance, nil))
	}
	values, err := s.valuesAt(ctx, X)
	if err != nil {
		return err
	}
	own, err := errorOver(ctx, m, X)
	if errors.Is(err, model.ErrNoVariance) {
		own, err = make([]float64, s.outputs()), nil
	}
	if err != nil {
		return err
	}
	s.doubts = make([]doubt, s.outputs())
	return s.eachOutput(ctx, values, func(k int, y []float64) {
		_, deviation := meanAndDeviation(y, nil)
		s.doubts[k] = doubt{math.Hypot(own[k], unknown*deviation), deviation}
	})
}

// errorOver returns the root mean square error that a model expects of each output at the rows of X.
func errorOver(ctx context.Context, m model.Model, X *mat.Dense) ([]float64, error) {
	if b, ok := m.(blend); ok {
		return b.ErrorOver(ctx, X)
	}
	_, outputs := m.Dims()
	sizes := make([]float64, outputs)
	err := inBlocks(X, blockRows(outputs), func(block *mat.Dense) error {
		V, err := model.Variance(ctx, m, block)
		if err != nil {
			return err
		}
		for i := range V.RawMatrix().Rows {
			simd.Axpy(sizes, V.RawRowView(i), 1/float64(X.RawMatrix().Rows))
		}
		return nil
	})
	simd.Sqrt(sizes, sizes)
	return sizes, err
}

// Dependent reports whether the inputs may depend on each other.
func (s *Study) Dependent() bool { return s.Law != nil || s.given.Copula != nil }

func (s *Study) proposal(shifts ...shift) proposal {
	return proposal{dom: s.dom, couple: s.given.Couple, shifts: shifts, law: s.Law}
}

// polynomial returns the function as a polynomial that is orthonormal under the distribution, or nil.
func (s *Study) polynomial() *poly.Polynomial {
	if s.Dependent() {
		return nil
	}
	return poly.Flatten(s.f, s.dom)
}

// estimate makes an estimate from the proposal that suits the distribution.
func (s *Study) estimate(ctx context.Context, from func(proposal) (Estimate, error)) (Estimate, error) {
	if s.Law != nil {
		return from(s.proposal())
	}
	return s.reachingTails(ctx, from)
}

// affordable returns how many points, up to most, may be sampled if each has so many values to be worked through.
func (s *Study) affordable(most, values int) int {
	const mostValues = 1 << 27 // a second or two of work
	if s.budget > 0 {
		most = min(most, s.budget)
	}
	return min(most, mostValues/values)
}

// enough returns the sampling error that adds next to nothing to the given one of the model.
func (s *Study) enough(modelError float64) float64 {
	const wellBelow = 4
	const ofRuns = 1e-3 // runs pin their own distribution down far less closely than this
	if s.Law != nil {
		return max(modelError/wellBelow, ofRuns)
	}
	return modelError / wellBelow
}

func (s *Study) doubt(output int) doubt {
	if s.doubts == nil {
		return doubt{}
	}
	return s.doubts[output]
}
