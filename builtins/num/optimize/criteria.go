package optimize

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/model"
)

// criteria are what a search sees of a problem: a value to make least, and then those that must be at most 0.
type criteria []source

// A source is a function that gives some of the criteria.
type source struct {
	f     model.Func
	terms []term // nil stands for each output as it is
}

// A term is the criterion sign (y - offset), of one output y.
type term struct {
	output       int
	sign, offset float64
}

func (t term) of(outputs []float64) float64 { return t.sign * (outputs[t.output] - t.offset) }

// limitTerms returns a constraint for each finite end of some limits.
func limitTerms(limits []Limit) (terms []term) {
	for _, l := range limits {
		if !math.IsInf(l.Low, -1) {
			terms = append(terms, term{l.Output, -1, l.Low})
		}
		if !math.IsInf(l.High, 1) {
			terms = append(terms, term{l.Output, 1, l.High})
		}
	}
	return terms
}

// criteria returns all of the problem's, with the costly ones first.
func (p *Problem) criteria() criteria { return append(p.costlyCriteria(), p.cheapCriteria()...) }

func (p *Problem) costlyCriteria() criteria {
	terms := []term{{output: p.Output, sign: 1}}
	if p.Maximize {
		terms[0].sign = -1
	}
	all := criteria{{p.F, append(terms, limitTerms(p.Limits)...)}}
	for _, g := range p.Constraints {
		all = append(all, source{f: g})
	}
	return all
}

func (p *Problem) cheapCriteria() (all criteria) {
	for _, g := range slices.Concat(p.Cheap, p.support) {
		all = append(all, source{f: g})
	}
	return all
}

// termsFor returns the source's terms, given the number of its outputs.
func (s source) termsFor(outputs int) ([]term, error) {
	terms := slices.Clone(s.terms)
	for k := 0; s.terms == nil && k < outputs; k++ {
		terms = append(terms, term{output: k, sign: 1})
	}
	for k, t := range terms {
		switch {
		case t.output == OnlyOutput && outputs > 1:
			return nil, fmt.Errorf("the function has %d outputs; say with output= which is the objective", outputs)
		case t.output >= outputs:
			return nil, fmt.Errorf("there is no output %d, since the function has %d", t.output, outputs)
		}
		terms[k].output = max(t.output, 0)
	}
	return terms, nil
}

// pick returns the source's criteria, given its outputs. If those are all NaN it cannot tell how many there should be,
// and returns them as they are.
func (s source) pick(Y *mat.Dense) (*mat.Dense, error) {
	isNumber := func(y float64) bool { return !math.IsNaN(y) }
	if s.terms == nil || !slices.ContainsFunc(Y.RawMatrix().Data, isNumber) {
		return Y, nil
	}
	rows, outputs := Y.Dims()
	terms, err := s.termsFor(outputs)
	if err != nil {
		return nil, err
	}
	V := mat.NewDense(rows, len(terms), nil)
	for i := range rows {
		for k, t := range terms {
			V.Set(i, k, t.of(Y.RawRowView(i)))
		}
	}
	return V, nil
}

// Eval implements model.Func.
func (c criteria) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	Y, err := c[0].f.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	return c.given(ctx, X, Y)
}

// given is Eval where the outputs of the first source are known.
func (c criteria) given(ctx context.Context, X, Y *mat.Dense) (*mat.Dense, error) {
	first, err := c[0].pick(Y)
	if err != nil || len(c) == 1 {
		return first, err
	}
	rest, err := c[1:].Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	var all mat.Dense
	all.Augment(first, rest)
	return &all, nil
}

func hasFailed(values []float64) bool { return !costly.IsFinite(values) }
