package quad

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// Sizes of a randomised quasi-Monte Carlo estimate.
const (
	NumReplicates      = 16
	MaxReplicatePoints = 1 << 21 // over all replicates
)

// Replicates are independently scrambled Sobol sequences. Each gives an unbiased estimate of a mean, and
// their spread gives its standard error.
type Replicates struct {
	First   int // the number of points that each starts with, a power of 2
	dom     dist.Joint
	designs [NumReplicates]func(first int) sample.Design
	each    int
}

// NewReplicates returns sequences over the domain that have no points yet.
func NewReplicates(dom dist.Joint, seed uint64) (*Replicates, error) {
	q := &Replicates{First: 1 << 12, dom: dom}
	rng := sample.Source(^seed) // unlike any stream that a small seed gives a script
	for r := range q.designs {
		if len(dom) > sample.MaxSobolInputs {
			q.designs[r] = func(int) sample.Design { return sample.Random(rng) }
			continue
		}
		sobol, err := sample.NewSobol(len(dom), rng)
		if err != nil {
			return nil, err
		}
		q.designs[r] = sobol.From
	}
	return q, dom.Check()
}

// Len returns the number of points so far, over all replicates.
func (q *Replicates) Len() int { return NumReplicates * q.each }

// Double doubles the length of every replicate, and passes the new points to visit in blocks.
func (q *Replicates) Double(ctx context.Context, visit func(replicate int, X *mat.Dense) error) error {
	lo, hi := q.each, max(q.First, 2*q.each)
	size := model.BlockRows(len(q.dom))
	q.each = hi
	for r, from := range q.designs {
		for first := lo; first < hi; first += size {
			X, err := sample.Draw(ctx, from(first), min(size, hi-first), q.dom)
			if err != nil {
				return err
			}
			if err := visit(r, X); err != nil {
				return err
			}
		}
	}
	return nil
}
