package main

import (
	"math"
	"slices"
)

// kernels lists the element-wise kernels.
var kernels = slices.Concat(arithmetic, elementary, activations, optimisers, radial)

func binaryKernel(name, formula string, f func(x, y *node) *node) kernel {
	return kernel{name, "dst x y", "", "sets dst to " + formula + ".", func(p *program) {
		p.set("dst", f(p.get("x"), p.get("y")))
	}}
}

func unaryKernel(name, doc string, f func(x *node) *node) kernel {
	return kernel{name, "dst x", "", doc, func(p *program) { p.set("dst", f(p.get("x"))) }}
}

// unlessNaN returns then where x is a number, and otherwise where it is NaN.
func unlessNaN(x *node, then, otherwise any) *node { return x.abs().above(-1, then, otherwise) }

// ordered is 1 where neither x nor y is NaN, and 0 elsewhere.
func ordered(x, y *node) *node { return unlessNaN(x, unlessNaN(y, 1, 0), 0) }

var arithmetic = []kernel{
	binaryKernel("Add", "x + y", func(x, y *node) *node { return x.add(y) }),
	binaryKernel("Sub", "x - y", func(x, y *node) *node { return x.sub(y) }),
	binaryKernel("Mul", "x y", func(x, y *node) *node { return x.mul(y) }),
	binaryKernel("Div", "x / y", func(x, y *node) *node { return x.div(y) }),
	binaryKernel("Less", "1 where x < y and to 0 elsewhere", func(x, y *node) *node { return x.below(y, 1, 0) }),
	binaryKernel("LessEqual", "1 where x <= y and to 0 elsewhere", func(x, y *node) *node {
		return x.above(y, 0, ordered(x, y))
	}),
	binaryKernel("Equal", "1 where x = y and to 0 elsewhere", func(x, y *node) *node {
		return x.above(y, 0, x.below(y, 0, ordered(x, y)))
	}),
	binaryKernel("Min", "the lesser of x and y, or to NaN if either is", func(x, y *node) *node {
		return unlessNaN(x, y.atMost(x), x)
	}),
	binaryKernel("Max", "the greater of x and y, or to NaN if either is", func(x, y *node) *node {
		return unlessNaN(x, y.atLeast(x), x)
	}),
	{"Select", "dst mask x y", "", "sets dst to x where mask is positive and to y elsewhere.", func(p *program) {
		p.set("dst", p.get("mask").above(0, p.get("x"), p.get("y")))
	}},
	unaryKernel("Abs", "sets dst to |x|.", (*node).abs),
	unaryKernel("Sqrt", "sets dst to the square root of x.", (*node).sqrt),
	{"Scale", "dst x", "a", "sets dst to a x.", func(p *program) {
		p.set("dst", p.get("x").mul(p.get("a")))
	}},
	{"Axpy", "dst x", "a", "adds a x to dst.", func(p *program) {
		p.set("dst", p.get("x").fma(p.get("a"), p.get("dst")))
	}},
	{"MulAdd", "dst x y", "", "adds x y to dst.", func(p *program) {
		p.set("dst", p.get("x").fma(p.get("y"), p.get("dst")))
	}},
	{"Recur", "dst x p q", "a b", "sets dst to a x p + b q, a step of a three-term recurrence.", func(p *program) {
		p.set("dst", p.get("x").mul(p.get("a")).fma(p.get("p"), p.get("q").mul(p.get("b"))))
	}},
	{"Rotate", "x y", "c s", "sets (x, y) to (c x + s y, c y - s x).", func(p *program) {
		x, y, c, s := p.get("x"), p.get("y"), p.get("c"), p.get("s")
		p.set("x", x.fma(c, y.mul(s)))
		p.set("y", y.mul(c).sub(x.mul(s)))
	}},
	{"Sum", "x", "", "returns the sum of x.", func(p *program) { p.sum = p.get("x") }},
	{"Dot", "x y", "", "returns the sum of x y.", func(p *program) { p.sum = p.get("x").mul(p.get("y")) }},
	{"Residual", "dst x y", "a", "sets dst to a (x - y) and returns the sum of (x - y)^2.", func(p *program) {
		r := p.get("x").sub(p.get("y"))
		p.set("dst", r.mul(p.get("a")))
		p.sum = r.mul(r)
	}},
}

// guarded is a function that is accurate between two bounds and gives NaN elsewhere. The kernel's sum
// tells its caller whether any element needs the slow path.
func guarded(name, what string, bounds func(p *program) (lo, hi float64), f func(x *node) *node) kernel {
	doc := "sets dst to " + what + ", or to NaN where x is out of range, and returns the sum of dst."
	return kernel{name, "dst x", "", doc, func(p *program) {
		x := p.get("x")
		lo, hi := bounds(p)
		p.sum = x.above(lo, x.below(hi, f(x), math.NaN()), math.NaN())
		p.set("dst", p.sum)
	}}
}

// keepingZero makes a function that passes through the origin give -0 at -0.
func keepingZero(f func(x *node) *node) func(x *node) *node {
	return func(x *node) *node {
		y := f(x)
		return x.abs().above(0, y, x)
	}
}

func sineBounds(p *program) (lo, hi float64) { return -p.sineRange(), p.sineRange() }

func within(lo, hi float64) func(*program) (float64, float64) {
	return func(*program) (float64, float64) { return lo, hi }
}

const powerDoc = "sets dst to x^y, or to NaN if y is whole or either is out of range, and returns the sum of dst."

func guardedPower(p *program) {
	const largestExponent = 8 // power loses about |y| units in the last place
	lo, hi := pick(p, 1e-37, 1e-300), pick(p, 1e37, 1e300)
	x, y := p.get("x"), p.get("y")
	value := x.above(lo, x.below(hi, power(x, y), math.NaN()), math.NaN())
	fraction := y.add(p.rounder()).sub(p.rounder()).sub(y).abs()
	p.sum = y.abs().below(largestExponent, fraction.above(0, value, math.NaN()), math.NaN())
	p.set("dst", p.sum)
}

var elementary = []kernel{
	guarded("fastExpm1", "exp(x) - 1", within(-80, 80), keepingZero(expm1)),
	guarded("fastLog1p", "log(1 + x)", within(-1, 1e30), keepingZero(log1p)),
	guarded("fastSinh", "sinh(x)", within(-80, 80), func(x *node) *node {
		e := expm1(x.abs())
		return e.div(e.add(1)).add(e).mul(0.5).or(x.sign())
	}),
	guarded("fastCosh", "cosh(x)", within(-80, 80), func(x *node) *node {
		e := exp(x)
		return e.into(1).add(e).mul(0.5)
	}),
	guarded("fastTan", "tan(x)", sineBounds, keepingZero(func(x *node) *node {
		shifted := sinCos(x)
		return shifted(0).div(shifted(1))
	})),
	guarded("fastArctan", "arctan(x)", within(-1e30, 1e30), func(x *node) *node {
		return arctanRatio(x.abs(), x.p.num(1)).or(x.sign())
	}),
	guarded("fastArcsin", "arcsin(x)", within(-1, 1), func(x *node) *node {
		return arctanRatio(x.abs(), cathetus(x)).or(x.sign())
	}),
	guarded("fastArccos", "arccos(x)", within(-1, 1), func(x *node) *node {
		angle := arctanRatio(cathetus(x), x.abs())
		return x.below(0, angle.from(math.Pi), angle)
	}),
	{"fastPow", "dst x y", "", powerDoc, guardedPower},
	guarded("fastExp", "exp(x)", (*program).expRange, exp),
	guarded("fastLog", "log(x)", func(p *program) (lo, hi float64) {
		return math.Ldexp(1, 1-int(p.exponentBias())), math.Inf(1)
	}, logarithm),
	guarded("fastSin", "sin(x)", sineBounds, keepingZero(func(x *node) *node { return sinCos(x)(0) })),
	guarded("fastCos", "cos(x)", sineBounds, func(x *node) *node { return sinCos(x)(1) }),
	unaryKernel("Tanh", "sets dst to tanh(x).", tanh),
}

// optimiser is a kernel that takes one step from the weights w to next, given the gradient g. All share
// one signature: m and v are state, and a and b are scalars whose meaning the doc gives.
func optimiser(name, doc string, step func(p *program, w, g, rate *node) *node) kernel {
	return kernel{"Step" + name, "next w g m v", "rate a b", doc, func(p *program) {
		p.set("next", step(p, p.get("w"), p.get("g"), p.get("rate")))
	}}
}

// The constants of the paper's section A.2.
const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-7
)

// average moves the running average in a state slice towards x.
func average(state string, x *node, decay float64) *node {
	old := x.p.get(state)
	updated := x.sub(old).fma(1-decay, old)
	x.p.set(state, updated)
	return updated
}

var optimisers = []kernel{
	{"Penalize", "g w", "l1 l2", "adds the gradient of l1 |w| + l2 w^2 to g.", func(p *program) {
		w := p.get("w")
		sign := w.above(0, 1, w.below(0, -1, 0))
		p.set("g", sign.fma(p.get("l1"), w.add(w).fma(p.get("l2"), p.get("g"))))
	}},
	{"Penalty", "w", "l1 l2", "returns the sum of l1 |w| + l2 w^2.", func(p *program) {
		size := p.get("w").abs()
		p.sum = size.fma(p.get("l2"), p.get("l1")).mul(size)
	}},
	optimiser("Proximal", "takes a gradient step, shrinks it towards zero by a and scales it by b.\n"+
		"With a = 0 and b = 1 it is plain gradient descent.",
		func(p *program, w, g, rate *node) *node {
			moved := w.sub(g.mul(rate))
			return moved.abs().sub(p.get("a")).atLeast(0).or(moved.sign()).mul(p.get("b"))
		}),
	optimiser("Adam", "takes a step of Adam. The rate includes the first moment's bias correction, a is the\n"+
		"second moment's, and b scales the old weights for AdamW's decay.",
		func(p *program, w, g, rate *node) *node {
			m, v := average("m", g, beta1), average("v", g.mul(g), beta2)
			return w.mul(p.get("b")).sub(m.mul(rate).div(v.sqrt().fma(p.get("a"), epsilon)))
		}),
	optimiser("AdaMax", "takes a step of AdaMax. The rate includes the bias correction.",
		func(p *program, w, g, rate *node) *node {
			m, u := average("m", g, beta1), g.abs().add(epsilon).atLeast(p.get("v").mul(beta2))
			p.set("v", u)
			return w.sub(m.mul(rate).div(u))
		}),
	optimiser("Adagrad", "takes a step of Adagrad.", func(p *program, w, g, rate *node) *node {
		v := g.fma(g, p.get("v"))
		p.set("v", v)
		return w.sub(g.mul(rate).div(v.sqrt().add(epsilon)))
	}),
	optimiser("RMSProp", "takes a step of RMSProp with decay 0.9.", func(_ *program, w, g, rate *node) *node {
		return w.sub(g.mul(rate).div(average("v", g.mul(g), 0.9).sqrt().add(epsilon)))
	}),
}
