// Package ortho has sequences of orthonormal polynomials in one variable, and their Gauss rules.
package ortho

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

// A Family is the polynomials psi_0 = 1, psi_1, ... that are orthonormal under some distribution. Its values must
// be comparable with ==.
type Family interface {
	// Recurrence returns a_k and b_k of t psi_k = b_(k+1) psi_(k+1) + a_k psi_k + b_k psi_(k-1), where b_0 = 0.
	Recurrence(k int) (a, b float64)
}

// withOwnRule is a Family whose Gauss rule has a faster or more accurate form than the general one.
type withOwnRule interface {
	gauss(n int) (t, w []float64, err error)
}

// MaxGeneralPoints is the largest Gauss rule that is found from a recurrence.
const MaxGeneralPoints = 200

// Gauss returns the n ascending nodes of the rule that is exact to degree 2n-1, and weights in proportion to its own.
func Gauss(f Family, n int) (t, w []float64, err error) {
	if own, ok := f.(withOwnRule); ok {
		return own.gauss(n)
	}
	if most := min(MaxGeneralPoints, HighestDegree(f)); n > most {
		return nil, nil, fmt.Errorf("n must be at most %d with this distribution, got %d", most, n)
	}
	// The nodes are the eigenvalues of the recurrence's tridiagonal matrix (Golub and Welsch).
	t, couplings := make([]float64, n), make([]float64, n)
	for k := range n {
		t[k], couplings[k] = f.Recurrence(k)
	}
	if !(gonum.Implementation{}).Dsteqr(lapack.EVCompNone, n, t, couplings[1:], nil, 1, nil) {
		return nil, nil, errors.New("the nodes of the Gauss rule did not converge")
	}
	w = make([]float64, n)
	for i, node := range t {
		for _, psi := range Values(f, n, node) {
			if w[i] < math.Inf(1) { // far out in a tail the polynomials overflow, and the weight is 0
				w[i] += psi * psi
			}
		}
		w[i] = 1 / w[i]
	}
	return t, w, nil
}

// Values returns the first n polynomials at t.
func Values(f Family, n int, t float64) []float64 {
	values := make([]float64, n)
	previous, current := 0.0, 1.0
	for k := range values {
		values[k] = current
		a, b := f.Recurrence(k)
		_, next := f.Recurrence(k + 1)
		previous, current = current, ((t-a)*current-b*previous)/next
	}
	return values
}

// Legendre is orthonormal for the uniform distribution on [-1, 1].
type Legendre struct{}

// Recurrence implements Family.
func (Legendre) Recurrence(k int) (a, b float64) {
	if k == 0 {
		return 0, 0
	}
	n := float64(k)
	return 0, n / math.Sqrt(4*n*n-1)
}

// Chebyshev is orthonormal for the arcsine distribution on [-1, 1].
type Chebyshev struct{}

// Recurrence implements Family.
func (Chebyshev) Recurrence(k int) (a, b float64) {
	switch k {
	case 0:
		return 0, 0
	case 1:
		return 0, math.Sqrt(0.5)
	}
	return 0, 0.5
}

// Hermite is orthonormal for the standard normal distribution.
type Hermite struct{}

// Recurrence implements Family.
func (Hermite) Recurrence(k int) (a, b float64) { return 0, math.Sqrt(float64(k)) }

// Gram is orthonormal for the uniform distribution on so many evenly spaced points from -1 to 1. It has only that many
// polynomials: b_k is 0 from there on.
type Gram struct{ Points int }

// Recurrence implements Family.
func (g Gram) Recurrence(k int) (a, b float64) {
	if k >= g.Points {
		return 0, 0
	}
	n, degree := float64(g.Points), float64(k)
	_, b = Legendre{}.Recurrence(k)
	return 0, b * math.Sqrt(n*n-degree*degree) / (n - 1)
}
