package optimize

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// KeepTo narrows a problem to where a surrogate's runs lie, since a search would seek out its errors elsewhere. Inputs
// that are declared or have choices stay as they are.
func (p *Problem) KeepTo(r *region.Region, declared []bool) {
	isFree := func(j int) bool { return !declared[j] && p.Choices[j] == nil }
	p.Domain = slices.Clone(p.Domain)
	for j, in := range p.Domain {
		if !isFree(j) || dist.IsCategory(in) {
			continue
		}
		if r.Inputs[j].Indicator || r.Inputs[j].Levels == 1 {
			p.Choices[j] = slices.Compact([]float64{r.Inputs[j].Least, r.Inputs[j].Greatest})
			continue
		}
		p.Domain[j] = narrowed(Range(in), r, j)
	}
	for _, relation := range r.Relations {
		if isFree(relation.Input) || slices.ContainsFunc(relation.From, isFree) {
			p.support = append(p.support, r.Excess(relation))
			p.supportValues += 2
		}
	}
}

// Avoid keeps a search to where a function of one value, which tells where runs fail, is at most 0.
func (p *Problem) Avoid(frontier model.Func) {
	p.support = append(p.support, frontier)
	p.supportValues++
}

// SupportValues returns how many of a run's excesses, at their end, come from KeepTo and Avoid.
func (p *Problem) SupportValues() int { return p.supportValues }

// narrowed returns the part of an even distribution of input j that the runs span, or all of it if there is none.
func narrowed(in dist.Marginal, r *region.Region, j int) dist.Marginal {
	low, high := in.Support()
	least, greatest := r.Span(j)
	low, high = max(low, least), min(high, greatest)
	var part dist.Marginal = dist.Uniform{Low: low, High: high}
	if dist.Count(in) > 0 {
		part = dist.Integer{Low: math.Ceil(low), High: math.Floor(high)}
	} else if in.Coordinate().Log {
		part = dist.LogUniform{Low: low, High: high}
	}
	if dist.Check(part) != nil {
		return in
	}
	return part
}

// A Predictor gives a model's distribution, and its intervals of a given level.
type Predictor func(ctx context.Context, X *mat.Dense, level float64, noise bool) (*model.Prediction, error)

// Tighten replaces the limits by constraints that make each of their ends hold with a confidence above a half, in
// spite of the error of the model F.
func (p *Problem) Tighten(predict Predictor, confidence float64) error {
	_, outputs := p.F.(model.Model).Dims()
	terms, err := source{terms: limitTerms(p.Limits)}.termsFor(outputs)
	if err != nil || limitTerms(p.Limits) == nil {
		return err
	}
	p.Limits, p.isRough = nil, true
	tightened := model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		intervals, err := predict(ctx, X, 2*confidence-1, false)
		if err != nil {
			return nil, err
		}
		excess := mat.NewDense(X.RawMatrix().Rows, len(terms), nil)
		excess.Apply(func(i, k int, _ float64) float64 {
			t := terms[k]
			return max(t.of(intervals.Low.RawRowView(i)), t.of(intervals.High.RawRowView(i)))
		}, excess)
		return excess, nil
	})
	p.Constraints = slices.Insert(slices.Clone(p.Constraints), 0, model.Func(tightened))
	return nil
}
