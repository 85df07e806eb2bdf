package emulate

import (
	"cmp"
	"slices"
)

// A form is an affine function of the units of the newest layer.
type form struct {
	terms []term
	bias  float64
}

type term struct {
	unit   int32
	weight float64
}

// plus returns f + c g.
func (f form) plus(c float64, g form) form {
	sum := form{slices.Grow(slices.Clone(f.terms), len(g.terms)), f.bias}
	sum.add(c, g)
	return sum
}

func (f *form) add(c float64, g form) {
	for _, t := range g.terms {
		f.terms = append(f.terms, term{t.unit, c * t.weight})
	}
	f.bias += c * g.bias
}

func (f form) times(c float64) form { return form{}.plus(c, f) }
func (f form) shift(c float64) form { return form{f.terms, f.bias + c} }

// A builder makes a network layer by layer.
type builder struct {
	Network
	levels int // of each squaring
}

func (b *builder) newLayer() { b.Layers = append(b.Layers, Layer{Starts: []int32{0}}) }

// unit adds a unit with the input f to the newest layer, and returns its output.
func (b *builder) unit(f form) form {
	l := &b.Layers[len(b.Layers)-1]
	terms := slices.Clone(f.terms)
	slices.SortStableFunc(terms, func(s, t term) int { return cmp.Compare(s.unit, t.unit) })
	for i, t := range terms {
		if i > 0 && t.unit == terms[i-1].unit {
			l.Weights[len(l.Weights)-1] += t.weight
		} else {
			l.Columns = append(l.Columns, t.unit)
			l.Weights = append(l.Weights, t.weight)
		}
	}
	l.Starts = append(l.Starts, int32(len(l.Columns)))
	l.Biases = append(l.Biases, f.bias)
	return form{terms: []term{{int32(len(l.Biases) - 1), 1}}}
}

// multiply adds the layers that form the products of pairs of values in [-1, 1], each within 4^-(levels+1).
// It carries other such values through them, and updates those in place.
//
// xy is the difference of the squares of (x + y)/2 and (x - y)/2. Yarotsky's square of t in [0, 1] is t less
// the sum over k of g_k(t) / 4^k, where g_k is a tent map applied k times.
func (b *builder) multiply(pairs [][2]form, carried []form) []form {
	const lift = 2 // keeps a carried value positive, so that a ReLU leaves it alone
	tents, squares := make([]form, 2*len(pairs)), make([]form, 2*len(pairs))
	b.newLayer()
	for i := range tents {
		x, y := pairs[i/2][0], pairs[i/2][1]
		half := x.times(0.5).plus(0.5-float64(i%2), y)
		tents[i] = b.unit(half).plus(1, b.unit(half.times(-1)))
		squares[i] = tents[i]
	}
	for i, f := range carried {
		carried[i] = b.unit(f.shift(lift))
	}
	scale := 1.0
	for range b.levels {
		scale /= 4
		b.newLayer()
		for i, t := range tents {
			tents[i] = b.unit(t).times(2).plus(-4, b.unit(t.shift(-0.5)))
			squares[i] = b.unit(squares[i]).plus(-scale, tents[i])
		}
		for i, f := range carried {
			carried[i] = b.unit(f)
		}
	}
	for i, f := range carried {
		carried[i] = f.shift(-lift)
	}
	products := make([]form, len(pairs))
	for i := range products {
		products[i] = squares[2*i].plus(-1, squares[2*i+1])
	}
	return products
}
