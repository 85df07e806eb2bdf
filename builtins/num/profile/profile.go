// Package profile turns a model into operations that a page can evaluate while its inputs are moved: its values, a
// band, and whether the runs support the point.
//
// The values and the region's ignorance are exact. The rest of the band takes a factorised matrix of the runs for each
// member of a model, which is too large to send and too slow to redraw. A small network stands in for it, which is
// widened until it is seldom narrower than the truth, and then measured.
package profile

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/transform"
	"ersatz/builtins/num/work"
)

// A Profile is some of a model's outputs as operations.
type Profile struct {
	// Result has the value of each output. With a band, each half-width follows, and then a number that is positive
	// where the runs do not support the point.
	Result *ops.Node
	// Fidelity is nil without a band.
	Fidelity *Fidelity

	model   model.Model
	outputs []int
	input   *ops.Node
}

// New returns the profile of some outputs, ascending, without a band.
func New(m model.Model, outputs []int) *Profile {
	d, _ := m.Dims()
	x := ops.Input(d)
	return &Profile{Result: only(m.Export(x), outputs), model: m, outputs: outputs, input: x}
}

// AddBand adds the band of the model's widths, for points on the axes.
func (p *Profile) AddBand(ctx context.Context, w *region.Widths, axes []Axis) error {
	task := work.Start(ctx, "fitting the band", 3)
	defer task.End()
	ctx = work.With(ctx, &work.Board{})

	X, err := visits(ctx, axes, w.Region, fitted+widening+measured)
	if err != nil {
		return err
	}
	T, err := logSizes(ctx, w, X)
	if err != nil {
		return err
	}
	task.Add(1)
	ignorance := w.Region.ExportIgnorance(p.input)
	if least := math.Log(leastSize); mat.Max(T) == least { // the model is all but exact, so there is nothing to fit
		logs := p.input.Fill(slices.Repeat([]float64{least}, len(w.Adrift))...)
		p.Result = ops.Concat(p.Result, exportBand(w, p.outputs, ignorance, logs))
		p.Fidelity = &Fidelity{Compared: X.RawMatrix().Rows, Covered: 1, Typical: 1, Narrowest: 1, Floored: true}
		return nil
	}
	featured := Evenly(len(p.outputs), mostValues)
	values := p.valuesOf(model.Pick(p.outputs, featured))
	Y, err := values.Eval(ctx, X)
	if err != nil {
		return err
	}
	s := &standIn{widths: w}
	s.features, err = newFeatures(ctx, axes, values, w.Region.Points, X)
	if err != nil {
		return err
	}
	F := s.features.eval(X, Y)
	task.Add(1)

	first := func(A *mat.Dense) *mat.Dense { return model.Rows(A, 0, fitted) }
	second := func(A *mat.Dense) *mat.Dense { return model.Rows(A, fitted, fitted+widening) }
	third := func(A *mat.Dense) *mat.Dense { return model.Rows(A, fitted+widening, fitted+widening+measured) }
	if err := s.train(ctx, first(F), first(T)); err != nil {
		return err
	}
	if err := s.widen(ctx, second(X), second(F), second(T)); err != nil {
		return err
	}
	fidelity, err := s.measure(ctx, p.outputs, third(X), third(F), third(T))
	if err != nil {
		return err
	}
	logs := s.network.Export(s.features.export(p.input, p.Result.Columns(featured...))).With(ops.Add, s.centres...)
	p.Result = ops.Concat(p.Result, exportBand(w, p.outputs, ignorance, logs))
	p.Fidelity = &fidelity
	return nil
}

// CanBand reports whether the sizes of all the sources have a scale.
func CanBand(w *region.Widths) bool {
	return !slices.ContainsFunc(w.Adrift, func(x float64) bool { return !(x > 0 && x < math.Inf(1)) })
}

// valuesOf returns the function of a few outputs, which never holds many points of all the others.
func (p *Profile) valuesOf(outputs []int) model.Func {
	const mostHeld = 1 << 22
	if reduced, ok := p.model.(model.Reduced); ok {
		if latent, basis, centre := reduced.Reduction(); latent != nil {
			few := &transform.Basis{Vectors: columns(basis, outputs), Centre: model.Pick(centre, outputs)}
			return &model.Pipeline{Model: latent, Output: few}
		}
	}
	_, all := p.model.Dims()
	block := max(1, mostHeld/all)
	return model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		rows := X.RawMatrix().Rows
		Y := mat.NewDense(rows, len(outputs), nil)
		for lo := 0; lo < rows; lo += block {
			hi := min(rows, lo+block)
			values, err := p.model.Eval(ctx, model.Rows(X, lo, hi))
			if err != nil {
				return nil, err
			}
			model.Rows(Y, lo, hi).Copy(columns(values, outputs))
		}
		return Y, nil
	})
}
