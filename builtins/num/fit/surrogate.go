// Package fit finds the most accurate model of some samples among polynomials, Gaussian processes and small
// networks, and estimates its error.
package fit

import (
	"errors"
	"fmt"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
)

// Family opens surrogates.
var Family = model.Family{Name: "fit", Open: map[string]model.Opener{"fit": open, "surrogate": openFormat1}}

// A Surrogate is a model that Fit chose, and what it found.
type Surrogate struct {
	model.Model `json:"-"`
	Domain      dist.Joint `json:"domain"`
	Reports     []Report   `json:"reports,omitempty"` // by output

	rivals [][]model.Model // by output, the models that came nearest; they are not saved
}

// Unwrap returns the model alone.
func (s *Surrogate) Unwrap() model.Model { return s.Model }

// Save implements model.Model.
func (s *Surrogate) Save(w *model.Writer) {
	w.Describe("fit", s)
	w.Part(s.Model)
}

func open(r *model.Reader) (part model.Part, err error) {
	s := &Surrogate{}
	r.Fields(s)
	s.Model, err = model.OpenPart[model.Model](r, 0)
	if err != nil {
		return nil, err
	}
	return s, s.check()
}

func (s *Surrogate) check() error {
	inputs, outputs := s.Dims()
	if s.Reports != nil && len(s.Reports) != outputs {
		return fmt.Errorf("a model cannot have %d outputs and %d reports", outputs, len(s.Reports))
	}
	if inputs != len(s.Domain) {
		return errors.New("the model's domain does not suit it")
	}
	return s.Domain.Check()
}
