package poly

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/transform"
)

// Flatten returns a function as one polynomial in the orthonormal basis of a domain, or nil if it is not made of such
// polynomials alone.
func Flatten(f model.Func, dom dist.Joint) *Polynomial {
	if p, ok := f.(*Polynomial); ok && p.Orthonormal() && p.Domain.Equal(dom) {
		return p
	}
	m, ok := f.(model.Model)
	if !ok {
		return nil
	}
	inputs, outputs := m.Dims()
	sum := &termSum{set: Set{Inputs: inputs}, domain: dom, outputs: outputs, rows: map[string]int{}}
	sum.add(nil, 0, 0)
	if inputs != len(dom) || !sum.addModel(m, placement{weight: 1}) {
		return nil
	}
	b, err := NewBasis(sum.set, dom, "")
	if err != nil {
		return nil
	}
	p, _ := New(b, mat.NewDense(b.Len(), outputs, sum.coefficients)) // nil if they overflow
	return p
}

// A termSum collects the coefficients of like terms.
type termSum struct {
	set          Set
	domain       dist.Joint
	outputs      int
	rows         map[string]int
	coefficients []float64
}

// A placement says how a part of a model enters the whole.
type placement struct {
	weight  float64
	output  int                // its first
	columns []transform.Column // its inputs; nil where they are the model's own
}

func (s *termSum) add(nu Index, output int, c float64) {
	row, seen := s.rows[nu.Key()]
	if !seen {
		row = s.set.Len()
		s.rows[nu.Key()] = row
		s.set.Terms = append(s.set.Terms, nu)
		s.coefficients = append(s.coefficients, make([]float64, s.outputs)...)
	}
	s.coefficients[row*s.outputs+output] += c
}

// addModel reports whether the model could be added.
func (s *termSum) addModel(m model.Model, at placement) bool {
	switch m := m.(type) {
	case *Polynomial:
		return s.addPolynomial(m, at)
	case *model.Constant:
		for k, value := range m.Values {
			s.add(nil, at.output+k, at.weight*value)
		}
	case *model.Ensemble:
		for k, member := range m.Members {
			if !s.addModel(member, placement{at.weight * m.Weights[k], at.output, at.columns}) {
				return false
			}
		}
	case model.Stack:
		for _, member := range m {
			if !s.addModel(member, at) {
				return false
			}
			_, width := member.Dims()
			at.output += width
		}
	case *model.Pipeline:
		return s.addPipeline(m, at)
	case interface{ Unwrap() model.Model }:
		return s.addModel(m.Unwrap(), at)
	default:
		return false
	}
	return true
}

func (s *termSum) addPipeline(p *model.Pipeline, at placement) bool {
	if p.Input != nil {
		scaling, ok := p.Input.(*transform.Scaling)
		if !ok || at.columns != nil {
			return false
		}
		at.columns = scaling.Columns
	}
	if p.Output != nil {
		link, ok := p.Output.(*transform.Link)
		if !ok || link.Log {
			return false
		}
		for k := range link.Outputs {
			s.add(nil, at.output+k, at.weight*link.Centre)
		}
		at.weight *= link.Scale
	}
	return s.addModel(p.Model, at)
}

func (s *termSum) addPolynomial(p *Polynomial, at placement) bool {
	inputs := make([]int32, p.Inputs)
	for k, in := range p.Domain {
		j := k
		coordinate := in.Coordinate()
		if at.columns != nil {
			if coordinate != coord.Identity || at.columns[k].Indicator ||
				k > 0 && at.columns[k].Input <= at.columns[k-1].Input {
				return false
			}
			j = at.columns[k].Input
			coordinate = at.columns[k].Map
		}
		if coordinate != s.domain[j].Coordinate() || p.polynomials(k) != s.domain[j].Polynomials() {
			return false
		}
		inputs[k] = int32(j)
	}
	for t, nu := range p.Terms {
		nu = slices.Clone(nu)
		for i, f := range nu {
			nu[i].Input = inputs[f.Input]
		}
		for k, c := range p.Coefficients.RawRowView(t) {
			s.add(nu, at.output+k, at.weight*c)
		}
	}
	return true
}
