package dnn

import (
	"ersatz/builtins/num/formula"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// residuals computes a network's errors at fixed samples, and their derivatives, in double precision.
// The errors of output k come after all those of output k-1.
type residuals struct {
	Architecture
	samples[float64]
	span   int
	passes []*pass[float64] // one for each share of the samples
	// slopes, unless nil, are the errors of the derivatives of the one output. They come last, and have no gradient.
	slopes *differences
}

func newResiduals(arch Architecture, d Data) *residuals {
	r := &residuals{Architecture: arch}
	r.samples = newSamples[float64](d, simd.All(d.Len()))
	r.span = spanFor[float64](arch, d.Len())
	const mostShares = 8 // each has a gradient of its own to add up
	for range max(1, min(par.Count(r.len, r.span), mostShares, r.len*arch.Count()/parallelWork)) {
		r.passes = append(r.passes, newPass[float64](arch, r.span))
	}
	return r
}

// count returns the number of errors.
func (r *residuals) count() int {
	if r.slopes != nil {
		return r.len + len(r.slopes.Positions)
	}
	return r.len * r.Outputs()
}

// each takes every span of samples forward, and gives use its share, its first sample and their number.
func (r *residuals) each(params []float64, use func(share int, p *pass[float64], lo, count int)) {
	spans := par.Count(r.len, r.span)
	par.For(len(r.passes), func(share int) {
		p := r.passes[share]
		for i := share * spans / len(r.passes); i < (share+1)*spans/len(r.passes); i++ {
			lo := i * r.span
			count := min(r.span, r.len-lo)
			for j := range r.Inputs() {
				copy(p.input(j, count), r.x.Row(j, r.len)[lo:])
			}
			p.forward(params, count)
			use(share, p, lo, count)
		}
	})
}

// errors sets dst to the outputs less their targets, and returns the sum of their squares.
func (r *residuals) errors(dst, params []float64) float64 {
	r.each(params, func(_ int, p *pass[float64], lo, count int) {
		for k := range r.Outputs() {
			simd.Sub(dst[k*r.len+lo:][:count], p.output(k, count), r.y.Row(k, r.len)[lo:])
		}
	})
	if r.slopes != nil {
		r.slopes.errors(dst[r.len:], params)
	}
	return simd.Dot(dst, dst)
}

// useLoss makes gradient and meanLoss measure a formula in place of the squared error, unless that is nil.
func (r *residuals) useLoss(loss *formula.Formula) {
	for _, p := range r.passes {
		p.useLoss(loss)
	}
}

// addLosses adds those of a span that has gone forward to sum, and starts backward.
func (r *residuals) addLosses(sum float64, p *pass[float64], lo, count int, scale float64) float64 {
	var weights []float64
	if r.weights != nil {
		weights = r.weights[lo:][:count]
	}
	for k := range r.Outputs() {
		sum += p.measure(k, r.y.Row(k, r.len)[lo:][:count], weights, scale)
	}
	return sum
}

func (r *residuals) meanLoss(params []float64) float64 {
	if r.passes[0].loss == nil {
		return r.errors(make([]float64, r.count()), params) / float64(r.count())
	}
	sums := make([]float64, len(r.passes))
	r.each(params, func(share int, p *pass[float64], lo, count int) {
		sums[share] = r.addLosses(sums[share], p, lo, count, 0)
	})
	return simd.Sum(sums) / float64(r.count())
}

// gradient returns the sum of the losses, and sets g to scale times half its gradient.
func (r *residuals) gradient(g, params []float64, scale float64) float64 {
	sums := make([]float64, len(r.passes))
	parts := make([]float64, len(r.passes)*len(g))
	r.each(params, func(share int, p *pass[float64], lo, count int) {
		sums[share] = r.addLosses(sums[share], p, lo, count, scale)
		p.addGradient(parts[share*len(g):][:len(g)], params, false)
	})
	clear(g)
	for share := range r.passes {
		simd.Add(g, g, parts[share*len(g):])
	}
	return simd.Sum(sums)
}

// jacobian sets a row of dst for each parameter whose scale is not zero, in order, to the derivatives of
// the errors by it, times that scale.
func (r *residuals) jacobian(dst simd.Matrix[float64], params, scales []float64) {
	rowOf := make([]int, len(scales))
	rows := 0
	for i, scale := range scales {
		rowOf[i] = rows
		if scale != 0 {
			rows++
		}
	}
	if r.slopes != nil {
		r.slopes.jacobian(dst.From(0, r.len), params, scales, rows)
	}
	r.each(params, func(_ int, p *pass[float64], lo, count int) {
		for k := range r.Outputs() {
			p.selectOutput(k)
			p.backward(params, func(l int, delta simd.Matrix[float64], live []int32) {
				at := p.offsets[l]
				for i := range r.Sizes[l+1] {
					slope := delta.Row(i, count)
					if len(live) > 0 && int(live[0]) == i {
						live = live[1:]
					} else {
						clear(slope)
					}
					for j := range r.Sizes[l] + 1 {
						if scales[at] != 0 {
							row := dst.From(rowOf[at], k*r.len+lo).Data[:count]
							simd.Recur(row, slope, p.values[l].Row(j, count), slope, scales[at], 0)
						}
						at++
					}
				}
			})
		}
	})
}
