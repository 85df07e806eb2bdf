// Package dnn is the module that scripts know as "dnn".
package dnn

import (
	"fmt"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/modules/fitting"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
)

type network struct {
	*dnn.Network
	models.About
	models.Intervals
	options *dnn.Options // of its training, if any
}

func (n network) Core() model.Model { return n.Network }

func (n network) String() string {
	if r := n.Record; r != nil {
		return fmt.Sprintf("network(%s, loss %.1e, %s at %d)", n.Architecture, r.Loss(), r.Status, r.Epochs())
	}
	return fmt.Sprintf("network(%s)", n.Architecture)
}

func (n network) dtype() array.DType {
	if n.Single {
		return array.Single
	}
	return array.Double
}

// layers returns copies of the weights or of the biases, in the network's precision.
func (n network) layers(biases bool) []*array.Array {
	var list []*array.Array
	for l := range n.Layers() {
		weights, column := n.Layer(l)
		a := array.OfView(weights)
		if biases {
			a = array.OfView(column).Ravel()
		}
		list = append(list, bind.Must(a.As(n.dtype())))
	}
	return list
}

// trained declares an attribute that is None for a network that was given and not trained.
func trained(name, doc string, get func(r *dnn.Record, o *dnn.Options) any) bind.Attr {
	return bind.NewAttr(name, doc, func(n network) any {
		if n.Record == nil {
			return nil
		}
		return get(n.Record, n.options)
	})
}

func networkType() *bind.Type {
	t := models.NewType("network", "A neural network.", network.String, []bind.Attr{
		bind.NewAttr("weights", "A list of (outputs, inputs) matrices.", func(n network) any {
			return n.layers(false)
		}),
		bind.NewAttr("biases", "A list of vectors.", func(n network) any { return n.layers(true) }),
		bind.NewAttr("sizes", "The inputs, each hidden width, and the outputs.", func(n network) any {
			return n.Sizes
		}),
		bind.NewAttr("activation", "The activation's name, or the steps of a function.", func(n network) any {
			return n.Activation
		}),
		bind.NewAttr("precision", `"single" or "double".`, func(n network) any {
			return n.dtype().String()
		}),
		bind.NewAttr("parameters", "The number of weights and biases.", func(n network) any { return n.Count() }),
		bind.NewAttr("max_weight", "The largest magnitude among them.", func(n network) any {
			return n.LargestWeight()
		}),
		trained("loss",
			"The loss of these weights on the samples, by default the mean squared error, plus any penalty.",
			func(r *dnn.Record, _ *dnn.Options) any { return r.Loss() }),
		trained("history", "The loss after 0, 1, ... epochs.", func(r *dnn.Record, _ *dnn.Options) any {
			return array.Vector(r.History).Freeze()
		}),
		trained("validation_history", "The same on the validation set; empty without one.",
			func(r *dnn.Record, _ *dnn.Options) any { return array.Vector(r.ValidationHistory).Freeze() }),
		trained("rates", "The learning rate of each epoch.", func(r *dnn.Record, o *dnn.Options) any {
			rates := make([]float64, r.Epochs())
			for epoch := range rates {
				rates[epoch] = o.RateAt(epoch)
			}
			return rates
		}),
		trained("epochs", "How many epochs ran.", func(r *dnn.Record, _ *dnn.Options) any { return r.Epochs() }),
		trained("best_epoch", "The epoch whose weights these are.", func(r *dnn.Record, _ *dnn.Options) any {
			return r.BestEpoch
		}),
		trained("status", `"converged" at the tolerance, "epoch limit", "diverged", "stalled" or "interrupted".`,
			func(r *dnn.Record, _ *dnn.Options) any { return r.Status }),
		volatile(trained("time", "The seconds that training took.", func(r *dnn.Record, _ *dnn.Options) any {
			return r.Seconds
		})),
		volatile(trained("device", `"cpu" or "gpu".`, func(r *dnn.Record, _ *dnn.Options) any { return r.Device })),
	})
	return models.Opens(t, func(core *dnn.Network, a models.About) network {
		return network{Network: core, About: a, Intervals: models.NoIntervals("its file does not hold its samples; " +
			"train it again, or save a model of dnn.fit, which keeps its intervals")}
	})
}

// Module returns the module.
func Module() bind.Module {
	const samples = "X = sample.uniform(100, 1, seed=1)\n"
	return bind.Module{
		Name:  "dnn",
		Doc:   "Fully connected neural networks.",
		Types: append([]*bind.Type{networkType()}, theoryTypes()...),
		Defs: append([]bind.Def{
			{
				Sig: "train(X, y, " + trainingParams + ")",
				Doc: trainingDoc(),
				Example: samples +
					"net = dnn.train(X, X[:, 0]**2, layers=2, width=20, tol=1e-4)\n" +
					"assert.eq(net.status, \"converged\")",
				Fn: func(c *bind.Call) (any, error) {
					networks, err := train(c, []starlark.Value{starlark.Tuple{c.Value("X"), c.Value("y")}}, true)
					if err != nil {
						return nil, err
					}
					return networks[0], nil
				},
			},
			{
				Sig: "train_all(data, " + trainingParams + ")",
				Doc: `Trains a network for each pair (X, y) of a list, across the cores or as one batch on a GPU.

The options are those of dnn.train. As in the paper, all trials start from the same weights, unless seed is
a list with an entry for each. weights is such a list too.`,
				Example: samples +
					"nets = dnn.train_all([(X, X[:, 0]**k) for k in [1, 2]], layers=1, width=10, epochs=100)\n" +
					"assert.eq(len(nets), 2)",
				Fn: func(c *bind.Call) (any, error) {
					return train(c, bind.ToList("data", c.Value("data")), false)
				},
			},
			{
				Sig: `network(weights, biases, activation="relu", precision=None, block="plain")`,
				Doc: "A network from a list of (outputs, inputs) matrices and a list of vectors.\n\n" +
					"The precision is by default that of the weights.",
				Example: "absolute = dnn.network([[[1], [-1]], [[1, 1]]], [[0, 0], [0]])\n" +
					"assert.eq(absolute([-3, 2]), [3, 2])",
				Fn: newNetwork,
			},
			{
				Sig: "fit(X, y, effort=1, bounds=None, seed=0, correlation=None)",
				Doc: `The most accurate network that Ersatz can train: fit, with networks alone.

It chooses the scaling, the architectures, the activations, their first frequencies and the penalties from the
samples, trains by Levenberg-Marquardt, and returns a blend of the best.

` + models.SamplesDoc,
				Example: samples + "assert.close(dnn.fit(X, exp(X[:, 0]), effort=0.02)(0.5), exp(0.5), rtol=1e-6)",
				Fn:      func(c *bind.Call) (any, error) { return fitting.Fit(c, []string{dnn.Family.Name}), nil },
			},
		}, theoryDefs()...),
	}
}

func isSingle(c *bind.Call, otherwise bool) bool {
	if !c.Has("precision") {
		return otherwise
	}
	return c.Choice("precision", "single", "double") == "single"
}

func isResidual(c *bind.Call) bool { return c.Choice("block", "plain", "residual") == "residual" }

func newNetwork(c *bind.Call) (any, error) {
	var weights []*mat.Dense
	single := true
	for l, v := range bind.ToList("weights", c.Value("weights")) {
		w := bind.ToArray("each of weights", v)
		if w.Axes() != 2 || w.Size() == 0 {
			bind.Failf("weights[%d] must be an (outputs, inputs) matrix, got shape %s", l, array.ShapeString(w.Shape))
		}
		weights = append(weights, w.Dense())
		single = single && w.DType == array.Single
	}
	arch := dnn.Architecture{
		Activation: activationArg(c),
		Residual:   isResidual(c),
		Single:     isSingle(c, single),
	}
	n := bind.Must(dnn.New(arch, weights, bind.ListOf("biases", c.Value("biases"), bind.ToVector)))
	none := models.NoIntervals("its weights were given; for intervals, train it with dnn.train(X, y, init=...)")
	return network{Network: n, Intervals: none}, nil
}

func volatile(a bind.Attr) bind.Attr {
	a.Volatile = true
	return a
}
