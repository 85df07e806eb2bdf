package builtins

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
)

type network struct {
	*dnn.Network
	about
	options *dnn.Options // of its training, if any
}

func (n network) core() model.Model { return n.Network }

func (n network) String() string {
	if r := n.Record; r != nil {
		return fmt.Sprintf("network(%s, loss %.1e, %s at %d)", n.Architecture, r.Loss(), r.Status, r.Epochs())
	}
	return fmt.Sprintf("network(%s)", n.Architecture)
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
		list = append(list, must(a.As(map[bool]array.DType{true: array.Single, false: array.Double}[n.Single])))
	}
	return list
}

// trained declares an attribute that is None for a network that was given and not trained.
func trained(name, doc string, get func(r *dnn.Record, o *dnn.Options) any) Attr {
	return attr(name, doc, func(n network) any {
		if n.Record == nil {
			return nil
		}
		return get(n.Record, n.options)
	})
}

func networkType() *Type {
	return modelType("network", "A neural network.", network.String, []Attr{
		attr("weights", "A list of (outputs, inputs) matrices.", func(n network) any { return n.layers(false) }),
		attr("biases", "A list of vectors.", func(n network) any { return n.layers(true) }),
		attr("sizes", "The inputs, each hidden width, and the outputs.", func(n network) any { return n.Sizes }),
		attr("activation", "The activation's name.", func(n network) any { return n.Activation }),
		attr("precision", `"single" or "double".`, func(n network) any { return map[bool]string{true: "single", false: "double"}[n.Single] }),
		attr("parameters", "The number of weights and biases.", func(n network) any { return n.Count() }),
		attr("max_weight", "The largest magnitude among them.", func(n network) any { return n.LargestWeight() }),
		trained("loss", "The mean squared error of these weights on the samples, plus any penalty.", func(r *dnn.Record, _ *dnn.Options) any { return r.Loss() }),
		trained("history", "The loss after 0, 1, ... epochs.", func(r *dnn.Record, _ *dnn.Options) any { return array.Vector(r.History).Freeze() }),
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
		trained("best_epoch", "The epoch whose weights these are.", func(r *dnn.Record, _ *dnn.Options) any { return r.BestEpoch }),
		trained("status", `"converged" at the tolerance, "epoch limit", "diverged", "stalled" or "interrupted".`, func(r *dnn.Record, _ *dnn.Options) any { return r.Status }),
		trained("time", "The seconds that training took.", func(r *dnn.Record, _ *dnn.Options) any { return r.Seconds }),
		trained("device", `"cpu" or "gpu".`, func(r *dnn.Record, _ *dnn.Options) any { return r.Device }),
	})
}

const trainingParams = `layers=5, width=50, activation="relu", optimizer="adam", precision=None, device=None, epochs=None, ` +
	`tol=None, rate=1e-3, schedule="exponential", batch=None, init="normal", seed=0, final_rate=None, l1=0, l2=0, ` +
	`weight_decay=0.01, block="plain", restarts=1, validation=None`

const trainingDoc = `Trains a network, by default with the paper's recipe, and returns the best weights seen.

  layers, width  An L x N network has L+1 activated layers of width N, as in the paper's Definition 2.1.
                 width may instead be a list, with an entry for each activated layer.
  activation     "relu", "relu6", "elu", "selu", "softplus", "softsign", "sigmoid", "tanh" or "sin".
  block          "plain", or "residual": a hidden layer as wide as the one before adds its input.
  optimizer      "adam", "adamw" (with weight_decay), "adamax", "adagrad", "rmsprop", "sgd", or "pgd" for
                 proximal gradient descent. "lm" (Levenberg-Marquardt) and "lbfgs" reach many more digits on
                 small, smooth networks. They run on the CPU in double precision, choose their own steps, and
                 by default go on for 1,000 or 20,000 of them, or until none helps.
  precision      "single", the default, or "double".
  device         "auto", "cpu" or "gpu". The default is the runner's --device.
  epochs, tol    Training stops at either: 50,000 and 5e-7 in single precision, 200,000 and 5e-16 in double.
                 That default falls with the square of an output whose root mean square is below 0.1, or whose
                 standard deviation is below 0.0032. A tol that is given is the loss itself; 0 runs every epoch.
  rate           The first learning rate. The schedule, "exponential", "linear" or "constant", takes it to
                 final_rate at the last epoch; that is by default tol if given and not 0, else 5e-7 or 5e-16.
  batch          Samples per step, shuffled each epoch. The default is all.
  init           "normal" (variance 0.01), "scaled_normal" (variance 2/N), "uniform" (within 2/N), "he",
                 "xavier", or a network to continue from, whose shape, activation and precision then apply.
  l1, l2         The loss gains l1 sum(abs(w)) + l2 sum(w**2), over weights and biases.
  restarts       Trains this many initialisations and keeps the best.
  validation     A pair (X, y). The weights returned are then those with the least loss on it.

y may have a column for each of several outputs. The same seed gives the same bits on any number of threads.`

func init() {
	const samples = "X = sample.uniform(100, 1, seed=1)\n"
	register(Module{Name: "dnn", Doc: "Fully connected neural networks.", Types: append([]*Type{networkType()}, theoryTypes()...), Defs: append([]Def{
		{Sig: "train(X, y, " + trainingParams + ")", Doc: trainingDoc,
			Example: samples + "net = dnn.train(X, X[:, 0]**2, layers=2, width=20, tol=1e-4)\nassert.eq(net.status, \"converged\")",
			Fn: func(c *Call) (any, error) {
				networks, err := c.train([]starlark.Value{starlark.Tuple{c.Value("X"), c.Value("y")}}, true)
				if err != nil {
					return nil, err
				}
				return networks[0], nil
			}},
		{Sig: "train_all(data, " + trainingParams + ")", Doc: `Trains a network for each pair (X, y) of a list, across the cores or as one batch on a GPU.

The options are those of dnn.train. As in the paper, all trials start from the same weights, unless seed is
a list with an entry for each.`,
			Example: samples + "nets = dnn.train_all([(X, X[:, 0]**k) for k in [1, 2]], layers=1, width=10, epochs=100)\nassert.eq(len(nets), 2)",
			Fn:      func(c *Call) (any, error) { return c.train(toList("data", c.Value("data")), false) }},
		{Sig: `network(weights, biases, activation="relu", precision=None, block="plain")`,
			Doc:     "A network from a list of (outputs, inputs) matrices and a list of vectors.\n\nThe precision is by default that of the weights.",
			Example: "absolute = dnn.network([[[1], [-1]], [[1, 1]]], [[0, 0], [0]])\nassert.eq(absolute([-3, 2]), [3, 2])", Fn: newNetwork},
		{Sig: "fit(X, y, effort=1, bounds=None, seed=0)", Doc: `The most accurate network that Ersatz can train: fit, with networks alone.

It chooses the scaling, the architectures, the activations, their first frequencies and the penalties from the
samples, trains by Levenberg-Marquardt, and returns a blend of the best.

` + samplesDoc,
			Example: samples + "assert.close(dnn.fit(X, exp(X[:, 0]), effort=0.02)(0.5), exp(0.5), rtol=1e-6)",
			Fn:      func(c *Call) (any, error) { return c.fit(model.Families{dnn.Family}), nil }},
	}, theoryDefs()...)})
}

func (c *Call) single(otherwise bool) bool {
	if !c.Has("precision") {
		return otherwise
	}
	return c.Choice("precision", "single", "double") == "single"
}

func (c *Call) residual() bool { return c.Choice("block", "plain", "residual") == "residual" }

func newNetwork(c *Call) (any, error) {
	var weights []*mat.Dense
	single := true
	for l, v := range toList("weights", c.Value("weights")) {
		w := toArray("each of weights", v)
		if w.Axes() != 2 || w.Size() == 0 {
			failf("weights[%d] must be an (outputs, inputs) matrix, got shape %s", l, array.ShapeString(w.Shape))
		}
		weights, single = append(weights, w.Dense()), single && w.DType == array.Single
	}
	arch := dnn.Architecture{Activation: dnn.Activation(c.Text("activation")), Residual: c.residual(), Single: c.single(single)}
	return network{Network: must(dnn.New(arch, weights, listOf("biases", c.Value("biases"), toVector)))}, nil
}

func toPair(name string, v starlark.Value) (dnn.Data, about) {
	pair, ok := v.(starlark.Indexable)
	if _, isArray := v.(arrayValue); !ok || isArray || pair.Len() != 2 {
		wrongType(name, "a pair (X, y)", v)
	}
	X, Y, a := toSamples(pair.Index(0), pair.Index(1))
	return dnn.Data{X: X, Y: Y}, a
}

// toTrial is toPair for one of several trials, which its errors name.
func toTrial(i, trials int, pair starlark.Value) (d dnn.Data, a about) {
	err := func() (err error) {
		defer catch(&err)
		d, a = toPair("each of data", pair)
		return nil
	}()
	if err != nil && trials > 1 {
		failf("trial %d: %w", i, err)
	}
	return must(d, err), a
}

// widths returns those of the activated layers.
func (c *Call) widths() []int {
	count := c.IntIn("layers", 0, dnn.MaxLayers-2) + 1
	if _, list := c.Value("width").(starlark.Sequence); !list {
		return slices.Repeat([]int{c.Int("width")}, count)
	}
	widths := listOf("width", c.Value("width"), toInt)
	if c.passed("layers") && count != len(widths) {
		failf("layers=%d means %d activated layers, but width lists %d", count-1, count, len(widths))
	}
	return widths
}

func (c *Call) trainingOptions() dnn.Options {
	start, continuing := dataOf[network](c.Value("init"))
	optimizer := dnn.Optimizer(c.Text("optimizer"))
	o := dnn.Recipe(0, 1, c.single((!continuing || start.Single) && !optimizer.SecondOrder()))
	if o.Widths, o.Optimizer = c.widths(), optimizer; optimizer.SecondOrder() {
		o.Epochs, o.Tol = map[dnn.Optimizer]int{"lm": 1000, "lbfgs": 20_000}[optimizer], 1e-32
	}
	o.Activation, o.Residual = dnn.Activation(c.Text("activation")), c.residual()
	o.Schedule, o.Restarts = dnn.Schedule(c.Text("schedule")), c.Int("restarts")
	o.Rate, o.L1, o.L2, o.WeightDecay = c.Float("rate"), c.Float("l1"), c.Float("l2"), c.Float("weight_decay")
	if c.Has("epochs") {
		o.Epochs = c.Int("epochs")
	}
	o.ScaleTol = !c.Has("tol")
	if c.Has("tol") {
		o.Tol = c.Float("tol")
	}
	if c.Has("final_rate") {
		o.FinalRate = c.Float("final_rate")
	}
	if c.Has("batch") {
		o.Batch = c.IntIn("batch", 1, 1<<31-1)
	}
	if c.Has("validation") {
		o.Validation, _ = toPair("validation", c.Value("validation"))
	}
	if !continuing {
		o.Init = dnn.Init(c.Text("init"))
		return o
	}
	o.Start = start.Network
	hidden := start.Sizes[1:start.Layers()]
	if c.passed("activation") && o.Activation != start.Activation || c.passed("block") && o.Residual != start.Residual ||
		c.passed("layers") && len(o.Widths) != len(hidden) || c.passed("width") && !slices.Equal(slices.Compact(o.Widths), slices.Compact(slices.Clone(hidden))) {
		failf("init is a %s network, which the other arguments contradict", start.Architecture)
	}
	return o
}

// device returns the device for a job of so many multiplications, or nil for the CPU.
func (c *Call) device(multiplications float64) dnn.Device {
	choice := choose("device", c.textOr("device", c.Device), "auto", "cpu", "gpu")
	if choice == "cpu" || choice == "auto" && c.GPU == nil {
		return nil
	}
	if c.GPU == nil {
		failf(`this program was not set up with a GPU; use device="cpu"`)
	}
	gpu, err := c.GPU()
	if choice == "auto" && (err != nil || !gpu.Gains(multiplications)) {
		return nil
	}
	return must(gpu, err)
}

// train trains a network for each pair. If it is interrupted, the interpreter keeps what there is.
func (c *Call) train(pairs []starlark.Value, alone bool) ([]any, error) {
	o, seeds := c.trainingOptions(), []uint64{}
	if c.Has("seed") {
		seeds = listOf("seed", c.Value("seed"), toSeed)
	} else {
		seeds = append(seeds, c.seed())
	}
	if len(seeds) != 1 && len(seeds) != len(pairs) {
		failf("there are %d seeds for %d trials", len(seeds), len(pairs))
	}
	problems, facts := make([]dnn.Problem, len(pairs)), make([]about, len(pairs))
	for i, pair := range pairs {
		problems[i].Data, facts[i] = toTrial(i, len(pairs), pair)
		problems[i].Seed = seeds[i%len(seeds)]
	}
	if !o.Optimizer.SecondOrder() {
		o.Device = c.device(o.Work(problems))
	} else if choose("device", c.textOr("device", "auto"), "auto", "cpu", "gpu") == "gpu" {
		failf("the optimizer %q runs only on the CPU", o.Optimizer)
	}

	trained, err := dnn.TrainAll(c.Context(), problems, o)
	c.acquire()
	networks := make([]any, len(trained))
	for i, n := range trained {
		if n == nil {
			continue
		}
		if networks[i] = (network{n, facts[i], &o}); n.Record.Status == dnn.Diverged {
			c.warn("training diverged at epoch %d; these are the best weights before that. Try a lower rate, or scale the data", n.Record.Epochs())
		}
	}
	if errors.Is(err, c.ctx.Err()) && err != nil && slices.ContainsFunc(networks, func(n any) bool { return n != nil }) {
		if c.Rescued = ToValue(networks); alone {
			c.Rescued = ToValue(networks[0])
		}
	}
	return networks, err
}
