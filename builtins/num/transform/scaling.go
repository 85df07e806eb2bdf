// Package transform has the maps of inputs and outputs from which pipelines are made.
package transform

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
)

// Family opens this package's transforms.
var Family = model.Family{
	Name: "transform",
	Open: map[string]model.Opener{"scaling": openScaling, "link": openLink, "basis": openBasis},
}

var errMalformed = errors.New("a transform does not suit its model")

// A Scaling takes some of the inputs to standard coordinates.
type Scaling struct {
	Inputs  int      `json:"inputs"`
	Columns []Column `json:"columns"`
}

// A Column is the coordinate of one input.
type Column struct {
	Input int `json:"input"`
	coord.Map
	// Floor is the least value whose logarithm is taken. Below it the coordinate is constant.
	Floor float64 `json:"floor,omitempty"`
	// Indicator makes the coordinate 1 where the input is Centre, and -1 at any other whole number.
	Indicator bool `json:"indicator,omitempty"`
}

// ColumnOf returns the standard coordinate of an input with the given distribution.
func ColumnOf(input int, m dist.Marginal) Column {
	c := Column{Input: input, Map: m.Coordinate()}
	if c.Log {
		const margin, tiny = 16, 1e-300
		low, _ := m.Support()
		c.Floor = max(low/margin, tiny)
	}
	return c
}

// ColumnsOf returns the coordinates of an input: its standard one, or for a category an indicator of each name.
func ColumnsOf(input int, m dist.Marginal) []Column {
	if !dist.IsCategory(m) {
		return []Column{ColumnOf(input, m)}
	}
	columns := make([]Column, dist.Count(m))
	for name := range columns {
		columns[name] = Column{Input: input, Map: coord.Map{Centre: float64(name), Scale: 1}, Indicator: true}
	}
	if len(columns) == 2 { // each is the other's negative
		return columns[1:]
	}
	return columns
}

// Dims implements model.InputTransform.
func (s *Scaling) Dims() (inputs, outputs int) { return s.Inputs, len(s.Columns) }

// Apply implements model.InputTransform.
func (s *Scaling) Apply(X *mat.Dense) *mat.Dense {
	rows := X.RawMatrix().Rows
	T, x := mat.NewDense(rows, len(s.Columns), nil), make([]float64, rows)
	for k, c := range s.Columns {
		mat.Col(x, c.Input, X)
		c.apply(x)
		T.SetCol(k, x)
	}
	return T
}

func (c Column) apply(x []float64) {
	if c.Indicator {
		for i := range x {
			x[i] = 1 - 2*min(math.Abs(x[i]-c.Centre), 1)
		}
		return
	}
	if c.Log {
		for i := range x {
			x[i] = max(x[i], c.Floor)
		}
	}
	c.Standardize(x)
}

func (c Column) slope(x float64) float64 {
	if c.Indicator || c.Log && x <= c.Floor {
		return 0
	}
	return c.Slope(x)
}

// Pullback implements model.InputTransform.
func (s *Scaling) Pullback(X, G *mat.Dense) *mat.Dense {
	rows, width := X.RawMatrix().Rows, len(s.Columns)
	outputs := G.RawMatrix().Cols / width
	pulled := mat.NewDense(rows, outputs*s.Inputs, nil)
	for i := range rows {
		from, to := G.RawRowView(i), pulled.RawRowView(i)
		for k, c := range s.Columns {
			slope := c.slope(X.At(i, c.Input))
			for output := range outputs {
				to[output*s.Inputs+c.Input] += from[output*width+k] * slope
			}
		}
	}
	return pulled
}

// Pushforward turns the gradient of one output by X into that by the coordinates. A derivative by a coordinate that
// does not move with its input is NaN.
func (s *Scaling) Pushforward(X, G *mat.Dense) *mat.Dense {
	pushed := mat.NewDense(X.RawMatrix().Rows, len(s.Columns), nil)
	pushed.Apply(func(i, k int, _ float64) float64 {
		c := s.Columns[k]
		slope := c.slope(X.At(i, c.Input))
		if slope == 0 {
			return math.NaN()
		}
		return G.At(i, c.Input) / slope
	}, pushed)
	return pushed
}

// Export implements model.InputTransform.
func (s *Scaling) Export(x *ops.Node) *ops.Node {
	columns := make([]*ops.Node, len(s.Columns))
	for k, c := range s.Columns {
		columns[k] = c.export(x.Columns(c.Input))
	}
	return ops.Concat(columns...).Noted("The inputs in standard coordinates")
}

func (c Column) export(x *ops.Node) *ops.Node {
	if c.Indicator {
		return x.With(ops.Sub, c.Centre).Apply(ops.Abs).With(ops.Min, 1).With(ops.Mul, -2).With(ops.Add, 1)
	}
	if c.Log {
		x = x.With(ops.Max, c.Floor)
	}
	return c.Export(x)
}

// Save implements model.InputTransform.
func (s *Scaling) Save(w *model.Writer) { w.Describe("scaling", s) }

func openScaling(r *model.Reader) (model.Part, error) {
	s := &Scaling{}
	r.Fields(s)
	return s, s.Check()
}

// Check returns an error if the scaling is malformed.
func (s *Scaling) Check() error {
	if s.Inputs > dist.MaxInputs || len(s.Columns) == 0 {
		return errMalformed
	}
	for _, c := range s.Columns {
		if c.Input < 0 || c.Input >= s.Inputs || c.Check() != nil {
			return errMalformed
		}
	}
	return nil
}
