package formula

import (
	"math"
	"slices"
)

// Differentiate returns the formula of what f does to z, with a slope by the chain rule. At a kink the slope is
// PyTorch's: zero for an absolute value, and the mean of both sides for a minimum or maximum. A branch that is not
// chosen has no part in it, even if that is not finite.
func Differentiate(f func(z *Term) *Term) *Formula {
	return Trace(func(z *Term) (value, slope *Term) { return f(z), nil }).Value.Differentiated()
}

// Differentiated is Differentiate for a term that has been traced already.
func (t *Term) Differentiated() *Formula {
	d := differentiator{t.formula, map[*Term]Operand{}}
	slope := d.term(d.slope(t))
	return &Formula{Terms: slices.Clone(d.Terms), Value: t, Slope: slope}
}

// A differentiator keeps a constant slope as a float64, so that zeros and ones cost no terms.
type differentiator struct {
	*Formula
	slopes map[*Term]Operand
}

func (d differentiator) slope(t *Term) Operand {
	if d.slopes[t] == nil {
		d.slopes[t] = d.derive(t)
	}
	return d.slopes[t]
}

func (d differentiator) derive(t *Term) Operand {
	switch t.Op {
	case Input:
		return 1.0
	case Constant, Given:
		return 0.0
	case Select:
		return d.choose(t.Args[0], t.Args[1], d.slope(t.Args[2]), d.slope(t.Args[3]))
	}
	if len(t.Args) == 2 {
		return d.deriveBinary(t)
	}
	a := t.Args[0]
	da := d.slope(a)
	if da == 0.0 {
		return 0.0
	}
	switch t.Op {
	case Abs:
		return d.choose(a, 0, d.product(da, -1.0), d.choose(0, a, da, 0.0))
	case Sqrt:
		return d.unlessFlat(da, d.term(d.product(da, 0.5)).Div(t))
	case Exp:
		return d.product(da, t)
	case Expm1:
		return d.product(da, a.Exp())
	case Log:
		return d.term(da).Div(a)
	case Log1p, Log1pUnit:
		return d.term(da).Div(a.Add(1))
	case Tanh:
		return d.product(da, t.SubFrom(1).Mul(t.Add(1)))
	case Sin:
		return d.product(da, a.Cos())
	default: // Cos
		return d.product(d.product(da, -1.0), a.Sin())
	}
}

func (d differentiator) deriveBinary(t *Term) Operand {
	a, b := t.Args[0], t.Args[1]
	da, db := d.slope(a), d.slope(b)
	if da == 0.0 && db == 0.0 {
		return 0.0
	}
	switch t.Op {
	case Add:
		return d.sum(da, db)
	case Sub:
		return d.difference(da, db)
	case Mul:
		return d.sum(d.product(da, plain(b)), d.product(plain(a), db))
	case Div:
		slope := d.term(d.difference(da, d.product(t, db))).Div(b)
		if steepness, varies := db.(*Term); varies && slices.ContainsFunc(d.Terms[:b.Index+1], growsFast) {
			// Where the divisor overflows, as in x / (1 + exp(-x)), the quotient is flat.
			return magnitude(steepness).Below(math.Inf(1), slope, 0)
		}
		return slope
	case Min:
		return d.choose(a, b, da, d.choose(b, a, db, d.product(d.sum(da, db), 0.5)))
	case Max:
		return d.choose(a, b, db, d.choose(b, a, da, d.product(d.sum(da, db), 0.5)))
	default: // Pow
		var slope Operand = 0.0
		if da != 0.0 {
			lower := a.Pow(d.difference(plain(b), 1.0))
			slope = d.unlessFlat(da, d.product(d.product(da, plain(b)), lower))
		}
		if db != 0.0 {
			slope = d.sum(slope, d.product(db, t.Mul(a.Log())))
		}
		return slope
	}
}

// magnitude returns |t|, with no step for that where t is plus or minus an exponential.
func magnitude(t *Term) *Term {
	if c, rest := factor(t); math.Abs(c) == 1 && rest.Op == Exp {
		return rest
	}
	return t.Abs()
}

func growsFast(t *Term) bool { return t.Op == Exp || t.Op == Expm1 || t.Op == Pow }

// unlessFlat is the slope of a root, but zero where the slope of its argument is, as in sqrt(max(x, 0)) below zero.
func (d differentiator) unlessFlat(inner, slope Operand) Operand {
	if t, varies := inner.(*Term); varies {
		return t.Abs().Above(0, slope, 0)
	}
	return slope
}

// plain returns a constant as a float64, and any other term as it is.
func plain(t *Term) Operand {
	if t.Op == Constant {
		return t.Number
	}
	return t
}

func numbers(a, b Operand) (x, y float64, both bool) {
	x, first := a.(float64)
	y, second := b.(float64)
	return x, y, first && second
}

func (d differentiator) sum(a, b Operand) Operand {
	switch x, y, both := numbers(a, b); {
	case both:
		return x + y
	case a == 0.0:
		return b
	case b == 0.0:
		return a
	}
	return d.term(a).Add(b)
}

func (d differentiator) difference(a, b Operand) Operand {
	if y, constant := b.(float64); constant {
		return d.sum(a, -y)
	}
	if a == 0.0 {
		return d.product(b, -1.0)
	}
	return d.term(a).Sub(b)
}

// product gathers constant factors, so that signs which cancel cost nothing.
func (d differentiator) product(a, b Operand) Operand {
	x, s := factor(a)
	y, t := factor(b)
	switch {
	case x == 0 || y == 0:
		return 0.0
	case s == nil && t == nil:
		return x * y
	case s == nil:
		s = t
	case t != nil:
		s = s.Mul(t)
	}
	if x*y == 1 {
		return s
	}
	return s.Mul(x * y)
}

// factor splits an operand into a number and a term, which is nil for a constant.
func factor(a Operand) (float64, *Term) {
	t, varies := a.(*Term)
	switch {
	case !varies:
		return a.(float64), nil
	case t.Op == Mul && t.Args[1].Op == Constant:
		return t.Args[1].Number, t.Args[0]
	}
	return 1, t
}

// choose returns then where a < b, and otherwise elsewhere.
func (d differentiator) choose(a, b, then, otherwise Operand) Operand {
	if then == otherwise {
		return then
	}
	return d.term(a).Below(b, then, otherwise)
}
