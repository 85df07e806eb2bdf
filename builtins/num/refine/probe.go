package refine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
)

// unprobed returns the runs that the fit has set aside, and that have not got a neighbour yet. Each is either wrong, or
// the only one to have touched a feature.
func (c *campaign) unprobed() (rows []int) {
	for _, i := range c.Surrogate.Outliers() {
		if !c.probed[i] {
			rows = append(rows, i)
		}
	}
	return rows
}

// probes returns at most so many points, each beside one of those runs. They are to be the next that are run.
func (c *campaign) probes(most int) (points [][]float64) {
	const step = 0.3 // of the way to the nearest run
	T := costly.Coordinates(c.Domain).Apply(costly.Matrix(c.Runs.Points))
	suspects := c.unprobed()
	for _, i := range suspects[:min(len(suspects), most)] {
		nearest, least := i, math.Inf(1)
		for _, other := range c.Runs.Good() {
			if distance := floats.Distance(T.RawRowView(i), T.RawRowView(other), 2); distance > 0 && distance < least {
				nearest, least = other, distance
			}
		}
		point := slices.Clone(c.Runs.Points[i])
		for j, in := range c.Domain {
			if dist.Count(in) == 0 {
				point[j] += step * (c.Runs.Points[nearest][j] - point[j])
			}
		}
		c.probed[i] = true
		if !c.Runs.Has(point) {
			c.probed[len(c.Runs.Points)+len(points)] = true
			points = append(points, point)
		}
	}
	return points
}
