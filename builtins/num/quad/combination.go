package quad

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
)

// A combination builds a sparse grid as a sum of tensor products of rules, which need not be nested. It has those whose
// levels, each times its input's cost, sum to at most a budget (Wasilkowski and Wozniakowski).
type combination struct {
	costs          []float64
	nodes, weights [][][]float64 // by input and level
	point          []float64
	key            []byte
	rows           map[string]int // of the points so far, by their bits
	points, sums   []float64

	cheapest float64
	counts   map[remainder]float64
}

// A remainder is the inputs from one on, and what is left of the budget for them.
type remainder struct {
	first  int
	budget float64
}

// slack keeps rounding from dropping a product whose cost is just the budget.
const slack = 1e-9

// AnisotropicGrid returns the sparse grid whose levels l_j have a sum of a_j l_j of at most the given level. It is made
// of Clenshaw-Curtis rules if all coordinates are uniform, and otherwise of Gauss rules with l + 1 points.
func AnisotropicGrid(ctx context.Context, dom dist.Joint, level int, a []float64) (*Rule, error) {
	const copies, overhead = 4, 8 // of each point, in its key and while the lists grow; in numbers
	d := len(dom)
	switch err := checkGrid(dom, level); {
	case err != nil:
		return nil, err
	case len(a) != d:
		return nil, fmt.Errorf("anisotropy has %d values for %d inputs", len(a), d)
	case !(slices.Min(a) >= 1):
		return nil, errors.New("each value of anisotropy must be at least 1, with 1 for the most important inputs")
	}
	c := &combination{costs: a, point: make([]float64, d), rows: map[string]int{}}
	c.cheapest, c.counts = slices.Min(a), map[remainder]float64{}
	isNested, budget := hasUniformCoordinates(dom), float64(level)+slack
	size := productsSize(a, level, isNested)
	bytes := 8 * size * (copies*float64(d) + overhead)
	if err := limit.Check(bytes, "a sparse grid of up to %.3g points in %d dimensions", size, d); err != nil {
		return nil, err
	}
	for j, in := range dom {
		if highest := int(budget / a[j]); isNested {
			c.addNestedRules(in, highest)
		} else if err := c.addRules(in, highest); err != nil {
			return nil, fmt.Errorf("input %d needs a Gauss rule of n = level + 1 points, and %w", j, err)
		}
	}
	c.walk(ctx, 0, budget, 1)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &Rule{Name: "sparse grid", Domain: dom, Points: mat.NewDense(len(c.sums), d, c.points), Weights: c.sums}, nil
}

// productsSize returns a little more than the number of points in all the products, since it rounds their costs down.
func productsSize(costs []float64, level int, isNested bool) float64 {
	const steps = 32                                    // to a level
	sizes := slices.Repeat([]float64{1}, steps*level+1) // by budget, of the inputs so far
	for _, cost := range costs {
		step := int(steps * min(cost, float64(level+1)))
		for budget := len(sizes) - 1; budget >= 0; budget-- {
			for l := 1; l*step <= budget; l++ {
				points := l + 1
				if isNested {
					points = 1<<l + 1
				}
				sizes[budget] += float64(points) * sizes[budget-l*step]
			}
		}
	}
	return sizes[len(sizes)-1]
}

// count returns how many times a product counts, given what it leaves of the budget: the sum of (-1)^k over the sets of
// k inputs whose levels could each still rise by one.
func (c *combination) count(r remainder) float64 {
	if r.first == len(c.costs) || r.budget < c.cheapest {
		return 1
	}
	count, isKnown := c.counts[r]
	if isKnown {
		return count
	}
	count = c.count(remainder{r.first + 1, r.budget})
	if left := r.budget - c.costs[r.first]; left >= 0 {
		count -= c.count(remainder{r.first + 1, left})
	}
	c.counts[r] = count
	return count
}

// addNestedRules adds the Clenshaw-Curtis rules of the next input.
func (c *combination) addNestedRules(in dist.Marginal, level int) {
	var nodes, weights [][]float64
	for l := range level + 1 {
		w := clenshawCurtis(l)
		x := []float64{dist.At(in, 0)}
		if l > 0 {
			x = make([]float64, len(w))
			for k := range x {
				x[k] = dist.At(in, clenshawCurtisNode(k, len(w)-1))
			}
		}
		nodes, weights = append(nodes, x), append(weights, w)
	}
	c.nodes, c.weights = append(c.nodes, nodes), append(c.weights, weights)
}

// addRules adds the Gauss rules of the next input. The odd rules of a symmetric one share their middle node.
func (c *combination) addRules(in dist.Marginal, level int) error {
	const rounding = 1e-13
	var nodes, weights [][]float64
	for l := range level + 1 {
		x, w, err := gauss1D(in, l+1)
		if err != nil {
			return err
		}
		nodes, weights = append(nodes, x), append(weights, w)
		middle := nodes[0][0]
		if l > 0 && l%2 == 0 && math.Abs(x[l/2]-middle) < rounding*(x[l/2+1]-x[l/2]) {
			x[l/2] = middle
		}
	}
	c.nodes, c.weights = append(c.nodes, nodes), append(c.weights, weights)
	return nil
}

// walk visits each level and node of input j, with a budget left and the weight of the earlier inputs.
func (c *combination) walk(ctx context.Context, j int, budget, weight float64) {
	if j == len(c.point) {
		if count := c.count(remainder{0, budget}); count != 0 {
			c.add(weight * count)
		}
		return
	}
	for l := 0; budget >= 0 && (l == 0 || ctx.Err() == nil); l, budget = l+1, budget-c.costs[j] {
		for k, x := range c.nodes[j][l] {
			c.point[j] = x
			c.walk(ctx, j+1, budget, weight*c.weights[j][l][k])
		}
	}
}

// add gives the point a weight, beside any that it has.
func (c *combination) add(weight float64) {
	c.key = c.key[:0]
	for _, x := range c.point {
		c.key = binary.LittleEndian.AppendUint64(c.key, math.Float64bits(x))
	}
	if row, seen := c.rows[string(c.key)]; seen {
		c.sums[row] += weight
		return
	}
	c.rows[string(c.key)] = len(c.sums)
	c.points, c.sums = append(c.points, c.point...), append(c.sums, weight)
}
