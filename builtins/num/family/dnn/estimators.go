package dnn

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A plan is a design for any number of inputs. With each set, the first layer has that many units for each input.
type plan struct {
	activation Activation
	each       int
	widths     []int
	frequency  float64
}

// plans are the networks that fit tries, the most useful first. No one design is best on two kinds of function.
var plans = []plan{
	{"softplus", 0, []int{16, 8, 4}, 2},
	{"tanh", 3, []int{8, 4}, 1.5},
	{"sin", 0, []int{12, 8}, 1},
	{"tanh", 0, []int{1}, 2},
	{"softplus", 4, []int{6}, 3},
	{"sin", 3, []int{4}, 1},
	{"tanh", 0, []int{12, 12, 12}, 4},
	{"sin", 0, []int{8, 24}, 8},
	{"softplus", 3, []int{8, 4}, 3},
	{"sin", 0, []int{24}, 3},
	{"tanh", 4, []int{6}, 1.5},
	{"softplus", 0, []int{8, 4}, 3},
	{"sin", 0, []int{16, 8}, 3},
	{"tanh", 0, []int{20, 12}, 1.5},
	{"tanh", 0, []int{6, 4, 3}, 3},
	{"sin", 3, []int{8, 4}, 3},
	{"softplus", 0, []int{12, 8, 8, 4}, 4},
	{"relu", 0, []int{10, 8, 4}, 2},
	{"tanh", 0, []int{4}, 1},
	{"softplus", 0, []int{10}, 2},
}

// design returns the plan for d inputs, widened by a factor and within what a step can afford.
func (p plan) design(d int, growth float64, cautious bool) Design {
	const mostFirstWeights, mostSeparateUnits = 400, 60
	design := Design{Activation: p.activation, Frequency: p.frequency, Cautious: cautious, Separate: p.each > 0}
	for _, width := range p.widths {
		design.Widths = append(design.Widths, int(float64(width)*growth))
	}
	fanIn := d
	if design.Separate {
		each := max(p.each, p.each*4/d)
		fanIn *= min(int(float64(each)*growth), max(1, mostSeparateUnits/d))
	}
	design.Widths[0] = min(design.Widths[0], max(2, int(growth*mostFirstWeights)/fanIn))
	if design.Separate {
		design.Widths = slices.Insert(design.Widths, 0, fanIn)
	}
	return design
}

func (d Design) String() string {
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(d.Widths), "[]"), " ", "-")
	if d.Separate {
		shape += " by input"
	}
	return fmt.Sprintf("%s network %s", d.Activation, shape)
}

// unitWork is the multiplications that a network gets at first, at an effort of 1.
const unitWork = 0.8e10

// A planEstimator trains a plan from random weights.
type planEstimator struct {
	plan
	growth   float64
	cautious bool
	work     float64 // for up to a thousand samples
	seed     uint64
}

func estimators(p model.Problem) []model.Estimator {
	const fewest = 4
	count := max(fewest, min(len(plans), int(float64(len(plans))*math.Sqrt(p.Effort))))
	work := unitWork * p.Effort * float64(len(plans)) / float64(count)
	var list []model.Estimator
	for i, plan := range plans[:count] {
		// A few ignore what looks like noise, in case it is fine detail.
		list = append(list, planEstimator{plan, 1, p.Noisy && i%4 != 0, work, p.Seed<<8 + uint64(i)})
	}
	return list
}

// corrections returns a network of faster sines, for the ripple that another model leaves.
func corrections(p model.Problem) []model.Estimator {
	return []model.Estimator{planEstimator{plan{"sin", 0, []int{16, 12}, 6}, 1, true, 2 * unitWork * p.Effort, p.Seed}}
}

// Fit implements model.Estimator.
func (e planEstimator) Fit(ctx context.Context, s model.Samples) (model.Fitted, error) {
	// Each set of samples gets other initial weights.
	rng := sample.Source(e.seed + math.Float64bits(s.X.At(0, 0)) + uint64(s.Len()))
	design := e.design(s.X.RawMatrix().Cols, e.growth, e.cautious)
	t := &training{planEstimator: e, learner: NewLearner(design, s, rng), samples: s}
	return t.improve(ctx, 1)
}

// A training is a plan on its way.
type training struct {
	planEstimator
	learner *Learner
	samples model.Samples
	units   float64 // of work so far
}

func (t *training) improve(ctx context.Context, units float64) (model.Fitted, error) {
	work := (units - t.units) * t.work * max(1, float64(t.learner.count())/1000)
	t.units = units
	if err := t.learner.Run(ctx, work); err != nil {
		return model.Fitted{}, err
	}
	fitted := t.fitted(ctx)
	if !fitted.Conclusive {
		larger := t.planEstimator
		larger.growth *= 1.4
		larger.seed += uint64(units) << 32
		fitted.Improve, fitted.Larger = t.improve, larger
	}
	return fitted, nil
}

func (t *training) fitted(ctx context.Context) model.Fitted {
	l := t.learner
	noise := max(l.noise, 1e-300)
	posterior := &laplace.Posterior{Points: t.samples.X, Prior: noise / max(l.lambda, 1e-300), Noise: noise}
	if l.slopes != nil {
		posterior.Derivatives = new(l.slopes.Derivatives)
	}
	fitted := model.Fitted{
		Model:       &Linearised{l.Network(), slices.Clone(l.scales), posterior},
		Name:        l.String(),
		Noise:       noise,
		LeaveOneOut: l.leaveOneOut,
		WarmStart:   model.EstimatorFunc(t.resume),
	}
	if hasFoundJumps(ctx, l, t.samples) {
		fitted.Conclusive = true
		fitted.WarmStart = model.EstimatorFunc(t.averageJumps)
	}
	return fitted
}

// resume goes on with more samples. Its unit of work is a share of what it has had.
func (t *training) resume(ctx context.Context, s model.Samples) (model.Fitted, error) {
	const mostElements, leastSteps = 1 << 24, 8 // of a Jacobian
	const share, mostUnits = 0.12, 1.5
	next := *t
	next.samples = s.Take(sample.Subset(s.Len(), mostElements/t.learner.Free()))
	next.learner = t.learner.On(next.samples)
	unit := max(min(share*t.units, mostUnits)*t.work, leastSteps*t.learner.StepWork(next.learner.count()))
	done := 0.0
	var improve func(ctx context.Context, units float64) (model.Fitted, error)
	improve = func(ctx context.Context, units float64) (model.Fitted, error) {
		if err := next.learner.Run(ctx, (units-done)*unit); err != nil {
			return model.Fitted{}, err
		}
		done = units
		fitted := next.fitted(ctx)
		fitted.Conclusive, fitted.Improve = false, improve
		return fitted, nil
	}
	return improve(ctx, 1)
}

func dataOf(s model.Samples) Data { return Data{X: s.X, Y: s.Y} }
