package dnn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/numtest"
)

func short(layers, width, epochs int, single bool) Options {
	o := Recipe(layers, width, single)
	o.Epochs, o.Tol, o.FinalRate = epochs, 0, 1e-4
	return o
}

func train(t testing.TB, d Data, o Options) *Network {
	t.Helper()
	return numtest.Must(Train(t.Context(), Problem{Data: d}, o))(t)
}

// meanSquaredError evaluates a plain ReLU or tanh network the slow way.
func meanSquaredError(n *Network, d Data) float64 {
	sum := 0.0
	for s := range d.Len() {
		h, params := d.X.RawRowView(s), n.Params
		for l, size := range n.Sizes[1:] {
			next := make([]float64, size)
			for i := range next {
				next[i] = floats.Dot(params[:len(h)], h) + params[len(h)]
				params = params[len(h)+1:]
				switch {
				case l == n.Layers()-1:
				case n.Activation == ReLU:
					next[i] = max(next[i], 0)
				default:
					next[i] = math.Tanh(next[i])
				}
			}
			h = next
		}
		sum += math.Pow(floats.Distance(h, d.Y.RawRowView(s), 2), 2)
	}
	return sum / float64(d.Len()*n.Outputs())
}

func TestTrajectoriesAgreeWithPyTorch(t *testing.T) {
	var ref struct {
		Sizes            []int
		X, Y, Start, End []float64
		Cases            []struct {
			Options json.RawMessage
			Losses  []float64
		}
	}
	if err := json.Unmarshal(numtest.Must(os.ReadFile("testdata/pytorch.json"))(t), &ref); err != nil {
		t.Fatal(err)
	}
	data := Data{X: mat.NewDense(37, 3, ref.X), Y: mat.NewDense(37, 2, ref.Y)}
	numtest.EachLevel(t, func(t *testing.T) {
		for i, c := range ref.Cases {
			for _, single := range []bool{false, true} {
				tol := 1e-11
				if single {
					tol = 1e-4
				}
				o := short(0, 0, 100, single)
				if err := json.Unmarshal(c.Options, &o); err != nil {
					t.Fatal(err)
				}
				arch := Architecture{Sizes: ref.Sizes, Activation: o.Activation, Residual: o.Residual}
				o.Start = &Network{Architecture: arch, Params: ref.Start}
				n := train(t, data, o)
				for k, want := range c.Losses {
					what := fmt.Sprintf("%s, single=%v: loss %d", c.Options, single, 10*k)
					numtest.Near(t, what, n.Record.History[10*k], want, tol)
				}
				if i == 0 {
					numtest.Close(t, "weights", n.Params, ref.End, tol)
				}
			}
		}
	})
}

// One step of gradient descent at a small rate reveals the gradient. The sizes leave ragged passes, and
// the larger biases leave dead units.
func TestGradientAgreesWithFiniteDifferences(t *testing.T) {
	for _, activation := range []Activation{ReLU, "tanh"} {
		data, o := wave(403, 2, 1), short(0, 0, 0, false)
		o.Widths, o.Activation, o.Init = []int{13, 31, 5}, activation, "scaled_normal"
		o.Start = train(t, data, o)
		o.Optimizer, o.Rate, o.Epochs = "sgd", 1e-4, 1
		got := floats.SubTo(make([]float64, o.Start.Count()), o.Start.Params, train(t, data, o).Params)
		floats.Scale(1/o.Rate, got)
		want := fd.Gradient(nil, func(params []float64) float64 {
			return meanSquaredError(&Network{Architecture: o.Start.Architecture, Params: params}, data)
		}, o.Start.Params, &fd.Settings{Formula: fd.Central, Step: 1e-7})
		numtest.Close(t, string(activation), got, want, 1e-7)
	}
}

func TestLossIsThatOfTheWeightsReturned(t *testing.T) {
	data := wave(301, 3, 2)
	for _, batch := range []int{0, 50} {
		o := short(2, 17, 300, false)
		o.Init, o.Rate, o.Schedule, o.Batch = "he", 0.02, "constant", batch // high enough for the loss to bounce
		n := train(t, data, o)
		r := n.Record
		keptTheBest := r.Loss() == slices.Min(r.History)
		if r.Status != EpochLimit || r.Epochs() != 300 || !keptTheBest || r.Loss() > r.History[0]/4 {
			t.Errorf("batch %d: %s after %d epochs, loss %g from %g",
				batch, r.Status, r.Epochs(), r.Loss(), r.History[0])
		}
		numtest.Near(t, "loss", r.Loss(), meanSquaredError(n, data), 1e-13)
		values := numtest.Must(n.Eval(t.Context(), data.X))(t)
		values.Sub(values, data.Y)
		numtest.Near(t, "loss by Eval", math.Pow(mat.Norm(values, 2), 2)/602, r.Loss(), 1e-13)
	}
}

// With a tiny rate, an epoch of equal mini-batches is to first order that many full-batch steps.
func TestMiniBatchesCoverEachSampleOnce(t *testing.T) {
	data, o := wave(120, 2, 1), short(1, 9, 0, false)
	o.Start, o.Optimizer, o.Schedule, o.Epochs = train(t, data, o), "sgd", "constant", 1
	o.Rate = 4e-7
	whole := train(t, data, o)
	o.Rate, o.Batch = 1e-7, 30
	numtest.Close(t, "weights", train(t, data, o).Params, whole.Params, 1e-12)
}

func TestValidationChoosesTheWeights(t *testing.T) {
	o := short(1, 30, 400, false)
	o.Rate, o.Validation = 0.02, wave(500, 4, 1)
	n := train(t, wave(15, 4, 1), o)
	if r := n.Record; r.BestEpoch == 400 || r.ValidationHistory[r.BestEpoch] != slices.Min(r.ValidationHistory) {
		t.Errorf("kept epoch %d of an overfitted run", r.BestEpoch)
	}
	least := slices.Min(n.Record.ValidationHistory)
	numtest.Near(t, "validation loss", meanSquaredError(n, o.Validation), least, 1e-13)
}

func TestBitsDoNotDependOnThreads(t *testing.T) {
	for _, batch := range []int{0, 400} {
		o := short(3, 45, 12, true)
		o.Batch, o.Restarts = batch, 1+batch/200
		problems := []Problem{{wave(1000, 3, 1), 1}, {wave(777, 3, 1), 2}}
		want := numtest.WithThreads(1, func() *Network { return numtest.Must(Train(t.Context(), problems[0], o))(t) })
		for _, threads := range []int{2, 7} {
			got := numtest.WithThreads(threads, func() []*Network {
				return numtest.Must(TrainAll(t.Context(), problems, o))(t)
			})
			sameHistory := slices.Equal(got[0].Record.History, want.Record.History)
			if !sameHistory || !slices.Equal(got[0].Params, want.Params) {
				t.Errorf("batch %d: %d threads differ from one", batch, threads)
			}
		}
	}
}

func TestRestartsKeepTheBest(t *testing.T) {
	data, o := wave(100, 1, 1), short(1, 3, 50, false)
	one := train(t, data, o).Record.Loss()
	o.Restarts = 20
	if many := train(t, data, o).Record.Loss(); !(many < one) {
		t.Errorf("20 restarts give %g, one gives %g", many, one)
	}
}

func TestInitialisationsHaveTheirVariance(t *testing.T) {
	for init, want := range map[Init]float64{
		"normal":        0.01,
		"scaled_normal": 2.0 / 400,
		"uniform":       4.0 / 3 / 400 / 400,
		"he":            2.0 / 100,
		"xavier":        2.0 / 500,
	} {
		n := init.draw(Architecture{Sizes: []int{100, 400, 1}}, numtest.Random(1))
		numtest.Near(t, string(init), stat.Variance(n.Params[:400*101], nil)/want, 1, 0.02)
	}
}

func TestStatuses(t *testing.T) {
	data, o := wave(50, 1, 1), Recipe(1, 20, true)
	o.Tol = 1e-2
	r := train(t, data, o).Record
	if r.Status != Converged || r.Loss() > 1e-2 || r.History[r.Epochs()-1] <= 1e-2 {
		t.Errorf("%s at loss %g", r.Status, r.Loss())
	}
	o.Optimizer, o.Rate = "sgd", 1e3
	r = train(t, data, o).Record
	if r.Status != Diverged || r.Epochs() > 20 || r.Loss() != r.History[0] {
		t.Errorf("%s after %d epochs", r.Status, r.Epochs())
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	n, err := Train(ctx, Problem{Data: data}, short(1, 20, MaxEpochs, false))
	if !errors.Is(err, context.DeadlineExceeded) || n.Record.Status != Interrupted {
		t.Fatalf("got %v, %v", n, err)
	}
	numtest.Near(t, "loss when interrupted", meanSquaredError(n, data), n.Record.Loss(), 1e-13)
}

func TestBadInputIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(d *Data, o *Options){
		"X has 10 rows but y has 9": func(d *Data, _ *Options) { d.Y = mat.NewDense(9, 1, nil) },
		"y has NaN in row 3":        func(d *Data, _ *Options) { d.Y.Set(3, 0, math.NaN()) },
		"first loss overflows":      func(d *Data, _ *Options) { d.Y.Set(3, 0, 1e30) },
		"of memory":                 func(_ *Data, o *Options) { o.Widths = []int{1e7, 1e7} },
		"rate must be positive":     func(_ *Data, o *Options) { o.Rate = 0 },
		`one of "relu", "relu6"`:    func(_ *Data, o *Options) { o.Activation = "gelu" },
		"validation: the network":   func(_ *Data, o *Options) { o.Validation = wave(5, 3, 1) },
	} {
		data, o := wave(10, 2, 1), Recipe(1, 4, true)
		spoil(&data, &o)
		_, err := Train(t.Context(), Problem{Data: data}, o)
		numtest.Refused(t, err, want)
	}
}

func TestAnEpochAllocatesNothing(t *testing.T) {
	data, o := wave(750, 8, 1), short(2, 20, 0, true)
	session := newCPUSession[float32](o.plan(data), &Trial{data, train(t, data, o).Params, 1e9})
	allocations := func(epochs int) float64 {
		b := &Block{Epochs: epochs, Steps: slices.Repeat([]Step{{1e-3, 1, 1}}, epochs)}
		b.Losses = [][]float64{make([]float64, epochs)}
		return testing.AllocsPerRun(2, func() { _ = session.Advance(t.Context(), b) })
	}
	if one, many := allocations(1), allocations(100); many > one {
		t.Errorf("100 epochs allocate %v times, one %v times", many, one)
	}
}
