package dnn

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	polymodule "ersatz/builtins/modules/poly"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/emulate"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/predictive"
)

type posterior struct {
	model.Model
	models.About
	models.Intervals
	draws *dnn.Posterior
}

func newPosterior(p *dnn.Posterior, a models.About) posterior {
	return posterior{p, a, models.NewIntervals(p, a, predictive.Draws(p.Ensemble, p.Noise)), p}
}

func (p posterior) Core() model.Model { return p.draws }

// SavedSamples returns the points, by which a reopened posterior tells what is outside.
func (p posterior) SavedSamples() (points, values *mat.Dense) { return p.Samples, nil }

type sparseNetwork struct {
	*emulate.Network
	models.About
	models.Intervals
}

func newSparseNetwork(n *emulate.Network, a models.About) sparseNetwork {
	return sparseNetwork{n, a, models.NoIntervals("it emulates a polynomial; for intervals, ask one that was " +
		"fitted by poly.cs, poly.lstsq or poly.fit")}
}

func (n sparseNetwork) Core() model.Model { return n.Network }

func (n sparseNetwork) String() string {
	size, width := n.Size()
	return fmt.Sprintf("sparse_network(depth %d, width %d, size %d)", len(n.Layers)-1, width, size)
}

func theoryTypes() []*bind.Type { return []*bind.Type{posteriorType(), sparseNetworkType()} }

func posteriorType() *bind.Type {
	t := models.NewType("posterior", "The mean of draws from a posterior over networks.", func(p posterior) string {
		return fmt.Sprintf("posterior(%d draws kept, r_hat %.3f, effective size %.0f)", len(p.draws.Networks),
			p.draws.RHat, p.draws.Size)
	}, []bind.Attr{
		bind.NewAttr("converged", "Whether r_hat is below 1.05 and the effective size at least 100.",
			func(p posterior) any { return p.draws.Converged() }),
		bind.NewAttr("r_hat", "The worst split R-hat of the values at 16 samples; it tends to 1.",
			func(p posterior) any { return p.draws.RHat }),
		bind.NewAttr("effective_size", "The least effective number of draws there.", func(p posterior) any {
			return p.draws.Size
		}),
		bind.NewAttr("noise", "The mean standard deviation of the noise.", func(p posterior) any {
			return p.draws.Noise
		}),
		bind.NewAttr("draws", "The networks that were kept.", func(p posterior) any {
			var list []network
			none := models.NoIntervals("it is one draw; ask the posterior for intervals")
			for _, n := range p.draws.Networks {
				list = append(list, network{Network: n, About: p.About, Intervals: none})
			}
			return list
		}),
	})
	return models.Opens(t, newPosterior)
}

func theoryDefs() []bind.Def {
	return []bind.Def{
		{
			Sig: `bayes(X, y, layers=2, width=3, activation="relu", bound=5, sparsity=0, noise=None, chains=4, ` +
				`draws=2000, keep=400, seed=0)`,
			Doc: `The posterior mean of Imaizumi and Fukumizu, by Markov chain Monte Carlo.

Under the prior each weight and bias is zero with probability sparsity, and otherwise uniform within bound. noise
is the standard deviation of the normal noise, and is inferred if left out. Each chain warms up for as many draws
as it then makes, and keep of them in all make up the mean. It warns if the chains have not converged.`,
			Example: "X = linspace(-1, 1, 50)\n" +
				"p = dnn.bayes(X, 2 * X + sample.normal(50, std=0.1), width=[], draws=500)\n" +
				"assert.close(p(0.5), 1, atol=0.1)",
			Fn: bayes,
		},
		{
			Sig: "emulate(polynomial, delta=1e-9, X=None, y=None, mu=None)",
			Doc: `A ReLU network that is within delta of a polynomial on its box (Proposition C.9).

With samples X and y it is Theorem 5.5 instead, and polynomial may be just an index set: the last hidden layer
gives each term within delta, and only the weights after it are trained, by the weighted square-root LASSO. mu is
that of equation 18, and is cross-validated if left out.`,
			Example: "p = poly.polynomial([1, 2, 3], poly.tensor(1, 2))\n" +
				"assert.close(dnn.emulate(p, delta=1e-6)(0.3), p(0.3), atol=1e-6)",
			Fn: emulatePolynomial,
		},
	}
}

func bayes(c *bind.Call) (any, error) {
	X, Y, a := models.Samples(c)
	b := dnn.Bayes{
		Bound:    c.Float("bound"),
		Sparsity: c.Float("sparsity"),
		Chains:   c.Int("chains"),
		Draws:    c.Int("draws"),
		Keep:     c.Int("keep"),
		Seed:     c.Seed(),
		Architecture: dnn.Architecture{
			Sizes:      slices.Concat([]int{X.RawMatrix().Cols}, widthsArg(c), []int{Y.RawMatrix().Cols}),
			Activation: activationArg(c),
		},
	}
	if c.Has("noise") {
		b.Noise = c.Float("noise")
	}
	p := bind.Must(b.Sample(c.ReleaseLock(), dnn.Data{X: X, Y: Y}))
	c.AcquireLock()
	if !p.Converged() && celltrace.Of(c) == nil {
		c.Warn("dnn.bayes: the chains have not converged (r_hat %.2f, effective size %.0f); try more draws", p.RHat,
			p.Size)
	}
	return newPosterior(p, a), nil
}

func emulatePolynomial(c *bind.Call) (any, error) {
	p, given := bind.DataOf[polymodule.Polynomial](c.Value("polynomial"))
	delta := c.Float("delta")
	if !c.Has("X") && !c.Has("y") && !c.Has("mu") {
		p = bind.ToData[polymodule.Polynomial]("polynomial", "a polynomial, unless X and y are given",
			c.Value("polynomial"))
		p.Bounds = p.Domain // where the emulation holds
		return newSparseNetwork(bind.Must(emulate.Polynomial(c.ReleaseLock(), p.Polynomial, delta)), p.About), nil
	}
	var b poly.Basis
	if given {
		b = p.Basis
	} else {
		b = bind.Must(poly.NewBasis(bind.ToData[polymodule.IndexSet]("polynomial", "a polynomial or an index set",
			c.Value("polynomial")).Set, nil, ""))
	}
	var goal *l1.Goal
	if c.Has("mu") {
		goal = &l1.Goal{Form: l1.SqrtLasso, Value: 1 / c.Float("mu")}
	}
	X, Y, a := models.Samples(c)
	n, solved, err := emulate.Train(c.ReleaseLock(), X, Y, b, delta, goal)
	polymodule.WarnUnsolved(c, solved)
	a.Bounds = b.Domain
	return newSparseNetwork(n, a), err
}

func sparseNetworkType() *bind.Type {
	t := models.NewType("sparse_network", "A ReLU network that stores only the weights that are not zero.",
		sparseNetwork.String, []bind.Attr{
			bind.NewAttr("depth", "The number of activated layers.", func(n sparseNetwork) any {
				return len(n.Layers) - 1
			}),
			bind.NewAttr("size", "The number of weights and biases that are not zero.", func(n sparseNetwork) any {
				size, _ := n.Size()
				return size
			}),
			bind.NewAttr("layers", "For each layer: the rows, columns and values of its weights, and its biases.",
				func(n sparseNetwork) any {
					var layers []starlark.Tuple
					for _, l := range n.Layers {
						rows := make([]float64, len(l.Columns))
						columns := make([]float64, len(l.Columns))
						for i := range l.Biases {
							for k := l.Starts[i]; k < l.Starts[i+1]; k++ {
								rows[k], columns[k] = float64(i), float64(l.Columns[k])
							}
						}
						layers = append(layers, starlark.Tuple{
							bind.ToValue(array.Of(array.Int, rows, len(rows))),
							bind.ToValue(array.Of(array.Int, columns, len(rows))),
							bind.ToValue(slices.Clone(l.Weights)), bind.ToValue(slices.Clone(l.Biases)),
						})
					}
					return layers
				}),
		})
	return models.Opens(t, newSparseNetwork)
}
