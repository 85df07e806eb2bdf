package array

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// conformable reports whether a and b are vectors or matrices that have a product.
func conformable(a, b *Array) bool {
	return min(a.Axes(), b.Axes()) >= 1 && max(a.Axes(), b.Axes()) <= 2 && a.Shape[a.Axes()-1] == b.Shape[0]
}

// MatMul returns the product of vectors or matrices.
func MatMul(ctx context.Context, a, b *Array) (*Array, error) {
	if !conformable(a, b) {
		return nil, fmt.Errorf("cannot multiply shapes %s and %s as matrices",
			ShapeString(a.Shape), ShapeString(b.Shape))
	}
	var shape []int
	if a.Axes() == 2 {
		shape = append(shape, a.Shape[0])
	} else {
		a = a.InsertAxis(0)
	}
	if b.Axes() == 2 {
		shape = append(shape, b.Shape[1])
	} else {
		b = b.InsertAxis(1)
	}
	out, err := New(numeric(Promote(a, b)), shape...)
	if err != nil {
		return nil, err
	}
	if out.DType == Single {
		multiply[float32](ctx, out, a, b)
	} else {
		multiply[float64](ctx, out, a, b)
	}
	return out, ctx.Err()
}

func multiply[T simd.Float](ctx context.Context, out, a, b *Array) {
	linalg.Gemm(ctx, simd.Matrix[T]{Data: data[T](out), Stride: b.Shape[1]}, 1, viewOf[T](a), viewOf[T](b))
}

// solveWith checks the system a x = b, solves it in double precision, and gives x the shape and the
// precision that the operands call for.
func solveWith(a, b *Array, solve func(a, b *mat.Dense) (*mat.Dense, error)) (*Array, error) {
	if a.Axes() != 2 || b.Axes() < 1 || b.Axes() > 2 || a.Shape[0] != b.Shape[0] || a.Size() == 0 || b.Size() == 0 {
		return nil, fmt.Errorf("need a matrix and as many right-hand values as it has rows, got shapes %s and %s",
			ShapeString(a.Shape), ShapeString(b.Shape))
	}
	if err := CheckShape(Double, []int{max(a.Shape[0], a.Shape[1]), b.Size() / b.Shape[0]}); err != nil {
		return nil, err
	}
	left, right := a.Dense(), b.Dense()
	if err := linalg.CheckFinite("A", left); err != nil {
		return nil, err
	}
	if err := linalg.CheckFinite("b", right); err != nil {
		return nil, err
	}
	x, err := solve(left, right)
	if err != nil {
		return nil, err
	}
	shape := append([]int{a.Shape[1]}, b.Shape[1:]...)
	return result(floating(Promote(a, b)), x.RawMatrix().Data, shape...), nil
}

// Solve returns x with a x = b.
func Solve(ctx context.Context, a, b *Array) (*Array, error) {
	if a.Axes() == 2 && a.Shape[0] != a.Shape[1] {
		return nil, fmt.Errorf("the matrix must be square, got shape %s; lstsq takes any", ShapeString(a.Shape))
	}
	return solveWith(a, b, func(a, b *mat.Dense) (*mat.Dense, error) { return linalg.Solve(ctx, a, b) })
}

// LeastSquares returns the x of least norm that minimises the norm of a x - b.
func LeastSquares(ctx context.Context, a, b *Array) (*Array, error) {
	return solveWith(a, b, func(a, b *mat.Dense) (*mat.Dense, error) {
		return linalg.LeastSquares(ctx, linalg.ViewOf(a), linalg.ViewOf(b))
	})
}
