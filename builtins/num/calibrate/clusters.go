package calibrate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A cluster is some distinct points, each with the number of its copies, and the normal distribution that fits them.
type cluster struct {
	columns [][]float64 // by coordinate
	copies  []float64
	component
}

// clusterOf returns the cluster of all the points.
func clusterOf(points []point) *cluster {
	columns := make([][]float64, len(points[0].z))
	var copies []float64
	seen := make(map[*float64]int, len(points)) // copies of a point share its coordinates
	for _, p := range points {
		if i, found := seen[&p.z[0]]; found {
			copies[i]++
			continue
		}
		seen[&p.z[0]] = len(copies)
		copies = append(copies, 1)
		for j, z := range p.z {
			columns[j] = append(columns[j], z)
		}
	}
	return newCluster(columns, copies)
}

func newCluster(columns [][]float64, copies []float64) *cluster {
	d, n := len(columns), len(copies)
	weight, mean, covariance := floats.Sum(copies), make([]float64, d), make([]float64, d*d)
	space := make([]float64, (d+1)*n)
	weighted := space[d*n:]
	for j, column := range columns {
		mean[j] = simd.Dot(column, copies) / weight
		centred := space[j*n:][:n]
		floats.AddConst(-mean[j], append(centred[:0], column...))
		simd.Mul(weighted, centred, copies)
		for k := range j + 1 {
			covariance[j*d+k] = simd.Dot(weighted, space[k*n:][:n]) / weight
		}
	}
	return &cluster{columns, copies, newComponent(weight, mean, covariance)}
}

// score returns the log-likelihood of the cluster's points, but for terms that do not depend on the clustering.
func (c *cluster) score() float64 { return c.weight * (math.Log(c.weight) - c.logVolume) }

// A cut divides a cluster at a value of one coordinate.
type cut struct {
	axis      int
	at        float64
	explained float64 // the share of that coordinate's variance that lies between the two sides
}

// twoMeans returns the cut of an axis that Lloyd's iteration finds.
func (c *cluster) twoMeans(axis int) cut {
	const iterations = 4
	d := len(c.mean)
	row := c.factor[axis*d:][:axis+1]
	mean, variance := c.mean[axis], floats.Dot(row, row)
	found := cut{axis: axis, at: mean}
	for range iterations {
		below, sum := 0.0, 0.0
		for i, z := range c.columns[axis] {
			if z < found.at {
				below += c.copies[i]
				sum += c.copies[i] * (z - mean)
			}
		}
		if below == 0 || below == c.weight {
			break
		}
		low, high := sum/below, -sum/(c.weight-below)
		found.at, found.explained = mean+(low+high)/2, -low*high/variance
	}
	return found
}

// side returns the points on one side of a cut, or nil if they are too few to have a covariance.
func (c *cluster) side(by cut, below bool) *cluster {
	d := len(c.mean)
	rows := make([]int, 0, len(c.copies))
	for i, z := range c.columns[by.axis] {
		if z < by.at == below {
			rows = append(rows, i)
		}
	}
	if len(rows) < 2*d+4 {
		return nil
	}
	columns := make([][]float64, d)
	for j, column := range c.columns {
		columns[j] = model.Pick(column, rows)
	}
	return newCluster(columns, model.Pick(c.copies, rows))
}

// halves returns the sides of the cut with the best score, or nil.
func (c *cluster) halves() (low, high *cluster) {
	const tried = 6 // each costs two covariances
	cuts := make([]cut, len(c.mean))
	for axis := range cuts {
		cuts[axis] = c.twoMeans(axis)
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(b.explained, a.explained) })
	for _, by := range cuts[:min(tried, len(cuts))] {
		a, b := c.side(by, true), c.side(by, false)
		if a != nil && b != nil && (low == nil || a.score()+b.score() > low.score()+high.score()) {
			low, high = a, b
		}
	}
	return low, high
}

// divide cuts a cluster again and again, and returns the parts with the best penalised score. Separated modes become
// parts, and so do the straight stretches of a curved ridge. It looks past patience cuts that clearly lose, as the
// first does in a row of modes.
func (c *cluster) divide(depth, patience int) (parts []component, score float64) {
	const clearLoss = 0.05 // for each point; cutting a normal distribution loses 0.19, and a uniform one nothing
	d := float64(len(c.mean))
	copiesEach := floats.Dot(c.copies, c.copies) / c.weight
	parts, score = []component{c.component}, c.score()-copiesEach*(d*(d+3)+2) // twice the parameters of a part
	if depth == 0 {
		return parts, score
	}
	low, high := c.halves()
	if low == nil {
		return parts, score
	}
	if low.score()+high.score() < c.score()-clearLoss*c.weight {
		patience--
	}
	if patience < 0 {
		return parts, score
	}
	lowParts, lowScore := low.divide(depth-1, patience)
	highParts, highScore := high.divide(depth-1, patience)
	if lowScore+highScore > score {
		return append(lowParts, highParts...), lowScore + highScore
	}
	return parts, score
}
