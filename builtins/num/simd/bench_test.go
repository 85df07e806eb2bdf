package simd_test

import (
	"fmt"
	"testing"

	"ersatz/builtins/num/simd"
)

// BenchmarkLayer times the two matrix kernels on a square layer and a span of 192 samples.
func BenchmarkLayer(b *testing.B) {
	const span, stride = 192, 208
	for _, n := range []int{20, 50, 200} {
		matrix := func(stride int) simd.Matrix[float32] {
			return simd.Matrix[float32]{Data: simd.Make[float32](n * stride), Stride: stride}
		}
		w, in, out, all := matrix(n), matrix(stride), matrix(stride), simd.All(n)
		p := simd.Product[float32]{
			A: w.Data, RowStride: n, ColStride: 1, B: in, C: out, Rows: all, Terms: all, N: span,
			Finish: simd.ReLU, Live: make([]int32, n),
		}
		dots := func() { simd.Dots(w, out, in, all, all, span, nil) }
		for name, run := range map[string]func(){"product": p.Run, "dots": dots} {
			b.Run(fmt.Sprint(name, n), func(b *testing.B) {
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(2*n*n*span*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
