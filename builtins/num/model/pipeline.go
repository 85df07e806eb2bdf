package model

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/ops"
)

// A Pipeline is a model between transforms of its inputs and of its outputs, either of which may be nil.
type Pipeline struct {
	Input  InputTransform
	Model  Model
	Output OutputTransform
}

func (p *Pipeline) parts() []Part {
	var parts []Part
	if p.Input != nil {
		parts = append(parts, p.Input)
	}
	parts = append(parts, p.Model)
	if p.Output != nil {
		parts = append(parts, p.Output)
	}
	return parts
}

// Dims implements Model.
func (p *Pipeline) Dims() (inputs, outputs int) {
	parts := p.parts()
	inputs, _ = parts[0].Dims()
	_, outputs = parts[len(parts)-1].Dims()
	return inputs, outputs
}

func (p *Pipeline) inner(X *mat.Dense) *mat.Dense {
	if p.Input == nil {
		return X
	}
	return p.Input.Apply(X)
}

// Eval implements Model.
func (p *Pipeline) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return InBlocks(ctx, p, X, func(X *mat.Dense) (*mat.Dense, error) {
		T, err := p.Model.Eval(ctx, p.inner(X))
		if err != nil || p.Output == nil {
			return T, err
		}
		return p.Output.Apply(T), nil
	})
}

// Gradient implements Model.
func (p *Pipeline) Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return InBlocks(ctx, p, X, func(X *mat.Dense) (*mat.Dense, error) {
		Z := p.inner(X)
		G, err := p.Model.Gradient(ctx, Z)
		if err != nil {
			return nil, err
		}
		if p.Output != nil {
			T, err := p.Model.Eval(ctx, Z)
			if err != nil {
				return nil, err
			}
			G = p.Output.Pushforward(T, G)
		}
		if p.Input != nil {
			G = p.Input.Pullback(X, G)
		}
		return G, nil
	})
}

// Variance implements Uncertain.
func (p *Pipeline) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return InBlocks(ctx, p, X, func(X *mat.Dense) (*mat.Dense, error) {
		Z := p.inner(X)
		V, err := Variance(ctx, p.Model, Z)
		if err != nil || p.Output == nil {
			return V, err
		}
		T, err := p.Model.Eval(ctx, Z)
		if err != nil {
			return nil, err
		}
		return p.Output.PushVariance(T, V), nil
	})
}

// Export implements Model.
func (p *Pipeline) Export(x *ops.Node) *ops.Node {
	for _, part := range p.parts() {
		x = part.Export(x)
	}
	return x
}

type pipelineFields struct {
	Input  bool `json:"input,omitempty"`
	Output bool `json:"output,omitempty"`
}

// Save implements Model.
func (p *Pipeline) Save(w *Writer) {
	w.Describe("pipeline", pipelineFields{p.Input != nil, p.Output != nil})
	for _, part := range p.parts() {
		w.Part(part)
	}
}

func openPipeline(r *Reader) (Part, error) {
	var has pipelineFields
	r.Fields(&has)
	p, at := &Pipeline{}, 0
	var errs [3]error
	if has.Input {
		p.Input, errs[0] = OpenPart[InputTransform](r, at)
		at++
	}
	p.Model, errs[1] = OpenPart[Model](r, at)
	if has.Output {
		p.Output, errs[2] = OpenPart[OutputTransform](r, at+1)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return p, p.Check()
}

// Check returns an error unless each stage gives what the next one takes.
func (p *Pipeline) Check() error {
	parts := p.parts()
	for i := 1; i < len(parts); i++ {
		_, given := parts[i-1].Dims()
		if taken, _ := parts[i].Dims(); taken != given {
			return errSizes
		}
	}
	return nil
}

var errSizes = errors.New("the parts of the model differ in size")
