// Package sample is the module that scripts know as "sample".
package sample

import (
	"hash/fnv"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	polymodule "ersatz/builtins/modules/poly"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/sample"
)

// Module returns the module.
func Module() bind.Module {
	random := from(func(_ *bind.Call, _ int, rng *rand.Rand) sample.Design { return sample.Random(rng) })
	scrambling := func(c *bind.Call, rng *rand.Rand) *rand.Rand {
		if !c.Bool("scramble") {
			return nil
		}
		return rng
	}
	return bind.Module{
		Name:  "sample",
		Types: []*bind.Type{polymodule.WeightedPointsType()},
		Doc: `Points, one per row, by default in [-1, 1]^d.

A seed fixes the points. Calls without one draw different points from a stream that is the same in every run.
Different functions give unrelated points for one seed. With neither d nor a list of bounds the result is a
vector, as noise needs. sample.table turns points into a table, with the names of any categories.

` + bounds.Doc + "\n\n" + bounds.CorrelationDoc,
		Defs: []bind.Def{
			{
				Sig:     "uniform(m, d=None, seed=None, bounds=None, correlation=None)",
				Doc:     "Independent points, uniform unless bounds says otherwise.",
				Example: "X = sample.uniform(100, 2, seed=1, bounds=[(0, 1), (10, 20)])\nassert.eq(X.shape, (100, 2))",
				Fn:      func(c *bind.Call) (any, error) { return draw(c, "uniform", nil, random) },
			},
			{
				Sig: "normal(m, d=None, seed=None, bounds=None, mean=0, std=1, correlation=None)",
				Doc: "Independent normal points.\n\n" +
					"With bounds, each input has the mean in the middle of its range and 3 standard deviations to " +
					"either end.",
				Example: "noise = sample.normal(10000, std=0.1)\nassert.close(std(noise), 0.1, rtol=0.05)",
				Fn: func(c *bind.Call) (any, error) {
					return draw(c, "normal", func(in dist.Uniform) dist.Marginal {
						if c.Has("bounds") {
							return dist.Normal{Mean: in.Coordinate().Centre, Std: in.Coordinate().Scale / 3}
						}
						return dist.Normal{Mean: c.Float("mean"), Std: c.Float("std")}
					}, random)
				},
			},
			{
				Sig:     "chebyshev(m, d=None, seed=None, bounds=None, correlation=None)",
				Doc:     "Independent points from the arcsine distribution, which crowds the ends.",
				Example: "assert.close(var(sample.chebyshev(10000)), 0.5, rtol=0.05)",
				Fn: func(c *bind.Call) (any, error) {
					return draw(c, "chebyshev", func(in dist.Uniform) dist.Marginal { return dist.Arcsine(in) }, random)
				},
			},
			{
				Sig:     "latin(m, d=None, seed=None, bounds=None, correlation=None)",
				Doc:     "A Latin hypercube: each input has one point in each of m equally likely intervals.",
				Example: "x = sample.latin(10, bounds=(0, 10))\nassert.eq(sort(floor(x)), arange(10))",
				Fn:      func(c *bind.Call) (any, error) { return draw(c, "latin", nil, latin) },
			},
			{
				Sig:     "sobol(m, d=None, seed=None, bounds=None, scramble=True, correlation=None)",
				Doc:     "Sobol points, in up to 4096 dimensions.\n\nThey are most even when m is a power of 2.",
				Example: "X = sample.sobol(1024, 3)\nassert.close(mean(X**2), 1 / 3, rtol=1e-3)",
				Fn: func(c *bind.Call) (any, error) {
					return draw(c, "sobol", nil, from(func(c *bind.Call, d int, rng *rand.Rand) sample.Design {
						return bind.Must(sample.NewSobol(d, scrambling(c, rng))).From(0)
					}))
				},
			},
			{
				Sig:     "halton(m, d=None, seed=None, bounds=None, scramble=True, correlation=None)",
				Doc:     "Halton points, in up to 1000 dimensions.",
				Example: "assert.eq(sample.halton(4, bounds=(0, 1), scramble=False), [0, 0.5, 0.25, 0.75])",
				Fn: func(c *bind.Call) (any, error) {
					return draw(c, "halton", nil, from(func(c *bind.Call, _ int, rng *rand.Rand) sample.Design {
						return sample.Halton(scrambling(c, rng))
					}))
				},
			},
			{
				Sig: "christoffel(m, I, seed=None, bounds=None)",
				Doc: "Optimal points for least squares on an index set: .points, and .weights for poly.lstsq.\n\n" +
					"A few points for each term then give a stable fit, at any degree and for any distribution.",
				Example: "I = poly.total_degree(2, 3)\ns = sample.christoffel(40, I)\n" +
					"p = poly.lstsq(s.points, s.points[:, 0]**3, I, weights=s.weights)\n" +
					"assert.close(p([0.5, 0]), 0.125)",
				Fn: func(c *bind.Call) (any, error) { return polymodule.Christoffel(c, source(c, "christoffel")) },
			},
			nextDef,
			tableDef,
			{
				Sig:     "permutation(n, seed=None)",
				Doc:     "The numbers 0 to n-1 in random order, for shuffling or splitting rows.",
				Example: "assert.eq(sort(sample.permutation(5)), arange(5))",
				Fn: func(c *bind.Call) (any, error) {
					a := bind.Must(array.New(array.Int, c.Int("n")))
					values := a.Floats()
					for i, j := range source(c, "permutation").Perm(len(values)) {
						values[i] = float64(j)
					}
					return a, nil
				},
			},
		},
	}
}

// source returns the generator for the argument "seed". The name keeps noise that is drawn with the seed
// of the points from being a function of them.
func source(c *bind.Call, name string) *rand.Rand {
	salt := fnv.New64a()
	salt.Write([]byte(name))
	return sample.Source(c.Seed() ^ salt.Sum64())
}

// A sampler draws m points of a distribution.
type sampler func(c *bind.Call, rng *rand.Rand, m int, d dist.Distribution) *mat.Dense

// from returns the sampler that maps the points of a design for d inputs.
func from(design func(c *bind.Call, d int, rng *rand.Rand) sample.Design) sampler {
	return func(c *bind.Call, rng *rand.Rand, m int, d dist.Distribution) *mat.Dense {
		points := design(c, len(d.Marginals), rng)
		return bind.Must(sample.DrawFrom(c.ReleaseLock(), points, m, d))
	}
}

func latin(c *bind.Call, rng *rand.Rand, m int, d dist.Distribution) *mat.Dense {
	return bind.Must(sample.DrawLatin(c.ReleaseLock(), rng, m, d))
}

// draw draws the points that a call asks for. reshape, unless nil, replaces each uniform input.
func draw(c *bind.Call, name string, reshape func(dist.Uniform) dist.Marginal, points sampler) (any, error) {
	d := dist.Distribution{Marginals: dist.Cube(1)}
	if c.Has("d") || c.Has("bounds") || c.Has("correlation") {
		d = bounds.Distribution(c)
	}
	for j, in := range d.Marginals {
		if interval, uniform := in.(dist.Uniform); uniform && reshape != nil {
			d.Marginals[j] = reshape(interval)
		}
	}
	m := c.Int("m")
	vector := !c.Has("d") && !bounds.AreNested(c) && len(d.Marginals) == 1
	X := array.OfDense(points(c, source(c, name), m, d))
	if vector {
		X = X.Ravel()
	}
	return X, nil
}
