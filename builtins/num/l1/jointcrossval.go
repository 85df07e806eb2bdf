package l1

import (
	"context"

	"ersatz/builtins/num/par"
)

// CrossValidate returns the one Lasso penalty with the least error on held-out rows, where the error of a row is the
// norm of its residuals. Samples is as in a Problem.
func (j *Joint) CrossValidate(ctx context.Context, samples int) (float64, error) {
	if j.reduced.cols == 1 {
		p := j.single()
		p.Samples = samples
		return CrossValidate(ctx, p)
	}
	parts, err := j.partition(samples)
	if err != nil {
		return 0, err
	}
	var folds [Folds]fold
	err = par.Try(ctx, Folds, func(f int) (err error) {
		folds[f], err = j.newFold(ctx, parts, f)
		return err
	})
	if err != nil {
		return 0, err
	}
	return j.choosePenalty(ctx, folds)
}

// A jointFold follows the path without one part of the rows. It does so roughly, which is enough to rank penalties.
type jointFold struct {
	*rowWeights
	whole *Joint
	parts []int
	held  int
}

func (j *Joint) newFold(ctx context.Context, parts []int, held int) (*jointFold, error) {
	var rows []int
	for i, part := range parts {
		if part != held {
			rows = append(rows, i)
		}
	}
	if err := checkRowWeights(len(rows), j.N, j.reduced.cols, Folds); err != nil {
		return nil, err
	}
	columns := newBlock(j.N, len(rows))
	for t := range j.N {
		from, to := j.column(int32(t)), columns.row(t)
		for at, i := range rows {
			to[at] = from[i]
		}
	}
	p, err := newRowWeights(ctx, columns, j.reduced.take(rows), j.w)
	return &jointFold{p, j, parts, held}, err
}

func (f *jointFold) penalty() float64 { return f.lambda }

func (f *jointFold) descend(ctx context.Context, lambda float64) (held, fitted float64, err error) {
	if err := f.approach(ctx, lambda); err != nil {
		return 0, 0, err
	}
	for i, norm := range f.whole.residuals(ctx, f.primal()).rowNorms() {
		if f.parts[i] == f.held {
			held += norm
		} else {
			fitted += norm
		}
	}
	return held, fitted, ctx.Err()
}
