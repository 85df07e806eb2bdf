//go:build cuda

package gpu

import (
	"context"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/cu"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/formula"
	"ersatz/builtins/num/numtest"
)

func data(seed uint64, m, outputs int) dnn.Data {
	X, Y := mat.NewDense(m, 3, numtest.Uniform(numtest.Random(seed), 3*m)), mat.NewDense(m, outputs, nil)
	Y.Apply(func(i, k int, _ float64) float64 {
		return math.Sin(float64(k+1)*X.At(i, 0)+X.At(i, 1)*X.At(i, 2)) / float64(seed)
	}, Y)
	return dnn.Data{X: X, Y: Y}
}

func problems(n, m int) (list []dnn.Problem) {
	for i := range n {
		list = append(list, dnn.Problem{Data: data(uint64(i+1), m, 2), Seed: 7})
	}
	return list
}

// routes returns the device as it is, without the fused kernel, and with so little memory that it splits
// both the samples and the trials.
func routes(t *testing.T) map[string]*device {
	d := numtest.Must(first())(t)
	products, cramped := *d, *d
	products.mostShared, cramped.mostShared, cramped.memory = 0, 0, 700_000
	return map[string]*device{"fused": d, "cublas": &products, "split": &cramped}
}

func base() dnn.Options {
	o := dnn.Recipe(2, 7, false)
	o.Epochs, o.Tol, o.Activation, o.Init = 100, 0, "tanh", "xavier"
	return o
}

// variants changes each option in turn.
func variants(t *testing.T) map[string]func(o *dnn.Options) {
	start := numtest.Must(dnn.Train(t.Context(), problems(1, 45)[0], base()))(t)
	all := map[string]func(o *dnn.Options){
		"single":     func(o *dnn.Options) { o.Single = true },
		"widths":     func(o *dnn.Options) { o.Widths = []int{1, 33, 5} },
		"affine":     func(o *dnn.Options) { o.Widths = nil },
		"residual":   func(o *dnn.Options) { o.Residual, o.Widths = true, []int{5, 5, 5, 3, 3} },
		"batch":      func(o *dnn.Options) { o.Batch, o.Epochs = 19, 70 },
		"penalties":  func(o *dnn.Options) { o.L1, o.L2 = 1e-4, 1e-3 },
		"proximal":   func(o *dnn.Options) { o.Optimizer, o.L1, o.L2, o.Rate = "pgd", 1e-2, 1e-2, 0.05 },
		"decay":      func(o *dnn.Options) { o.Optimizer, o.WeightDecay, o.FinalRate = "adamw", 0.5, 1e-4 },
		"validation": func(o *dnn.Options) { o.Validation, o.Rate, o.Schedule = data(9, 70, 2), 0.01, "constant" },
		"scaled tol": func(o *dnn.Options) { o.Tol, o.ScaleTol = 0.05, true },
		"restarts":   func(o *dnn.Options) { o.Restarts = 3 },
		"continuing": func(o *dnn.Options) { o.Start = start },
		"diverging":  func(o *dnn.Options) { o.Optimizer, o.Rate, o.Schedule = "sgd", 50, "constant" },
	}
	for _, a := range dnn.Activations {
		if a.Compiled() {
			all[string(a)] = func(o *dnn.Options) { o.Activation, o.Init = a, "scaled_normal" }
		}
	}
	for _, optimizer := range slices.DeleteFunc(slices.Clone(dnn.Optimizers), dnn.Optimizer.SecondOrder) {
		all[string(optimizer)] = func(o *dnn.Options) { o.Optimizer = optimizer }
	}
	for _, s := range dnn.Schedules {
		all[string(s)] = func(o *dnn.Options) { o.Schedule = s }
	}
	for _, init := range dnn.Inits {
		all[string(init)] = func(o *dnn.Options) { o.Init = init }
	}
	return all
}

// agree trains on the CPU and by every route, and returns the CPU's networks.
func agree(t *testing.T, list []dnn.Problem, o dnn.Options) []*dnn.Network {
	tol := 1e-10
	if o.Single {
		tol = 2e-5
	}
	want := numtest.Must(dnn.TrainAll(t.Context(), list, o))(t)
	for route, d := range routes(t) {
		o.Device = d
		for i, got := range numtest.Must(dnn.TrainAll(t.Context(), list, o))(t) {
			what := fmt.Sprintf("%s, trial %d: ", route, i)
			g, w := got.Record, want[i].Record
			if g.Device != "gpu" || g.Status != w.Status || g.BestEpoch != w.BestEpoch {
				t.Fatalf("%s%s on %s with the best at %d, want %s and %d",
					what, g.Status, g.Device, g.BestEpoch, w.Status, w.BestEpoch)
			}
			numtest.Close(t, what+"history", g.History, w.History, tol)
			numtest.Close(t, what+"validation", g.ValidationHistory, w.ValidationHistory, tol)
			numtest.Close(t, what+"weights", got.Params, want[i].Params, tol)
		}
	}
	return want
}

func TestEveryOptionAgreesWithTheCPU(t *testing.T) {
	untested := map[string]bool{}
	for field := range reflect.TypeFor[dnn.Options]().Fields() {
		// The next two tests have the loss and the tolerance.
		untested[field.Name] = !slices.Contains([]string{"Device", "Loss", "Tol"}, field.Name)
	}
	for name, change := range variants(t) {
		o := base()
		change(&o)
		for field, value := range reflect.ValueOf(o).Fields() {
			unchanged := reflect.ValueOf(base()).FieldByName(field.Name)
			if !reflect.DeepEqual(value.Interface(), unchanged.Interface()) {
				delete(untested, field.Name)
			}
		}
		t.Run(name, func(t *testing.T) { agree(t, problems(2, 45), o) })
	}
	for name, missing := range untested {
		if missing {
			t.Errorf("no variant changes the option %s", name)
		}
	}
}

func TestWhatHasNoKernelIsRefused(t *testing.T) {
	square := formula.Trace(func(z *formula.Term) (value, slope *formula.Term) { return z.Mul(z), z.Mul(2) })
	for _, d := range routes(t) {
		o, list := base(), problems(1, 45)
		o.Device, o.Loss = d, square
		_, err := dnn.TrainAll(t.Context(), list, o)
		numtest.Refused(t, err, "only on the CPU")

		o.Loss, list[0].Weights = nil, slices.Repeat([]float64{2}, 45)
		_, err = dnn.TrainAll(t.Context(), list, o)
		numtest.Refused(t, err, "only on the CPU")
	}
}

func TestTrialsStopApart(t *testing.T) {
	for _, batch := range []int{0, 20} {
		o := base()
		o.Epochs, o.Schedule, o.Batch = 200, "constant", batch
		// The first trial stops near epoch 150, and those with smaller values sooner.
		list := problems(1, 37)
		o.Tol = 1.0001 * numtest.Must(dnn.Train(t.Context(), list[0], o))(t).Record.History[150]
		for seed := range uint64(9) {
			problem := dnn.Problem{Data: data(1+seed%3, 37, 2), Seed: seed}
			if batch > 0 {
				problem.Seed = list[0].Seed // trials share a session only if they shuffle alike
			}
			list = append(list, problem)
		}
		var epochs []int
		for _, n := range agree(t, list, o) {
			epochs = append(epochs, n.Record.Epochs()/tidyEvery)
		}
		slices.Sort(epochs)
		if len(slices.Compact(epochs)) < 2 {
			t.Errorf("the trials should leave their slots at different times, but left at %v", epochs)
		}
	}
}

// This one is short enough for compute-sanitizer. It has more tiles than blocks.
func TestAFewEpochs(t *testing.T) {
	o := base()
	o.Epochs, o.Residual, o.Single = 2, true, true
	agree(t, problems(1, tile*mostParts+45), o)
}

func TestEval(t *testing.T) {
	o := base()
	o.Widths, o.Epochs = []int{70, 3}, 1
	n, X := numtest.Must(dnn.Train(t.Context(), problems(1, 9)[0], o))(t), data(1, 70_001, 1).X
	for route, d := range routes(t) {
		Y := mat.NewDense(70_001, 2, nil)
		if err := d.Eval(t.Context(), n, X, Y); err != nil {
			t.Fatal(err)
		}
		numtest.Close(t, route, Y.RawMatrix().Data, numtest.Must(n.Eval(t.Context(), X))(t).RawMatrix().Data, 1e-13)
	}
}

func TestTooLargeIsRefused(t *testing.T) {
	o := base()
	o.Device, o.Widths = routes(t)["split"], []int{200, 200}
	_, err := dnn.TrainAll(t.Context(), problems(1, 9), o)
	numtest.Refused(t, err, `on the GPU, which has 684 KiB to spare; use device="cpu"`)
}

func init() {
	square := func(z *formula.Term) (value, slope *formula.Term) { return z.Mul(z), z.Mul(2) }
	dnn.RegisterActivation("square", formula.Trace(square))
}

func TestAnActivationWithoutAKernelIsRefused(t *testing.T) {
	const want = `the activation "square" has no kernel for the GPU; use device="cpu"`
	problem := problems(1, 9)[0]
	o := base()
	o.Activation = "square"
	n := numtest.Must(dnn.Train(t.Context(), problem, o))(t)
	o.Device = routes(t)["fused"]
	_, err := dnn.Train(t.Context(), problem, o)
	numtest.Refused(t, err, want)
	numtest.Refused(t, o.Device.Eval(t.Context(), n, problem.X, problem.Y), want)
}

// Only the stand-in can be made to fail, and only its free memory is ours alone.
func TestMemoryIsFreed(t *testing.T) {
	if !strings.Contains(numtest.Must(Describe())(t)[0], "stand-in") {
		t.Skip("this is a real GPU")
	}
	o, d := base(), routes(t)["cublas"]
	free := func() (bytes int64) {
		_ = d.do(func() (err error) {
			bytes, _, err = cu.MemInfo()
			return err
		})
		return bytes
	}
	before, calls := free(), 0
	o.Device, o.Epochs, o.Batch = d, 2, 5
	for err := context.Canceled; err != nil; {
		calls++
		t.Setenv("STANDIN_FAIL", fmt.Sprint(calls))
		_, err = dnn.TrainAll(t.Context(), problems(2, 9), o)
		if err != nil {
			numtest.Refused(t, err, "CUDA: ")
		}
		if free() != before {
			t.Fatalf("%d bytes leak when call %d fails", before-free(), calls)
		}
	}
	_ = os.Unsetenv("STANDIN_FAIL")
	if calls < 50 {
		t.Errorf("only %d calls could fail", calls)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	o.Epochs = dnn.MaxEpochs
	n, err := dnn.Train(ctx, problems(1, 9)[0], o)
	if err == nil || n.Record.Status != dnn.Interrupted || free() != before {
		t.Errorf("an interrupted training gave %v and leaked %d bytes", err, before-free())
	}
}
