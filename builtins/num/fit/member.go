package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/transform"
)

// A frame is a choice of coordinates. Models in it see the standard coordinates of some inputs, and give t for the
// value Centre + Spread t, or for its exponential.
type frame struct {
	Inputs         []int
	Scales         dist.Joint
	Centre, Spread float64
	Exponential    bool
}

func (f *frame) scaling(inputs int) *transform.Scaling {
	s := &transform.Scaling{Inputs: inputs}
	for k, j := range f.Inputs {
		s.Columns = append(s.Columns, transform.ColumnOf(j, f.Scales[k]))
	}
	return s
}

// coordinates returns the points as the frame's models see them.
func (f *frame) coordinates(X *mat.Dense) *mat.Dense { return f.scaling(X.RawMatrix().Cols).Apply(X) }

// A member is a sum of models in a frame, and its weight in a blend. Without parts it is a constant.
type member struct {
	frame
	Weight float64
	Parts  []model.Model
}

func (m *member) pipeline(inputs int) model.Model {
	if len(m.Parts) == 0 {
		return &model.Constant{Inputs: inputs, Values: []float64{m.Centre}}
	}
	link := &transform.Link{Outputs: 1, Map: coord.Map{Log: m.Exponential, Centre: m.Centre, Scale: m.Spread}}
	return &model.Pipeline{Input: m.scaling(inputs), Model: model.Sum(m.Parts...), Output: link}
}

func ensemble(members []member, inputs int) *model.Ensemble {
	e := &model.Ensemble{}
	for _, m := range members {
		e.Members = append(e.Members, m.pipeline(inputs))
		e.Weights = append(e.Weights, m.Weight)
	}
	return e
}

// each returns the members as models of their own.
func each(members []member, inputs int) []model.Model {
	models := make([]model.Model, len(members))
	for k := range members {
		models[k] = ensemble(members[k:k+1], inputs)
	}
	return models
}

// values returns what the member adds at the rows of X.
func (m *member) values(ctx context.Context, X *mat.Dense) ([]float64, error) {
	Y, err := ensemble([]member{*m}, X.RawMatrix().Cols).Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	return Y.RawMatrix().Data, nil
}

// rms returns the root mean square, which is infinite in place of NaN.
func rms(x []float64) float64 {
	if size := math.Sqrt(simd.Dot(x, x) / float64(len(x))); size >= 0 {
		return size
	}
	return math.Inf(1)
}
