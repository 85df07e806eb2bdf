package main

import (
	"math"
	"slices"
)

// Elementary functions, from argument reduction and Taylor series. Each series stops at the first
// term below the precision's rounding error on the reduced range.

// horner returns the polynomial in x with the given number of terms, whose kth coefficient is c(k).
func horner(x *node, terms int, c func(k int) float64) *node {
	sum := x.fma(c(terms-1), c(terms-2))
	for k := terms - 3; k >= 0; k-- {
		sum = sum.fma(x, c(k))
	}
	return sum
}

func factorial(k int) float64 { return math.Gamma(float64(k + 1)) }

// rounder is the number whose addition rounds a small value to an integer and leaves that integer in
// the low bits of the sum.
func (p *program) rounder() float64 { return math.Ldexp(1.5, p.mantissa()) }

func (p *program) exponentBias() float64 { return pick(p, 127.0, 1023.0) }

// split returns a constant, given as an unevaluated sum of doubles, as a sum of count numbers of the
// program's precision.
func (p *program) split(count int, doubles ...float64) []float64 {
	if p.size == 8 {
		return doubles
	}
	parts := make([]float64, count)
	rest := slices.Clone(doubles)
	for i := range parts {
		sum := 0.0
		for _, x := range rest {
			sum += x
		}
		parts[i] = float64(float32(sum))
		rest[0] -= parts[i]
	}
	return parts
}

// reduce returns x - n c, where c is the unevaluated sum of the parts, to more than the working precision.
func reduce(x, n *node, parts []float64) *node {
	for _, part := range parts {
		x = n.fma(-part, x)
	}
	return x
}

// expRange returns the arguments between which exp is a normal number, with a little to spare.
func (p *program) expRange() (lo, hi float64) { return pick(p, -87.0, -708.0), pick(p, 88.0, 709.0) }

// expParts returns scale and e with exp(x) = scale (1 + e), for x clamped to expRange.
func expParts(x *node) (scale, e *node) {
	p := x.p
	lo, hi := p.expRange()
	x = x.atLeast(lo).atMost(hi)
	biased := x.fma(math.Log2E, p.rounder()+p.exponentBias())
	r := reduce(x, biased.sub(p.rounder()+p.exponentBias()), p.split(2, math.Ln2, 2.3190468138462996e-17))
	tail := horner(r, pick(p, 6, 12), func(k int) float64 { return 1 / factorial(k+2) })
	return biased.shift(p.mantissa()), tail.mul(r).fma(r, r)
}

func exp(x *node) *node {
	scale, e := expParts(x)
	return scale.fma(e, scale)
}

func expm1(x *node) *node {
	scale, e := expParts(x)
	return scale.fma(e, scale.sub(1))
}

// twiceAtanh returns log((1+s)/(1-s)) from the given number of terms after the first.
func twiceAtanh(s *node, terms int) *node {
	s2 := s.mul(s)
	tail := horner(s2, terms, func(k int) float64 { return 2 / float64(2*k+3) })
	return tail.mul(s2).fma(s, s.add(s))
}

// logarithm is right for positive normal numbers.
func logarithm(x *node) *node {
	p := x.p
	whole := math.Ldexp(1, p.mantissa())
	e := x.shift(-p.mantissa()).or(whole).sub(whole + p.exponentBias())
	m := x.and(p.pattern(1<<p.mantissa() - 1)).or(1)
	e = m.above(math.Sqrt2, e.add(1), e)
	m = m.above(math.Sqrt2, m.mul(0.5), m)
	return e.fma(math.Ln2, twiceAtanh(m.sub(1).div(m.add(1)), pick(p, 4, 10)))
}

func tanh(x *node) *node {
	e := expm1(x.abs().mul(-2))
	return e.div(e.add(2)).abs().or(x.sign())
}

// sineRange is the largest argument that sinCos reduces accurately.
func (p *program) sineRange() float64 { return pick(p, 1e4, 1e9) }

// halfPi is pi/2 to 160 bits.
var halfPi = []float64{math.Pi / 2, 6.123233995736766e-17, -1.4973849048591698e-33}

// sinCos returns a function that gives sin(x + quarter pi/2), with a small relative error even near its zeros.
func sinCos(x *node) func(quarter int) *node { return sinCosBy(x, x.p.split(3, halfPi...)) }

// activationSinCos is sinCos with only a double's pi/2 in single precision, which leaves a small absolute error.
// Trained networks depend on its bits.
func activationSinCos(x *node) func(quarter int) *node {
	return sinCosBy(x, pick(x.p, x.p.split(3, math.Pi/2), halfPi))
}

func sinCosBy(x *node, quarterTurn []float64) func(quarter int) *node {
	p := x.p
	turns := x.fma(2/math.Pi, p.rounder())
	r := reduce(x, turns.sub(p.rounder()), quarterTurn)
	r = r.atLeast(-1).atMost(1) // keeps the result bounded beyond sineRange
	r2 := r.mul(r)
	alternate := func(k int) float64 { return float64(1 - 2*(k%2)) }
	sin := horner(r2, pick(p, 4, 8), func(k int) float64 { return -alternate(k) / factorial(2*k+3) }).mul(r2).fma(r, r)
	cos := horner(r2, pick(p, 6, 9), func(k int) float64 { return alternate(k) / factorial(2*k) })
	return func(quarter int) *node {
		q := turns.add(quarter)
		odd := q.shift(8*p.size - 1).or(1) // -1 or 1
		return odd.below(0, cos, sin).xor(q.shift(8*p.size - 2).sign())
	}
}

// log1p adds back what rounding 1 + x lost.
func log1p(x *node) *node {
	u := x.add(1)
	return logarithm(u).add(x.sub(u.sub(1)).div(u))
}

// arctanRatio returns the angle of the point (b, a), for a and b that are not negative. It turns the point by a
// multiple of pi/4 to within pi/8 of the axis.
func arctanRatio(a, b *node) *node {
	p := a.p
	low, high := b.mul(math.Sqrt2-1), b.mul(math.Sqrt2+1)
	t := a.below(low, a, a.above(high, b.mul(-1), a.sub(b))).div(a.below(low, b, a.above(high, a, a.add(b))))
	turn := a.below(low, 0, a.above(high, math.Pi/2, math.Pi/4))
	t2 := t.mul(t)
	tail := horner(t2, pick(p, 8, 20), func(k int) float64 { return float64(2*(k%2)-1) / float64(2*k+3) })
	return tail.mul(t2).fma(t, t).add(turn)
}

// cathetus returns sqrt(1 - x^2).
func cathetus(x *node) *node { return x.from(1).mul(x.add(1)).sqrt() }

// power is right to about |y| units in the last place, for a positive x. It carries the rounding errors of
// log(x) and of its product with y.
func power(x, y *node) *node {
	l := logarithm(x)
	product := y.mul(l)
	lost := x.fma(exp(l.mul(-1)), -1).fma(y, y.fma(l, product.mul(-1)))
	value := exp(product)
	return product.abs().below(pick(x.p, 80, 700), value.fma(lost, value), math.NaN())
}
