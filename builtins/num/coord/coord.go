// Package coord maps an input to a standard coordinate, in which models see it.
package coord

import (
	"errors"
	"math"

	"ersatz/builtins/num/ops"
)

// A Map says that an input, or its logarithm, is Centre + Scale t at the standard coordinate t.
type Map struct {
	Log    bool    `json:"log,omitempty"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
}

// Identity leaves an input as it is.
var Identity = Map{Scale: 1}

// Between returns the map that takes an interval to [-1, 1].
func Between(low, high float64) Map { return Map{Centre: (low + high) / 2, Scale: (high - low) / 2} }

// LogBetween returns the map that takes the logarithms of an interval to [-1, 1].
func LogBetween(low, high float64) Map {
	m := Between(math.Log(low), math.Log(high))
	m.Log = true
	return m
}

// Check returns an error if the map has no inverse.
func (m Map) Check() error {
	if m.Scale == 0 || !(math.Abs(m.Centre)+math.Abs(m.Scale) < math.Inf(1)) {
		return errors.New("a coordinate needs a finite centre and a scale other than 0")
	}
	return nil
}

// Standardize replaces values of the input by their standard coordinates.
func (m Map) Standardize(x []float64) {
	if m.Log {
		for i := range x {
			x[i] = math.Log(x[i])
		}
	}
	if m.Centre == 0 && m.Scale == 1 {
		return
	}
	for i := range x {
		x[i] = (x[i] - m.Centre) / m.Scale
	}
}

// Slope returns the derivative of the standard coordinate by the input, at x.
func (m Map) Slope(x float64) float64 {
	if m.Log {
		return 1 / (m.Scale * x)
	}
	return 1 / m.Scale
}

// At returns the input's value at a standard coordinate.
func (m Map) At(t float64) float64 {
	x := m.Centre + m.Scale*t
	if m.Log {
		return math.Exp(x)
	}
	return x
}

// Export returns the standard coordinate of x, as operations.
func (m Map) Export(x *ops.Node) *ops.Node {
	if m.Log {
		x = x.Apply(ops.Log)
	}
	return x.With(ops.Sub, m.Centre).With(ops.Div, m.Scale)
}
