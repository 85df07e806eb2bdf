package poly

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/ortho"
)

const (
	// lejaHalfGrid is the number of candidates on each side of the middle one: 16 in all for each node, or more.
	lejaHalfGrid = 1 << 13
	// highestBoxedDegree is what that grid resolves in an interval.
	highestBoxedDegree = 1000
	// highestTailedDegree keeps the nodes of an exponential tail within lejaReach.
	highestTailedDegree = 100
	// lejaReach is the normal score of the farthest candidate in a tail, where the density is about to underflow.
	lejaReach = 36
	// firstNodeOffset is how many standard deviations the first node lies above the mean. At the mean itself, odd
	// functions and products of inputs would have surpluses of zero, and seem to be resolved.
	firstNodeOffset = 0.17
)

// A lejaSequence is the weighted Leja points of a marginal (Narayan and Jakeman), in its standard coordinate: each node
// z_k maximises sqrt(density(t)) prod_(i<k) |t - z_i| over a fine grid. It also holds their Newton polynomials h_k,
// which are those products scaled to a mean square of 1.
type lejaSequence struct {
	family     ortho.Family
	highest    int       // the degree of the last node that it can give
	candidates []float64 // for nodes
	objective  []float64 // the logarithm of what the next node maximises, at each candidate

	nodes        []float64
	norms        []float64   // h_(k+1) = (t - z_k) h_k / norms[k]
	values       [][]float64 // values[i][k] = h_k(z_i), for k <= i
	coefficients [][]float64 // h_k = sum_i coefficients[k][i] psi_i
}

func newLejaSequence(in dist.Marginal) *lejaSequence {
	s := &lejaSequence{family: in.Polynomials(), highest: highestLejaDegree(in)}
	coordinate := in.Coordinate()
	density := func(x float64) float64 { return in.Density(x) / coordinate.Slope(x) }
	ceiling := density(in.Quantile(0.5)) // or a pole of the density would draw all nodes to itself
	for i := -lejaHalfGrid; i <= lejaHalfGrid; i++ {
		x := lejaCandidate(in, float64(i)/lejaHalfGrid)
		weight := 1.0
		if dist.Count(in) == 0 {
			weight = min(density(x), ceiling)
		}
		if weight > 0 && !math.IsInf(x, 0) {
			s.candidates = append(s.candidates, x)
			s.objective = append(s.objective, math.Log(weight)/2)
		}
	}
	coordinate.Standardize(s.candidates)
	mean, _ := s.family.Recurrence(0)
	_, deviation := s.family.Recurrence(1)
	first := floats.NearestIdx(s.candidates, mean+firstNodeOffset*deviation)
	s.nodes = []float64{s.candidates[first]}
	s.values = [][]float64{{1}}
	s.coefficients = [][]float64{{1}}
	return s
}

func highestLejaDegree(in dist.Marginal) int {
	highest := highestTailedDegree
	if dist.Boxed(in) {
		highest = highestBoxedDegree
	}
	if count := dist.Count(in); count > 0 {
		// On n evenly spaced values, the recurrence magnifies rounding by about exp(degree^2 / 2n).
		const stableDegrees = 5 // times sqrt(n), which loses 5 digits
		highest = min(highest, count-1, int(stableDegrees*math.Sqrt(float64(count))))
	}
	return min(highest, ortho.HighestDegree(in.Polynomials()))
}

// lejaCandidate maps u in [-1, 1] to a value of the input, so that even steps crowd where Leja points do.
func lejaCandidate(in dist.Marginal, u float64) float64 {
	if !dist.Boxed(in) {
		return dist.AtScore(in, lejaReach*u)
	}
	return valueAt(in, math.Sin(math.Pi/2*u))
}

// valueAt is dist.At, with whole numbers for a discrete input.
func valueAt(in dist.Marginal, t float64) float64 {
	x := dist.At(in, t)
	if dist.Count(in) > 0 {
		return math.Round(x)
	}
	return x
}

// node returns z_k, and extends the sequence that far.
func (s *lejaSequence) node(k int32) float64 {
	for len(s.nodes) <= int(k) {
		s.extend()
	}
	return s.nodes[k]
}

func (s *lejaSequence) extend() {
	k := len(s.nodes) - 1
	last := s.nodes[k]
	for i, t := range s.candidates {
		s.objective[i] += math.Log(math.Abs(t - last))
	}
	z := s.candidates[floats.MaxIdx(s.objective)]
	s.nodes = append(s.nodes, z)

	// The three-term recurrence multiplies h_k by t - z_k.
	product := make([]float64, k+2)
	for i, c := range s.coefficients[k] {
		a, b := s.family.Recurrence(i)
		_, next := s.family.Recurrence(i + 1)
		product[i+1] += next * c
		product[i] += (a - last) * c
		if i > 0 {
			product[i-1] += b * c
		}
	}
	norm := floats.Norm(product, 2)
	floats.Scale(1/norm, product)
	s.norms = append(s.norms, norm)
	s.coefficients = append(s.coefficients, product)

	values := make([]float64, k+2)
	values[0] = 1
	for i, norm := range s.norms {
		values[i+1] = values[i] * (z - s.nodes[i]) / norm
	}
	s.values = append(s.values, values)
}
