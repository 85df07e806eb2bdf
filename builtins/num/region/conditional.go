package region

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/simd"
)

// A cloud is the runs' values of some inputs that depend on each other.
type cloud struct {
	points     *mat.Dense
	columns    []cloudColumn
	covariance *mat.Dense // of the inputs, each over its range
}

type cloudColumn struct {
	Input
	discrete bool
	stepped  bool // runs that differ often share a value of it, so that it can be matched exactly
}

func (c cloudColumn) width() float64 { return c.Greatest - c.Least }

func (r *Region) cloudOf(inputs []int) *cloud {
	runs := r.Points.RawMatrix().Rows
	c := &cloud{points: mat.NewDense(runs, len(inputs), nil)}
	for at, j := range inputs {
		c.points.SetCol(at, mat.Col(nil, j, r.Points))
	}
	different := len(Repeats(c.points))
	for _, j := range inputs {
		stepped := !r.continuous(j) || r.onLevels(j) && 2*r.Inputs[j].Levels <= different
		c.columns = append(c.columns, cloudColumn{r.Inputs[j], r.discrete(j), stepped})
	}
	var scaled mat.Dense
	scaled.Apply(func(_, at int, x float64) float64 {
		return (x - c.columns[at].Least) / c.columns[at].width()
	}, c.points)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, &scaled, nil)
	c.covariance = mat.DenseCopyOf(&covariance)
	return c
}

func (c *cloud) run(u float64) []float64 {
	return c.points.RawRowView(pick(u, c.points.RawMatrix().Rows))
}

func (c *cloud) randomRun(rng *rand.Rand) []float64 {
	return c.points.RawRowView(rng.IntN(c.points.RawMatrix().Rows))
}

// Path returns values of the group's inputs that lead from the draw at v to that at u. Step k shares the inputs
// order[:k] with the last, and has the others drawn afresh given those. The order holds positions in Inputs.
//
// A fresh draw is a run that nearly shares those inputs (Broto, Bachoc and Depecker), moved along the linear regression
// on them to close the gap. That is exact for normal inputs however many there are, and otherwise ever closer with more
// runs. The steps must not be changed.
func (g *Group) Path(u, v []float64, order []int, rng *rand.Rand) [][]float64 {
	if g.coupling != nil {
		return g.coupling.path(u, v, order)
	}
	if g.cloud == nil {
		return [][]float64{{g.quantile(v[0])}, {g.quantile(u[0])}}
	}
	target := g.run(u[0])
	path := [][]float64{g.run(v[0])}
	n := g.neighboursOf(target, path[0], rng)
	stepped := true
	for k := 1; k < len(order); k++ {
		n.share(order[k-1], order[k:])
		stepped = stepped && g.columns[order[k-1]].stepped
		if stepped {
			path = append(path, g.match(target, path[k-1], order[:k], rng))
		} else {
			path = append(path, n.nearest())
		}
	}
	return append(path, target)
}

// match returns a random run that has some values of the target, which is itself a run. It starts with the given one.
func (c *cloud) match(target, first []float64, shared []int, rng *rand.Rand) []float64 {
	run := first
	for slices.ContainsFunc(shared, func(at int) bool { return run[at] != target[at] }) {
		run = c.randomRun(rng)
	}
	return run
}

// neighbours are some runs, and how they differ from a target once the shared inputs are regressed out.
type neighbours struct {
	*cloud
	target    []float64
	runs      [][]float64
	gaps      *mat.Dense // what is left of the target less each run, in ranges, with a row for each input
	left      *mat.Dense // the covariance that is left
	distances []float64  // squared, by Mahalanobis, in the shared inputs
	chosen    int        // the run of the last step
}

// neighboursOf takes one run and a random few more, so that the target's nearest is not the same every time.
func (c *cloud) neighboursOf(target, first []float64, rng *rand.Rand) *neighbours {
	const perRoot = 4 // times the root of the number of runs, so that both the distance and the repetition shrink
	count := int(perRoot * math.Sqrt(float64(c.points.RawMatrix().Rows)))
	n := &neighbours{cloud: c, target: target, left: mat.DenseCopyOf(c.covariance), distances: make([]float64, count)}
	n.gaps, n.runs = mat.NewDense(len(target), count, nil), make([][]float64, count)
	for i := range count {
		n.runs[i] = first
		if i > 0 {
			n.runs[i] = c.randomRun(rng)
		}
		if slices.Equal(n.runs[i], target) {
			n.distances[i] = math.Inf(1)
		}
	}
	for at, column := range c.columns {
		gaps, width := n.gaps.RawRowView(at), column.width()
		for i, run := range n.runs {
			gaps[i] = (target[at] - run[at]) / width
		}
	}
	return n
}

// share regresses an input out of the rest, as a step of Gaussian elimination does.
func (n *neighbours) share(at int, rest []int) {
	const determined = 1e-12 // a variance that is left by rounding alone
	const mismatch = 100     // the squared distance between two categories, which is more than any other
	gaps, variance := n.gaps.RawRowView(at), n.left.At(at, at)
	if n.columns[at].discrete && n.columns[at].stepped {
		for i, run := range n.runs {
			if run[at] != n.target[at] {
				n.distances[i] += mismatch
			}
		}
	}
	if variance > determined {
		simd.Recur(n.distances, gaps, gaps, n.distances, 1/variance, 1)
		for _, other := range rest {
			slope := n.left.At(other, at) / variance
			simd.Axpy(n.gaps.RawRowView(other), gaps, -slope)
			simd.Axpy(n.left.RawRowView(other), n.left.RawRowView(at), -slope)
		}
	}
	clear(gaps)
}

// nearest returns a near run, moved to share the inputs. Its discrete inputs stay as they are, since most mixtures of
// them mean nothing. The run of the last step is kept unless another is much nearer, since each change adds noise.
func (n *neighbours) nearest() []float64 {
	const muchNearer = 3 // in squared distance
	i := floats.MinIdx(n.distances)
	if muchNearer*n.distances[i] >= n.distances[n.chosen] {
		i = n.chosen
	}
	n.chosen = i
	x := slices.Clone(n.runs[i])
	for at, column := range n.columns {
		if !column.discrete {
			x[at] = max(column.Least, min(n.target[at]-n.gaps.At(at, i)*column.width(), column.Greatest))
		}
	}
	return x
}
