package optimize

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
)

// slopes returns the derivatives of the criteria along the continuous axes, by point and criterion. Any that are not
// finite count as 0.
func (s *search) slopes(ctx context.Context, U [][]float64) ([][][]float64, error) {
	all := make([][][]float64, len(U))
	for k := 0; k < len(s.criteria) && len(U) > 0; k++ {
		source, differentiate := s.criteria[k], s.gradients
		if _, isModel := source.f.(model.Model); !isModel {
			differentiate = s.differences
			if k == 0 {
				s.calls += len(U) * s.stencilSize()
			}
		}
		own, err := differentiate(ctx, source, U)
		if err != nil {
			return nil, err
		}
		for i := range all {
			all[i] = append(all[i], own[i]...)
		}
	}
	for _, slope := range slices.Concat(all...) {
		if hasFailed(slope) {
			clear(slope)
		}
	}
	return all, nil
}

// gradients is slopes for one source that is a model.
func (s *search) gradients(ctx context.Context, from source, U [][]float64) ([][][]float64, error) {
	m, X := from.f.(model.Model), s.box.points(U)
	G, err := m.Gradient(ctx, X)
	if err != nil {
		return nil, err
	}
	d, outputs := m.Dims()
	terms, err := from.termsFor(outputs)
	slopes := make([][][]float64, len(U))
	for i := range slopes {
		for _, t := range terms {
			var slope []float64
			for _, a := range model.Pick(s.box.axes, s.box.continuous) {
				slope = append(slope, t.sign*G.At(i, t.output*d+a.input)*a.stretch(X.At(i, a.input)))
			}
			slopes[i] = append(slopes[i], slope)
		}
	}
	return slopes, err
}

// differenceStep is a share of a window's width, near the cube root of the rounding error.
const differenceStep = 2e-6

func (s *search) stencilSize() int { return 1 + 2*len(s.box.continuous) }

// differences is slopes for any other source. They are central, but one-sided at a bound or beside a failure.
func (s *search) differences(ctx context.Context, from source, U [][]float64) (slopes [][][]float64, err error) {
	size := s.stencilSize()
	for block := range slices.Chunk(U, max(1, model.BlockRows(len(s.box.fixed))/size)) {
		var stencils [][]float64
		for _, u := range block {
			stencils = append(stencils, s.stencil(u)...)
		}
		V, err := criteria{from}.Eval(ctx, s.box.points(stencils))
		if err != nil {
			return nil, err
		}
		for first := 0; first < len(stencils); first += size {
			slopes = append(slopes, s.quotients(stencils[first:first+size], model.Rows(V, first, first+size)))
		}
	}
	return slopes, nil
}

// stencil returns a point, and then one below and one above it on each continuous axis.
func (s *search) stencil(u []float64) [][]float64 {
	U := [][]float64{u}
	for _, k := range s.box.continuous {
		for _, direction := range []float64{-1, 1} {
			moved := slices.Clone(u)
			moved[k] = s.window.clamp(k, u[k]+direction*differenceStep*s.window.width(k))
			U = append(U, moved)
		}
	}
	return U
}

// quotients returns the slopes of the values V on a stencil.
func (s *search) quotients(stencil [][]float64, V *mat.Dense) [][]float64 {
	orCentre := func(row int) int {
		if hasFailed(V.RawRowView(row)) {
			return 0
		}
		return row
	}
	slopes := make([][]float64, V.RawMatrix().Cols)
	for i := range slopes {
		slopes[i] = make([]float64, len(s.box.continuous))
	}
	for n, k := range s.box.continuous {
		below, above := orCentre(2*n+1), orCentre(2*n+2)
		for i := range slopes {
			if distance := stencil[above][k] - stencil[below][k]; distance > 0 {
				slopes[i][n] = (V.At(above, i) - V.At(below, i)) / distance
			}
		}
	}
	return slopes
}
