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
	keys, order := u[2*w.Dims():], make([]int, w.inputs)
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
		paths[k] = g.Path(u[:g.Dims()], u[g.Dims():2*g.Dims()], orders[k], rng)
		u = u[2*g.Dims():]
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

// others returns the rows with the other groups for a kind of index: first-order, total, or Shapley's.
func (s step) others(kind int) [3]int { return [...][3]int{s.inB, s.inA, s.onWalk}[kind] }

const kinds = 3

// credits holds the sums over the walks so far. Its parts are twice the fall in the variance at each input's step, for
// each kind of index.
type credits struct {
	*Study
	*parts
	walker walker
}

// shapley estimates the indices and the Shapley effects under a law.
func (s *Study) shapley(ctx context.Context, law *region.Law) (Estimate, error) {
	const (
		mostPoints = 1 << 20
		goal       = 2e-3 // the standard error to reach
		firstWalks = 32   // of each replicate
	)
	w := newWalker(law, len(s.dom))
	q, err := quad.NewReplicates(unitCube(2*w.Dims()+w.inputs), 1)
	if err != nil {
		return Estimate{}, err
	}
	q.First = firstWalks
	if err := s.checkValues(w.points()); err != nil {
		return Estimate{}, err
	}
	c := &credits{Study: s, walker: w}
	if c.parts, err = s.newParts(kinds*w.inputs, true); err != nil {
		return Estimate{}, err
	}
	most := s.affordable(mostPoints, s.width)
	task := work.Start(ctx, "Shapley effects", max(most, q.First*quad.NumReplicates*w.points()))
	defer task.End()
	walks := max(1, min(model.BlockRows(w.inputs), blockRows(s.width))/w.points())
	visit := func(r int, U *mat.Dense) error {
		return inBlocks(U, walks, func(block *mat.Dense) error {
			defer task.Add(block.RawMatrix().Rows * w.points())
			return c.add(ctx, r, block)
		})
	}
	e, err := s.sampleShares(ctx, c.parts, goal, most, func() (int, error) {
		err := q.Double(ctx, visit)
		c.setWholes()
		return q.Len() * w.points(), err
	})
	if err != nil {
		return Estimate{}, err
	}
	w.doubtTies(e)
	w.doubtTies(*e.Aggregate)
	return e, nil
}

// add takes in a walk for each row of U.
func (c *credits) add(ctx context.Context, r int, U *mat.Dense) error {
	w := c.walker
	count, size := U.RawMatrix().Rows, w.points()
	X, steps := mat.NewDense(count*size, w.inputs, nil), make([][]step, count)
	err := par.Try(ctx, count, func(i int) error {
		steps[i] = w.walk(model.Rows(X, i*size, (i+1)*size), U.RawRowView(i))
		return nil
	})
	if err == nil {
		err = w.Confine(ctx, X)
	}
	if err != nil {
		return err
	}
	Y, err := c.evaluate(ctx, X)
	if err != nil {
		return err
	}
	if c.scales == nil {
		if c.scales, err = centredOn(ctx, model.Rows(Y, 0, 1), nil); err != nil {
			return err
		}
	}
	scaled := mat.NewDense(count*size, c.width, nil)
	c.scales.apply(scaled, Y, rootsOf(nil, count*size))
	c.credit(r, scaled, steps)
	c.weights[r] += 2 * float64(count)
	return nil
}

// credit adds the falls at the steps of some walks, from their scaled values.
func (c *credits) credit(r int, Y *mat.Dense, steps [][]step) {
	size := c.walker.points()
	// Each walk has a row for what is left before the step, and one for minus what is left after it.
	U, V := mat.NewDense(2*len(steps), c.width, nil), mat.NewDense(2*len(steps), c.width, nil)
	subtract := func(into []float64, walk, row, other int) {
		simd.Sub(into, Y.RawRowView(walk*size+row), Y.RawRowView(walk*size+other))
	}
	for j := range c.dom {
		for i, walk := range steps {
			subtract(U.RawRowView(2*i), i, rowA, walk[j].inA[before])
			subtract(U.RawRowView(2*i+1), i, walk[j].inA[after], rowA)
		}
		for kind := range kinds {
			for i, walk := range steps {
				others := walk[j].others(kind)
				subtract(V.RawRowView(2*i), i, others[whole], others[before])
				subtract(V.RawRowView(2*i+1), i, others[whole], others[after])
			}
			c.addProducts(c.part(r, kind*len(c.dom)+j), U, V)
		}
	}
}

// setWholes sets the sums for the variance, which is the sum of the effects.
func (c *credits) setWholes() {
	for r := range quad.NumReplicates {
		clear(c.whole(r))
		for j := c.count - len(c.dom); j < c.count; j++ {
			simd.Add(c.whole(r), c.whole(r), c.part(r, j))
		}
	}
}

// doubtTies widens the errors of inputs that fix each other. The effects split their share evenly, but for all that the
// runs show it could belong to any one of them.
func (w walker) doubtTies(e Estimate) {
	for _, tie := range w.Ties() {
		for k := range e.Values.RawMatrix().Rows {
			for first := 0; first < kinds*w.inputs; first += w.inputs {
				share := floats.Sum(model.Pick(e.Values.RawRowView(k)[first:], tie.Members()))
				for _, j := range tie.Members() {
					e.Errors.Set(k, first+j, max(e.Errors.At(k, first+j), share/2))
				}
			}
		}
	}
}
