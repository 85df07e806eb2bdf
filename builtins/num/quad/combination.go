package quad

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/limit"
)

// A combination builds a sparse grid of Gauss rules, which are not nested. Level l has l+1 points, and the tensor
// product whose levels sum to L-k counts (-1)^k C(d-1, k) times (Wasilkowski and Wozniakowski).
type combination struct {
	nodes, weights [][][]float64 // by input and level
	counts         []float64     // by k
	point          []float64
	key            []byte
	rows           map[string]int // of the points so far, by their bits
	points, sums   []float64
}

// gaussGrid returns the sparse grid that is exact to the total degree 2 level + 1 for any continuous inputs.
func gaussGrid(ctx context.Context, dom dist.Joint, level int) (*Rule, error) {
	const copies, overhead = 4, 8 // of each point, in its key and while the lists grow; in numbers
	d := len(dom)
	size := combin.GeneralizedBinomial(float64(2*d+level), float64(level))
	bytes := 8 * size * (copies*float64(d) + overhead)
	if err := limit.Check(bytes, "a sparse grid of up to %.3g points in %d dimensions", size, d); err != nil {
		return nil, err
	}
	c := &combination{point: make([]float64, d), counts: []float64{1}, rows: map[string]int{}}
	for k := 1; k <= level; k++ {
		c.counts = append(c.counts, -c.counts[k-1]*float64(d-k)/float64(k))
	}
	for j, in := range dom {
		if err := c.addRules(in, level); err != nil {
			return nil, fmt.Errorf("input %d needs a Gauss rule of n = level + 1 points, and %w", j, err)
		}
	}
	c.walk(ctx, 0, level, 1)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return &Rule{Name: "sparse grid", Domain: dom, Points: mat.NewDense(len(c.sums), d, c.points), Weights: c.sums}, nil
}

// addRules adds those of the next input. The odd rules of a symmetric one share their middle node.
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

// walk visits each level and node of input j, with a budget of levels left and the weight of the earlier inputs.
func (c *combination) walk(ctx context.Context, j, budget int, weight float64) {
	if j == len(c.point) {
		if c.counts[budget] != 0 {
			c.add(weight * c.counts[budget])
		}
		return
	}
	for l := 0; l <= budget && (l == 0 || ctx.Err() == nil); l++ {
		for k, x := range c.nodes[j][l] {
			c.point[j] = x
			c.walk(ctx, j+1, budget-l, weight*c.weights[j][l][k])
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
