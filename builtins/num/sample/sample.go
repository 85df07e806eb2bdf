// Package sample draws points, one per row.
package sample

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// Source returns the generator for a seed. Nearby seeds give unrelated streams.
func Source(seed uint64) *rand.Rand {
	mixer := rand.NewPCG(seed, 0x9e3779b97f4a7c15)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

// A Design fills its matrix with points of the unit cube.
type Design func(ctx context.Context, U *mat.Dense) error

// Draw returns m points of a design, mapped to a domain.
func Draw(ctx context.Context, design Design, m int, dom dist.Joint) (*mat.Dense, error) {
	if err := dom.Check(); err != nil {
		return nil, err
	}
	if m < 1 {
		return nil, fmt.Errorf("m must be at least 1, got %d", m)
	}
	bytes := 8 * float64(m) * float64(len(dom))
	if err := limit.Check(bytes, "a sample of %d points in %d dimensions", m, len(dom)); err != nil {
		return nil, err
	}
	X := mat.NewDense(m, len(dom), simd.Unset[float64](m*len(dom)))
	if err := design(ctx, X); err != nil {
		return nil, err
	}
	// Uniform inputs go by vector kernels, on runs of whole rows. The others pass through those unchanged.
	var starts, widths []float64
	var others []int
	for j, in := range dom {
		interval, uniform := in.(dist.Uniform)
		if !uniform {
			others = append(others, j)
			interval = dist.Uniform{High: 1}
		}
		starts = append(starts, interval.Low)
		widths = append(widths, interval.High-interval.Low)
	}
	const runValues = 1024 // enough to hide the cost of a call
	rowsPerRun := min(m, 1+runValues/len(dom))
	starts = slices.Repeat(starts, rowsPerRun)
	widths = slices.Repeat(widths, rowsPerRun)
	return X, blocks(ctx, X, func(_, lo, hi int) {
		values := X.RawMatrix().Data[lo*len(dom) : hi*len(dom)]
		for run := range slices.Chunk(values, len(starts)) {
			simd.Mul(run, run, widths)
			simd.Add(run, run, starts)
		}
		for _, j := range others {
			for i := j; i < len(values); i += len(dom) {
				values[i] = dom[j].Quantile(values[i])
			}
		}
	})
}

// blocks calls fn in parallel on numbered ranges of the rows of X.
func blocks(ctx context.Context, X *mat.Dense, fn func(block, lo, hi int)) error {
	m, d := X.Dims()
	const blockValues = 1 << 15 // each block has a stream of its own, so every seed's points depend on this
	size := max(1, blockValues/d)
	return par.Try(ctx, par.Count(m, size), func(block int) error {
		fn(block, block*size, min(m, (block+1)*size))
		return nil
	})
}

// Random is independent draws. The first points of a larger sample are those of a smaller one.
func Random(rng *rand.Rand) Design {
	return func(ctx context.Context, U *mat.Dense) error {
		seed := rng.Uint64()
		raw := U.RawMatrix()
		return blocks(ctx, U, func(block, lo, hi int) {
			stream := Source(seed + uint64(block))
			source := rand.NewPCG(stream.Uint64(), stream.Uint64())
			for i := lo * raw.Stride; i < hi*raw.Stride; i++ {
				raw.Data[i] = float64(source.Uint64()>>11) * 0x1p-53
			}
		})
	}
}

// Latin is a Latin hypercube: each input has one point in each of m equally likely intervals.
func Latin(rng *rand.Rand) Design {
	return func(ctx context.Context, U *mat.Dense) error {
		seed := rng.Uint64()
		raw := U.RawMatrix()
		return par.Try(ctx, raw.Cols, func(j int) error {
			stream := Source(seed + uint64(j))
			for i, cell := range stream.Perm(raw.Rows) {
				raw.Data[i*raw.Stride+j] = (float64(cell) + stream.Float64()) / float64(raw.Rows)
			}
			return nil
		})
	}
}

// Subset returns at most so many of the numbers below n, in order. They are drawn at random, and are always
// the same.
func Subset(n, most int) []int {
	rows := Source(0).Perm(n)[:min(n, most)]
	slices.Sort(rows)
	return rows
}
