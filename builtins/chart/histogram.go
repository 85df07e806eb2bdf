package chart

import "math"

// Histograms returns a series of steps for each list of values, over the same bins.
func Histograms(labels []string, lists [][]float64, bins int, x Axis) []Series {
	lo, hi := x.span(lists...)
	identity := func(v float64) float64 { return v }
	to, from := identity, identity
	if x.Log {
		to, from = math.Log, math.Exp
	}
	lo, hi = to(lo), to(hi)
	if x.Limits == nil {
		const trim = 0.037 // just under the share of the span that is its margin at each end
		lo, hi = lo+trim*(hi-lo), hi-trim*(hi-lo)
	}
	edges := make([]float64, bins+1)
	for i := range edges {
		edges[i] = from(lo + (hi-lo)*float64(i)/float64(bins))
	}
	var series []Series
	for k, list := range lists {
		counts := make([]float64, bins)
		for _, v := range list {
			if share := (to(v) - lo) / (hi - lo); x.shows(v) && share >= 0 && share <= 1 {
				counts[min(bins-1, int(share*float64(bins)))]++
			}
		}
		series = append(series, Series{Kind: Steps, Label: labels[k], X: edges, Y: counts})
	}
	return series
}
