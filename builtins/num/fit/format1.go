package fit

import (
	"encoding/json"
	"errors"
	"fmt"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/transform"
)

// A memberOfFormat1 takes some inputs to the standard coordinates of Scales, and sums its parts there to t. It adds
// Weight times Centre + Spread t, or the exponential of that, to the outputs from Output on.
type memberOfFormat1 struct {
	Inputs         []int
	Scales         dist.Joint
	Centre, Spread float64
	Exponential    bool
	Output         int
	Weight         float64
	Parts          []json.RawMessage
}

var errFormat1 = errors.New("the parts of the model differ in size")

// openFormat1 turns a surrogate of model format 1 into a stack of ensembles of pipelines.
func openFormat1(r *model.Reader) (model.Part, error) {
	var saved struct {
		Domain  dist.Joint
		Outputs int
		Reports []Report
		Members []memberOfFormat1
	}
	r.Fields(&saved)
	byOutput := map[int]*model.Ensemble{}
	for i, member := range saved.Members {
		m, err := member.open(r, i, len(saved.Domain))
		if err != nil {
			return nil, err
		}
		if byOutput[member.Output] == nil {
			byOutput[member.Output] = &model.Ensemble{}
		}
		e := byOutput[member.Output]
		e.Members = append(e.Members, m)
		e.Weights = append(e.Weights, member.Weight)
	}
	var stack model.Stack
	for output := 0; output < saved.Outputs; {
		e := byOutput[output]
		if e == nil || e.Check() != nil {
			return nil, errFormat1
		}
		_, width := e.Dims()
		stack = append(stack, e)
		output += width
	}
	if len(stack) != len(byOutput) {
		return nil, errFormat1
	}
	s := &Surrogate{Model: stack, Domain: saved.Domain, Reports: saved.Reports}
	return s, s.check()
}

func (m memberOfFormat1) open(r *model.Reader, position, inputs int) (model.Model, error) {
	link := coord.Map{Log: m.Exponential, Centre: m.Centre, Scale: m.Spread}
	if len(m.Parts) == 0 {
		return &model.Constant{Inputs: inputs, Values: []float64{link.At(0)}}, nil
	}
	if len(m.Scales) != len(m.Inputs) {
		return nil, errFormat1
	}
	scaling := &transform.Scaling{Inputs: inputs}
	for k, j := range m.Inputs {
		scaling.Columns = append(scaling.Columns, transform.ColumnOf(j, m.Scales[k]))
	}
	sum := &model.Ensemble{}
	for k, description := range m.Parts {
		part, err := model.OpenAt[model.Model](r, description, fmt.Sprintf("%d.%d.", position, k))
		if err != nil {
			return nil, err
		}
		sum.Members = append(sum.Members, part)
		sum.Weights = append(sum.Weights, 1)
	}
	_, outputs := sum.Dims()
	p := &model.Pipeline{Input: scaling, Model: sum, Output: &transform.Link{Outputs: outputs, Map: link}}
	return p, errors.Join(scaling.Check(), sum.Check(), p.Check())
}
