package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
)

// Family opens surrogates.
var Family = model.Family{
	Name: "fit",
	Open: map[string]model.Opener{
		"fit": open, "blend": openBlend, "surrogate": openFormat1, "guided": openGuided, "trend": openTrended,
	},
}

// A Surrogate is a model that Fit chose, and what it found. One of model format 1 has no Region, and no distribution.
type Surrogate struct {
	model.Model `json:"-"`
	Domain      dist.Joint     `json:"domain"`
	Region      *region.Region `json:"region,omitempty"`
	Reports     []Report       `json:"reports,omitempty"` // by output, or if it is reduced by component
	Reduced     *Reduction     `json:"reduced,omitempty"`
	Warnings    []string       `json:"warnings,omitempty"`
	Failed      *mat.Dense     `json:"-"` // the points of runs that gave no value, or nil

	SetAside *HeldOut `json:"-"` // the outliers, and the model's values there; nil if there are none
	Lines    []int32  `json:"-"` // of each row in its file; may be nil
}

// Frontier returns a function that is positive where the nearest run has failed. Some must have.
func (s *Surrogate) Frontier() model.Func {
	return costly.NewFrontier(s.Domain, s.Region.Points, s.Failed)
}

// NeedsRefit returns an error if the surrogate was saved without its distribution.
func (s *Surrogate) NeedsRefit() error {
	if s.Region != nil {
		return nil
	}
	return fmt.Errorf("%w: it was fitted by Ersatz 0.1.0, and intervals need a refit", model.ErrNoVariance)
}

// Surveyed returns its Region.
func (s *Surrogate) Surveyed() *region.Region { return s.Region }

// Unwrap returns the model alone.
func (s *Surrogate) Unwrap() model.Model { return s.Model }

// blends returns the model of each output or component, or nil if the surrogate is not made of blends.
func (s *Surrogate) blends() (blends []*blend) {
	stack, _ := s.Model.(model.Stack)
	if s.basis() != nil {
		stack, _ = s.Model.(*model.Pipeline).Model.(model.Stack)
	}
	for _, m := range stack {
		b, ok := m.(*blend)
		if !ok {
			return nil
		}
		blends = append(blends, b)
	}
	return blends
}

// Predict returns the distribution of a new run at each row of X, or without noise that of the function itself, and
// the interval that holds the given share of it.
func (s *Surrogate) Predict(
	ctx context.Context, X *mat.Dense, level float64, noise bool,
) (*model.Prediction, error) {
	p, err := s.predict(ctx, X, level, noise)
	if err != nil || s.Failed == nil {
		return p, err
	}
	sides, err := s.Frontier().Eval(ctx, X)
	for i, side := range sides.RawMatrix().Data {
		p.Outside[i] = p.Outside[i] || side > 0
	}
	return p, err
}

// predict is Predict without regard to failed runs.
func (s *Surrogate) predict(ctx context.Context, X *mat.Dense, level float64, noise bool) (*model.Prediction, error) {
	const columns = 3 // for each output: the standard deviation, the interval's half-width, and 1 if it is outside
	if err := s.NeedsRefit(); err != nil {
		return nil, err
	}
	if !(level > 0 && level < 1) {
		return nil, fmt.Errorf("level must be above 0 and below 1, got %g", level)
	}
	if s.Reduced != nil {
		return s.predictReduced(ctx, X, level, noise)
	}
	blends := s.blends()
	table, err := model.InBlocks(ctx, s, X, func(X *mat.Dense) (*mat.Dense, error) {
		ignorance, err := s.Region.Ignorance(ctx, X)
		if err != nil {
			return nil, err
		}
		inputs, table := standardInputs(s.Region, X), mat.NewDense(len(ignorance), columns*len(blends), nil)
		for k, b := range blends {
			p, err := b.predict(ctx, X, inputs)
			if err != nil {
				return nil, err
			}
			halfWidth, unknown := b.Calibration.halfWidth(level), region.UnknownEffects*b.Spread
			for i, variance := range p.Variance {
				variance += ignorance[i] * unknown * unknown
				row := table.RawRowView(i)[columns*k:]
				if ignorance[i] > region.Unsupported || !(math.Sqrt(variance) <= s.adrift(k, b)) {
					row[2] = 1
				}
				if noise {
					variance += p.Noise[i]
				}
				row[0] = math.Sqrt(variance) * math.Abs(b.Unit)
				row[1] = halfWidth * row[0]
			}
		}
		return table, nil
	})
	if err != nil {
		return nil, err
	}
	mean, err := s.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	p := &model.Prediction{Mean: mean, Std: &mat.Dense{}, Low: &mat.Dense{}, High: &mat.Dense{}}
	p.Outside = make([]bool, X.RawMatrix().Rows)
	p.Std.Apply(func(i, k int, _ float64) float64 {
		p.Outside[i] = p.Outside[i] || table.At(i, columns*k+2) == 1
		return table.At(i, columns*k)
	}, mean)
	p.Low.Apply(func(i, k int, y float64) float64 { return y - table.At(i, columns*k+1) }, mean)
	p.High.Apply(func(i, k int, y float64) float64 { return y + table.At(i, columns*k+1) }, mean)
	return p, nil
}

// adrift returns the standard deviation of output k, in its blend's unit, above which a point is in a hole among the
// runs: far above the usual, and a good part of the spread.
func (s *Surrogate) adrift(k int, b *blend) float64 {
	const farAbove, goodPart = 8, 0.1
	return max(farAbove*s.Reports[k].SupportedRMSE/math.Abs(b.Unit), goodPart*b.Spread, exact)
}

// Variance implements model.Uncertain.
func (s *Surrogate) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	p, err := s.Predict(ctx, X, 0.5, false)
	if err != nil {
		return nil, err
	}
	p.Std.MulElem(p.Std, p.Std)
	return p.Std, nil
}

// Save implements model.Model.
func (s *Surrogate) Save(w *model.Writer) {
	w.Describe("fit", s)
	w.Part(s.Model)
	s.saveNotes(w)
	if s.Failed != nil {
		w.Matrix("failed", s.Failed)
	}
	if s.Region != nil {
		s.Region.Save(w)
	}
	if s.Reduced != nil {
		for k, values := range s.Reduced.vectors() {
			w.Vector(reductionVectors[k], *values)
		}
	}
}

func open(r *model.Reader) (part model.Part, err error) {
	s := &Surrogate{}
	r.Fields(s)
	s.Model, err = model.OpenPart[model.Model](r, 0)
	if err == nil && s.Region != nil {
		err = s.Region.Open(r, 1)
	}
	if err != nil {
		return nil, err
	}
	if r.Has("failed") {
		s.Failed = r.Matrix("failed")
		if s.Region == nil || s.Failed.RawMatrix().Cols != len(s.Domain) {
			return nil, errors.New("the model's failed runs do not suit it")
		}
	}
	if s.Reduced != nil {
		err = s.openReduction(r)
	} else {
		err = s.check()
	}
	if err != nil {
		return nil, err
	}
	return s, s.openNotes(r)
}

func (s *Surrogate) check() error {
	inputs, outputs := s.Dims()
	if s.Reports != nil && len(s.Reports) != outputs {
		return fmt.Errorf("a model cannot have %d outputs and %d reports", outputs, len(s.Reports))
	}
	if inputs != len(s.Domain) {
		return errors.New("the model's domain does not suit it")
	}
	if s.Region != nil && (len(s.Region.Inputs) != inputs || len(s.blends()) != outputs || s.Reports == nil) {
		return errors.New("the model's distribution does not suit it")
	}
	return s.Domain.Check()
}
