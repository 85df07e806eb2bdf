package fit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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
	out := c.report(near, weights, held)
	switch {
	case !out.Learnt:
		out = c.constant()
		out.Leaderboard = append(out.Leaderboard, c.report(near, make([]float64, len(near)), held).Leaderboard...)
		return out, nil
	case len(c.y) >= manyRows:
		out, err = c.concludeOnMany(ctx, near, weights, probes)
	default:
		err = c.refitBlend(ctx, out, near, weights, probes)
	}
	if err != nil {
		return nil, err
	}
	for _, e := range c.rivals() {
		out.rivals = append(out.rivals, e.member(1))
	}
	const worthless = 1e6 // stands for an overflow somewhere in the domain
	if out.ErrorEstimate = max(out.ErrorEstimate/c.size, 1e-16); !(out.ErrorEstimate < worthless) {
		out.ErrorEstimate = worthless
	}
	return out, nil
}

// refit replaces each entrant by itself on all the samples that can be spared.
func (c *contest) refit(ctx context.Context, entrants []*entrant) error {
	everything := c.everything()
	return par.Try(ctx, len(entrants), func(i int) (err error) {
		entrants[i], err = c.again(ctx, entrants[i], everything, false)
		return err
	})
}

func membersOf(entrants []*entrant, weights []float64) (members []member) {
	for k, e := range entrants {
		if weights[k] > 0 {
			members = append(members, e.member(weights[k]))
		}
	}
	return members
}

// refitBlend gives an outcome its members and its error, which is not yet relative.
func (c *contest) refitBlend(ctx context.Context, out *outcome, near []*entrant, weights []float64, probes *mat.Dense) error {
	var chosen []*entrant
	var shares []float64
	for k, e := range near {
		copies := []*entrant{e}
		if e.family == networks { // each split has found another network
			copies = append(copies, e.others...)
		}
		if weights[k] > 0 {
			chosen, shares = append(chosen, copies...), append(shares, slices.Repeat([]float64{weights[k] / float64(len(copies))}, len(copies))...)
		}
	}
	if err := c.refit(ctx, chosen); err != nil {
		return err
	}
	out.members = membersOf(chosen, shares)
	e, err := c.gather(ctx, out.members, membersOf(near, weights), probes, out.HeldOutError*c.size)
	out.ErrorEstimate, out.Noise = e.estimate()
	if err == nil && len(chosen) == 1 && chosen[0].family == polynomials && e.training < 1e-3*e.held {
		var bound float64
		bound, err = c.steepBound(ctx, chosen[0], probes)
		out.ErrorEstimate = min(out.ErrorEstimate, bound)
	}
	return err
}

// concludeOnMany is for so many rows that the held-out ones stay out. The contest has seen only some of the
// rest, so its leaders are blended anew once they have seen all.
func (c *contest) concludeOnMany(ctx context.Context, near []*entrant, weights []float64, probes *mat.Dense) (*outcome, error) {
	var chosen []*entrant
	for k, e := range near {
		if k < 2 || weights[k] > 0.1 && len(chosen) < 4 {
			chosen = append(chosen, e)
		}
	}
	if err := c.refit(ctx, chosen); err != nil {
		return nil, err
	}
	slices.SortStableFunc(chosen, byError)
	weights, held, err := c.blend(ctx, chosen, probes)
	if err != nil {
		return nil, err
	}
	out := c.report(chosen, weights, held)
	out.members = membersOf(chosen, weights)
	out.ErrorEstimate, out.Noise, err = c.estimateOnMany(ctx, out.members, chosen, probes, held)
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
	seen := map[string]int{}
	for k, e := range slices.Concat(entrants, c.entrants) {
		entry := Entry{Error: rms(e.misses) / c.size}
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
	return &outcome{Report: r, members: []member{{frame: frame{Centre: mean}, Weight: 1}}}
}
