package poly

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A plan says how to compute some terms of a basis on a block of points, from a table of the
// one-dimensional polynomials there. Terms that differ only in their last factor form a group, and share
// the product of the others; so a term costs one vector operation in any dimension.
type plan struct {
	Basis
	// The table has a row of ones, and then rows for degrees 1, 2, ... of each input j from first[j] on.
	first  []int32
	steps  []step // by row
	sorted []group
	depth  int
	size   int // the number of terms
}

type group struct {
	prefix  Index
	shared  int // leading factors of the prefix that the group before has too
	members []member
}

// A member is a term, and the row of its last factor.
type member struct{ term, row int32 }

func newPlan(b Basis, terms []int32) *plan {
	p := &plan{Basis: b, first: make([]int32, b.Inputs+1), steps: make([]step, 1), size: len(terms)}
	degrees := make([]int32, b.Inputs)
	for _, t := range terms {
		for _, f := range b.Terms[t] {
			degrees[f.Input] = max(degrees[f.Input], f.Degree)
		}
		p.depth = max(p.depth, len(b.Terms[t]))
	}
	p.first[0] = 1
	for j, degree := range degrees {
		p.first[j+1] = p.first[j] + degree
		for k := range int(degree) {
			p.steps = append(p.steps, b.step(j, k))
		}
	}

	prefixOf := func(t int32) Index { return b.Terms[t][:max(0, len(b.Terms[t])-1)] }
	terms = slices.Clone(terms)
	slices.SortStableFunc(terms, func(s, t int32) int { return prefixOf(s).compare(prefixOf(t)) })
	var previous Index
	for i, t := range terms {
		prefix := prefixOf(t)
		if i == 0 || !slices.Equal(prefix, previous) {
			g := group{prefix: prefix}
			for g.shared < min(len(prefix), len(previous)) && prefix[g.shared] == previous[g.shared] {
				g.shared++
			}
			p.sorted = append(p.sorted, g)
			previous = prefix
		}
		m := member{term: t}
		if nu := b.Terms[t]; len(nu) > 0 {
			m.row = p.rowOf(nu[len(nu)-1])
		}
		g := &p.sorted[len(p.sorted)-1]
		g.members = append(g.members, m)
	}
	return p
}

func (p *plan) rowOf(f Factor) int32 { return p.first[f.Input] + f.Degree - 1 }

// A table holds the one-dimensional polynomials at a block of n points.
type table struct {
	*plan
	n    int
	data simd.Matrix[float64] // their rows, then the products of a prefix's factors, then spare rows
}

const spareRows = 2

func (t *table) row(r int32) []float64   { return t.data.Row(int(r), t.n) }
func (t *table) product(k int) []float64 { return t.data.Row(len(t.steps)+k, t.n) }
func (t *table) spare(i int) []float64   { return t.product(t.depth + 1 + i) }

// root returns the factor that every product starts from. The caller fills it.
func (t *table) root() []float64 { return t.product(0) }

// The sizes of a table.
const (
	minSpan, maxSpan = 32, 512 // points; the former is a whole number of vectors
	cachedValues     = 1 << 17 // that stay in the second-level cache
	pieceWork        = 1 << 18 // the least number of values that pays for another thread
)

// span returns how many points a table takes: enough to hide the cost of a call, within the cache.
func (p *plan) span() int {
	cached := cachedValues / len(p.steps) / minSpan * minSpan
	return max(minSpan, min(maxSpan, cached))
}

// run fills a table for each block of the rows of X, in parallel, and passes it to use with its first row.
func (p *plan) run(ctx context.Context, X *mat.Dense, use func(t *table, lo int)) error {
	raw := X.RawMatrix()
	span := p.span()
	piece := span * max(1, pieceWork/(span*(p.size+len(p.steps))))
	task := work.Start(ctx, "polynomials", raw.Rows)
	defer task.End()
	return par.Try(ctx, par.Count(raw.Rows, piece), func(i int) error {
		stride := simd.Pad[float64](min(span, raw.Rows) + 1)
		space := linalg.Borrow[float64]((len(p.steps) + p.depth + 1 + spareRows) * stride)
		defer space.Return()
		t := &table{plan: p, data: simd.Matrix[float64]{Data: space.Data, Stride: stride}}
		for lo := i * piece; lo < min(raw.Rows, (i+1)*piece); lo += span {
			t.n = min(span, raw.Rows-lo)
			t.fill(raw.Data[lo*raw.Stride:], raw.Stride)
			use(t, lo)
			task.Add(t.n)
		}
		return nil
	})
}

// fill runs the recurrences at the points, which start stride apart.
func (t *table) fill(points []float64, stride int) {
	simd.Fill(t.row(0), 1)
	x := t.spare(0)
	for j, in := range t.Domain {
		if t.first[j] == t.first[j+1] {
			continue
		}
		for i := range x {
			x[i] = points[i*stride+j]
		}
		in.Coordinate().Standardize(x)
		older, old := t.row(0), t.row(0)
		for r := t.first[j]; r < t.first[j+1]; r++ {
			t.steps[r].apply(t.row(r), x, old, older)
			older, old = old, t.row(r)
		}
	}
}

// groups visits each group with the product of the root and its prefix.
func (t *table) groups(visit func(prefix []float64, members []member)) {
	for _, g := range t.sorted {
		for k := g.shared; k < len(g.prefix); k++ {
			simd.Mul(t.product(k+1), t.product(k), t.row(t.rowOf(g.prefix[k])))
		}
		visit(t.product(len(g.prefix)), g.members)
	}
}

// apply sets next from the two rows before it, at the standard coordinates x.
func (s step) apply(next, x, old, older []float64) {
	simd.Recur(next, x, old, older, s.slope, s.carry)
	if s.shift != 0 {
		simd.Axpy(next, old, s.shift)
	}
}
