package quad

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/ortho"
	"ersatz/builtins/num/par"
)

// MaxLevel is the highest level of a sparse grid.
const MaxLevel = 24

// clenshawCurtis returns the weights, summing to 1, of the rule with 2^level + 1 points, or with one at
// level 0. They are the cosine transform of the means of the Chebyshev polynomials.
func clenshawCurtis(level int) []float64 {
	if level == 0 {
		return []float64{1}
	}
	n := 1 << level
	means := make([]float64, 2*n) // extended evenly, since gonum's FFT is more accurate than its DCT
	for k := range n {
		j := float64(2 * min(k, n-k))
		means[2*k] = 1 / (float64(n) * (1 - j*j))
	}
	w := make([]float64, n+1)
	for k, c := range fourier.NewFFT(2*n).Coefficients(nil, means)[:n/2+1] {
		w[k], w[n-k] = real(c), real(c)
	}
	w[0] = 0.5 / (float64(n)*float64(n) - 1) // known exactly, and the smallest
	w[n] = w[0]
	return w
}

// A node is a point of the one-dimensional rules.
type node struct {
	t     float64
	level int // of the first rule that has it
	index int // in the finest rule
}

// A smolyak builds a sparse grid: the sum, over all levels l_1 + ... + l_d <= L, of the tensor products of
// the differences between successive one-dimensional rules.
type smolyak struct {
	*Rule
	level   int
	weights [][]float64 // of the one-dimensional rules, by level
	nodes   [][]node    // likewise, ascending
	counts  [][]float64 // counts[j][l] is the size of the grid of level l over the inputs from j on
}

// SparseGrid returns the isotropic Clenshaw-Curtis sparse grid. Levels count from 0. Its weights are those of uniform
// coordinates, so with any other input the grid is made of Gauss rules.
func SparseGrid(ctx context.Context, dom dist.Joint, level int) (*Rule, error) {
	if err := checkGrid(dom, level); err != nil {
		return nil, err
	}
	if !hasUniformCoordinates(dom) {
		return AnisotropicGrid(ctx, dom, level, slices.Repeat([]float64{1}, len(dom)))
	}
	counts := gridSizes(len(dom), level)
	rule, err := newRule("sparse grid", dom, counts[0][level])
	if err != nil {
		return nil, err
	}
	s := &smolyak{Rule: rule, level: level, counts: counts}
	for l := range level + 1 {
		s.weights = append(s.weights, clenshawCurtis(l))
		s.nodes = append(s.nodes, s.nodesOf(l))
	}

	// Each node of the first input starts a slab of the grid, which one goroutine fills.
	first := s.nodes[level]
	starts := make([]int, len(first)+1)
	for i, n := range first {
		starts[i+1] = starts[i] + int(s.counts[1][level-n.level])
	}
	const pieces = 64 // enough to share out slabs of unequal size
	par.Ranges(len(first), max(1, len(first)/pieces), func(lo, hi int) {
		w := walker{
			smolyak: s,
			row:     starts[lo],
			point:   make([]float64, len(dom)),
			sums:    make([][MaxLevel + 1]float64, len(dom)),
		}
		w.sums[0][0] = 1
		if ctx.Err() == nil {
			w.walk(0, level, first[lo:hi])
		}
	})
	return s.Rule, ctx.Err()
}

func checkGrid(dom dist.Joint, level int) error {
	if err := dom.Check(); err != nil {
		return err
	}
	if level < 0 || level > MaxLevel {
		return fmt.Errorf("level must be from 0 to %d, got %d", MaxLevel, level)
	}
	for j, in := range dom {
		if dist.Count(in) > 0 {
			return fmt.Errorf("sparse grids need continuous inputs, but input %d is %s; use a Gauss rule",
				j, in.Spec().Kind)
		}
	}
	return nil
}

func hasUniformCoordinates(dom dist.Joint) bool {
	return !slices.ContainsFunc(dom, func(in dist.Marginal) bool { return in.Polynomials() != (ortho.Legendre{}) })
}

// clenshawCurtisNode returns node k of the rule with n + 1. It has the same bits in every rule that has it.
func clenshawCurtisNode(k, n int) float64 { return math.Sin(math.Pi * float64(2*k-n) / float64(2*n)) }

func gridSizes(d, level int) [][]float64 {
	counts := make([][]float64, d+1)
	for j := d; j >= 0; j-- {
		counts[j] = make([]float64, level+1)
		for budget := range counts[j] {
			if j == d {
				counts[j][budget] = 1
				continue
			}
			for l := range budget + 1 {
				fresh := l + 1 // nodes that level l adds
				if l > 1 {
					fresh = 1 << (l - 1)
				}
				counts[j][budget] += float64(fresh) * counts[j+1][budget-l]
			}
		}
	}
	return counts
}

func (s *smolyak) nodesOf(level int) []node {
	if level == 0 {
		return []node{{0, 0, 1 << s.level / 2}}
	}
	n := 1 << level
	nodes := make([]node, n+1)
	for k := range nodes {
		if level > 1 && k%2 == 0 {
			nodes[k] = s.nodes[level-1][k/2]
		} else {
			nodes[k] = node{clenshawCurtisNode(k, n), level, k << (s.level - level)}
		}
	}
	if level == 1 {
		nodes[1].level = 0
	}
	return nodes
}

// weight returns a node's weight in the rule of the given level, which is 0 if the rule lacks it.
func (s *smolyak) weight(n node, level int) float64 {
	switch {
	case level < n.level:
		return 0
	case level == 0:
		return 1
	}
	return s.weights[level][n.index>>(s.level-level)]
}

// A walker visits points in lexicographic order.
type walker struct {
	*smolyak
	row   int
	point []float64
	// sums[j][e] is the sum of the products of the differences' weights at the first j coordinates,
	// over the levels that exceed those coordinates' own by e in all.
	sums [][MaxLevel + 1]float64
}

// walk visits the points whose coordinate j is one of the nodes, with a budget of levels left.
func (w *walker) walk(j, budget int, nodes []node) {
	last := j == len(w.point)-1
	for _, n := range nodes {
		w.point[j] = dist.At(w.Domain[j], n.t)
		left := budget - n.level
		if last { // the differences telescope
			for e, sum := range w.sums[j][:left+1] {
				w.Weights[w.row] += sum * w.weight(n, budget-e)
			}
			w.Points.SetRow(w.row, w.point)
			w.row++
			continue
		}
		next := w.sums[j+1][:left+1]
		clear(next)
		for extra := range next {
			difference := w.weight(n, n.level+extra) - w.weight(n, n.level+extra-1)
			for e := extra; e <= left; e++ {
				next[e] += difference * w.sums[j][e-extra]
			}
		}
		w.walk(j+1, left, w.nodes[left])
	}
}
