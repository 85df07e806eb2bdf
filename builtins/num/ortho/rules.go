package ortho

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"
)

// MaxHermitePoints is the largest Gauss rule for a normal input. Its outermost weight is 1e-163.
const MaxHermitePoints = 200

// ascending puts the nodes of a symmetric rule in order. Their weights are the same either way.
func ascending(t []float64) []float64 {
	if t[0] > t[len(t)-1] {
		slices.Reverse(t)
	}
	return t
}

func (Legendre) gauss(n int) (t, w []float64, err error) {
	t, w = make([]float64, n), make([]float64, n)
	quad.Legendre{}.FixedLocations(t, w, -1, 1)
	return ascending(t), w, nil
}

func (Chebyshev) gauss(n int) (t, w []float64, err error) {
	t = make([]float64, n)
	for k := range t {
		t[k] = math.Sin(math.Pi * float64(2*k+1-n) / float64(2*n))
	}
	return t, slices.Repeat([]float64{1}, n), nil
}

func (Hermite) gauss(n int) (t, w []float64, err error) {
	if n > MaxHermitePoints {
		return nil, nil, fmt.Errorf("n must be at most %d with a normal input, got %d", MaxHermitePoints, n)
	}
	t, w = make([]float64, n), make([]float64, n)
	quad.Hermite{}.FixedLocations(t, w, math.Inf(-1), math.Inf(1))
	for k := range t {
		t[k], w[k] = polishHermite(math.Sqrt2*t[k], n)
	}
	return ascending(t), w, nil
}

// polishHermite takes a root of the nth Hermite polynomial from the twelve digits that gonum gives to full precision,
// by Newton's method, and returns it with its weight.
func polishHermite(x float64, n int) (root, weight float64) {
	for range 2 {
		values := Values(Hermite{}, n+1, x)
		below := values[n-1]
		x -= values[n] / (math.Sqrt(float64(n)) * below)
		weight = 1 / (float64(n) * below * below)
	}
	return x, weight
}
