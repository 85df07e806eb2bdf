package dnn

import (
	"context"
	"math"
	"slices"

	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// A marquardt minimises |r(w)|^2 + lambda |u|^2 by the method of Levenberg and Marquardt, where r are a
// network's errors and u = w / scales. A parameter whose scale is zero stays as it is.
//
// The narrow, curved valleys of this objective make plain steps short. So each step is followed by
// corrections that reuse its factorisation to return to the valley's floor. The first is the geodesic
// acceleration of Transtrum and Sethna, and each costs a share of about 10/P of the step, for P parameters.
type marquardt struct {
	*residuals
	w, scales []float64
	lambda    float64
	damping   float64 // 0 before the first step
	r         []float64
	sse       float64 // |r|^2
	work      float64 // multiplications so far, roughly

	free    []int // the parameters that move
	ridge   *linalg.Ridge
	size    float64 // of the largest column of the Jacobian, squared
	refined bool    // its second round has been paid for
	linear  bool    // ridge holds the Jacobian at w
}

func newMarquardt(r *residuals, w, scales []float64, lambda float64) *marquardt {
	m := &marquardt{residuals: r, w: w, scales: scales, lambda: lambda}
	m.r = make([]float64, m.count())
	m.changed()
	return m
}

// changed takes in a change that the caller has made to w or scales.
func (m *marquardt) changed() {
	m.linear = false
	m.sse = m.errors(m.r, m.w)
	m.free = m.free[:0]
	for i, scale := range m.scales {
		if scale != 0 {
			m.free = append(m.free, i)
		}
	}
}

// Costs, in multiplications of a matrix product.
func (m *marquardt) passCost() float64 {
	return float64(m.count()) * float64(2*len(m.w)+40*m.Units()+12*len(m.free))
}

func (m *marquardt) gramCost() float64 {
	return float64(m.count()*len(m.free)) * float64(min(m.count(), len(m.free))) / 2
}

func (m *marquardt) factorCost() float64 {
	k := float64(min(m.count(), len(m.free)))
	return k*k*k/6 + 50*k*k
}

func (m *marquardt) linearize(ctx context.Context) {
	if m.linear {
		return
	}
	if m.ridge == nil || m.ridge.N != len(m.free) {
		m.ridge = linalg.NewRidge(ctx, m.count(), len(m.free))
	}
	m.jacobian(m.ridge.Columns, m.w, m.scales)
	m.size = m.ridge.Prepare()
	m.linear = true
	m.refined = false
	m.work += m.gramCost() + 2*m.passCost()
}

// factor factorises with the given shift, or the least above it that works, which it returns.
func (m *marquardt) factor(shift float64) float64 {
	shift = m.ridge.Factor(shift)
	m.work += m.factorCost()
	if m.ridge.Refined() && !m.refined {
		m.work = m.work + 2*m.gramCost() + 5*m.factorCost()
		m.refined = true
	}
	return shift
}

// step takes one step downhill, and returns the share by which the objective fell: 0 if no step helps.
func (m *marquardt) step(ctx context.Context) float64 {
	const (
		firstDamping = 1e-3 // as a share of the largest squared column
		mostGrowth   = 1e4  // of the damping from one rejected step to the next, before giving up
	)
	m.linearize(ctx)
	if m.damping == 0 {
		m.damping = firstDamping * m.size
	}
	u := make([]float64, len(m.free))
	for k, i := range m.free {
		u[k] = m.w[i] / m.scales[i]
	}
	before := m.sse + m.lambda*simd.Dot(u, u)
	for growth := 2.0; growth < mostGrowth && before > 0; growth *= 2 {
		shift := m.factor(m.lambda + m.damping)
		if ctx.Err() != nil {
			return 0
		}
		m.damping = max(m.damping, shift-m.lambda)
		after, predicted := m.try(u, shift, before)
		if after < before {
			// Nielsen's rule, by how much of the predicted fall came about.
			gainRatio := min(1, (before-after)/max(before-predicted, 0))
			centred := 2*gainRatio - 1
			m.damping *= max(0.25, 1-centred*centred*centred)
			return 1 - after/before
		}
		m.damping *= growth
	}
	m.damping = 0
	return 0
}

// try computes a step and its corrections, and moves to the best of them if its objective is below best.
// It returns the objective there, and the one that the linear model predicted.
func (m *marquardt) try(u []float64, shift, best float64) (after, predicted float64) {
	const (
		corrections = 6
		closeEnough = 0.2 // corrections stop once no more than this share of the predicted fall is missing
	)
	before := best
	previous := math.Inf(1)
	start := slices.Clone(m.w)
	w := slices.Clone(m.w)
	r := slices.Clone(m.r)
	z := make([]float64, len(m.r))
	// The penalty and the damping together pull the step towards centre. The step is centre - x.
	centre, x := make([]float64, len(u)), make([]float64, len(u))
	simd.Scale(centre, u, -m.lambda/shift)
	copy(x, centre)
	for k := 0; k <= corrections; k++ {
		copy(z, r)
		m.ridge.Apply(z, x)
		m.ridge.Solve(x, z)
		penalty := 0.0
		for j, i := range m.free {
			moved := u[j] + centre[j] - x[j]
			w[i] = start[i] + (centre[j]-x[j])*m.scales[i]
			penalty += m.lambda * moved * moved
		}
		if k == 0 {
			simd.Scale(z, z, -1)
			m.ridge.Apply(z, x)
			predicted = simd.Dot(z, z) + penalty
		}
		sse := m.errors(r, w)
		m.work += m.passCost()
		if sse+penalty < best {
			best = sse + penalty
			m.sse = sse
			m.linear = false
			copy(m.w, w)
			copy(m.r, r)
		}
		if !(sse+penalty < previous) || best-predicted < closeEnough*(before-predicted) {
			break
		}
		previous = sse + penalty
	}
	return best, predicted
}
