package linalg

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

func TestAnAbandonedRoutineIsUnwound(t *testing.T) {
	const n = 200
	ctx, cancel := context.WithCancel(t.Context())
	private := mat.NewDense(n, n, numtest.Normal[float64](numtest.Random(1), n*n))
	resume, ended := make(chan struct{}), make(chan struct{})
	var finished atomic.Bool
	err := abandonable(ctx, func() {
		defer close(ended)
		cancel()
		<-resume
		var product mat.Dense
		product.Mul(private, private)
		finished.Store(true)
	}, private.RawMatrix().Data)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
	// Work on other memory goes on meanwhile.
	var square mat.Dense
	square.Mul(mat.NewDense(1, 1, []float64{3}), mat.NewDense(1, 1, []float64{3}))
	numtest.Near(t, "another product", square.At(0, 0), 9, 0)
	close(resume)
	<-ended
	if finished.Load() {
		t.Error("the routine ran on")
	}
}

func TestSolversStopWithTheirContext(t *testing.T) {
	const n = 200
	a := mat.NewDense(n, n, numtest.Normal[float64](numtest.Random(1), n*n))
	for name, solve := range map[string]func(ctx context.Context) error{
		"Solve": func(ctx context.Context) error {
			_, err := Solve(ctx, a, a)
			return err
		},
		"LeastSquares": func(ctx context.Context) error {
			_, err := LeastSquares(ctx, ViewOf(a), ViewOf(a))
			return err
		},
		"SingularValues": func(ctx context.Context) error {
			_, err := SingularValues(ctx, ViewOf(a))
			return err
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		if err := solve(ctx); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		cancel()
		if err := solve(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestProductsAndFactorsStopWithTheirContext(t *testing.T) {
	const n = 50
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a, c := Padded(n, n), Padded(n, n)
	for i := range n {
		a.Row(i, n)[i] = 1
	}
	AddGram(ctx, c, a, n, n)
	Gemm(ctx, c, 1, ViewOfRows(a, n, n), ViewOfRows(a, n, n))
	if slices.Max(c.Data) != 0 {
		t.Error("a product was computed")
	}
	if shift := NewCholesky(ctx, n).FactorAtLeast(a, 0); !math.IsInf(shift, 1) {
		t.Errorf("the identity was factorised, with the shift %g", shift)
	}
}
