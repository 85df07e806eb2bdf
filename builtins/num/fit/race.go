package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/sample"
)

// A plan is a design for any number of inputs. With each set, the first layer has that many units for each input.
type plan struct {
	activation dnn.Activation
	each       int
	widths     []int
	frequency  float64
}

// plans is the field at the start of a race, the most useful first. No one design is best on two kinds of function.
var plans = []plan{
	{"softplus", 0, []int{16, 8, 4}, 2}, {"tanh", 3, []int{8, 4}, 1.5}, {"sin", 0, []int{12, 8}, 1}, {"tanh", 0, []int{1}, 2},
	{"softplus", 4, []int{6}, 3}, {"sin", 3, []int{4}, 1}, {"tanh", 0, []int{12, 12, 12}, 4}, {"sin", 0, []int{8, 24}, 8},
	{"softplus", 3, []int{8, 4}, 3}, {"sin", 0, []int{24}, 3}, {"tanh", 4, []int{6}, 1.5}, {"softplus", 0, []int{8, 4}, 3},
	{"sin", 0, []int{16, 8}, 3}, {"tanh", 0, []int{20, 12}, 1.5}, {"tanh", 0, []int{6, 4, 3}, 3}, {"sin", 3, []int{8, 4}, 3},
	{"softplus", 0, []int{12, 8, 8, 4}, 4}, {"relu", 0, []int{10, 8, 4}, 2}, {"tanh", 0, []int{4}, 1}, {"softplus", 0, []int{10}, 2},
}

// design returns the plan for d inputs, widened by a factor and within what a step can afford.
func (p plan) design(d int, growth float64, cautious bool) dnn.Design {
	const mostFirstWeights = 400
	design := dnn.Design{Activation: p.activation, Frequency: p.frequency, Cautious: cautious, Separate: p.each > 0}
	for _, width := range p.widths {
		design.Widths = append(design.Widths, int(float64(width)*growth))
	}
	each := max(p.each, p.each*4/d)
	if p.each > 0 {
		each = min(int(float64(each)*growth), max(1, 60/d))
		design.Widths = slices.Insert(design.Widths, 0, each*d)
		design.Widths[1] = min(design.Widths[1], max(2, int(growth*mostFirstWeights)/(each*d)))
	} else {
		design.Widths[0] = min(design.Widths[0], max(2, int(growth*mostFirstWeights)/d))
	}
	return design
}

// A runner is a network in the race.
type runner struct {
	plan
	*dnn.Learner
	*entrant
	growth, spent, score float64
}

// Work, in multiplications, at an effort of 1.
const (
	firstLap = 0.8e10
	lastLap  = 4e10 // on all the samples
)

// laps lists how many runners go on, how many relatives of the best join them, and the work that each has
// had by the end, in first laps.
var laps = []struct {
	keep, join int
	work       float64
}{{len(plans), 0, 1}, {8, 4, 3}, {5, 2, 7}, {4, 0, 14}}

// network returns the stage of a learner that has had so much work.
func (c *contest) network(l *dnn.Learner, work float64, seed uint64) stage {
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(l.Widths), "[]"), " ", "-")
	name := fmt.Sprintf("%s network %s%s", l.Activation, shape, map[bool]string{true: " by input"}[l.Separate])
	return stage{l.Network(), name, c.learn(l.Design, min(work, 2*firstLap*c.Effort), seed+1), func(ctx context.Context, d dnn.Data) (stage, error) {
		const mostElements, leastSteps = 1 << 24, 16 // of a Jacobian
		rows := sample.Subset(d.Len(), mostElements/l.Free())
		more := l.On(dnn.Data{X: model.Take(d.X, rows), Y: model.Take(d.Y, rows)})
		err := more.Run(ctx, max(min(lastLap*c.Effort, work)/float64(len(c.splits)), leastSteps*l.StepWork(len(rows))))
		return c.network(more, work, seed), err
	}}
}

// learn is the method that trains a design from random weights.
func (c *contest) learn(design dnn.Design, work float64, seed uint64) method {
	return func(ctx context.Context, d dnn.Data) (stage, error) {
		l := dnn.NewLearner(design, d, sample.Source(seed+math.Float64bits(d.X.At(0, 0))+uint64(d.Len())))
		err := l.Run(ctx, work)
		return c.network(l, work, seed), err
	}
}

func (c *contest) newRunner(p plan, f *frame, growth float64, cautious bool) *runner {
	l := dnn.NewLearner(p.design(len(f.Inputs), growth, cautious), c.data(f, c.splits[0].train), sample.Source(c.rng.Uint64()))
	return &runner{plan: p, Learner: l, entrant: &entrant{family: networks, frame: f}, growth: growth}
}

// race trains many designs a little, and the better ones for longer (successive halving). The designs take
// turns at the frames. It returns the runners, best first.
func (c *contest) race(ctx context.Context, frames []*frame, noisy bool) ([]*runner, error) {
	var field, dropped []*runner
	for i, p := range plans[:max(4, min(len(plans), int(float64(len(plans))*math.Sqrt(c.Effort))))] {
		f := frames[i%len(frames)]
		if len(p.widths) == 1 && p.widths[0] == 1 { // a threshold has no use for logarithms
			f = c.plain
		}
		field = append(field, c.newRunner(p, f, 1, noisy && i%4 != 0))
	}
	unit := firstLap * c.Effort * float64(len(plans)) / float64(len(field)) * max(1, float64(len(c.splits[0].train))/1000)
	for number, lap := range laps {
		keep := min(lap.keep, len(field))
		field, dropped = field[:keep:keep], slices.Concat(field[keep:], dropped)
		for i, r := range field[:min(keep, lap.join)] {
			// A relative is wider if its model is short of parameters, and otherwise tries the other frames.
			if c.fitsLoosely(r) && !noisy || i%2 == 1 {
				field = append(field, c.newRunner(r.plan, r.frame, r.growth*1.4, r.Cautious))
			} else {
				others := slices.DeleteFunc(slices.Clone(frames), func(f *frame) bool { return f == r.frame })
				field = append(field, c.newRunner(r.plan, append(others, r.frame)[min(i/2, len(others))], r.growth, noisy))
			}
		}
		if err := par.Try(ctx, len(field), func(i int) error { return c.run(ctx, field[i], unit*lap.work) }); err != nil {
			return nil, err
		}
		slices.SortStableFunc(field, func(a, b *runner) int { return cmp.Compare(a.score, b.score) })
		c.task.Reach(0.2 + 0.6*float64(number+1)/float64(len(laps)))
		// Networks that are a thousand times worse than nine digits from another family do not catch up.
		hopeless := number > 0 && len(c.entrants) > 0 && field[0].error() > 1e3*c.best().error() && c.best().error() < 1e-9*c.spread
		if hopeless || field[0].error() < c.exact() || c.threshold(ctx, field) != nil || number > 0 && noisy && c.isNoise(field) {
			break
		}
	}
	return append(field, dropped...), nil
}

// run trains a runner until it has had so much work, and scores it. Few rows are held out, so the score
// leans a little on the leave-one-out error, which has seen more but is optimistic.
func (c *contest) run(ctx context.Context, r *runner, work float64) (err error) {
	if err := r.Run(ctx, work-r.spent); err != nil {
		return err
	}
	r.spent, r.stages = work, []stage{c.network(r.Learner, work, c.Seed)}
	r.misses, err = c.missesAt(ctx, []member{r.member(1)}, c.splits[0].held)
	trust := 1 - 10/(20+float64(len(r.misses)))
	r.score = trust*math.Log(r.error()) + (1-trust)*math.Log(c.spread*c.spread*r.LeaveOneOut(ctx))/2
	if math.IsNaN(r.score) {
		r.score = math.Inf(1)
	}
	return err
}

// fitsLoosely reports whether a runner is not much nearer to its own samples than to others.
func (c *contest) fitsLoosely(r *runner) bool { return c.spread*math.Sqrt(r.Loss()) > 0.4*r.error() }

// isNoise reports whether the leaders have all reached the same floor, so that more work is in vain.
func (c *contest) isNoise(field []*runner) bool {
	return len(field) > 4 && c.fitsLoosely(field[0]) && field[4].error() < 1.1*field[0].error()
}
