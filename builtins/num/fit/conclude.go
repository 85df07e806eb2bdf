package fit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/par"
)

// conclude blends the entrants, and fits those in the blend to all the samples.
func (c *contest) conclude(ctx context.Context) (*outcome, error) {
	probes, err := c.probes(ctx)
	if err != nil {
		return nil, err
	}
	// A model that is far worse could only help by chance, and would harm where it was not tried.
	near := slices.DeleteFunc(slices.Clone(c.entrants[:min(len(c.entrants), 10)]), func(e *entrant) bool { return e.error() > 10*c.best().error() })
	weights, held, err := c.blend(ctx, near, probes)
	if err != nil {
		return nil, err
	}
	var chosen []*entrant
	var shares []float64
	var first, rivals []Member
	for k, e := range near {
		copies := []*entrant{e}
		if e.family == Networks { // each split has found another network
			copies = append(copies, e.others...)
		}
		if weights[k] > 0 {
			first, chosen = append(first, e.member(weights[k])), append(chosen, copies...)
			shares = append(shares, slices.Repeat([]float64{weights[k] / float64(len(copies))}, len(copies))...)
		}
	}
	for _, e := range c.rivals() {
		rivals = append(rivals, e.member(1))
	}
	out, everything := c.report(near, weights, held), c.everything()
	if !out.Learnt {
		mean := c.constant()
		mean.Leaderboard = append(mean.Leaderboard, c.report(near, make([]float64, len(near)), held).Leaderboard...)
		return mean, nil
	}
	err = par.Try(ctx, len(chosen), func(i int) (err error) {
		chosen[i], err = c.again(ctx, chosen[i], everything, false)
		return err
	})
	if err != nil {
		return nil, err
	}
	if everything.held != nil {
		if shares, held, err = c.blend(ctx, chosen, probes); err != nil {
			return nil, err
		}
		out = c.report(chosen, shares, held)
	}
	for i, e := range chosen {
		if shares[i] > 0 {
			out.members = append(out.members, e.member(shares[i]))
		}
	}
	e, err := c.gather(ctx, out.members, first, probes, held)
	estimate, noise := e.estimate(everything.held != nil)
	if err == nil && len(chosen) == 1 && chosen[0].family == Polynomials && everything.held == nil && e.training < 1e-3*held {
		var bound float64
		bound, err = c.steepBound(ctx, chosen[0], probes)
		estimate = min(estimate, bound)
	}
	out.rivals, out.ErrorEstimate, out.Noise = rivals, min(max(estimate/c.size, 1e-16), 1e6), noise
	return out, err
}

// heldOut returns the rows that the entrants' misses belong to.
func (c *contest) heldOut() (rows []int) {
	for _, s := range c.splits {
		rows = append(rows, s.held...)
	}
	return rows
}

// report describes a blend of some entrants, and lists the best of the others.
func (c *contest) report(entrants []*entrant, weights []float64, held float64) *outcome {
	const shown = 3 // of each family, beside those in the blend
	r := Report{HeldOutError: held / c.size, Rows: c.heldOut()}
	r.Actual, r.Predicted = pick(c.y, r.Rows), pick(c.y, r.Rows)
	// The best of many models beats the mean by chance, by about this much.
	r.Learnt = held*held < stat.PopVariance(r.Actual, nil)*max(0.5, 1-8/float64(len(r.Rows))) || held < c.spread/2
	seen := map[Family]int{}
	for k, e := range slices.Concat(entrants, c.entrants) {
		entry := Entry{Error: e.error() / c.size}
		if k < len(entrants) {
			entry.Weight = weights[k]
			floats.AddScaled(r.Predicted, weights[k], e.misses)
		} else if slices.Contains(entrants, e) {
			continue
		}
		var names []string
		for _, s := range e.stages {
			names = append(names, s.name)
		}
		entry.Model = strings.Join(names, " + ") + e.frame.note(c.plain)
		if seen[e.family]++; (entry.Weight > 0 || seen[e.family] <= shown) && entry.Error < math.Inf(1) {
			r.Leaderboard = append(r.Leaderboard, entry)
		}
	}
	slices.SortStableFunc(r.Leaderboard, func(a, b Entry) int { return cmp.Compare(a.Error, b.Error) })
	return &outcome{Report: r}
}

// constant returns the mean as the model. All that varies counts as its error.
func (c *contest) constant() *outcome {
	mean, miss := stat.Mean(c.y, nil), c.spread/c.size
	if slices.Min(c.y) == slices.Max(c.y) {
		mean, miss = c.y[0], 0
	}
	r := Report{ErrorEstimate: miss, HeldOutError: miss, Noise: miss * c.size, Learnt: miss == 0, Leaderboard: []Entry{{"the mean", miss, 1}}, Rows: c.heldOut()}
	r.Actual, r.Predicted = pick(c.y, r.Rows), slices.Repeat([]float64{mean}, len(r.Rows))
	return &outcome{Report: r, members: []Member{{Frame: Frame{Centre: mean}, Weight: 1}}}
}
