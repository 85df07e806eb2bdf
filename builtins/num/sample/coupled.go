package sample

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
)

// DrawFrom is Draw for inputs that may depend on each other.
func DrawFrom(ctx context.Context, design Design, m int, d dist.Distribution) (*mat.Dense, error) {
	X, err := Draw(ctx, design, m, d.Independent())
	if err != nil {
		return nil, err
	}
	d.Couple(X)
	return X, ctx.Err()
}

// DrawLatin returns a Latin hypercube of a distribution. Coupling blurs the intervals, so each coupled input then takes
// one value from each, in the order of its ranks (Iman and Conover; Stein).
func DrawLatin(ctx context.Context, rng *rand.Rand, m int, d dist.Distribution) (*mat.Dense, error) {
	X, err := DrawFrom(ctx, Latin(rng), m, d)
	if err != nil {
		return nil, err
	}
	for j, in := range d.Marginals {
		if !d.Copula.Couples(j) {
			continue
		}
		rows := make([]int, m)
		floats.ArgsortStable(mat.Col(nil, j, X), rows)
		for rank, i := range rows {
			X.Set(i, j, in.Quantile((float64(rank)+rng.Float64())/float64(m)))
		}
	}
	return X, ctx.Err()
}
