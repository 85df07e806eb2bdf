package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
)

// The names of the families that the contest tries in ways of their own.
const (
	polynomials = "poly"
	processes   = "gp"
	networks    = "dnn"
)

// MaxInputs is the most inputs that Fit takes.
const MaxInputs = 1000

// Options say what Fit may try.
type Options struct {
	Domain   dist.Joint     // nil guesses a box from the samples
	Families model.Families // those that may be in the blend
	Effort   float64        // scales the work that networks get; 1 is about 10^12 multiplications
	Seed     uint64
}

// A Report says how one output was fitted. Its errors are relative, in the L2 norm.
type Report struct {
	// ErrorEstimate is the error against the function itself, and HeldOutError that against samples that
	// were not fitted, with their noise.
	ErrorEstimate float64 `json:"error_estimate"`
	HeldOutError  float64 `json:"held_out_error"`
	Noise         float64 `json:"noise"`  // its standard deviation, in the output's units; 0 if none was found
	Learnt        bool    `json:"learnt"` // the model does better than the mean
	Leaderboard   []Entry `json:"leaderboard"`
	// The held-out rows, their values, and what was predicted before they were seen. They are not saved.
	Rows              []int     `json:"-"`
	Actual, Predicted []float64 `json:"-"`
}

// An Entry is a line of a leaderboard.
type Entry struct {
	Model  string  `json:"model"`
	Error  float64 `json:"error"`
	Weight float64 `json:"weight"`
}

// Fittable returns the families that have estimators for Fit.
func Fittable(all model.Families) (fittable model.Families) {
	for _, f := range all {
		if f.Estimators != nil || f.Name == polynomials || f.Name == processes || f.Name == networks {
			fittable = append(fittable, f)
		}
	}
	return fittable
}

// Fit returns a surrogate for each column of Y, joined into one. Its bits depend on the samples and the
// options alone.
func Fit(ctx context.Context, X, Y *mat.Dense, o Options) (*Surrogate, error) {
	if err := o.check(X, Y); err != nil {
		return nil, err
	}
	if o.Domain == nil {
		o.Domain = dist.Guess(X)
	}
	splits, err := newSplits(X, sample.Source(o.Seed))
	if err = cmp.Or(err, o.Domain.Check(), o.Domain.CheckInside(X)); err != nil {
		return nil, err
	}
	s, outputs := &Surrogate{Domain: o.Domain}, Y.RawMatrix().Cols
	var stack model.Stack
	for k := range outputs {
		c := &contest{Options: o, X: X, y: mat.Col(nil, k, Y), splits: splits, rng: sample.Source(o.Seed + 1)}
		// A power of two loses no bits, and the sign lets a negative output have a logarithm.
		_, exponent := math.Frexp(floats.Norm(c.y, math.Inf(1)))
		unit := math.Copysign(math.Ldexp(1, max(exponent-1, -1000)), c.y[0])
		floats.Scale(1/unit, c.y)
		c.size, c.spread = rms(c.y)+1e-300, stat.PopStdDev(c.y, nil)
		c.task = work.Start(ctx, fmt.Sprintf("fitting output %d of %d", k+1, outputs), 1000)
		out, err := c.decide(work.With(ctx, &work.Board{})) // its many small tasks stay out of sight
		if c.task.End(); err != nil {
			return nil, err
		}
		for _, members := range [][]member{out.members, out.rivals} {
			for i := range members {
				members[i].Weight *= unit
			}
		}
		out.Noise *= math.Abs(unit)
		floats.Scale(unit, out.Actual)
		floats.Scale(unit, out.Predicted)
		stack = append(stack, ensemble(out.members, len(o.Domain)))
		s.rivals = append(s.rivals, each(out.rivals, len(o.Domain)))
		s.Reports = append(s.Reports, out.Report)
	}
	s.Model = stack
	return s, nil
}

func (o *Options) check(X, Y *mat.Dense) error {
	m, d := X.Dims()
	switch {
	case !(o.Effort >= 0.01 && o.Effort <= 1000):
		return fmt.Errorf("effort must be from 0.01 to 1000, got %g", o.Effort)
	case len(o.Families) == 0:
		return errors.New("give at least one family")
	case d > MaxInputs:
		return fmt.Errorf("there are %d inputs, and the limit is %d; X should have a row per point", d, MaxInputs)
	}
	return cmp.Or(linalg.CheckSamples(X, Y), limit.Check(8*6*float64(m)*float64(d+8), "fitting %d rows", m))
}
