// Package kernel is the module that scripts know as "kernel".
package kernel

import (
	"fmt"
	"slices"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/family/series"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/predictive"
)

type trigonometric struct {
	*series.Series
	models.About
	models.Intervals
}

func (s trigonometric) Core() model.Model { return s.Network }

const scoreDoc = "The mean squared leave-one-out error that chose it, or None."

func kernelTypes() []*bind.Type {
	return []*bind.Type{
		kernelModelType(),
		models.NewType("series", "A trigonometric series. It is saved as the network of sines that it is.",
			func(s trigonometric) string {
				return fmt.Sprintf("series(frequency %d, %d terms)", s.Frequency, s.Sizes[1])
			}, []bind.Attr{
				bind.NewAttr("frequency", "The highest in each input, in periods per box.", func(s trigonometric) any {
					return s.Frequency
				}),
				bind.NewAttr("score", scoreDoc, func(s trigonometric) any { return bind.OrNone(s.Score) }),
			}),
	}
}

// Module returns the module.
func Module() bind.Module {
	const wave = "X = sample.uniform(80, 1, seed=1)\ny = sin(pi * X[:, 0])\n"
	return bind.Module{
		Name:  "kernel",
		Doc:   "Estimators that are linear in the values.\n\n" + models.SamplesDoc,
		Types: kernelTypes(),
		Defs: []bind.Def{
			{
				Sig: `ridge(X, y, kernel="gaussian", bandwidth=None, degree=None, penalty=None)`,
				Doc: `Kernel ridge regression: the coefficients solve (K + penalty I) c = y.

The kernel is "gaussian", exp(-|x - z|^2 / (2 bandwidth^2)), or "polynomial", (1 + x.z)^degree. Each setting is
a number, or a list from which the least leave-one-out error chooses. By default they are the grids of Imaizumi
and Fukumizu: bandwidths 0.01, 0.1, 0.2, ..., 2; degrees 1 to 5; penalties 0.01, 0.4, 0.8, ..., 2.`,
				Example: wave + "assert.close(kernel.ridge(X, y)(0.5), 1, atol=0.02)",
				Fn:      kernelRidge,
			},
			{
				Sig: "series(X, y, frequency=None, bounds=None, correlation=None)",
				Doc: `The least-squares trigonometric series that has the box as its period.

Without a frequency, the least leave-one-out error chooses it.`,
				Example: wave + "assert.close(kernel.series(X, y)(0.5), 1)",
				Fn: func(c *bind.Call) (any, error) {
					X, Y, a := models.BoundedSamples(c)
					frequency := -1
					if c.Has("frequency") {
						frequency = c.IntIn("frequency", 0, 1e6)
					}
					s := bind.Must(series.Fit(c.ReleaseLock(), X, Y, a.Bounds, frequency))
					method := predictive.LeastSquares(s.Network, s.LastUnits(), models.Kept(a, Y))
					return trigonometric{s, a, models.NewIntervals(s.Network, a, method)}, nil
				},
			},
			{
				Sig: "gp(X, y, kernel=None, bounds=None, gradients=None, correlation=None)",
				Doc: `A Gaussian process, with a length scale per input and a noise level by marginal likelihood.

kernel is "gaussian", "matern52" or "matern32", and by default the likeliest. The likelihood is that of at most
1000 samples. Beyond 5000, the process has 2000 centres that are fitted to all the samples. Each of several outputs
has a process of its own.

` + models.GradientsDoc + ` The process is then conditioned on them too, with a noise level of their own:
on at least 1000 of them, and on more up to 2000 observations in all. Its kernel cannot be "matern32".`,
				Example: wave + "assert.close(kernel.gp(X, y)(0.5), 1, atol=1e-5)",
				Fn:      kernelGP,
			},
		},
	}
}

func kernelRidge(c *bind.Call) (any, error) {
	grid := func(name string, otherwise []float64) []float64 {
		if !c.Has(name) {
			return otherwise
		}
		return slices.Clone(c.Array(name).Floats())
	}
	X, Y, a := models.Samples(c)
	kind := kernel.Kind(c.Text("kernel"))
	settings := grid("bandwidth", kernel.Bandwidths)
	other := "degree"
	if kind == kernel.Polynomial {
		settings = grid("degree", kernel.Degrees)
		other = "bandwidth"
	}
	if c.Has(other) {
		bind.Failf("the %s kernel has no %s", kind, other)
	}
	penalties := grid("penalty", kernel.Penalties)
	m, score, err := kernel.Ridge(c.ReleaseLock(), X, Y, kind, settings, penalties)
	if err != nil {
		return nil, err
	}
	return newMachine([]*kernel.Machine{m}, a, score), nil
}
