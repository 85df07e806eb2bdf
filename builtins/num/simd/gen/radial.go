package main

// radial has the covariances of Gaussian processes, as functions of the squared distance.
var radial = []kernel{
	radialKernel("Gaussian", "exp(-z / 2)", func(z *node) (value, slope *node) {
		value = decay(z.mul(0.5))
		return value, value
	}),
	radialKernel("Matern32", "(1 + s) exp(-s), with s = sqrt(3 |z|),", func(z *node) (value, slope *node) {
		s := z.abs().mul(3).sqrt()
		e := decay(s)
		return s.fma(e, e), e.mul(3)
	}),
	radialKernel("Matern52", "(1 + s + s^2 / 3) exp(-s), with s = sqrt(5 |z|),", func(z *node) (value, slope *node) {
		square := z.abs().mul(5)
		s := square.sqrt()
		e := decay(s)
		first := s.fma(e, e)
		return square.mul(1.0/3).fma(e, first), first.mul(5.0 / 3)
	}),
}

func radialKernel(name, formula string, f func(z *node) (value, slope *node)) kernel {
	doc := "replaces z by " + formula + " and sets slope to -2 times its derivative."
	return kernel{name, "z slope", "", doc, func(p *program) {
		value, slope := f(p.get("z"))
		p.set("z", value)
		p.set("slope", slope)
	}}
}

// decay returns exp(-x), which it keeps clear of the slow numbers below the normal ones.
func decay(x *node) *node { return exp(x.atMost(pick(x.p, 80.0, 700.0)).mul(-1)) }
