package l1

import (
	"math"
	"slices"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// A face is a set of active columns A_S = Q R with a sign for each, and a point x that has those signs.
// Among all points on these columns, the Lasso objective with the signs held fixed is least at
//
//	x = R^-1 (beta - lambda z),  where  r = rest + lambda u.
//
// Keeping r in these two parts gives it full relative accuracy even when it is 1e-10 of b.
type face struct {
	*system
	qr
	rows    []float64 // 1 for the rows in use and 0 for the others; nil for all
	rank    int       // the most columns that can be independent
	active  []int32
	member  []bool
	sign, x []float64
	beta, z []float64 // Q'b, and R^-T (w sign)
	rest, u []float64 // b - Q beta, and Q z
	peak    float64   // the largest norm of rest since it was last made orthogonal to Q
	changes int       // columns added or dropped
}

func newFace(s *system, rows []float64) *face {
	f := &face{system: s, rows: rows, rank: s.M, member: make([]bool, s.N), rest: s.vector(), u: s.vector()}
	f.q.Stride = s.Columns.Stride
	f.load(f.rest, s.b)
	if rows != nil {
		f.rank = int(simd.Sum(rows))
	}
	f.peak = linalg.Norm(f.rest)
	return f
}

// load copies the rows in use.
func (f *face) load(dst, src []float64) {
	if f.rows == nil {
		copy(dst, src)
	} else {
		simd.Mul(dst, src, f.rows)
	}
}

// add activates those of the columns that are independent, at zero and with the signs of direction.
func (f *face) add(columns []int32, direction []float64) {
	columns = columns[:min(len(columns), f.rank-f.len())]
	if len(columns) == 0 {
		return
	}
	f.reserve(len(columns))
	for i, j := range columns {
		f.load(f.basis(f.len()+i), f.column(j))
	}
	f.extend(len(columns), func(i int) {
		j := columns[i]
		k := f.len() - 1
		q := f.basis(k)
		sign := math.Copysign(1, direction[j])
		beta := simd.Dot(q, f.rest)
		z := (sign*f.w[j] - simd.Dot(f.z, f.r[k])) / f.r[k][k]
		simd.Axpy(f.rest, q, -beta)
		simd.Axpy(f.u, q, z)
		f.member[j] = true
		f.active = append(f.active, j)
		f.sign = append(f.sign, sign)
		f.x = append(f.x, 0)
		f.beta = append(f.beta, beta)
		f.z = append(f.z, z)
		f.changes++
	})
	const cancelled = 1e-3 // rest has lost three digits
	if linalg.Norm(f.rest) < cancelled*f.peak {
		f.polish()
	}
}

// drop deactivates the ith active column.
func (f *face) drop(i int) {
	f.remove(i, f.beta, f.z)
	k := f.len()
	simd.Axpy(f.rest, f.basis(k), f.beta[k])
	simd.Axpy(f.u, f.basis(k), -f.z[k])
	f.peak = max(f.peak, math.Abs(f.beta[k]))
	f.member[f.active[i]] = false
	f.active = slices.Delete(f.active, i, i+1)
	f.sign = slices.Delete(f.sign, i, i+1)
	f.x = slices.Delete(f.x, i, i+1)
	f.beta = f.beta[:k]
	f.z = f.z[:k]
	f.changes++
}

// split removes the components along Q from v, and adds them to coordinates.
func (f *face) split(coordinates, v []float64) {
	f.project(oneRow(coordinates), oneRow(v), 1, 0, f.len())
}

// polish removes the rounding errors that updates have left in rest.
func (f *face) polish() {
	f.split(f.beta, f.rest)
	f.peak = linalg.Norm(f.rest)
	if f.peak < noise/2 || f.len() == f.rank {
		clear(f.rest)
		f.peak = 0
	}
}

// refresh recomputes everything that is updated, apart from the factorisation.
func (f *face) refresh() {
	f.polish()
	for k, j := range f.active {
		f.z[k] = (f.sign[k]*f.w[j] - simd.Dot(f.z[:k], f.r[k])) / f.r[k][k]
	}
	clear(f.u)
	linalg.Combine(f.u, f.z, f.q, simd.All(f.len()))
}

func (f *face) segment() segment {
	return segment{rest: linalg.Norm(f.rest), slope: linalg.Norm(f.z), reach: simd.Dot(f.z, f.beta)}
}

// minimiser returns the face's minimiser, of which only the entries from first on are computed.
func (f *face) minimiser(lambda float64, first int) []float64 {
	x := slices.Clone(f.beta)
	simd.Axpy(x, f.z, -lambda)
	f.solve(x, first)
	return x
}

// dual returns r / lambda at the face's minimiser, in the limit if lambda is 0.
func (f *face) dual(lambda float64) []float64 {
	y := f.vector()
	copy(y, f.u)
	if lambda > 0 {
		simd.Axpy(y, f.rest, 1/lambda)
	}
	return y
}

// point spreads values on the active columns over all columns.
func (f *face) point(values []float64) []float64 {
	x := make([]float64, f.N)
	for k, j := range f.active {
		x[j] = values[k]
	}
	return x
}

// blocker returns how far x can move along d, up to most, before an entry changes sign, and that entry or -1.
func (f *face) blocker(d []float64, most float64) (step float64, entry int) {
	step, entry = most, -1
	for k, x := range f.x {
		speed := -f.sign[k] * d[k]
		if speed > 0 && max(0, f.sign[k]*x) < step*speed {
			step = max(0, f.sign[k]*x) / speed
			entry = k
		}
	}
	return step, entry
}

// settle moves x towards the minimiser, dropping each column that reaches zero, until it gets there.
func (f *face) settle(lambda float64) {
	for {
		d := f.minimiser(lambda, 0)
		simd.Sub(d, d, f.x)
		step, entry := f.blocker(d, 1)
		simd.Axpy(f.x, d, step)
		if entry < 0 {
			return
		}
		f.drop(entry)
	}
}

// prune drops the columns from first on that would start with the wrong sign. They are last in the
// factorisation, so this costs little.
func (f *face) prune(lambda float64, first int) {
	for before := -1; before != f.len(); {
		before = f.len()
		x := f.minimiser(lambda, first)
		for k := before - 1; k >= first; k-- {
			if f.sign[k]*x[k] <= 0 {
				f.drop(k)
			}
		}
	}
}

// exchange activates a column that depends on the active ones, by a simplex step: A x stays the same while
// |x|_w falls, until an active column reaches zero and makes room. It reports whether that worked.
func (f *face) exchange(j int32, direction []float64) bool {
	const leastPivot = 100 * dependent // so that the new column is then clearly independent
	v := f.vector()
	d := make([]float64, f.len())
	f.load(v, f.column(j))
	f.split(d, v)
	f.solve(d, 0)
	sign := math.Copysign(1, direction[j])
	for k, i := range f.active {
		d[k] *= -sign
		if math.Abs(d[k])*f.norms[i] < leastPivot*f.norms[j] {
			d[k] = 0
		}
	}
	step, entry := f.blocker(d, math.Inf(1))
	if entry < 0 {
		return false
	}
	simd.Axpy(f.x, d, step)
	f.drop(entry)
	f.add([]int32{j}, direction)
	if f.member[j] {
		f.x[f.len()-1] = sign * step
	}
	return f.member[j]
}
