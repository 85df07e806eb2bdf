// Package failure estimates the probability that a function of random inputs passes a limit, however rare that is.
// All its searches work on independent standard normal scores, which are mapped to the inputs.
package failure

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// MaxInputs is the largest dimension.
const MaxInputs = 1000

// A Problem is a function, the distribution of its inputs, and what counts as failure.
type Problem struct {
	G model.Func
	Criterion
	Inputs dist.Distribution
	Law    *region.Law // unless nil, it stands in for Inputs
	// Tolerance is the half-width of the interval, over the probability, at which the work ends.
	Tolerance float64
	Seed      uint64
}

// An Interval is a probability with its 95% limits.
type Interval struct{ Probability, Low, High float64 }

// within reports whether the interval is as narrow as a tolerance asks.
func (i Interval) within(tolerance float64) bool {
	return i.Probability > 0 && i.High-i.Low <= 2*tolerance*i.Probability
}

// A Result is what was found of a Problem.
type Result struct {
	Interval
	Calls     int
	Converged bool     // the interval is within the tolerance, and the checks have passed
	Regions   []Region // the likeliest first
	Warnings  []string
	Runs      *costly.Runs // of a costly function
	History   []Stage      // likewise
}

// A Stage is the estimate after so many calls.
type Stage struct {
	Calls int
	Interval
}

// Index returns the generalised reliability index: the normal score beyond which a probability lies.
func Index(probability float64) float64 { return -distuv.UnitNormal.Quantile(probability) }

// tail is the inverse of Index.
func tail(index float64) float64 { return distuv.UnitNormal.CDF(-index) }

// unseen returns the probability above which an event would, 95 times in 100, have shown in so many draws.
func unseen(draws int) float64 { return -math.Expm1(math.Log(0.05) / float64(draws)) }

func (r *Result) warn(format string, args ...any) {
	r.Converged = false
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (p Problem) check(mostInputs int) error {
	if d := len(p.Inputs.Marginals); d > mostInputs {
		return fmt.Errorf("there may be at most %d inputs, got %d", mostInputs, d)
	}
	if !(p.Tolerance > 0 && p.Tolerance < 1) {
		return fmt.Errorf("the tolerance must be above 0 and below 1, got %g", p.Tolerance)
	}
	return nil
}

// scores returns how many make a point.
func (p Problem) scores() int {
	if p.Law != nil {
		return len(p.Law.Groups)
	}
	return len(p.Inputs.Marginals)
}

// pointsAt returns the inputs at rows of scores.
func (p Problem) pointsAt(Z *mat.Dense) *mat.Dense {
	if p.Law == nil {
		return p.Inputs.AtScores(Z)
	}
	var U mat.Dense
	U.Apply(func(_, _ int, z float64) float64 { return min(tail(-z), math.Nextafter(1, 0)) }, Z)
	return p.Law.Place(&U)
}

// A limitState returns a margin for each row of scores. It is negative where there is failure, and never NaN.
type limitState func(ctx context.Context, Z *mat.Dense) ([]float64, error)
