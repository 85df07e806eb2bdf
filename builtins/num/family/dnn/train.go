package dnn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/work"
)

// A Problem is a set of samples to fit, and the seed of its first weights and its mini-batches.
type Problem struct {
	Data
	Seed uint64
}

// Train fits one network. If ctx ends, it returns the best network so far along with the error.
func Train(ctx context.Context, problem Problem, o Options) (*Network, error) {
	networks, err := TrainAll(ctx, []Problem{problem}, o)
	if networks == nil {
		return nil, err
	}
	return networks[0], err
}

// An attempt is one initialisation on one problem.
type attempt struct{ problem, restart int }

// TrainAll fits a network to each problem, with the result that Train would give. If ctx ends, it
// returns the networks so far along with the error; those that had not started are nil.
func TrainAll(ctx context.Context, problems []Problem, o Options) ([]*Network, error) {
	if o.Optimizer.SecondOrder() {
		o.Device = secondOrder{optimizer: o.Optimizer}
	} else if o.Device == nil {
		o.Device = CPU{}
	}
	if err := check(problems, &o); err != nil {
		return nil, err
	}
	groups, err := group(problems, &o)
	if err != nil {
		return nil, err
	}
	task := work.Start(ctx, "training", len(problems)*o.Restarts*(o.Epochs+1))
	defer task.End()

	var mu sync.Mutex
	best := make([]*Network, len(problems))
	bestRestart := make([]int, len(problems))
	err = par.Try(ctx, len(groups), func(g int) error {
		networks, err := trainGroup(ctx, problems, groups[g], &o, task)
		mu.Lock()
		defer mu.Unlock()
		for i, n := range networks {
			a := groups[g][i]
			old := best[a.problem]
			better := old == nil || n.Record.score() < old.Record.score()
			tied := old != nil && n.Record.score() == old.Record.score()
			if better || tied && a.restart < bestRestart[a.problem] {
				best[a.problem] = n
				bestRestart[a.problem] = a.restart
			}
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	return best, err
}

func (o *Options) architecture(d Data) Architecture {
	if o.Start != nil {
		arch := o.Start.Architecture
		arch.Single = o.Single
		return arch
	}
	sizes := slices.Concat([]int{d.X.RawMatrix().Cols}, o.Widths, []int{d.Y.RawMatrix().Cols})
	return Architecture{Sizes: sizes, Activation: o.Activation, Residual: o.Residual, Single: o.Single}
}

func (o *Options) plan(d Data) *Plan {
	p := &Plan{
		Architecture: o.architecture(d), Samples: d.Len(), Batch: d.Len(), Update: o.Optimizer.update(),
		Tol: o.tolerance(d.Y), L1: o.L1, L2: o.L2, Proximal: o.Optimizer == "pgd", Validation: o.Validation,
		Loss: o.loss(d),
	}
	if o.Batch > 0 {
		p.Batch = min(o.Batch, d.Len())
	}
	return p
}

func check(problems []Problem, o *Options) error {
	if len(problems) == 0 {
		return errors.New("there is nothing to train")
	}
	if err := o.check(); err != nil {
		return err
	}
	bytes := 0.0
	for i, p := range problems {
		arch := o.architecture(p.Data)
		err := cmp.Or(arch.checkTraining(p.Data, o.Validation), o.checkLoss(p.Data))
		if err != nil && len(problems) > 1 {
			err = fmt.Errorf("trial %d: %w", i, err)
		}
		if err != nil {
			return err
		}
		bytes += 8 * float64(arch.Count()+o.Restarts)
	}
	return limit.Check(bytes, "keeping %d networks", len(problems))
}

func (a Architecture) checkTraining(training, validation Data) error {
	if err := a.Check(); err != nil {
		return err
	}
	if err := a.checkData(training); err != nil {
		return err
	}
	if validation.Len() == 0 {
		return nil
	}
	if err := a.checkData(validation); err != nil {
		return fmt.Errorf("validation: %w", err)
	}
	return nil
}

func (a Architecture) checkData(d Data) error {
	inputs, outputs := d.X.RawMatrix().Cols, d.Y.RawMatrix().Cols
	if inputs != a.Inputs() || outputs != a.Outputs() {
		return fmt.Errorf("the network has %d inputs and %d outputs but the data has %d and %d",
			a.Inputs(), a.Outputs(), inputs, outputs)
	}
	return linalg.CheckSamples(d.X, d.Y)
}

// group splits the attempts into sessions, each of one plan and within the device's capacity.
func group(problems []Problem, o *Options) ([][]attempt, error) {
	type key struct {
		samples, inputs, outputs int
		shuffle                  uint64
		tol                      float64
		weighted                 bool
	}
	var keys []key
	alike := map[key][]attempt{}
	for i, p := range problems {
		k := key{p.Len(), p.X.RawMatrix().Cols, p.Y.RawMatrix().Cols, 0, o.tolerance(p.Y), p.Weights != nil}
		if o.Batch > 0 {
			k.shuffle = p.Seed // a session has one order of samples
		}
		if alike[k] == nil {
			keys = append(keys, k)
		}
		for restart := range o.Restarts {
			alike[k] = append(alike[k], attempt{i, restart})
		}
	}
	// The longest go first, so that the cores finish together.
	slices.SortStableFunc(keys, func(a, b key) int { return b.samples - a.samples })
	var groups [][]attempt
	for _, k := range keys {
		capacity, err := o.Device.Capacity(o.plan(problems[alike[k][0].problem].Data))
		if err != nil {
			return nil, err
		}
		groups = slices.AppendSeq(groups, slices.Chunk(alike[k], capacity))
	}
	return groups, nil
}

// start returns the network that an attempt begins with.
func (o *Options) start(p Problem, restart int) *Network {
	arch := o.architecture(p.Data)
	if o.Start == nil {
		return o.Init.draw(arch, rand.New(rand.NewPCG(p.Seed, uint64(restart))))
	}
	n := &Network{Architecture: arch, Params: slices.Clone(o.Start.Params)}
	n.round()
	return n
}

// Work returns about how many multiplications a GPU could take over, if every epoch runs. That is none for an
// activation or a loss without kernels, so that a device chosen by its gain is the CPU.
func (o *Options) Work(problems []Problem) float64 {
	total := 0.0
	for _, p := range problems {
		arch := o.architecture(p.Data)
		if arch.Activation.Compiled() && o.loss(p.Data) == nil {
			total += 3 * float64(p.Len()) * arch.size()
		}
	}
	return total * float64(o.Restarts) * float64(o.Epochs)
}
