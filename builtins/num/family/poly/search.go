package poly

import (
	"cmp"
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// A candidate is a term that the search could take next.
type candidate struct {
	Index
	whole, left float64 // the squared norm of its column, and of the part outside the span of the chosen ones
	cost        float64 // how surprising it would be to need it, in nats
	score       float64
	taken       bool
}

// A search grows an index set by orthogonal least squares among the neighbours of the terms that it has.
type search struct {
	Basis  // with the chosen terms
	design design
	m      int                  // the number of equations
	limits []int32              // the highest degree in each input
	q      simd.Matrix[float64] // an orthonormal basis of their columns
	r      []float64            // the residual
	rss    float64

	pool    []candidate
	columns simd.Matrix[float64] // of the pool
	seen    map[string]bool      // true for the chosen terms, and false for the rest of the pool
	factors map[Factor]bool      // those of the chosen terms
	inputs  []int32              // the inputs that they use, in order of appearance

	length, shortest float64 // of a description of the data by the terms so far, and by the best of them
	best             int
}

// reach is how far a neighbour may be in one input. At 1, an even function would stall the search.
const reach = 3

// maxPoolElements bounds the memory of a search.
const maxPoolElements = 1 << 25

// choose returns up to most terms, in the order in which they were found. It stops where a further term
// would cost more to name than it explains.
func choose(ctx context.Context, b Basis, e design, y []float64, most int) ([]Index, error) {
	m := len(y)
	s := &search{
		Basis: b, design: e, m: m, limits: b.degreeLimits(e), q: linalg.Padded(most, m), r: slices.Clone(y),
		rss: simd.Dot(y, y), seen: map[string]bool{}, factors: map[Factor]bool{},
	}
	s.Terms = nil
	floor := 4 * linalg.Epsilon * linalg.Epsilon * s.rss
	for fresh := []Index{nil}; s.Len() < most && (s.rss > floor || s.Len() == 0); {
		if err := s.offer(ctx, fresh); err != nil {
			return nil, err
		}
		first := s.Len()
		s.take(s.shortlist(8+s.Len()/4), min(most, s.Len()+1+s.Len()/8), floor)
		if s.Len() == first || s.Len() > s.best+20+s.best/4 && s.length > s.shortest+20 {
			break
		}
		s.deflate(0, first)
		fresh = nil
		for t := first; t < s.Len(); t++ {
			fresh = append(fresh, s.neighbours(t)...)
		}
	}
	return s.Terms[:max(1, s.best)], nil
}

// with returns the index whose degree in one input is changed by a step.
func (nu Index) with(input, step int32) Index {
	byInput := func(f Factor, input int32) int { return cmp.Compare(f.Input, input) }
	at, found := slices.BinarySearchFunc(nu, input, byInput)
	out := slices.Clone(nu)
	if !found {
		return slices.Insert(out, at, Factor{input, step})
	}
	out[at].Degree += step
	if out[at].Degree == 0 {
		return slices.Delete(out, at, at+1)
	}
	return out
}

// neighbours returns the terms that choosing term t brings into view. In many dimensions, the later a term
// is chosen the fewer inputs it is tried with.
func (s *search) neighbours(t int) (list []Index) {
	nu := s.Terms[t]
	if t == 0 {
		for j := range int32(s.Inputs) {
			for k := int32(1); k <= int32(max(4, min(24, 100/s.Inputs))); k++ {
				list = append(list, Index{{j, k}})
			}
		}
		for j := int32(0); j < int32(s.Inputs) && s.Inputs <= 128; j++ {
			for i := range j {
				list = append(list, Index{{i, 1}, {j, 1}})
			}
		}
	}
	for _, f := range nu {
		for k := -min(reach, f.Degree); k <= reach+f.Degree/4; k++ {
			list = append(list, nu.with(f.Input, k))
		}
		if !slices.Contains(s.inputs, f.Input) { // the earlier terms have not been tried with it
			s.inputs = append(s.inputs, f.Input)
			for _, earlier := range s.Terms[:min(t, breadth(len(s.inputs)))] {
				list = append(list, earlier.with(f.Input, 1), earlier.with(f.Input, 2))
			}
		}
	}
	for rank, j := range s.inputs[:min(len(s.inputs), breadth(t))] {
		list = append(list, nu.with(j, 1), nu.with(j, 2))
		for _, i := range s.inputs[:min(rank, 40/(t+1), breadth(rank)/8)] {
			list = append(list, nu.with(j, 1).with(i, 1))
		}
	}
	return list
}

func breadth(rank int) int { return max(10, 600/(rank+1)) }

// offer adds terms to the pool, as far as there is room.
func (s *search) offer(ctx context.Context, terms []Index) error {
	b, first := s.Basis, len(s.pool)
	b.Terms = nil
	for _, nu := range terms {
		if slices.ContainsFunc(nu, func(f Factor) bool { return f.Degree > s.limits[f.Input] }) {
			continue // on so few levels it would pass for a lower term, and swing between them
		}
		key := nu.Key()
		if _, seen := s.seen[key]; !seen && (first+b.Len())*s.m < maxPoolElements {
			s.seen[key], b.Terms = false, append(b.Terms, nu)
		}
	}
	if b.Len() == 0 {
		return ctx.Err()
	}
	a, err := b.equations(ctx, s.design, 1)
	if err != nil {
		return err
	}
	if need := first + b.Len(); need*s.q.Stride > len(s.columns.Data) {
		old := s.columns
		s.columns = linalg.Padded(max(need, min(2*need, maxPoolElements/s.m+1)), s.m)
		copy(s.columns.Data, old.Data)
	}
	for t, nu := range b.Terms {
		column := s.columns.Row(first+t, s.m)
		copy(column, a.Columns.Row(t, s.m))
		size := simd.Dot(column, column)
		s.pool = append(s.pool, candidate{Index: nu, whole: size, left: size})
	}
	s.deflate(first, 0)
	return nil
}

// overlaps returns the dot products of n rows of a with the rows of q from first on.
func (s *search) overlaps(a simd.Matrix[float64], n, first int) simd.Matrix[float64] {
	k := s.Len() - first
	products := simd.Matrix[float64]{Data: make([]float64, n*k), Stride: k}
	later := linalg.ViewOfRows(s.q, s.Len(), s.m).Slice(first, 0, k, s.m)
	linalg.Gemm(context.Background(), products, 1, linalg.ViewOfRows(a, n, s.m), later.T())
	return products
}

// deflate takes the chosen terms from first on out of the norms of the pool from start on.
func (s *search) deflate(start, first int) {
	products := s.overlaps(s.columns.From(start, 0), len(s.pool)-start, first)
	for i := range s.pool[start:] {
		row := products.Row(i, products.Stride)
		s.pool[start+i].left -= simd.Dot(row, row)
	}
}

// surprise returns the cost of a term: more for each input in which no chosen term lies just below it, and
// for each factor that no chosen term has.
func (s *search) surprise(nu Index) float64 {
	cost := 0.0
	for _, f := range nu {
		step := int32(1)
		for step <= min(reach, f.Degree) && !s.seen[nu.with(f.Input, -step).Key()] {
			step++
		}
		if step > min(reach, f.Degree) {
			cost += 3
		}
		if !s.factors[f] && (len(nu) > 1 || f.Degree > 1) { // most inputs have a slope
			cost += 2
		}
	}
	return cost
}

// merit returns how much a term that lowers the sum of squares by gain shortens the description.
func (s *search) merit(c *candidate, gain float64) float64 {
	return -float64(s.m-s.Len()-1)/2*math.Log(max(1-gain/s.rss, 1e-32)) - c.cost
}

// independent is the least share of its squared norm that a column must have outside the span.
const independent = 1e-12

// shortlist returns the positions in the pool of the n most promising terms.
func (s *search) shortlist(n int) []int {
	products := make([]float64, len(s.pool))
	into, residual := simd.Matrix[float64]{Data: products}, simd.Matrix[float64]{Data: s.r}
	simd.Dots(into, residual, s.columns, simd.All(1), simd.All(len(s.pool)), s.m, nil)
	var list []int
	for i := range s.pool {
		if c := &s.pool[i]; !c.taken && c.left > independent*c.whole {
			c.cost = s.surprise(c.Index)
			c.score, list = s.merit(c, products[i]*products[i]/c.left), append(list, i)
		}
	}
	slices.SortFunc(list, func(i, j int) int { return cmp.Or(cmp.Compare(s.pool[j].score, s.pool[i].score), i-j) })
	return list[:min(n, len(list))]
}

// take chooses terms of a shortlist one by one, until there are most or the rest fall well short of the first.
func (s *search) take(list []int, most int, floor float64) {
	v := linalg.Padded(len(list), s.m)
	for k, i := range list {
		copy(v.Row(k, s.m), s.columns.Row(i, s.m))
	}
	for range 2 { // twice is enough for orthogonality to rounding
		products := linalg.ViewOfRows(s.overlaps(v, len(list), 0), len(list), s.Len())
		linalg.Gemm(context.Background(), v, -1, products, linalg.ViewOfRows(s.q, s.Len(), s.m))
	}
	for largest := 0.0; s.Len() < most && (s.rss > floor || s.Len() == 0); {
		pick, gain, merit := -1, 0.0, math.Inf(-1)
		for k, i := range list {
			row := v.Row(k, s.m)
			size, product := simd.Dot(row, row), simd.Dot(row, s.r)
			if !s.pool[i].taken && size > independent*s.pool[i].whole {
				if m := s.merit(&s.pool[i], product*product/size); m > merit || pick < 0 {
					pick, gain, merit = k, product*product/size, m
				}
			}
		}
		largest = max(largest, gain)
		if pick < 0 || gain < largest/8 {
			return
		}
		q := s.q.Row(s.Len(), s.m)
		simd.Scale(q, v.Row(pick, s.m), 1/linalg.Norm(v.Row(pick, s.m)))
		simd.Axpy(s.r, q, -simd.Dot(q, s.r))
		for k := range list {
			simd.Axpy(v.Row(k, s.m), q, -simd.Dot(q, v.Row(k, s.m)))
		}
		s.record(&s.pool[list[pick]], merit)
	}
}

// toll is what any term costs to name, in nats.
const toll = 3

func (s *search) record(c *candidate, merit float64) {
	c.taken, s.seen[c.Key()], s.Terms, s.rss = true, true, append(s.Terms, c.Index), simd.Dot(s.r, s.r)
	for _, f := range c.Index {
		s.factors[f] = true
	}
	s.length += toll - merit
	if s.length < s.shortest || s.Len() == 1 {
		s.shortest, s.best = s.length, s.Len()
	}
}
