package builtins

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/emulate"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/model"
)

// This file has the networks of the papers' theorems, which are not trained by descent.

type posterior struct {
	*fit.Surrogate
	about
	draws *dnn.Posterior
}

func (p posterior) core() model.Model { return p.Surrogate }

type sparseNetwork struct {
	*emulate.Network
	about
}

func (n sparseNetwork) core() model.Model { return n.Network }

func (n sparseNetwork) String() string {
	size, width := n.Size()
	return fmt.Sprintf("sparse_network(depth %d, width %d, size %d)", len(n.Layers)-1, width, size)
}

func theoryTypes() []*Type {
	return []*Type{
		modelType("posterior", "The mean of draws from a posterior over networks.", func(p posterior) string {
			return fmt.Sprintf("posterior(%d draws kept, r_hat %.3f, effective size %.0f)", len(p.draws.Networks), p.draws.RHat, p.draws.Size)
		}, []Attr{
			attr("converged", "Whether r_hat is below 1.05 and the effective size at least 100.", func(p posterior) any { return p.draws.Converged() }),
			attr("r_hat", "The worst split R-hat of the values at 16 samples; it tends to 1.", func(p posterior) any { return p.draws.RHat }),
			attr("effective_size", "The least effective number of draws there.", func(p posterior) any { return p.draws.Size }),
			attr("noise", "The mean standard deviation of the noise.", func(p posterior) any { return p.draws.Noise }),
			attr("draws", "The networks that were kept.", func(p posterior) any {
				var list []network
				for _, n := range p.draws.Networks {
					list = append(list, network{Network: n, about: p.about})
				}
				return list
			}),
		}),
		modelType("sparse_network", "A ReLU network that stores only the weights that are not zero.", sparseNetwork.String, []Attr{
			attr("depth", "The number of activated layers.", func(n sparseNetwork) any { return len(n.Layers) - 1 }),
			attr("size", "The number of weights and biases that are not zero.", func(n sparseNetwork) any {
				size, _ := n.Size()
				return size
			}),
			attr("layers", "For each layer: the rows, columns and values of its weights, and its biases.", func(n sparseNetwork) any {
				var layers []starlark.Tuple
				for _, l := range n.Layers {
					rows, columns := make([]float64, len(l.Columns)), make([]float64, len(l.Columns))
					for i := range l.Biases {
						for k := l.Starts[i]; k < l.Starts[i+1]; k++ {
							rows[k], columns[k] = float64(i), float64(l.Columns[k])
						}
					}
					layers = append(layers, starlark.Tuple{
						ToValue(array.Of(array.Int, rows, len(rows))), ToValue(array.Of(array.Int, columns, len(rows))),
						ToValue(slices.Clone(l.Weights)), ToValue(slices.Clone(l.Biases)),
					})
				}
				return layers
			}),
		}),
	}
}

func theoryDefs() []Def {
	return []Def{
		{Sig: `bayes(X, y, layers=2, width=3, activation="relu", bound=5, sparsity=0, noise=None, chains=4, draws=2000, keep=400, seed=0)`,
			Doc: `The posterior mean of Imaizumi and Fukumizu, by Markov chain Monte Carlo.

Under the prior each weight and bias is zero with probability sparsity, and otherwise uniform within bound. noise
is the standard deviation of the normal noise, and is inferred if left out. Each chain warms up for as many draws
as it then makes, and keep of them in all make up the mean. It warns if the chains have not converged.`,
			Example: "X = linspace(-1, 1, 50)\np = dnn.bayes(X, 2 * X + sample.normal(50, std=0.1), width=[], draws=500)\nassert.close(p(0.5), 1, atol=0.1)",
			Fn:      bayes},
		{Sig: "emulate(polynomial, delta=1e-9, X=None, y=None, mu=None)", Doc: `A ReLU network that is within delta of a polynomial on its box (Proposition C.9).

With samples X and y it is Theorem 5.5 instead, and polynomial may be just an index set: the last hidden layer
gives each term within delta, and only the weights after it are trained, by the weighted square-root LASSO. mu is
that of equation 18, and is cross-validated if left out.`,
			Example: "p = poly.polynomial([1, 2, 3], poly.tensor(1, 2))\nassert.close(dnn.emulate(p, delta=1e-6)(0.3), p(0.3), atol=1e-6)",
			Fn:      emulatePolynomial},
	}
}

func bayes(c *Call) (any, error) {
	X, Y, a := c.samples()
	b := dnn.Bayes{
		Bound: c.Float("bound"), Sparsity: c.Float("sparsity"), Chains: c.Int("chains"), Draws: c.Int("draws"), Keep: c.Int("keep"), Seed: c.seed(),
		Architecture: dnn.Architecture{
			Sizes: slices.Concat([]int{X.RawMatrix().Cols}, c.widths(), []int{Y.RawMatrix().Cols}), Activation: dnn.Activation(c.Text("activation")),
		},
	}
	if c.Has("noise") {
		b.Noise = c.Float("noise")
	}
	p := must(b.Sample(c.Context(), dnn.Data{X: X, Y: Y}))
	if c.acquire(); !p.Converged() && c.inputs == nil {
		c.warn("dnn.bayes: the chains have not converged (r_hat %.2f, effective size %.0f); try more draws", p.RHat, p.Size)
	}
	return posterior{&fit.Surrogate{Model: model.Mean(p.Networks), Domain: a.domain}, a, p}, nil
}

func emulatePolynomial(c *Call) (any, error) {
	p, given := dataOf[polynomial](c.Value("polynomial"))
	delta := c.Float("delta")
	if !c.Has("X") && !c.Has("y") && !c.Has("mu") {
		p = toData[polynomial]("polynomial", "a polynomial, unless X and y are given", c.Value("polynomial"))
		return sparseNetwork{must(emulate.Polynomial(c.Context(), p.Polynomial, delta)), p.about}, nil
	}
	var b poly.Basis
	if given {
		b = p.Basis
	} else {
		b = must(poly.NewBasis(toData[indexSet]("polynomial", "a polynomial or an index set", c.Value("polynomial")).Set, nil, ""))
	}
	var goal *l1.Goal
	if c.Has("mu") {
		goal = &l1.Goal{Form: l1.SqrtLasso, Value: 1 / c.Float("mu")}
	}
	X, Y, a := c.samples()
	n, solved, err := emulate.Train(c.Context(), X, Y, b, delta, goal)
	c.warnUnsolved(solved)
	a.domain = b.Domain
	return sparseNetwork{n, a}, err
}
