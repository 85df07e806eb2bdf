package kernel

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A gradient-enhanced process has observed derivatives as well as values (Morris, Mitchell and Ylvisaker). With t the
// scaled point a less the scaled point b, and derivatives by the scaled inputs, its covariances are
//
//	f(a), f(b)        k0
//	f(a), Dj f(b)     k1 tj
//	Di f(a), Dj f(b)  k1 [i = j] - k2 ti tj
//
// where k0 is the kernel, and each of k1, k2, k3 is -2 times the derivative of the last by r^2.

// EnhancedKinds lists the kernels that are smooth enough for that.
var EnhancedKinds = []Kind{Gaussian, Matern52}

// An observation is the value at a centre, or the derivative there by an input.
type observation struct{ centre, input int }

// noInput marks the observation of a value.
const noInput = -1

// derivatives are what a machine of one output has beside its values.
type derivatives struct {
	observed     []observation // by centre
	coefficients []float64
	penalties    []float64 // by input
}

// Derivatives returns how many derivatives the machine has observed.
func (m *Machine) Derivatives() int {
	if m.derivatives == nil {
		return 0
	}
	return len(m.derivatives.observed)
}

// observations returns those of the values, and then those of the derivatives.
func (m *Machine) observations() []observation {
	values := make([]observation, m.Centres.RawMatrix().Rows)
	for a := range values {
		values[a] = observation{a, noInput}
	}
	return append(values, m.derivatives.observed...)
}

// allCoefficients returns one for each observation.
func (m *Machine) allCoefficients() []float64 {
	return append(mat.Col(nil, 0, m.Coefficients), m.derivatives.coefficients...)
}

// profile returns k0 to k3 at r^2. That of a Matérn kernel has a pole at 0, where it is only multiplied by zero.
func (k Kind) profile(square float64) [4]float64 {
	if k == Gaussian {
		e := math.Exp(-square / 2)
		return [4]float64{e, e, e, e}
	}
	s := math.Sqrt(5 * square)
	e := math.Exp(-s)
	profile := [4]float64{(1 + s + s*s/3) * e, 5.0 / 3 * (1 + s) * e, 25.0 / 3 * e}
	if s > 0 {
		profile[3] = 5 * profile[2] / s
	}
	return profile
}

// covariance returns that of observations by the inputs i and j, given t and a profile.
func covariance(i, j int, t, k []float64) float64 {
	switch {
	case i == noInput && j == noInput:
		return k[0]
	case i == noInput:
		return k[1] * t[j]
	case j == noInput:
		return -k[1] * t[i]
	case i == j:
		return k[1] - k[2]*t[i]*t[j]
	}
	return -k[2] * t[i] * t[j]
}

// offset sets t to the scaled difference of two points, and returns the profile there.
func (k Kernel) offset(t, a, b []float64) [4]float64 {
	square := 0.0
	for j, length := range k.Lengths {
		t[j] = (a[j] - b[j]) / length
		square += t[j] * t[j]
	}
	return k.Kind.profile(square)
}

// byCentre returns the positions of the observations at each centre.
func (m *Machine) byCentre(all []observation) [][]int {
	groups := make([][]int, m.Centres.RawMatrix().Rows)
	for p, o := range all {
		groups[o.centre] = append(groups[o.centre], p)
	}
	return groups
}

// overPairs gives use the observations at each centre and at each one, itself included, with their t and profile.
func (m *Machine) overPairs(ctx context.Context, all []observation, use func(first, second []int, t, k []float64)) {
	groups, t := m.byCentre(all), make([]float64, len(m.Lengths))
	var k [4]float64
	for a := 0; a < len(groups) && ctx.Err() == nil; a++ {
		for b := a; b < len(groups); b++ {
			k = m.offset(t, m.Centres.RawRowView(a), m.Centres.RawRowView(b))
			use(groups[a], groups[b], t, k[:])
		}
	}
}

// upper returns the position of an element of a symmetric matrix in its upper triangle.
func upper(a simd.Matrix[float64], p, q int) int { return min(p, q)*a.Stride + max(p, q) }

// fillJoint sets the upper triangle of K to the covariances of the observations, with their penalties.
func (m *Machine) fillJoint(ctx context.Context, K simd.Matrix[float64], all []observation) {
	m.overPairs(ctx, all, func(first, second []int, t, k []float64) {
		for _, p := range first {
			for _, q := range second {
				K.Data[upper(K, p, q)] = covariance(all[p].input, all[q].input, t, k)
			}
		}
	})
	for p, o := range all {
		K.Data[upper(K, p, p)] += m.penaltyOf(o)
	}
}

func (m *Machine) penaltyOf(o observation) float64 {
	if o.input == noInput {
		return m.Penalty
	}
	return m.derivatives.penalties[o.input]
}

// factorJoint returns the factors of that matrix, and what it had to add to the diagonal.
func (m *Machine) factorJoint(ctx context.Context) (*linalg.Cholesky, float64) {
	all := m.observations()
	K, factors := linalg.Padded(len(all), len(all)), linalg.NewCholesky(ctx, len(all))
	m.fillJoint(ctx, K, all)
	return factors, factors.FactorAtLeast(K, leastPenalty)
}

// withDerivatives returns a function that adds to a block's values a row for each observed derivative.
func (m *Machine) withDerivatives() func(b *block) {
	n := m.Centres.RawMatrix().Rows
	centres := m.scaled(m.Centres)
	return func(b *block) {
		for p, o := range m.derivatives.observed {
			row, slopes := b.values.Row(n+p, b.n), b.slopes.Row(o.centre, b.n)
			simd.Recur(row, b.points.Row(o.input, b.n), slopes, slopes, 1, -centres.Row(o.input, n)[o.centre])
		}
	}
}

// jointGradient returns the gradient of a machine with derivatives.
func (m *Machine) jointGradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	all, c := m.observations(), m.allCoefficients()
	groups := m.byCentre(all)
	return model.InBlocks(ctx, m, X, func(X *mat.Dense) (*mat.Dense, error) {
		rows, d := X.Dims()
		G, t := mat.NewDense(rows, d, nil), make([]float64, d)
		for row := 0; row < rows && ctx.Err() == nil; row++ {
			g := G.RawRowView(row)
			for a, group := range groups {
				k := m.offset(t, X.RawRowView(row), m.Centres.RawRowView(a))
				radial := k[1] * c[a]
				for _, p := range group[1:] {
					radial += k[2] * c[p] * t[all[p].input]
					g[all[p].input] += k[1] * c[p]
				}
				simd.Axpy(g, t, -radial)
			}
			simd.Div(g, g, m.Lengths)
		}
		return G, ctx.Err()
	})
}

// leaveCentresOut returns what the process would make of the value at each centre, without that or its derivatives.
func (m *Machine) leaveCentresOut(ctx context.Context) (left model.LeftOut) {
	all, c := m.observations(), m.allCoefficients()
	factors, _ := m.factorJoint(ctx)
	inverse := linalg.Padded(len(all), len(all))
	factors.Inverse(inverse)
	for _, group := range m.byCentre(all) {
		precision, own := linalg.Padded(len(group), len(group)), linalg.NewCholesky(ctx, len(group))
		for i, p := range group {
			for j, q := range group {
				precision.Row(i, len(group))[j] = inverse.Data[upper(inverse, p, q)]
			}
		}
		own.FactorAtLeast(precision, leastPenalty)
		residuals := model.Pick(c, group)
		own.Solve(residuals)
		left.Residuals = append(left.Residuals, residuals[0])
		left.Variances = append(left.Variances, own.InverseDiagonal()[0])
	}
	return left
}

func (d *derivatives) save(w *model.Writer) {
	var pairs []int32
	for _, o := range d.observed {
		pairs = append(pairs, int32(o.centre), int32(o.input))
	}
	w.Integers("derivatives", pairs, len(d.observed), 2)
	w.Vector("derivative_coefficients", d.coefficients)
	w.Vector("derivative_penalties", d.penalties)
}

func openEnhanced(r *model.Reader) (model.Part, error) {
	m, err := openMachine(r)
	if err != nil {
		return nil, err
	}
	n, inputs := m.Centres.Dims()
	pairs := r.Integers("derivatives", 2)
	d := &derivatives{coefficients: r.Vector("derivative_coefficients"), penalties: r.Vector("derivative_penalties")}
	sound := slices.Contains(EnhancedKinds, m.Kind) && len(m.Variances) == 1 && !m.Projected &&
		len(d.penalties) == inputs && len(pairs) == 2*len(d.coefficients)
	for p := 0; sound && p < len(pairs); p += 2 {
		o := observation{int(pairs[p]), int(pairs[p+1])}
		sound = o.centre >= 0 && o.centre < n && o.input >= 0 && o.input < inputs
		d.observed = append(d.observed, o)
	}
	if !sound {
		return nil, errors.New("the derivatives of the process do not suit it")
	}
	m.derivatives = d
	return m, nil
}
