package l1

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/numtest"
)

func jointOf(t *testing.T, A, B *mat.Dense, weights []float64) *Joint {
	a := numtest.Must(MatrixOf(linalg.ViewOf(A)))(t)
	return numtest.Must(NewJoint(t.Context(), a, linalg.ViewOf(B), weights))(t)
}

func solveJoint(t *testing.T, j *Joint, g Goal, want Status) (*mat.Dense, *Result) {
	t.Helper()
	X, res, err := j.Solve(t.Context(), g)
	if err != nil {
		t.Fatal(err)
	}
	if res.Status != want {
		t.Errorf("%+v: %s with a gap of %.1e and a residual of %.1e after %d steps",
			g, res.Status, res.Gap, res.Residual, res.Iterations)
	}
	return X, res
}

// decaying returns a Gaussian system whose solution has so many rows, each smaller than the last by a factor.
func decaying(seed uint64, m, n, k, rows int, factor float64) (A, X, B *mat.Dense) {
	rng := numtest.Random(seed)
	A = mat.NewDense(m, n, numtest.Normal[float64](rng, m*n))
	A.Scale(1/math.Sqrt(float64(m)), A)
	X = mat.NewDense(n, k, nil)
	for j := range rows {
		for output := range k {
			X.Set(j, output, math.Pow(factor, float64(j))*rng.NormFloat64())
		}
	}
	B = &mat.Dense{}
	B.Mul(A, X)
	return A, X, B
}

// With A = I the Lasso shortens each row by its penalty. Here that leaves a residual of sqrt(1 + 4 + 1/4).
func TestJointShrinksRows(t *testing.T) {
	A := mat.NewDense(3, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1})
	B := mat.NewDense(3, 2, []float64{3, 4, -8, 6, 0.3, -0.4})
	residual := math.Sqrt(5.25)
	for _, g := range []Goal{{Lasso, 1}, {BPDN, residual}, {SqrtLasso, 1 / residual}} {
		X, _ := solveJoint(t, jointOf(t, A, B, []float64{1, 2, 1}), g, Optimal)
		tol := 1e-4 // the square root of the gap
		numtest.Close(t, fmt.Sprint(g), X.RawMatrix().Data, []float64{2.4, 3.2, -6.4, 4.8, 0, 0}, tol)
	}
}

func TestJointBasisPursuitRecoversSparseRows(t *testing.T) {
	for _, k := range []int{1, 2, 5, 300} {
		A, want, B := decaying(1, 40, 120, k, 8, 0.5)
		X, _ := solveJoint(t, jointOf(t, A, B, nil), Goal{}, Optimal)
		numtest.Close(t, fmt.Sprint(k, " outputs"), X.RawMatrix().Data, want.RawMatrix().Data, 1e-11)
	}
}

// The conditions of optimality, checked apart from the certificate: A_j'R = lambda X_j / |X_j|, or is shorter at zero.
func TestJointLassoIsStationary(t *testing.T) {
	const lambda = 1e-3
	for _, m := range []int{30, 400} {
		A, _, B := decaying(2, m, 80, 4, 80, 0.85)
		X, _ := solveJoint(t, jointOf(t, A, B, nil), Goal{Lasso, lambda}, Optimal)
		var R, C mat.Dense
		R.Mul(A, X)
		R.Sub(B, &R)
		C.Mul(A.T(), &R)
		C.Scale(1/lambda, &C)
		for j := range 80 {
			if size := linalg.Norm(X.RawRowView(j)); size > 0 {
				var unit mat.VecDense
				unit.ScaleVec(1/size, X.RowView(j))
				numtest.Close(t, "correlations", C.RawRowView(j), unit.RawVector().Data, 1e-7)
			} else if norm := linalg.Norm(C.RawRowView(j)); norm > 1+1e-7 {
				t.Errorf("row %d is zero, with a correlation of %v", j, norm)
			}
		}
	}
}

func TestJointIsCertifiedAlongThePath(t *testing.T) {
	goals := []Goal{
		{BPDN, 100}, {BPDN, 0.1}, {BPDN, 1e-5}, {BPDN, 1e-10}, {BPDN, 0}, {Lasso, 100}, {Lasso, 1e-7}, {Lasso, 1e-15},
		{SqrtLasso, 0.3}, {SqrtLasso, 0.01},
	}
	for seed, factor := range []float64{0.1, 0.5, 0.8, 1} {
		for _, k := range []int{2, 12} {
			t.Run(fmt.Sprint(factor, k), func(t *testing.T) {
				A, _, B := decaying(uint64(seed), 30, 90, k, 90, factor)
				j := jointOf(t, A, B, nil)
				for _, g := range goals {
					solveJoint(t, j, g, Optimal)
				}
			})
		}
	}
}

func TestJointSaysWhenNothingFits(t *testing.T) {
	for _, m := range []int{12, 100} {
		A, _, _ := decaying(3, m, 6, 3, 6, 1)
		_, _, B := decaying(4, m, 6, 3, 6, 1)
		var want mat.Dense
		if err := want.Solve(A, B); err != nil {
			t.Fatal(err)
		}
		X, _ := solveJoint(t, jointOf(t, A, B, nil), Goal{BPDN, 1e-3}, Infeasible)
		numtest.Close(t, "least squares", X.RawMatrix().Data, want.RawMatrix().Data, 1e-12)
		for _, lambda := range []float64{1e-8, 1e-10, 1e-12, 1e-14, 1e-20, 0} {
			solveJoint(t, jointOf(t, A, B, nil), Goal{Lasso, lambda}, Optimal)
		}
	}
}

func TestJointCertificateRefusesAWrongPoint(t *testing.T) {
	A, _, B := decaying(5, 20, 40, 3, 40, 0.8)
	j := jointOf(t, A, B, nil)
	dense := blockOf(linalg.ViewOf(numtest.Must(linalg.LeastSquares(t.Context(), j.View(), j.reduced.view()))(t)))
	if res := j.certify(t.Context(), Goal{}, dense, j.reduced); res.Converged() {
		t.Errorf("the solution of least Euclidean norm passes, with a gap of %v", res.Gap)
	}
}

func TestJointStopsWhenCancelled(t *testing.T) {
	A, _, B := decaying(6, 20, 40, 3, 40, 0.8)
	j := jointOf(t, A, B, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, solveErr := j.Solve(ctx, Goal{})
	_, crossErr := j.CrossValidate(ctx, 0)
	if !errors.Is(solveErr, context.Canceled) || !errors.Is(crossErr, context.Canceled) {
		t.Errorf("got %v and %v", solveErr, crossErr)
	}
}

func TestRowsOfASampleAreHeldOutTogether(t *testing.T) {
	s := &system{Matrix: &Matrix{M: 21}}
	parts := numtest.Must(s.partition(7))(t)
	for i, part := range parts {
		if part != parts[i%7] {
			t.Fatalf("the folds are %v", parts)
		}
	}
}
