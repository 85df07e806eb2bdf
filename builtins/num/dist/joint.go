package dist

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Joint is the distribution of independent inputs.
type Joint []Marginal

// MaxInputs is the largest dimension.
const MaxInputs = 100_000

// Cube returns the uniform distribution on [-1, 1]^d.
func Cube(d int) Joint { return slices.Repeat(Joint{Uniform{-1, 1}}, d) }

// Equal reports whether two distributions are the same.
func (d Joint) Equal(other Joint) bool { return slices.EqualFunc(d, other, Equal) }

// Check returns an error that names the first malformed input.
func (d Joint) Check() error {
	if len(d) < 1 || len(d) > MaxInputs {
		return fmt.Errorf("the dimension must be from 1 to %d, got %d", MaxInputs, len(d))
	}
	for j, m := range d {
		if err := Check(m); err != nil {
			return fmt.Errorf("input %d (counting from 0): %w", j, err)
		}
	}
	return nil
}

// Size returns the number of its points, which is infinite if an input is continuous.
func (d Joint) Size() float64 {
	size := 1.0
	for _, m := range d {
		if Count(m) == 0 {
			return math.Inf(1)
		}
		size *= float64(Count(m))
	}
	return size
}

// MarshalJSON implements json.Marshaler.
func (d Joint) MarshalJSON() ([]byte, error) {
	specs := make([]Spec, len(d))
	for j, m := range d {
		specs[j] = m.Spec()
	}
	return json.Marshal(specs)
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Joint) UnmarshalJSON(text []byte) error {
	var specs []Spec
	if err := json.Unmarshal(text, &specs); err != nil {
		return err
	}
	*d = nil
	for _, spec := range specs {
		m, err := New(spec)
		if err != nil {
			return err
		}
		*d = append(*d, m)
	}
	return nil
}

// Standardize returns the standard coordinates of the rows of X.
func (d Joint) Standardize(X *mat.Dense) *mat.Dense {
	rows, _ := X.Dims()
	T, column := mat.NewDense(rows, len(d), nil), make([]float64, rows)
	for j, m := range d {
		m.Coordinate().Standardize(mat.Col(column, j, X))
		T.SetCol(j, column)
	}
	return T
}

// CheckPoints returns an error unless X has a column per input, and is positive where logarithms are taken.
func (d Joint) CheckPoints(X *mat.Dense) error {
	rows, columns := X.Dims()
	if columns != len(d) {
		return fmt.Errorf("there are %d inputs but the points have %d columns", len(d), columns)
	}
	for j, m := range d {
		if !m.Coordinate().Log {
			continue
		}
		for i := range rows {
			if x := X.At(i, j); x <= 0 {
				return fmt.Errorf("input %d is %s and must be positive, but row %d has %g", j, m.Spec().Kind, i, x)
			}
		}
	}
	return nil
}

// CheckInside is CheckPoints, and also refuses points that lie well outside the bounds, or between the values of an
// integer or a category.
func (d Joint) CheckInside(X *mat.Dense) error {
	const slack = 0.01 // for bounds that were typed with fewer digits than the points have
	if err := d.CheckPoints(X); err != nil {
		return err
	}
	for j, m := range d {
		for i := 0; Count(m) > 0 && i < X.RawMatrix().Rows; i++ {
			if err := CheckValue(m, X.At(i, j)); err != nil {
				return fmt.Errorf("row %d: input %d %w", i, j, err)
			}
		}
		least, greatest := mat.Min(X.ColView(j)), mat.Max(X.ColView(j))
		low, high := m.Support()
		t := []float64{low, least, greatest, high}
		m.Coordinate().Standardize(t)
		if max(t[0]-t[1], t[2]-t[3]) > slack {
			return fmt.Errorf("input %d runs from %g to %g, outside its bounds (%g, %g); "+
				"give the inputs' ranges as bounds", j, least, greatest, low, high)
		}
	}
	return nil
}
