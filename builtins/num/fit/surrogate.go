// Package fit finds the most accurate model of some samples among polynomials, Gaussian processes and small
// networks, and estimates its error.
package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// A Surrogate is a weighted sum of models, each in coordinates of its own.
type Surrogate struct {
	Domain  dist.Joint
	Outputs int
	Members []Member
	Reports []Report // by output, if Fit made it

	rivals [][]Member // by output, the models that came nearest; they are not saved
}

// A Frame is a choice of coordinates. Models in it see the standard coordinates of some inputs, and give t
// for the value Centre + Spread t, or for its exponential.
type Frame struct {
	Inputs      []int      `json:"inputs"`
	Scales      dist.Joint `json:"scales"`
	Centre      float64    `json:"centre"`
	Spread      float64    `json:"spread"`
	Exponential bool       `json:"exponential"`
}

// A Member adds Weight times the value of the sum of its parts to the outputs from Output on. Without
// parts it is a constant.
type Member struct {
	Frame
	Output int           `json:"output"`
	Weight float64       `json:"weight"`
	Parts  []model.Model `json:"-"`
}

// Floor returns the least value whose logarithm a frame takes. Below it, a member is constant in the input.
func Floor(in dist.Marginal) float64 {
	if low, _ := in.Support(); dist.Bounded(in) {
		return low / 16
	}
	return 1e-300
}

// coordinates returns the points as the frame's models see them.
func (f *Frame) coordinates(X *mat.Dense) *mat.Dense {
	m := X.RawMatrix().Rows
	T, column := mat.NewDense(m, len(f.Inputs), nil), make([]float64, m)
	for k, j := range f.Inputs {
		mat.Col(column, j, X)
		for i := 0; f.Scales[k].Coordinate().Log && i < m; i++ {
			column[i] = max(column[i], Floor(f.Scales[k]))
		}
		f.Scales[k].Coordinate().Standardize(column)
		T.SetCol(k, column)
	}
	return T
}

// Width returns the number of outputs that the member adds to.
func (m *Member) Width() int {
	if len(m.Parts) == 0 {
		return 1
	}
	_, outputs := m.Parts[0].Dims()
	return outputs
}

// sum adds up a quantity of the parts, with so many columns, at the rows of X.
func (m *Member) sum(ctx context.Context, X *mat.Dense, columns int, of func(model.Model, context.Context, *mat.Dense) (*mat.Dense, error)) ([]float64, error) {
	total := make([]float64, X.RawMatrix().Rows*columns)
	if len(m.Parts) == 0 {
		return total, nil
	}
	T := m.coordinates(X)
	for _, part := range m.Parts {
		Y, err := of(part, ctx, T)
		if err != nil {
			return nil, err
		}
		simd.Add(total, total, Y.RawMatrix().Data)
	}
	return total, nil
}

// values returns what the member adds at the rows of X, by point and then output.
func (m *Member) values(ctx context.Context, X *mat.Dense) ([]float64, error) {
	y, err := m.sum(ctx, X, m.Width(), model.Model.Eval)
	for i, t := range y {
		y[i] = m.Centre + m.Spread*t
	}
	if m.Exponential {
		simd.Exp(y, slices.Clone(y))
	}
	simd.Scale(y, y, m.Weight)
	return y, err
}

// Check returns an error if the surrogate's parts do not belong together.
func (s *Surrogate) Check() error {
	if s.Outputs < 1 || s.Outputs > dist.MaxInputs || s.Reports != nil && len(s.Reports) != s.Outputs {
		return fmt.Errorf("a model cannot have %d outputs and %d reports", s.Outputs, len(s.Reports))
	}
	for _, m := range s.Members {
		outside := func(j int) bool { return j < 0 || j >= len(s.Domain) }
		unfit := func(part model.Model) bool {
			inputs, outputs := part.Dims()
			return inputs != len(m.Inputs) || outputs != m.Width()
		}
		if len(m.Scales) != len(m.Inputs) || slices.ContainsFunc(m.Inputs, outside) || slices.ContainsFunc(m.Parts, unfit) ||
			m.Output < 0 || m.Output > s.Outputs-m.Width() {
			return errors.New("the parts of the model differ in size")
		}
		if err := m.Scales.Check(); err != nil && len(m.Parts) > 0 {
			return err
		}
	}
	return s.Domain.Check()
}

// Dims implements model.Model.
func (s *Surrogate) Dims() (inputs, outputs int) { return len(s.Domain), s.Outputs }

// overBlocks fills a matrix with a row per point, from each member in turn on blocks that stay in cache.
func (s *Surrogate) overBlocks(ctx context.Context, X *mat.Dense, columns int, add func(m *Member, X, out *mat.Dense) error) (*mat.Dense, error) {
	const size = 4096
	rows, d := X.Dims()
	if d != len(s.Domain) {
		return nil, fmt.Errorf("the model takes %d inputs but the points have %d columns", len(s.Domain), d)
	}
	out := mat.NewDense(rows, columns, nil)
	return out, par.Try(ctx, par.Count(rows, size), func(b int) error {
		lo, hi := b*size, min(rows, (b+1)*size)
		for i := range s.Members {
			if err := add(&s.Members[i], model.Rows(X, lo, hi), model.Rows(out, lo, hi)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Eval implements model.Model.
func (s *Surrogate) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return s.overBlocks(ctx, X, s.Outputs, func(m *Member, X, Y *mat.Dense) error {
		values, err := m.values(ctx, X)
		out, width := Y.RawMatrix().Data, m.Width()
		for i := 0; len(values) > 0; i, values = i+s.Outputs, values[width:] {
			for k, y := range values[:width] {
				out[i+m.Output+k] += y
			}
		}
		return err
	})
}

// Gradient implements model.Model.
func (s *Surrogate) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	d := len(s.Domain)
	return s.overBlocks(ctx, X, s.Outputs*d, func(m *Member, X, G *mat.Dense) error {
		n, width := len(m.Inputs), m.Width()
		slopes, err := m.sum(ctx, X, width*n, model.Model.Gradient)
		outer := slices.Repeat([]float64{m.Weight}, X.RawMatrix().Rows*width)
		if m.Exponential && err == nil {
			outer, err = m.values(ctx, X)
		}
		for at := 0; err == nil && at < len(slopes); at++ {
			i, k, j, in := at/n/width, at/n%width, m.Inputs[at%n], m.Scales[at%n]
			if x := X.At(i, j); !in.Coordinate().Log || x > Floor(in) {
				G.RawRowView(i)[(m.Output+k)*d+j] += outer[at/n] * m.Spread * slopes[at] * in.Coordinate().Slope(x)
			}
		}
		return err
	})
}

// Mean returns the average of some models of one shape, on a domain.
func Mean[M model.Model](models []M, dom dist.Joint) *Surrogate {
	m := Member{Frame: Frame{Scales: dist.Cube(len(dom)), Spread: 1 / float64(len(models))}, Weight: 1}
	for j := range dom {
		m.Inputs = append(m.Inputs, j)
	}
	for _, part := range models {
		m.Parts = append(m.Parts, part)
	}
	return &Surrogate{Domain: dom, Outputs: m.Width(), Members: []Member{m}}
}

// rms returns the root mean square, which is infinite in place of NaN.
func rms(x []float64) float64 {
	if size := math.Sqrt(simd.Dot(x, x) / float64(len(x))); size >= 0 {
		return size
	}
	return math.Inf(1)
}
