package models

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/model"
	"ersatz/builtins/store/modelfile"
)

type families struct{ model.Families }

// SetFamilies says which families a session can fit and open.
func SetFamilies(in *bind.Session, all model.Families) { bind.State[families](in).Families = all }

// Families returns them.
func Families(in *bind.Session) model.Families { return bind.State[families](in).Families }

// Opens makes t the type in which scripts see a file's model, if that is an M.
func Opens[M model.Model, T Data](t *bind.Type, show func(core M, a About) T) *bind.Type {
	t.Adopt = func(general any) any {
		generic, _ := general.(Generic)
		core, ok := generic.Model.(M)
		if !ok {
			return nil
		}
		return show(core, generic.About)
	}
	return t
}

// Opened returns a file's model as scripts see it: in the type that Opens it, or else as a Generic.
func Opened(in *bind.Session, m *modelfile.Model) any {
	return in.Specialise(Generic{Model: m.Model, Values: m.Values, About: About{
		InputNames:    m.Inputs,
		OutputNames:   m.Outputs,
		Bounds:        m.Domain,
		Copula:        m.Copula,
		Declared:      m.Declared,
		Ranges:        m.Ranges,
		Samples:       m.Points,
		AsColumn:      m.Column,
		Format1Digest: m.Format1Digest,
	}})
}

// Digest stands for all that a model's file would hold.
func Digest(m Data) starlark.String { return starlark.String(bind.Must(Saved(m).Digest())) }

// A sampleKeeper is a model whose file holds its points, and maybe their values, for the sake of its intervals.
type sampleKeeper interface {
	SavedSamples() (points, values *mat.Dense)
}

// Saved returns a model as its file holds it.
func Saved(m Data) *modelfile.Model {
	a := m.Facts()
	saved := &modelfile.Model{
		Model:   m.Core(),
		Inputs:  a.InputNames,
		Outputs: a.OutputNames,
		Domain:  a.Bounds,
		Copula:  a.Copula,
		Ranges:  a.Ranges,
		Column:  a.AsColumn,
	}
	if slices.Contains(a.Declared, true) {
		saved.Declared = a.Declared
	}
	if keeper, ok := m.(sampleKeeper); ok {
		saved.Points, saved.Values = keeper.SavedSamples()
	}
	return saved
}

// Generic is a model of a family that has no type of its own in scripts.
type Generic struct {
	model.Model
	About
	Values *mat.Dense // at the Samples, if the file has them
}

func (m Generic) Core() model.Model { return m.Model }

// GenericType returns the type of a Generic.
func GenericType() *bind.Type {
	return NewType("model", "A model from a file, of a family that shows nothing more.", func(m Generic) string {
		inputs, outputs := m.Dims()
		return fmt.Sprintf("model(%d inputs, %d outputs)", inputs, outputs)
	}, nil)
}
