package calibrate

import (
	"math"

	"ersatz/builtins/num/simd"
)

// A covariance is that of a surrogate's errors at the cells of a block, each times the cell's weight. It has some
// principal directions, and one variance in all others. The zero value stands for no error.
type covariance struct {
	directions [][]float64 // orthonormal
	variances  []float64   // along them
	floor      float64
}

// A likelihood is normal. In each block the weighted residuals have the covariance level^2 I + gain C, where the gain
// is the surrogate's variance at the parameters over its usual one.
type likelihood struct {
	errors []covariance // C, by block
	usual  [][]float64  // the surrogate's usual variance at each cell, weighted; nil holds every gain at 1
}

// A misfit is the weighted residuals of a block, split between the directions of a covariance and the rest.
type misfit struct {
	*block
	covariance
	along, rest []float64
	restSquared float64
}

// set takes the function's values, which have a row for each experiment.
func (m *misfit) set(b *block, c covariance, values []float64, outputs int) {
	m.block, m.covariance = b, c
	m.along, m.rest = m.along[:0], m.rest[:0]
	for _, cell := range b.cells {
		m.rest = append(m.rest, cell.weight*(cell.mean-values[cell.experiment*outputs+cell.output]))
	}
	for _, direction := range c.directions {
		along := simd.Dot(direction, m.rest)
		simd.Axpy(m.rest, direction, -along)
		m.along = append(m.along, along)
	}
	m.restSquared = simd.Dot(m.rest, m.rest)
}

// squares returns the sum of squares of the cells' standardised residuals, given the squared level.
func (m *misfit) squares(noise, gain float64) float64 {
	sum := m.restSquared / (noise + gain*m.floor)
	for j, along := range m.along {
		sum += along * along / (noise + gain*m.variances[j])
	}
	return sum
}

// logDensity returns that of the measurements, less a constant.
func (m *misfit) logDensity(noise, gain float64) float64 {
	repeats, others := float64(m.count-len(m.cells)), float64(len(m.cells)-len(m.along))
	deviance := m.squares(noise, gain) + others*math.Log(noise+gain*m.floor)
	for _, variance := range m.variances {
		deviance += math.Log(noise + gain*variance)
	}
	if m.unit > 0 { // otherwise these terms are constant, and could be large enough to hide the others
		deviance += m.scatter/noise + repeats*math.Log(noise)
	}
	return -deviance / 2
}

// byLogLevel returns the derivative of logDensity by the logarithm of the level, at a gain of 1.
func (m *misfit) byLogLevel(noise float64) float64 {
	repeats, others := float64(m.count-len(m.cells)), float64(len(m.cells)-len(m.along))
	variance := noise + m.floor
	sum := (m.restSquared/variance - others) / variance
	for j, along := range m.along {
		variance = noise + m.variances[j]
		sum += (along*along/variance - 1) / variance
	}
	return noise*sum + m.scatter/noise - repeats
}

// divided returns the residuals over a function of their covariance at a gain of 1. It spoils the misfit.
func (m *misfit) divided(noise float64, f func(variance float64) float64) []float64 {
	simd.Scale(m.rest, m.rest, 1/f(noise+m.floor))
	for j, along := range m.along {
		simd.Axpy(m.rest, m.directions[j], along/f(noise+m.variances[j]))
	}
	return m.rest
}

// pull returns minus the derivative of logDensity by each weighted residual. It spoils the misfit.
func (m *misfit) pull(noise float64) []float64 {
	return m.divided(noise, func(variance float64) float64 { return variance })
}

// standardised returns residuals that should be independent and standard normal. It spoils the misfit.
func (m *misfit) standardised(noise float64) []float64 { return m.divided(noise, math.Sqrt) }
