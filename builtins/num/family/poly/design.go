package poly

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ortho"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A design says which equations some samples give. First come the values at all the points; then the derivatives by the
// first input at the sloped points, those by the second, and so on.
type design struct {
	X       *mat.Dense
	sloped  []int
	weights *mat.Dense // of the derivatives by the standard coordinates: a row per input, a column per sloped point
}

const (
	// slopeLength is the distance, in a standard coordinate, over which an error in a derivative counts as one in a
	// value. What a fit leaves out is of degree 4 or so, and is that much steeper than it is large.
	slopeLength = 0.25
	// leastTaper keeps the derivatives on the faces of the box, where all the points of a coarse grid lie.
	leastTaper = 0.1
)

// design returns the equations of the samples, with the derivatives at so many of the points, if there are any.
func (b Basis) design(s model.Samples, sloped int) design {
	if s.G == nil {
		return design{X: s.X}
	}
	return b.designAt(s.X, sloped)
}

// designAt is design for points that have derivatives.
func (b Basis) designAt(X *mat.Dense, sloped int) design {
	e := design{X: X, sloped: sample.Subset(X.RawMatrix().Rows, sloped)}
	e.weights = linalg.Dense(linalg.ViewOf(model.Take(X, e.sloped)).T())
	for j, in := range b.Domain {
		row := e.weights.RawRowView(j)
		in.Coordinate().Standardize(row)
		for i, t := range row {
			row[i] = slopeLength * b.Sequences[j].taper(t)
		}
	}
	return e
}

// taper returns the factor under which the derivatives of the polynomials are orthogonal, as the values are. Without it
// those near the ends of an interval would outweigh the rest.
func (f Sequence) taper(t float64) float64 {
	if f == Legendre || f == Chebyshev {
		return math.Sqrt(max(1-t*t, leastTaper))
	}
	return 1
}

// sobolevNorms returns about how much the derivatives lengthen each term's column. Sensing weighs the terms by that
// too, or it would prefer the steep ones.
func (b Basis) sobolevNorms() []float64 {
	norms := make([]float64, b.Len())
	for t, nu := range b.Terms {
		square := 1.0
		for _, f := range nu {
			square += slopeLength * slopeLength * float64(f.Degree) * float64(f.Degree+1)
		}
		norms[t] = math.Sqrt(square)
	}
	return norms
}

// boundedDesign is design with about so many equations, where the values alone are not more. The derivatives may take
// the room of half the values besides.
func (b Basis) boundedDesign(s model.Samples, equations int) design {
	return b.design(s, max(1, (equations-s.Len()/2)/b.Inputs))
}

func (e design) points() int { return e.X.RawMatrix().Rows }

// len returns the number of equations.
func (e design) len() int { return e.points() + len(e.sloped)*e.X.RawMatrix().Cols }

// equations returns the matrix of a design times scale, with a column per term.
func (b Basis) equations(ctx context.Context, e design, scale float64) (*l1.Matrix, error) {
	a, err := b.tallMatrix(ctx, e.X, e.len(), scale)
	if err != nil || e.sloped == nil {
		return a, err
	}
	return a, newPlan(b, simd.All(b.Len())).run(ctx, model.Take(e.X, e.sloped), func(t *table, lo int) {
		slopes := t.slopes()
		for term, nu := range b.Terms {
			for _, f := range nu {
				first := e.points() + int(f.Input)*len(e.sloped) + lo
				entries := a.Columns.From(term, first).Data[:t.n]
				t.partial(entries, slopes, nu, f)
				simd.Mul(entries, entries, e.weights.RawRowView(int(f.Input))[lo:lo+t.n])
				simd.Scale(entries, entries, scale)
			}
		}
	})
}

// rightSide returns that of the design's equations, for one output of samples at its points.
func (b Basis) rightSide(e design, s model.Samples, output int) []float64 {
	side := mat.Col(nil, output, s.Y)
	for j, in := range b.Domain {
		coordinate := in.Coordinate()
		for at, i := range e.sloped {
			slope := s.G.At(i, output*b.Inputs+j) / coordinate.Slope(e.X.At(i, j))
			side = append(side, slope*e.weights.At(j, at))
		}
	}
	return side
}

// degreeLimits returns for each input the highest degree that the equations can tell from the lower ones, and that
// its polynomials reach.
func (b Basis) degreeLimits(e design) []int32 {
	limits := make([]int32, e.X.RawMatrix().Cols)
	for j := range limits {
		x := mat.Col(nil, j, e.X)
		limits[j] = int32(len(sample.Levels(x)) - 1)
		if e.sloped != nil {
			limits[j] += int32(len(sample.Levels(model.Pick(x, e.sloped))))
		}
		limits[j] = min(limits[j], int32(ortho.HighestDegree(b.polynomials(j))))
	}
	return limits
}
