package poly

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
)

const (
	// maxInterpolatedInputs bounds the frontier, which soon holds every pair of inputs.
	maxInterpolatedInputs = 1000
	// One call in checkDivisor goes to a random point that measures the error, within these limits.
	checkDivisor, fewestChecks, mostChecks = 10, 10, 200
	// checkMargin is how far below the tolerance the error must be at those points, which are only a sample.
	checkMargin = 2
	// recheckGrowth is how much the grid grows before a check that failed is tried again.
	recheckGrowth = 1.1
	// roundingLevel is the relative error at which more points gain nothing.
	roundingLevel = 1e-14
)

// Interpolation says when Interpolate stops.
type Interpolation struct {
	Budget    int     // of points at which f is called, with those that check the error
	Tolerance float64 // of the relative L2 error of each output; 0 for none
	Seed      uint64  // of the points that check the error
}

// An Interpolant is a polynomial that equals a function on a sparse grid.
type Interpolant struct {
	*Polynomial
	Grid      model.Samples // in the order in which f was called
	Calls     int           // the points of the grid, and those that checked the error
	Errors    []float64     // the relative L2 error of each output at the latter
	Converged bool          // whether a tolerance was given, and confirmed
}

// An interpolator is the state of Interpolate.
type interpolator struct {
	frontier
	f      model.Func
	checks model.Samples
	scales []float64 // the root mean square of each output at the checks, or 1 if that is 0
}

// Interpolate grows a sparse grid of Leja points towards the largest surpluses, and returns the polynomial that equals
// f on it. It stops at the budget, or once both the last batch's surpluses and the error at random points are within
// the tolerance or at the level of rounding.
func Interpolate(ctx context.Context, f model.Func, law dist.Distribution, o Interpolation) (*Interpolant, error) {
	if err := o.check(len(law.Marginals)); err != nil {
		return nil, err
	}
	task := work.Start(ctx, "interpolating", o.Budget)
	defer task.End()
	s, err := newInterpolator(ctx, f, law, o)
	if err != nil {
		return nil, err
	}
	task.Add(s.calls())
	target := max(o.Tolerance, roundingLevel)
	change, nextCheck := math.Inf(1), 0.0
	for {
		exhausted := s.empty()
		last := exhausted || s.calls() == o.Budget
		n := float64(len(s.grid.points))
		if last || change <= target && n >= nextCheck {
			p, err := s.measure(ctx)
			if err != nil {
				return nil, err
			}
			bound := checkMargin * slices.Max(p.Errors)
			if !exhausted {
				bound = max(bound, change)
			}
			if last || bound <= target {
				p.Grid = s.samples()
				p.Converged = o.Tolerance > 0 && bound <= o.Tolerance
				return p, nil
			}
			nextCheck = recheckGrowth * n
		}
		batch := s.nextBatch(o.Budget - s.calls())
		if change, err = s.grow(ctx, batch); err != nil {
			return nil, err
		}
		task.Add(len(batch))
	}
}

func (o Interpolation) checks() int { return max(fewestChecks, min(o.Budget/checkDivisor, mostChecks)) }

func (o Interpolation) check(d int) error {
	if d > maxInterpolatedInputs {
		return fmt.Errorf("it takes at most %d inputs, got %d; for more, use poly.cs", maxInterpolatedInputs, d)
	}
	least := Interpolation{Budget: d + 1}
	for least.Budget-least.checks() < d+1 {
		least.Budget++
	}
	if o.Budget < least.Budget || o.Budget > MaxTerms {
		return fmt.Errorf("with %d inputs, budget must be from %d (a step in each input, and %d points to check the "+
			"error) to %d, got %d", d, least.Budget, least.checks(), MaxTerms, o.Budget)
	}
	return o.checkMemory(d, 1)
}

func (o Interpolation) checkMemory(d, outputs int) error {
	// A point has its links; a coordinate and a share of the frontier by input; and differences by output.
	const perPoint, perInput, perOutput = 400, 16, 80
	bytes := float64(o.Budget) * float64(perPoint+perInput*d+perOutput*outputs)
	return limit.Check(bytes, "a grid of %d points", o.Budget)
}

// newInterpolator calls f at the checks and at the first point of the grid.
func newInterpolator(ctx context.Context, f model.Func, law dist.Distribution, o Interpolation) (*interpolator, error) {
	m := o.checks()
	X, err := sample.DrawFrom(ctx, sample.Random(sample.Source(o.Seed)), m, law)
	if err != nil {
		return nil, err
	}
	Y, err := model.Finite(ctx, "f", f, X)
	if err != nil {
		return nil, err
	}
	_, outputs := Y.Dims()
	if err := o.checkMemory(len(law.Marginals), outputs); err != nil {
		return nil, err
	}
	s := &interpolator{f: f, checks: model.Samples{X: X, Y: mat.DenseCopyOf(Y)}}
	s.grid = newHierarchy(law.Marginals, outputs)
	for k := range outputs {
		scale := columnRMS(Y, k)
		if scale == 0 {
			scale = 1
		}
		s.scales = append(s.scales, scale)
	}
	first, err := s.call(ctx, []Index{nil})
	if err != nil {
		return nil, err
	}
	s.admit(s.grid.add(nil, nil, first.RawRowView(0)), 0)
	return s, nil
}

func columnRMS(Y *mat.Dense, k int) float64 {
	column := mat.Col(nil, k, Y)
	return floats.Norm(column, 2) / math.Sqrt(float64(len(column)))
}

func (s *interpolator) calls() int { return s.checks.Len() + len(s.grid.points) }

// call returns the values of f at the points of some indices.
func (s *interpolator) call(ctx context.Context, indices []Index) (*mat.Dense, error) {
	Y, err := model.Finite(ctx, "f", s.f, s.grid.locate(indices))
	if err != nil {
		return nil, err
	}
	if _, outputs := Y.Dims(); outputs != s.grid.outputs {
		return nil, fmt.Errorf("f has %d outputs at some points and %d at others", s.grid.outputs, outputs)
	}
	return Y, nil
}

// grow adds a batch to the grid, and returns the root of the sum of its squared relative surpluses: about how much it
// changed the interpolant.
func (s *interpolator) grow(ctx context.Context, batch []successor) (change float64, err error) {
	indices := make([]Index, len(batch))
	for i, next := range batch {
		indices[i] = s.grid.indexOf(next)
	}
	Y, err := s.call(ctx, indices)
	if err != nil {
		return 0, err
	}
	for i, next := range batch {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		parents, _ := s.grid.parentsOf(make([]int32, 0, len(indices[i])), next)
		point := s.grid.add(indices[i], parents, Y.RawRowView(i))
		size := 0.0
		for k, surplus := range s.grid.surplus(point) {
			size = max(size, math.Abs(surplus)/s.scales[k])
		}
		s.admit(point, size)
		change = math.Hypot(change, size)
	}
	return change, nil
}

// measure returns the interpolant so far, with its errors at the checks.
func (s *interpolator) measure(ctx context.Context) (*Interpolant, error) {
	p, err := s.grid.polynomial()
	if err != nil {
		return nil, err
	}
	residuals, err := p.Eval(ctx, s.checks.X)
	if err != nil {
		return nil, err
	}
	residuals.Sub(residuals, s.checks.Y)
	measured := &Interpolant{Polynomial: p, Calls: s.calls()}
	for k, scale := range s.scales {
		measured.Errors = append(measured.Errors, columnRMS(residuals, k)/scale)
	}
	return measured, nil
}

// samples returns the grid's points and the values of f there.
func (s *interpolator) samples() model.Samples {
	indices := make([]Index, len(s.grid.points))
	Y := mat.NewDense(len(indices), s.grid.outputs, nil)
	for i := range indices {
		indices[i] = s.grid.points[i].index
		Y.SetRow(i, s.grid.difference(int32(i), 0))
	}
	return model.Samples{X: s.grid.locate(indices), Y: Y}
}
