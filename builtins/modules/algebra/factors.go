package algebra

import (
	"math"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/linalg"
)

var factorDefs = []bind.Def{
	{
		Sig: "svd(A, full_matrices=True)",
		Doc: "U, s and Vt, with A = (U * s) @ Vt and s from the largest down.\n\n" +
			"U and Vt are square, or with full_matrices=False as small as they can be.",
		Example: "U, s, Vt = svd([[0, 2], [3, 0]])\nassert.close(s, [3, 2])",
		Fn: func(c *bind.Call) (any, error) {
			a, isFull := finiteMatrix(c), c.Bool("full_matrices")
			u, values, vt, err := linalg.SVD(c.ReleaseLock(), a, isFull)
			bind.Check(err)
			return likeMatrix(c, array.OfDense(u), array.Vector(values), array.OfDense(vt)), nil
		},
	},
	{
		Sig:     "eigh(A)",
		Doc:     "The eigenvalues of a symmetric matrix, ascending, and a matrix whose columns are its eigenvectors.",
		Example: "w, V = eigh([[2, 1], [1, 2]])\nassert.close(w, [1, 3])",
		Fn: func(c *bind.Call) (any, error) {
			a := finiteMatrix(c)
			values, vectors, err := linalg.SymmetricEigen(c.ReleaseLock(), a)
			bind.Check(err)
			return likeMatrix(c, array.Vector(values), array.OfDense(vectors)), nil
		},
	},
	{
		Sig:     `qr(A, mode="reduced")`,
		Doc:     `Q and R, with orthonormal columns and upper triangular. With mode="complete", Q is square.`,
		Example: "Q, R = qr([[3], [4]])\nassert.close(abs(R), [[5]])",
		Fn: func(c *bind.Call) (any, error) {
			a, isFull := finiteMatrix(c), c.Choice("mode", "reduced", "complete") == "complete"
			q, r, err := linalg.QR(c.ReleaseLock(), a, isFull)
			bind.Check(err)
			return likeMatrix(c, array.OfDense(q), array.OfDense(r)), nil
		},
	},
	{
		Sig:     "cholesky(A)",
		Doc:     "The lower triangular L with A = L @ L.T, for a symmetric positive definite matrix.",
		Example: "assert.close(cholesky([[4, 2], [2, 10]]), [[2, 0], [1, 3]])",
		Fn: func(c *bind.Call) (any, error) {
			a := finiteMatrix(c)
			lower := bind.Must(linalg.LowerCholesky(c.ReleaseLock(), a))
			return likeMatrix(c, array.OfDense(lower))[0], nil
		},
	},
	{
		Sig:     "inv(A)",
		Doc:     "The inverse of a square matrix. solve(A, b) is quicker and more accurate than inv(A) @ b.",
		Example: "assert.close(inv([[1, 2], [3, 4]]), [[-2, 1], [1.5, -0.5]])",
		Fn: func(c *bind.Call) (any, error) {
			a := finiteMatrix(c)
			n, columns := a.Dims()
			if n != columns {
				bind.Failf("the matrix must be square, got shape (%d, %d)", n, columns)
			}
			identity := mat.NewDense(n, n, nil)
			for i := range n {
				identity.Set(i, i, 1)
			}
			return likeMatrix(c, array.OfDense(bind.Must(linalg.Solve(c.ReleaseLock(), a, identity))))[0], nil
		},
	},
	{
		Sig:     "cond(A)",
		Doc:     "The condition number: the largest singular value over the smallest.",
		Example: "assert.close(cond(diag([-8, 2])), 4)",
		Fn: func(c *bind.Call) (any, error) {
			values := singularValues(c, finiteMatrix(c))
			if least := values[len(values)-1]; least > 0 {
				return values[0] / least, nil
			}
			return math.Inf(1), nil
		},
	},
}

// finiteMatrix returns the argument "A".
func finiteMatrix(c *bind.Call) *mat.Dense {
	if a := c.Array("A"); a.Axes() != 2 {
		bind.Failf("A must be a matrix, got shape %s", array.ShapeString(a.Shape))
	}
	a := c.Matrix("A")
	bind.Check(linalg.CheckFinite("the matrix", a))
	return a
}

// likeMatrix returns results in the precision of the argument "A".
func likeMatrix(c *bind.Call, results ...*array.Array) (values starlark.Tuple) {
	precision := c.Array("A").Floating()
	for _, a := range results {
		if precision == array.Single {
			a = bind.Must(a.As(precision))
		}
		values = append(values, bind.ArrayValue{Array: a})
	}
	return values
}
