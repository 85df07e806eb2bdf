package dnn

import (
	"slices"

	"ersatz/builtins/num/simd"
)

// minSpan is the fewest samples that a pass has room for. It is enough to amortise loading each weight
// and summing each gradient across the vector lanes.
const minSpan = 192

// A pass takes a span of samples through a network and back, in memory that stays in cache.
//
// Every buffer has a row per unit and a column per sample, so vectors run across samples and no width is
// wasted on padding. A last row of ones makes the bias a weight like any other. With ReLU, units that
// are zero on the whole span drop out of the products that follow, which is exact.
type pass[T simd.Float] struct {
	Architecture
	offsets  []int
	activate func(z, slope []T) // nil where ReLU is fused into the product
	n        int                // columns in use, padded to whole vectors

	values []simd.Matrix[T] // the input of each layer, and last the output
	slopes []simd.Matrix[T] // the activation's derivative at values
	live   [][]int32        // the rows of values that are not all zero
	flags  []int32
	loss   func(predicted, want, slope []T) // nil for the squared error
	losses []T
	ahead  *simd.Prefetcher[T] // nil where the network fits in cache
	// The loss's gradient by the current layer's output and by its input, and by the output of a residual block.
	delta, nextDelta, skipDelta simd.Matrix[T]
}

// spanFor returns how many samples a pass should take: as many as keep a small network in the
// first-level cache, in equal shares of m.
func spanFor[T simd.Float](arch Architecture, m int) int {
	const cacheLines = 512
	panel := 4 * simd.Pad[T](1)
	span := max(minSpan, cacheLines*simd.Pad[T](1)/(arch.Units()+2*slices.Max(arch.Sizes))/panel*panel)
	passes := (m + span - 1) / span
	if passes > 1 {
		passes += passes % 2 // an even number shares out better
	}
	return min(((m+passes-1)/passes+panel-1)/panel*panel, simd.Pad[T](m))
}

func newPass[T simd.Float](arch Architecture, span int) *pass[T] {
	stride := simd.Pad[T](span + 1) // the extra line keeps rows from sharing cache sets
	widest := slices.Max(arch.Sizes[1:])
	space := simd.Make[T]((2*arch.Units() + 3*widest) * stride)
	buffer := func(rows int) simd.Matrix[T] {
		data := space[:rows*stride]
		space = space[len(data):]
		return simd.Matrix[T]{Data: data, Stride: stride}
	}
	p := &pass[T]{Architecture: arch, offsets: arch.Offsets(), flags: make([]int32, widest)}
	p.delta = buffer(widest)
	p.nextDelta = buffer(widest)
	secondLevelCache := (1 << 14) * simd.Pad[T](1) // the elements in a megabyte
	if 2*arch.Count()+arch.Units()*stride > secondLevelCache {
		p.ahead = &simd.Prefetcher[T]{}
	}
	if arch.Residual {
		p.skipDelta = buffer(widest)
	}
	if arch.Activation != ReLU || arch.Residual {
		p.activate = simd.Activator[T](arch.Activation.definition())
	}
	for l, size := range arch.Sizes {
		p.values = append(p.values, buffer(size+1))
		simd.Fill(p.values[l].Row(size, stride), 1)
		p.live = append(p.live, slices.Clone(simd.All(size+1)))
		if p.activate != nil {
			p.slopes = append(p.slopes, buffer(size))
		}
	}
	return p
}

// layer returns the part of the parameters, or of their gradient, that belongs to layer l.
func (p *pass[T]) layer(params []T, l int) []T { return params[p.offsets[l]:p.offsets[l+1]] }

// input returns the row for coordinate j of the next count samples, for the caller to fill.
func (p *pass[T]) input(j, count int) []T { return p.values[0].Row(j, count) }

// output returns the network's output i for the count samples.
func (p *pass[T]) output(i, count int) []T { return p.values[p.Layers()].Row(i, count) }

// forward evaluates the network on the first count columns of the input.
func (p *pass[T]) forward(params []T, count int) {
	p.n = simd.Pad[T](count)
	for j := 0; j < p.Inputs() && count < p.n; j++ {
		// Padding repeats a sample, so that it wakes no unit.
		row := p.input(j, p.n)
		simd.Fill(row[count:], row[0])
	}
	var product simd.Product[T]
	product.ColStride = 1
	product.N = p.n
	product.Ahead = p.ahead
	for l := range p.Layers() {
		inputs, outputs := p.Sizes[l], p.Sizes[l+1]
		hidden := l < p.Layers()-1
		product.A = params[p.offsets[l]:]
		product.RowStride = inputs + 1
		product.Rows = simd.All(outputs)
		product.Terms = p.live[l]
		product.B = p.values[l]
		product.C = p.values[l+1]
		product.Finish = simd.Store
		if hidden && p.ahead != nil {
			p.ahead.Want(p.layer(params, l+1), p.values[l+2].Data, nil)
		}
		if hidden && p.activate == nil {
			product.Finish = simd.ReLU
			product.Live = p.flags[:outputs]
			clear(product.Live)
			product.Run()
			p.live[l+1] = liveRows(p.live[l+1], product.Live)
			continue
		}
		if !hidden {
			product.Run()
			continue
		}
		const cachedRows = 12 // so few that they are activated while still in the first-level cache
		for rows := range slices.Chunk(product.Rows, cachedRows) {
			product.Rows = rows
			product.Run()
			for _, i := range rows {
				row := product.C.Row(int(i), p.n)
				p.activate(row, p.slopes[l+1].Row(int(i), p.n))
				if p.Skips(l) {
					simd.Add(row, row, product.B.Row(int(i), p.n))
				}
			}
		}
	}
}

// liveRows lists the flagged rows and then the row of ones, in the memory of an earlier list.
func liveRows(list, flags []int32) []int32 {
	list = list[:len(flags)+1]
	k := 0
	for i, flag := range flags {
		list[k] = int32(i)
		k += int(uint32(flag|-flag) >> 31) // no branch, since flags are hard to predict
	}
	list[k] = int32(len(flags))
	return list[:k+1]
}

// residual returns the sum of squared errors of output i, and starts backward with scale times the errors.
func (p *pass[T]) residual(i int, want []T, scale T) float64 {
	row := p.delta.Row(i, p.n)
	clear(row[len(want):])
	return float64(simd.Residual(row[:len(want)], p.output(i, len(want)), want, scale))
}

// selectOutput starts backward on the gradient of one output.
func (p *pass[T]) selectOutput(output int) {
	for i := range p.Outputs() {
		clear(p.delta.Row(i, p.n))
	}
	simd.Fill(p.delta.Row(output, p.n), 1)
}

// backward carries p.delta back through the network. For each layer, last first, it calls visit with
// the gradient by that layer's affine output, in which only the listed rows are valid; the others are zero.
func (p *pass[T]) backward(params []T, visit func(l int, delta simd.Matrix[T], rows []int32)) {
	var product simd.Product[T]
	product.RowStride = 1
	product.N = p.n
	product.Ahead = p.ahead
	rows := simd.All(p.Outputs())
	for l := p.Layers() - 1; ; l-- {
		visit(l, p.delta, rows)
		if l == 0 {
			return
		}
		product.A = params[p.offsets[l]:]
		product.ColStride = p.Sizes[l] + 1
		product.Terms = rows
		product.B = p.delta
		product.C = p.nextDelta
		product.Rows = p.live[l][:len(p.live[l])-1]
		switch {
		case len(rows) == 0: // a dead layer lets nothing through
			continue
		case p.activate == nil:
			product.Finish, product.Aux = simd.Gate, p.values[l].Data
			product.Run()
		case !p.Residual:
			product.Finish, product.Aux = simd.Times, p.slopes[l].Data
			product.Run()
		default:
			product.C = p.skipDelta
			product.Finish = simd.Store
			if p.Skips(l) {
				product.Finish = simd.Accumulate
			}
			product.Run()
			for i := range p.Sizes[l] {
				simd.Mul(p.nextDelta.Row(i, p.n), p.skipDelta.Row(i, p.n), p.slopes[l].Row(i, p.n))
			}
		}
		p.delta, p.nextDelta = p.nextDelta, p.delta
		rows = product.Rows
	}
}

// addGradient runs backward and adds the gradient by the parameters to g, which it first clears if told to.
func (p *pass[T]) addGradient(g, params []T, fresh bool) {
	p.backward(params, func(l int, delta simd.Matrix[T], rows []int32) {
		layer := simd.Matrix[T]{Data: p.layer(g, l), Stride: p.Sizes[l] + 1}
		if fresh {
			clear(layer.Data)
		}
		if l > 0 && p.ahead != nil {
			p.ahead.Want(p.layer(params, l), p.layer(g, l-1), p.values[l-1].Data)
		}
		simd.Dots(layer, delta, p.values[l], rows, p.live[l], p.n, p.ahead)
	})
}
