// Package algebra is the module that scripts know as "algebra".
package algebra

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/modules/reductions"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/linalg"
)

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:   "algebra",
		Global: true,
		Doc: "Linear algebra. A @ B is the matrix product.\n\n" +
			"Solvers work in double precision, and round the result if both operands are single.",
		Defs: slices.Concat([]bind.Def{
			{
				Sig:     "dot(a, b)",
				Doc:     "a @ b.",
				Example: "assert.eq(dot([1, 2], [3, 4]), 11)",
				Fn: func(c *bind.Call) (any, error) {
					a := c.Array("a")
					b := c.Array("b")
					return bind.WholeOr(array.Dot(c.ReleaseLock(), a, b))
				},
			},
			{
				Sig:     "outer(a, b)",
				Doc:     "The matrix of all products a[i] * b[j].",
				Example: "assert.eq(outer([1, 2], [3, 4]), [[3, 4], [6, 8]])",
				Fn: func(c *bind.Call) (any, error) {
					return array.Multiply.Apply(c.Array("a").Ravel().InsertAxis(1), c.Array("b").Ravel())
				},
			},
			{
				Sig: "norm(a, ord=None, axis=None, keepdims=False)",
				Doc: `The Euclidean norm, or the norm of order 0, 1, inf or any other.

Of a whole matrix it is the Frobenius norm, or with ord 1, 2 or inf the operator norm.`,
				Example: "assert.eq(norm([3, 4]), 5)\nassert.eq(norm([3, -4], inf), 4)",
				Fn:      norm,
			},
			{
				Sig:     "solve(A, b)",
				Doc:     "The solution of A x = b, for a square matrix that is not singular.",
				Example: "assert.close(solve([[2, 0], [1, 1]], [2, 3]), [1, 2])",
				Fn: func(c *bind.Call) (any, error) {
					a := c.Array("A")
					b := c.Array("b")
					return array.Solve(c.ReleaseLock(), a, b)
				},
			},
			{
				Sig:     "lstsq(A, b)",
				Doc:     "The x that minimises norm(A @ x - b); among several, the one of least norm.",
				Example: "assert.close(lstsq([[1, 0], [1, 1], [1, 2]], [6, 0, 0]), [5, -3])",
				Fn: func(c *bind.Call) (any, error) {
					a := c.Array("A")
					b := c.Array("b")
					return array.LeastSquares(c.ReleaseLock(), a, b)
				},
			},
			{
				Sig:     "svdvals(A)",
				Doc:     "The singular values, largest first.",
				Example: "assert.close(svdvals(diag([-3, 4])), [4, 3])",
				Fn:      func(c *bind.Call) (any, error) { return singularValues(c, c.Matrix("A")), nil },
			},
		}, factorDefs, lookupDefs),
	}
}

func singularValues(c *bind.Call, a *mat.Dense) []float64 {
	bind.Check(linalg.CheckFinite("the matrix", a))
	return bind.Must(linalg.SingularValues(c.ReleaseLock(), linalg.ViewOf(a)))
}

func norm(c *bind.Call) (any, error) {
	a := c.Array("a")
	order := 2.0
	if c.Has("ord") {
		order = c.Float("ord")
	}
	if a.Axes() < 2 || c.Has("axis") || !c.Has("ord") {
		return reductions.KeepAxis(c, a, bind.Must(array.Norm(a, order, reductions.AxisArg(c)))), nil
	}
	switch matrix := c.Matrix("a"); {
	case order == 2:
		return singularValues(c, matrix)[0], nil
	case order == 1 || order > 1e308:
		return mat.Norm(matrix, order), nil
	}
	return nil, errors.New("the ord of a matrix is 1, 2 or inf; give axis=, or take norm(a.ravel(), ord)")
}
