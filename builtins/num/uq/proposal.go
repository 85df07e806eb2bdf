package uq

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/simd"
)

// A proposal is the distribution from which points are drawn: the inputs' own, or for importance sampling a
// mixture in which half of the points have their unbounded inputs shifted into the tails. No weight exceeds 2.
type proposal struct {
	dom    dist.Joint         // of independent inputs
	couple func(X *mat.Dense) // makes them the function's own, in place
	shifts []shift
	law    *region.Law // unless nil, it stands in for the domain, and there are no shifts
}

func unitCube(d int) dist.Joint { return slices.Repeat(dist.Joint{dist.Uniform{Low: 0, High: 1}}, d) }

// A shift moves the normal scores of some unbounded inputs.
type shift struct {
	inputs []int
	by     []float64
}

// standard returns the distribution of the coordinates in which shifts apply: standard normal for an unbounded
// input, and its own for any other. Here an input that fills only a speck of its bounds counts as unbounded.
func standard(dom dist.Joint) dist.Joint {
	coordinates := slices.Clone(dom)
	for j, in := range dom {
		if !dist.Boxed(in) {
			coordinates[j] = dist.Normal{Mean: 0, Std: 1}
		}
	}
	return coordinates
}

// toInputs replaces such coordinates by the values of the inputs.
func toInputs(dom dist.Joint, t []float64) {
	for j, in := range dom {
		if !dist.Boxed(in) {
			t[j] = dist.AtScore(in, t[j])
		}
	}
}

// source returns the distribution of the points that place takes. In a mixture, the first column picks the part.
func (p proposal) source() dist.Joint {
	if p.law != nil {
		return unitCube(p.law.Dims())
	}
	if p.shifts == nil {
		return p.dom
	}
	return slices.Concat(unitCube(1), standard(p.dom))
}

// place returns the inputs' values for points of the source, and their weights, which are nil if all are 1.
func (p proposal) place(U *mat.Dense) (X *mat.Dense, weights []float64) {
	if p.law != nil {
		return p.law.Place(U), nil
	}
	if p.shifts == nil {
		p.couple(U)
		return U, nil
	}
	// The shifts take turns at a power of two of slots, which Sobol points fill equally.
	n := len(p.shifts)
	slots := 1 << bits.Len(uint(n-1))
	shares, offsets := make([]float64, n), make([]float64, n)
	for slot := range slots {
		shares[slot%n] += 0.5 / float64(slots)
	}
	for c, s := range p.shifts {
		offsets[c] = -simd.Dot(s.by, s.by) / 2
	}
	m, columns := U.Dims()
	X = mat.DenseCopyOf(U.Slice(0, m, 1, columns))
	weights = make([]float64, m)
	for i := range m {
		t := X.RawRowView(i)
		slot := int(U.At(i, 0) * float64(2*slots))
		if slot < slots {
			s := p.shifts[slot%n]
			for k, j := range s.inputs {
				t[j] += s.by[k]
			}
		}
		density := 0.5 // of the mixture, over that of the inputs
		for c, s := range p.shifts {
			exponent := offsets[c]
			for k, j := range s.inputs {
				exponent += s.by[k] * t[j]
			}
			density += shares[c] * math.Exp(exponent)
		}
		weights[i] = 1 / density
		toInputs(p.dom, t)
	}
	p.couple(X)
	return X, weights
}
