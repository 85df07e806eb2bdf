package dnn

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/traced"
	"ersatz/builtins/num/family/dnn"
)

// Devices say where networks may train. They are the module's part of a session's State.
type Devices struct {
	Default string                     // for device=
	GPU     func() (dnn.Device, error) // nil if the program has none
}

func devicesOf(c *bind.Call) *Devices { return bind.State[Devices](c.Session()) }

const trainingParams = `layers=5, width=50, activation="relu", optimizer="adam", precision=None, device=None, ` +
	`epochs=None, ` +
	`tol=None, rate=1e-3, schedule="exponential", batch=None, init="normal", seed=0, final_rate=None, l1=0, l2=0, ` +
	`weight_decay=0.01, block="plain", restarts=1, validation=None, loss=None, weights=None`

// activationNames lists the activations in words.
func activationNames() string {
	names := make([]string, len(dnn.Activations))
	for i, name := range dnn.Activations {
		names[i] = strconv.Quote(string(name))
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// activationArg returns the activation that is named, or that of a function.
func activationArg(c *bind.Call) dnn.Activation {
	switch v := c.Value("activation").(type) {
	case starlark.String:
		return dnn.Activation(v)
	case starlark.Callable:
		return dnn.Traced(traced.Function(c, "activation"))
	default:
		bind.WrongType("activation", "a name or a function", v)
		return ""
	}
}

func trainingDoc() string {
	return `Trains a network, by default with the paper's recipe, and returns the best weights seen.

  layers, width  An L x N network has L+1 activated layers of width N, as in the paper's Definition 2.1.
                 width may instead be a list, with an entry for each activated layer.
  activation     ` + activationNames() + `.
                 Or an element-wise function, such as lambda x: x + sin(x)**2. It is called once, to record its
                 steps, which are differentiated, run on the CPU and saved with the network. It may use arithmetic,
                 powers, comparisons, where, minimum, maximum, clip, abs, sign, roots, exponentials, logarithms,
                 sin, cos, tan and the hyperbolic functions, but no "if" on x and no reduction.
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
  loss           An element-wise function, such as lambda predicted, y: abs(predicted - y), traced like an
                 activation. Its mean replaces the mean squared error, on the validation set too. Its least
                 value is unknown, so tol applies only if given.
  weights        One for each sample: the loss is the weighted mean. With loss or weights, training runs on the
                 CPU by any optimizer but "lm", and the network has no intervals.
  l1, l2         The loss gains l1 sum(abs(w)) + l2 sum(w**2), over weights and biases.
  restarts       Trains this many initialisations and keeps the best.
  validation     A pair (X, y). The weights returned are then those with the least loss on it, and
                 .predict checks its intervals there. Without it, .predict trains a small network five times more.

y may have a column for each of several outputs. The same seed gives the same bits on any number of threads.`
}

func toPair(c *bind.Call, name string, v starlark.Value) (dnn.Data, models.About) {
	pair, ok := v.(starlark.Indexable)
	if _, isArray := v.(bind.ArrayValue); !ok || isArray || pair.Len() != 2 {
		bind.WrongType(name, "a pair (X, y)", v)
	}
	X, Y, a := models.ToSamples(c, pair.Index(0), pair.Index(1))
	return dnn.Data{X: X, Y: Y}, a
}

// toTrial is toPair for one of several trials, which its errors name.
func toTrial(c *bind.Call, i, trials int, pair starlark.Value) (d dnn.Data, a models.About) {
	err := func() (err error) {
		defer bind.Catch(&err)
		d, a = toPair(c, "each of data", pair)
		return nil
	}()
	if err != nil && trials > 1 {
		bind.Failf("trial %d: %w", i, err)
	}
	return bind.Must(d, err), a
}

// widthsArg returns those of the activated layers.
func widthsArg(c *bind.Call) []int {
	count := c.IntIn("layers", 0, dnn.MaxLayers-2) + 1
	if _, list := c.Value("width").(starlark.Sequence); !list {
		return slices.Repeat([]int{c.Int("width")}, count)
	}
	widths := bind.ListOf("width", c.Value("width"), bind.ToInt)
	if c.Passed("layers") && count != len(widths) {
		bind.Failf("layers=%d means %d activated layers, but width lists %d", count-1, count, len(widths))
	}
	return widths
}

// secondOrderSteps are the default limits of the optimizers that choose their own steps.
var secondOrderSteps = map[dnn.Optimizer]int{"lm": 1000, "lbfgs": 20_000}

// secondOrderTol is about the square of double precision's rounding, so that they go on until no step helps.
const secondOrderTol = 1e-32

func trainingOptions(c *bind.Call) dnn.Options {
	start, continuing := bind.DataOf[network](c.Value("init"))
	optimizer := dnn.Optimizer(c.Text("optimizer"))
	o := dnn.Recipe(0, 1, isSingle(c, (!continuing || start.Single) && !optimizer.SecondOrder()))
	o.Widths = widthsArg(c)
	o.Optimizer = optimizer
	if optimizer.SecondOrder() {
		o.Epochs = secondOrderSteps[optimizer]
		o.Tol = secondOrderTol
	}
	o.Activation = activationArg(c)
	o.Residual = isResidual(c)
	o.Schedule = dnn.Schedule(c.Text("schedule"))
	o.Restarts = c.Int("restarts")
	o.Rate = c.Float("rate")
	o.L1 = c.Float("l1")
	o.L2 = c.Float("l2")
	o.WeightDecay = c.Float("weight_decay")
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
	if c.Has("loss") {
		o.Loss = traced.FunctionOfTwo(c, "loss").Differentiated()
	}
	if c.Has("validation") {
		o.Validation, _ = toPair(c, "validation", c.Value("validation"))
	}
	if !continuing {
		o.Init = dnn.Init(c.Text("init"))
		return o
	}
	o.Start = start.Network
	hidden := start.Sizes[1:start.Layers()]
	if c.Passed("activation") && o.Activation != start.Activation ||
		c.Passed("block") && o.Residual != start.Residual ||
		c.Passed("layers") && len(o.Widths) != len(hidden) ||
		c.Passed("width") && !slices.Equal(slices.Compact(o.Widths), slices.Compact(slices.Clone(hidden))) {
		bind.Failf("init is a %s network, which the other arguments contradict", start.Architecture)
	}
	return o
}

// chooseDevice returns the device for a job of so many multiplications, or nil for the CPU.
func chooseDevice(c *bind.Call, multiplications float64) dnn.Device {
	choice := bind.Choose("device", c.TextOr("device", devicesOf(c).Default), "auto", "cpu", "gpu")
	if choice == "cpu" || choice == "auto" && devicesOf(c).GPU == nil {
		return nil
	}
	if devicesOf(c).GPU == nil {
		bind.Failf(`this program was not set up with a GPU; use device="cpu"`)
	}
	gpu, err := devicesOf(c).GPU()
	if choice == "auto" && (err != nil || !gpu.Gains(multiplications)) {
		return nil
	}
	return bind.Must(gpu, err)
}

// addWeights gives the problems the weights of their samples, if there are any.
func addWeights(c *bind.Call, problems []dnn.Problem, alone bool) {
	if !c.Has("weights") {
		return
	}
	each := []starlark.Value{c.Value("weights")}
	if !alone {
		each = bind.ToList("weights", c.Value("weights"))
	}
	if len(each) != len(problems) {
		bind.Failf("weights must have a vector for each of the %d trials, but has %d entries", len(problems), len(each))
	}
	for i, v := range each {
		problems[i].Weights = append([]float64{}, bind.ToVector("weights", v)...)
	}
}

// train trains a network for each pair. If it is interrupted, the interpreter keeps what there is.
func train(c *bind.Call, pairs []starlark.Value, alone bool) ([]any, error) {
	o := trainingOptions(c)
	seeds := []uint64{}
	if c.Has("seed") {
		seeds = bind.ListOf("seed", c.Value("seed"), bind.ToSeed)
	} else {
		seeds = append(seeds, c.Seed())
	}
	if len(seeds) != 1 && len(seeds) != len(pairs) {
		bind.Failf("there are %d seeds for %d trials", len(seeds), len(pairs))
	}
	problems := make([]dnn.Problem, len(pairs))
	facts := make([]models.About, len(pairs))
	for i, pair := range pairs {
		problems[i].Data, facts[i] = toTrial(c, i, len(pairs), pair)
		problems[i].Seed = seeds[i%len(seeds)]
	}
	addWeights(c, problems, alone)
	if !o.Optimizer.SecondOrder() {
		o.Device = chooseDevice(c, o.Work(problems))
	} else if bind.Choose("device", c.TextOr("device", "auto"), "auto", "cpu", "gpu") == "gpu" {
		bind.Failf("the optimizer %q runs only on the CPU", o.Optimizer)
	}

	trained, err := dnn.TrainAll(c.ReleaseLock(), problems, o)
	c.AcquireLock()
	validation := keptValidation(o)
	networks := make([]any, len(trained))
	for i, n := range trained {
		if n == nil {
			continue
		}
		networks[i] = network{n, facts[i], trainedIntervals(n, facts[i], problems[i], o, validation), &o}
		if n.Record.Status == dnn.Diverged {
			c.Warn("training diverged at epoch %d; these are the best weights before that. Try a lower rate, or "+
				"scale the data", n.Record.Epochs())
		}
	}
	if errors.Is(err, c.Context().Err()) && err != nil && slices.ContainsFunc(networks, func(n any) bool {
		return n != nil
	}) {
		c.Session().Rescued = c.Session().ToValue(networks)
		if alone {
			c.Session().Rescued = c.Session().ToValue(networks[0])
		}
	}
	return networks, err
}
