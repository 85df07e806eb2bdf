package simd_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/simd"
)

// subset returns an ascending, non-empty list of indices below n.
func subset(rng *rand.Rand, n int) []int32 {
	var list []int32
	for i := range n {
		if rng.IntN(4) > 0 || i == n-1 && list == nil {
			list = append(list, int32(i))
		}
	}
	return list
}

func widen[T simd.Float](x []T) []float64 {
	wide := make([]float64, len(x))
	simd.Convert(wide, x)
	return wide
}

func TestProduct(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		testProduct[float32](t, 1e-5)
		testProduct[float64](t, 1e-14)
	})
}

func testProduct[T simd.Float](t *testing.T, tol float64) {
	rng := numtest.Random(1)
	for trial := range 300 {
		m, k, n := 1+rng.IntN(20), 1+rng.IntN(12), 1+rng.IntN(150)
		stride := n + rng.IntN(3)
		p := simd.Product[T]{
			A: numtest.Normal[T](rng, m*k), RowStride: k, ColStride: 1,
			B:    simd.Matrix[T]{Data: numtest.Normal[T](rng, k*stride), Stride: stride},
			C:    simd.Matrix[T]{Data: numtest.Normal[T](rng, m*stride), Stride: stride},
			Aux:  numtest.Normal[T](rng, m*stride),
			Rows: subset(rng, m), Terms: subset(rng, k), N: n, Finish: simd.Finish(trial % 5), Live: make([]int32, m),
		}
		if trial%2 == 0 {
			p.RowStride, p.ColStride = 1, m
		}
		if trial%3 == 0 { // rows of one sign, so that some die under ReLU
			simd.Abs(p.B.Data, p.B.Data)
		}
		want := widen(p.C.Data)
		live := make([]bool, m)
		for r, i := range p.Rows {
			for j := range n {
				s := 0.0
				at := int(i)*stride + j
				for _, k := range p.Terms {
					s += float64(p.A[int(i)*p.RowStride+int(k)*p.ColStride]) * float64(p.B.Data[int(k)*stride+j])
				}
				gated := s
				if p.Aux[at] <= 0 {
					gated = 0
				}
				want[at] = []float64{s, s + want[at], max(s, 0), gated, s * float64(p.Aux[at])}[p.Finish]
				live[r] = live[r] || s > 0 && p.Finish == simd.ReLU
			}
		}
		p.Run()
		numtest.Close(t, fmt.Sprint("product ", trial), p.C.Data, want, tol)
		for r := range live {
			if live[r] != (p.Live[r] != 0) {
				t.Fatalf("product %d: row %d has Live = %d, want %v", trial, r, p.Live[r], live[r])
			}
		}
	}
}

func TestDots(t *testing.T) {
	numtest.EachLevel(t, func(t *testing.T) {
		testDots[float32](t, 2e-5)
		testDots[float64](t, 1e-13)
	})
}

func testDots[T simd.Float](t *testing.T, tol float64) {
	rng := numtest.Random(2)
	for trial := range 200 {
		m, k, n := 1+rng.IntN(16), 1+rng.IntN(16), 1+rng.IntN(100)
		a := simd.Matrix[T]{Data: numtest.Normal[T](rng, m*n), Stride: n}
		b := simd.Matrix[T]{Data: numtest.Normal[T](rng, k*(n+1)), Stride: n + 1}
		c := simd.Matrix[T]{Data: numtest.Normal[T](rng, m*k), Stride: k}
		rows, cols := subset(rng, m), subset(rng, k)
		want := widen(c.Data)
		for _, i := range rows {
			for _, j := range cols {
				for s, x := range a.Row(int(i), n) {
					want[int(i)*k+int(j)] += float64(x) * float64(b.Row(int(j), n)[s])
				}
			}
		}
		simd.Dots(c, a, b, rows, cols, n, nil)
		numtest.Close(t, fmt.Sprint("dots ", trial), c.Data, want, tol)
	}
}
