package calibrate

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/stat/distuv"

	"ersatz/builtins/num/simd"
)

// A component is a centre and a scale matrix L L', with a weight.
type component struct {
	weight    float64
	mean      []float64
	factor    []float64 // L, lower triangular, by rows
	logVolume float64   // log det L
}

// newComponent takes the lower triangle of the scale matrix, by rows. It raises the diagonal if it must.
func newComponent(weight float64, mean, lower []float64) component {
	const leastVariance = 1e-30 // about the square of a coordinate's rounding error
	d := len(mean)
	c := component{weight: weight, mean: mean, factor: make([]float64, d*d)}
	for jitter, done := 1e-15, false; !done && jitter < math.MaxFloat64; jitter *= 10 {
		copy(c.factor, lower)
		for j := range d {
			c.factor[j*d+j] += jitter*lower[j*d+j] + leastVariance
		}
		_, done = lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: d, Stride: d, Data: c.factor})
	}
	for j := range d {
		c.logVolume += math.Log(c.factor[j*d+j])
	}
	return c
}

// add adds scale L v to z.
func (c *component) add(z []float64, scale float64, v []float64) {
	for j := range z {
		sum := 0.0
		for k, l := range c.factor[j*len(z):][:j+1] {
			sum += l * v[k]
		}
		z[j] += scale * sum
	}
}

// whitenGradient sets dst to L' g.
func (c *component) whitenGradient(dst, g []float64) {
	clear(dst)
	for j, slope := range g {
		for k, l := range c.factor[j*len(g):][:j+1] {
			dst[k] += l * slope
		}
	}
}

// distances sets dst to the squares of Mahalanobis's distances to some points. Z has a row for each coordinate, and so
// has V, which is for its own use.
func (c *component) distances(dst []float64, Z, V simd.Matrix[float64]) {
	clear(dst)
	d, n := len(c.mean), len(dst)
	for j, mean := range c.mean {
		v := V.Row(j, n)
		for i, z := range Z.Row(j, n) {
			v[i] = z - mean
		}
		for k, l := range c.factor[j*d:][:j] {
			simd.Axpy(v, V.Row(k, n), -l)
		}
		simd.Scale(v, v, 1/c.factor[j*d+j])
		simd.MulAdd(dst, v, v)
	}
}

// A mixture of Student's t distributions approximates a target. It proposes jumps, and its components are the metrics
// of trajectories. The first is as wide as the prior, so that no place is out of reach.
type mixture struct {
	components []component
	logHeights []float64 // of each: its weight over its volume
	weights    []float64
	freedom    float64
}

// fitMixture returns the mixture that suits some points, with some further components.
func fitMixture(points []point, further []component) *mixture {
	const (
		depth       = 8    // so at most 256 parts
		priorWeight = 0.01 // such jumps are mostly wasted
	)
	d := len(points[0].z)
	// The tails grow lighter with the dimension, so that a normal target accepts about as many jumps in any.
	m := &mixture{freedom: float64(4 + 2*d)}
	identity := make([]float64, d*d)
	for j := range d {
		identity[j*d+j] = 1
	}
	m.add(newComponent(priorWeight*float64(len(points)), make([]float64, d), identity))
	parts, _ := clusterOf(points).divide(depth, 1)
	for _, c := range slices.Concat(parts, further) {
		m.add(c)
	}
	return m
}

func (m *mixture) add(c component) {
	m.components, m.weights = append(m.components, c), append(m.weights, c.weight)
	m.logHeights = append(m.logHeights, math.Log(c.weight)-c.logVolume)
}

// logPeak returns the log-density that a component of weight 1 would have at its centre, on the scale of a reading.
func (m *mixture) logPeak(c component) float64 {
	return -c.logVolume - (m.freedom+float64(len(c.mean)))/2*math.Log(m.freedom)
}

// parts returns the number of components beside the prior's.
func (m *mixture) parts() int { return len(m.components) - 1 }

// draw sets z to a draw. v is for its own use.
func (m *mixture) draw(rng *rand.Rand, z, v []float64) {
	c := &m.components[choose(rng, m.weights)]
	fillNormal(rng, v)
	copy(z, c.mean)
	c.add(z, math.Sqrt(m.freedom/distuv.ChiSquared{K: m.freedom, Src: rng}.Rand()), v)
}

// A reading is a mixture's density at some points.
type reading struct {
	logDensities []float64 // less a constant
	terms        []float64 // a row for each component, in proportion to its part in each density
	sums         []float64 // of the terms
	space        []float64
}

// share returns that of component k in the density at point i.
func (r *reading) share(k, i int) float64 { return r.terms[k*len(r.sums)+i] / r.sums[i] }

// read sets a reading, and reuses its memory.
func (m *mixture) read(r *reading, points []point) {
	n, d := len(points), len(points[0].z)
	if len(r.sums) != n {
		r.logDensities, r.sums = make([]float64, n), make([]float64, n)
		r.terms, r.space = make([]float64, len(m.components)*n), make([]float64, 2*d*n)
	}
	Z, V := simd.Matrix[float64]{Data: r.space, Stride: n}, simd.Matrix[float64]{Data: r.space[d*n:], Stride: n}
	for i := range points {
		for j, z := range points[i].z {
			Z.Data[j*n+i] = z
		}
	}
	top, constant := r.logDensities, r.sums
	simd.Fill(top, math.Inf(-1))
	for k := range m.components {
		row := r.terms[k*n:][:n]
		m.components[k].distances(row, Z, V)
		simd.Fill(constant, m.freedom)
		simd.Add(row, row, constant)
		simd.Log(row, row)
		simd.Scale(row, row, -(m.freedom+float64(d))/2)
		simd.Fill(constant, m.logHeights[k])
		simd.Add(row, row, constant)
		simd.Max(top, top, row)
	}
	least := V.Row(0, n)
	simd.Fill(least, leastLog)
	clear(r.sums)
	for row := range slices.Chunk(r.terms, n) {
		simd.Axpy(row, top, -1)
		simd.Max(row, row, least)
		simd.Exp(row, row)
		simd.Add(r.sums, r.sums, row)
	}
	simd.Log(least, r.sums)
	simd.Add(r.logDensities, top, least)
}

// leastLog is the logarithm of a weight that is as good as 0. Below it the exponential takes a slow path.
const leastLog = -600

// choose returns a position with a probability in proportion to its weight.
func choose(rng *rand.Rand, weights []float64) int {
	left := rng.Float64() * floats.Sum(weights)
	for k, weight := range weights {
		left -= weight
		if left < 0 {
			return k
		}
	}
	return len(weights) - 1
}

func fillNormal(rng *rand.Rand, v []float64) {
	for j := range v {
		v[j] = rng.NormFloat64()
	}
}
