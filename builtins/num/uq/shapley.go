package uq

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// The Shapley effect of an input is the variance that knowing it explains beyond the inputs before it, averaged over
// all their orders (Owen). Each sample is a walk from one point B to another A, which takes on A's inputs in a random
// order, and draws those that depend on them afresh.
//
// Let x be a group's values on the way, and c and c' two draws of the other groups that share what is known of those.
// The variance that knowing the rest of the group would explain is the mean of
//
//	(f(A's, c) - f(x, c)) (f(A's, c') - f(x, c')) / 2,
//
// and an input is credited with its fall. c is always A's. With c' on the walk that gives the Shapley effect. With c'
// from B, or from A, it splits the first-order or the total Sobol index of the group among its inputs.

// A step is the rows of a walk's points that concern one input. Each triple has the group's values before the step,
// after it, and from A, and the other groups from A, from B, or from the walk.
type step struct{ inA, inB, onWalk [3]int }

const (
	before = iota
	after
	whole
)

// The first rows of a walk's points.
const rowA, rowB = 0, 1

// A walker makes the walks of a law.
type walker struct {
	*region.Law
	inputs int
	places [][2]int // of each input: its group, and its position there
}

func newWalker(law *region.Law, inputs int) walker {
	w := walker{law, inputs, make([][2]int, inputs)}
	for k, g := range law.Groups {
		for at, j := range g.Inputs {
			w.places[j] = [2]int{k, at}
		}
	}
	return w
}

// points returns how many a walk has: A and B, three for each input, and one more unless it is the last of its group.
func (w walker) points() int { return 2 + 4*w.inputs - len(w.Groups) }

// walk fills the rows of X, and returns the step of each input. u has coordinates for A, for B and for the order.
func (w walker) walk(X *mat.Dense, u []float64) []step {
	groups := len(w.Groups)
	keys, order := u[2*groups:], make([]int, w.inputs)
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	orders := make([][]int, groups)
	for _, j := range order {
		k := w.places[j][0]
		orders[k] = append(orders[k], w.places[j][1])
	}
	set := func(row, k int, values []float64) {
		for at, j := range w.Groups[k].Inputs {
			X.Set(row, j, values[at])
		}
	}
	rng, paths := sample.Source(math.Float64bits(u[0])), make([][][]float64, groups)
	for k, g := range w.Groups {
		paths[k] = g.Path(u[2*k], u[2*k+1], orders[k], rng)
		set(rowB, k, paths[k][0])
		set(rowA, k, paths[k][len(g.Inputs)])
	}
	last := rowB
	vary := func(row, k int, values []float64) int {
		last++
		X.SetRow(last, X.RawRowView(row))
		set(last, k, values)
		return last
	}
	inA, inB := make([][]int, groups), make([][]int, groups) // the rows with each step of each path
	for k, path := range paths {
		inB[k] = []int{rowB}
		for i := 1; i < len(path); i++ {
			inA[k] = append(inA[k], vary(rowA, k, path[i-1]))
			inB[k] = append(inB[k], vary(rowB, k, path[i]))
		}
		inA[k] = append(inA[k], rowA)
	}
	steps, taken, here := make([]step, w.inputs), make([]int, groups), rowB
	for _, j := range order {
		k := w.places[j][0]
		i, end := taken[k], len(paths[k])-1
		next := vary(here, k, paths[k][i+1])
		complete := next
		if i+1 < end {
			complete = vary(here, k, paths[k][end])
		}
		steps[j] = step{
			inA:    [3]int{inA[k][i], inA[k][i+1], rowA},
			inB:    [3]int{inB[k][i], inB[k][i+1], inB[k][end]},
			onWalk: [3]int{here, next, complete},
		}
		taken[k], here = i+1, next
	}
	return steps
}

// credit returns twice the fall in the variance at a step, from the values y with the given other groups.
func (s step) credit(y []float64, others [3]int) float64 {
	left := func(when int) float64 { return (y[rowA] - y[s.inA[when]]) * (y[others[whole]] - y[others[when]]) }
	return left(before) - left(after)
}

// credits holds the sums over the walks so far.
type credits struct {
	walker
	f      model.Func
	scales []scale
	sums   [quad.NumReplicates][][]float64 // by output: of the first-order indices, the total ones and the effects
	walks  int
}

// shapley estimates the indices and the Shapley effects under the runs' own distribution.
func (s *Study) shapley(ctx context.Context) (Estimate, error) {
	const (
		mostPoints = 1 << 20
		goal       = 2e-3 // the standard error to reach
		firstWalks = 32   // of each replicate
	)
	c := &credits{walker: newWalker(s.Law, len(s.dom)), f: s.f}
	q, err := quad.NewReplicates(unitCube(2*len(c.Groups)+c.inputs), 1)
	if err != nil {
		return Estimate{}, err
	}
	q.First = firstWalks
	task := work.Start(ctx, "Shapley effects", max(mostPoints, q.First*quad.NumReplicates*c.points()))
	defer task.End()
	block := max(1, model.BlockRows(c.inputs)/c.points())
	visit := func(r int, U *mat.Dense) error {
		count := U.RawMatrix().Rows
		for first := 0; first < count; first += block {
			part := model.Rows(U, first, min(first+block, count))
			if err := c.add(ctx, r, part); err != nil {
				return err
			}
			task.Add(part.RawMatrix().Rows * c.points())
		}
		return nil
	}
	for {
		if err := q.Double(ctx, visit); err != nil {
			return Estimate{}, err
		}
		e := over(len(c.scales), q.Len()*c.points(), c.shares)
		if s.sharesSettled(e, goal) || 2*e.Points > mostPoints || s.spent(e.Points) {
			c.doubtTies(e)
			return e, nil
		}
	}
}

// add takes in a walk for each row of U.
func (c *credits) add(ctx context.Context, r int, U *mat.Dense) error {
	count, size := U.RawMatrix().Rows, c.points()
	X, steps := mat.NewDense(count*size, c.inputs, nil), make([][]step, count)
	err := par.Try(ctx, count, func(i int) error {
		steps[i] = c.walk(model.Rows(X, i*size, (i+1)*size), U.RawRowView(i))
		return nil
	})
	if err == nil {
		err = c.Confine(ctx, X)
	}
	if err != nil {
		return err
	}
	values, err := columns(ctx, c.f, X, len(c.scales))
	if err != nil {
		return err
	}
	for k, y := range values {
		if k == len(c.scales) {
			c.scales = append(c.scales, scale{centre: y[0]})
			for r := range c.sums {
				c.sums[r] = append(c.sums[r], make([]float64, 3*c.inputs))
			}
		}
		c.scales[k].apply(y, slices.Repeat([]float64{1}, len(y)))
		for i := range count {
			for j, s := range steps[i] {
				for kind, others := range [][3]int{s.inB, s.inA, s.onWalk} {
					c.sums[r][k][kind*c.inputs+j] += s.credit(y[i*size:], others)
				}
			}
		}
	}
	c.walks += count
	return nil
}

// shares returns the indices of one output by one replicate. The variance is the sum of the effects. The ratio to it is
// linearised about that of all the replicates, since one alone has too few walks for an unbiased ratio.
func (c *credits) shares(r, k int) []float64 {
	pooled := make([]float64, 3*c.inputs)
	for _, sums := range c.sums {
		floats.Add(pooled, sums[k])
	}
	variance := floats.Sum(pooled[2*c.inputs:])
	deviation := c.scales[k].unit * math.Sqrt(max(0, variance)/float64(2*c.walks))
	if constant(c.scales[k].centre, deviation) {
		variance = math.NaN()
	}
	own := c.sums[r][k]
	floats.Scale((1-quad.NumReplicates*floats.Sum(own[2*c.inputs:])/variance)/variance, pooled)
	simd.Axpy(pooled, own, quad.NumReplicates/variance)
	return pooled
}

// doubtTies widens the errors of inputs that fix each other. The effects split their share evenly, but for all that the
// runs show it could belong to any one of them.
func (c *credits) doubtTies(e Estimate) {
	for _, tie := range c.Ties() {
		for k := range c.scales {
			for first := 0; first < 3*c.inputs; first += c.inputs {
				share := floats.Sum(model.Pick(e.Values.RawRowView(k)[first:], tie.Members()))
				for _, j := range tie.Members() {
					e.Errors.Set(k, first+j, max(e.Errors.At(k, first+j), share/2))
				}
			}
		}
	}
}
