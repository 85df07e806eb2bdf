package poly

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/ortho"
	"ersatz/builtins/num/simd"
)

// A hierarchy is the interpolant on a lower set of indices, in Newton's form (Chkifa, Cohen and Schwab): the sum over
// nu of a surplus times prod_j h_(nu_j). Index nu has the one point (z_(nu_j))_j, and adding it changes no other
// surplus.
type hierarchy struct {
	domain    dist.Joint
	sequences []*lejaSequence // by input
	outputs   int
	points    []gridPoint
	above     map[successor]int32 // the position of each point, as the successor of each of its parents
}

// A successor is the index of a point with one more degree in an input.
type successor struct{ point, input int32 }

type gridPoint struct {
	index   Index
	parents []int32 // for each factor, the point with one degree less in it
	raised  []int32 // the inputs in which its successors are in the set
	// differences holds the outputs of f, and then their divided differences in the first factor, the first two, and
	// so on. The last are the surpluses.
	differences []float64
}

func newHierarchy(dom dist.Joint, outputs int) *hierarchy {
	h := &hierarchy{domain: dom, outputs: outputs, above: map[successor]int32{}}
	shared := map[ortho.Family]*lejaSequence{}
	for _, in := range dom {
		family := in.Polynomials()
		if shared[family] == nil {
			shared[family] = newLejaSequence(in)
		}
		h.sequences = append(h.sequences, shared[family])
	}
	return h
}

// place returns where an input's factor is in the index, or would go.
func (nu Index) place(input int32) (r int, found bool) {
	return slices.BinarySearchFunc(nu, input, func(f Factor, j int32) int { return int(f.Input - j) })
}

// parentsOf appends the parents of a successor to dst, in order of input, and reports whether all are in the set.
func (h *hierarchy) parentsOf(dst []int32, s successor) (parents []int32, admissible bool) {
	from := &h.points[s.point]
	for r, f := range from.index {
		if f.Input == s.input {
			continue
		}
		parent, ok := h.above[successor{from.parents[r], s.input}]
		if !ok {
			return dst, false
		}
		dst = append(dst, parent)
	}
	r, _ := from.index.place(s.input)
	return slices.Insert(dst, r, s.point), true
}

// indexOf returns the index of a successor.
func (h *hierarchy) indexOf(s successor) Index {
	from := h.points[s.point].index
	nu := append(make(Index, 0, len(from)+1), from...)
	r, found := nu.place(s.input)
	if !found {
		nu = slices.Insert(nu, r, Factor{Input: s.input})
	}
	nu[r].Degree++
	return nu
}

// canRaise reports whether the input of a successor has a node for it.
func (h *hierarchy) canRaise(s successor) bool {
	nu, degree := h.points[s.point].index, 0
	if r, found := nu.place(s.input); found {
		degree = int(nu[r].Degree)
	}
	return degree < h.sequences[s.input].highest
}

// locate returns the points of some indices, as rows.
func (h *hierarchy) locate(indices []Index) *mat.Dense {
	first := make([]float64, len(h.domain))
	for j, in := range h.domain {
		first[j] = valueAt(in, h.sequences[j].node(0))
	}
	X := mat.NewDense(len(indices), len(first), nil)
	for i, nu := range indices {
		X.SetRow(i, first)
		for _, f := range nu {
			X.Set(i, int(f.Input), valueAt(h.domain[f.Input], h.sequences[f.Input].node(f.Degree)))
		}
	}
	return X
}

// difference returns the divided differences of a point in its first r factors.
func (h *hierarchy) difference(point int32, r int) []float64 {
	return h.points[point].differences[r*h.outputs:][:h.outputs]
}

func (h *hierarchy) surplus(point int32) []float64 {
	return h.difference(point, len(h.points[point].index))
}

// add takes in an index that has been located, with the value of f there, and returns its position. It solves the
// triangular system of one input after another, so the cost is the sum of the degrees and not their product.
func (h *hierarchy) add(nu Index, parents []int32, y []float64) int32 {
	point := int32(len(h.points))
	differences := make([]float64, (len(nu)+1)*h.outputs)
	copy(differences, y)
	h.points = append(h.points, gridPoint{index: nu, parents: parents, differences: differences})
	for r, f := range nu {
		h.above[successor{parents[r], f.Input}] = point
		h.points[parents[r]].raised = append(h.points[parents[r]].raised, f.Input)

		newton := h.sequences[f.Input].values[f.Degree]
		rest := h.difference(point, r+1)
		copy(rest, h.difference(point, r))
		lower := parents[r]
		for k := f.Degree - 1; k > 0; k-- {
			floats.AddScaled(rest, -newton[k], h.difference(lower, r+1))
			lower = h.points[lower].parents[r]
		}
		floats.Sub(rest, h.difference(lower, r)) // degree 0 has no factor in this input, and h_0 = 1
		floats.Scale(1/newton[f.Degree], rest)
	}
	return point
}

// polynomial returns the interpolant in the orthonormal basis, by expanding the h_k of one input after another.
func (h *hierarchy) polynomial() (*Polynomial, error) {
	n := len(h.points)
	c := mat.NewDense(n, h.outputs, nil)
	byInput := make([][]int32, len(h.domain))
	for point := range int32(n) {
		c.SetRow(int(point), h.surplus(point))
		for _, f := range h.points[point].index {
			byInput[f.Input] = append(byInput[f.Input], point)
		}
	}
	for j, points := range byInput {
		for _, point := range points { // each comes before those above it, which add to its row
			nu, row := h.points[point].index, c.RawRowView(int(point))
			r, _ := nu.place(int32(j))
			expansion := h.sequences[j].coefficients[nu[r].Degree]
			lower := point
			for k := nu[r].Degree - 1; k >= 0; k-- {
				lower = h.points[lower].parents[r]
				floats.AddScaled(c.RawRowView(int(lower)), expansion[k], row)
			}
			floats.Scale(expansion[nu[r].Degree], row)
		}
	}

	order := slices.Clone(simd.All(n))
	slices.SortFunc(order, func(a, b int32) int { return h.points[a].index.compare(h.points[b].index) })
	set := Set{Inputs: len(h.domain), Terms: make([]Index, n)}
	sorted := mat.NewDense(n, h.outputs, nil)
	for t, point := range order {
		set.Terms[t] = h.points[point].index
		sorted.SetRow(t, c.RawRowView(int(point)))
	}
	b, err := NewBasis(set, h.domain, "")
	if err != nil {
		return nil, err
	}
	return New(b, sorted)
}
