package l1

import (
	"cmp"
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// minimise takes projected Newton steps on F until no |C_j| / w_j is further than tol from where it should be, or no
// step helps. It reports whether that was within so many steps.
func (p *rowWeights) minimise(ctx context.Context, tol float64, steps int) (bool, error) {
	const forcing = 0.05 // the most of the violation that a step's own inexactness may leave
	for range steps {
		norms := p.c.rowNorms()
		set, worst := p.workingSet(norms)
		if worst <= tol {
			return true, ctx.Err()
		}
		size := float64(len(set))
		if err := limit.Check(8*4*size*size*Folds, "Newton's method on %d terms", len(set)); err != nil {
			return false, err
		}
		p.iterations++
		step := p.direction(ctx, set, norms, max(tol/4, worst*min(forcing, worst)))
		if !p.search(ctx, set, step) {
			return true, ctx.Err()
		}
	}
	return false, ctx.Err()
}

// workingSet returns the rows in use and those that most want to be, and the largest violation of optimality.
func (p *rowWeights) workingSet(norms []float64) (set []int, worst float64) {
	var entering []int
	for j, norm := range norms {
		excess := norm/p.w[j] - 1
		if p.d[j] > 0 {
			set = append(set, j)
			excess = math.Abs(excess)
		} else if excess > 0 {
			entering = append(entering, j)
		}
		worst = max(worst, excess)
	}
	slices.SortStableFunc(entering, func(i, j int) int { return cmp.Compare(norms[j]/p.w[j], norms[i]/p.w[i]) })
	return append(set, entering[:min(len(entering), maxBlock+len(set)/2)]...), worst
}

// hessian returns that of F on the set: the elementwise product of A' K^-1 A and C C'.
func (p *rowWeights) hessian(ctx context.Context, set []int) block {
	whitened := blockOf(p.columns.take(set).view().T())
	p.factor.Whiten(whitened.Matrix, len(set))
	H := gramOf(ctx, blockOf(whitened.view().T()))
	alike := gramOf(ctx, p.c.take(set))
	simd.Mul(H.Data, H.Data, alike.Data)
	for i := range set {
		for k, h := range H.row(i)[i:] {
			H.row(i + k)[i] = h
		}
	}
	return H
}

// gramOf returns the upper triangle of a a'.
func gramOf(ctx context.Context, a block) block {
	g := newBlock(a.rows, a.rows)
	linalg.AddGram(ctx, g.Matrix, a.Matrix, a.rows, a.cols)
	return g
}

// direction returns a change in d on the set that keeps it from going negative, and along which F falls.
//
// It is Newton's for the equations w_j / |C_j| = 1, each of which is linear in its own d_j. Only if F would not fall
// is it Newton's for F itself, which can at most add half to a weight that is far too small.
func (p *rowWeights) direction(ctx context.Context, set []int, norms []float64, tol float64) []float64 {
	q := quadratic{H: p.hessian(ctx, set)}
	var secular, descent []float64
	for _, j := range set {
		norm, w := norms[j], p.w[j]
		secular = append(secular, norm*norm*(norm/w-1))
		descent = append(descent, (norm-w)*(norm+w)/2)
		q.lower = append(q.lower, -p.d[j])
		q.tolerances = append(q.tolerances, tol*norm*norm)
	}
	if step := q.minimise(ctx, secular); simd.Dot(step, descent) > 0 {
		return step
	}
	return q.minimise(ctx, descent)
}

// search moves d along a step, halved until F falls, and reports whether it did. With primes for the new point,
//
//	F' - F = sum (d'_j - d_j) (w_j^2 - C_j . C'_j) / 2,
//
// which keeps its digits where F itself would not.
func (p *rowWeights) search(ctx context.Context, set []int, step []float64) bool {
	const (
		mostHalvings = 20
		// trusted is the change in a weight, relatively, below which F is as good as quadratic in it.
		trusted = 1e-6
	)
	columns := p.columns.take(set)
	for range mostHalvings {
		d := slices.Clone(p.d)
		lost := p.c.take(set)
		for i, j := range set {
			d[j] = max(0, d[j]+step[i])
			simd.Scale(lost.row(i), lost.row(i), p.d[j]-d[j])
		}
		if slices.Equal(d, p.d) || ctx.Err() != nil {
			break
		}
		gram := weightedGram(ctx, p.columns, d, set)
		p.factor.FactorAtLeast(gram.Matrix, p.lambda)
		dy, dc := p.increments(ctx, product(ctx, lost.view().T(), columns.view()))
		rise := 0.0
		for _, j := range set {
			// Rounding in the large rows must not hide the progress of the small ones.
			if change := d[j] - p.d[j]; math.Abs(change) > trusted*p.d[j] {
				c := p.c.row(j)
				rise += change * (p.w[j]*p.w[j] - simd.Dot(c, c) - simd.Dot(c, dc.row(j)))
			}
		}
		if rise <= 0 {
			p.d, p.gram = d, gram
			p.advance(dy, dc)
			return true
		}
		simd.Scale(step, step, 0.5)
	}
	if ctx.Err() == nil {
		p.factor.FactorAtLeast(p.gram.Matrix, p.lambda)
	}
	return false
}

// weightedGram returns the upper triangle of A D A', where d is zero outside the set.
func weightedGram(ctx context.Context, columns block, d []float64, set []int) block {
	some := columns.take(set)
	for i, j := range set {
		simd.Scale(some.row(i), some.row(i), math.Sqrt(d[j]))
	}
	return gramOf(ctx, blockOf(some.view().T()))
}
