package dist

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Copula makes inputs depend on each other: their normal scores are jointly normal, with a given correlation.
type Copula struct {
	matrix  *mat.SymDense
	factor  *mat.TriDense // upper triangular, and matrix = factor' factor
	coupled []bool        // which inputs have a correlation with another
}

// MaxCoupled is the most inputs of a copula, whose matrix takes a time of their cube to check.
const MaxCoupled = 2000

// NewCopula returns the Gaussian copula of a correlation matrix, or nil if that is the identity.
func NewCopula(R *mat.Dense) (*Copula, error) {
	const slack = 1e-9 // for a matrix that was computed, and has rounding errors
	d, columns := R.Dims()
	if d != columns {
		return nil, fmt.Errorf("a correlation matrix is square, but this is %d x %d", d, columns)
	}
	if d > MaxCoupled {
		return nil, fmt.Errorf("a correlation matrix has at most %d rows, but this has %d", MaxCoupled, d)
	}
	c := &Copula{matrix: mat.NewSymDense(d, nil), factor: &mat.TriDense{}, coupled: make([]bool, d)}
	for i := range d {
		if !(math.Abs(R.At(i, i)-1) <= slack) {
			return nil, fmt.Errorf("a correlation matrix has 1 on its diagonal, but [%d, %d] is %g", i, i, R.At(i, i))
		}
		c.matrix.SetSym(i, i, 1)
		for j := range i {
			r := R.At(i, j)
			if !(math.Abs(r) < 1) {
				return nil, fmt.Errorf("a correlation is above -1 and below 1, but [%d, %d] is %g", i, j, r)
			}
			if !(math.Abs(r-R.At(j, i)) <= slack) {
				return nil, fmt.Errorf("a correlation matrix is symmetric, but [%d, %d] is %g and [%d, %d] is %g",
					i, j, r, j, i, R.At(j, i))
			}
			c.matrix.SetSym(i, j, r)
			if r != 0 {
				c.coupled[i], c.coupled[j] = true, true
			}
		}
	}
	if !slices.Contains(c.coupled, true) {
		return nil, nil
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(c.matrix) {
		return nil, errors.New("these correlations contradict each other: the matrix is not positive definite")
	}
	cholesky.UTo(c.factor)
	return c, nil
}

// Inputs returns how many there are.
func (c *Copula) Inputs() int { return len(c.coupled) }

// Matrix returns a copy of the correlations.
func (c *Copula) Matrix() *mat.Dense { return mat.DenseCopyOf(c.matrix) }

// Couples reports whether input j has a correlation with another. The copula may be nil.
func (c *Copula) Couples(j int) bool { return c != nil && c.coupled[j] }

// Pairs returns those of the inputs that have a correlation. The copula may be nil.
func (c *Copula) Pairs() (pairs [][]int) {
	for j := 0; c != nil && j < c.Inputs(); j++ {
		for i := range j {
			if c.matrix.At(i, j) != 0 {
				pairs = append(pairs, []int{i, j})
			}
		}
	}
	return pairs
}

// Among returns the copula of some inputs, which include all that any of them has a correlation with, in order.
func (c *Copula) Among(inputs []int) *Copula {
	if c == nil {
		return nil
	}
	n := len(inputs)
	part := &Copula{matrix: mat.NewSymDense(n, nil), factor: mat.NewTriDense(n, mat.Upper, nil)}
	part.matrix.SubsetSym(c.matrix, inputs)
	for k, j := range inputs {
		part.coupled = append(part.coupled, c.coupled[j])
		for above, i := range inputs[:k+1] {
			part.factor.SetTri(above, k, c.factor.At(i, j))
		}
	}
	return part
}

// Correlate turns one point's independent normal scores into the inputs' own, in place. It reads and changes only
// those of coupled inputs. The copula may be nil.
func (c *Copula) Correlate(z []float64) {
	if c == nil {
		return
	}
	factor := c.factor.RawTriangular()
	for i := len(z) - 1; i >= 0; i-- {
		if !c.coupled[i] {
			continue
		}
		score, row := z[i], factor.Data[i*factor.Stride:]
		z[i] *= row[i]
		for j := i + 1; j < len(z); j++ {
			z[j] += score * row[j]
		}
	}
}

// MarshalJSON implements json.Marshaler, as a list of rows.
func (c *Copula) MarshalJSON() ([]byte, error) {
	return json.Marshal(slices.Collect(slices.Chunk(c.Matrix().RawMatrix().Data, c.Inputs())))
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Copula) UnmarshalJSON(text []byte) error {
	var rows [][]float64
	if err := json.Unmarshal(text, &rows); err != nil {
		return err
	}
	d := len(rows)
	if d == 0 || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != d }) {
		return errors.New("a correlation matrix is square")
	}
	read, err := NewCopula(mat.NewDense(d, d, slices.Concat(rows...)))
	if err != nil {
		return err
	}
	if read == nil {
		return errors.New("a stored correlation matrix is never the identity")
	}
	*c = *read
	return nil
}
