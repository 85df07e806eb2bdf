package fit

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
)

// A method fits data in a frame's coordinates.
type method func(ctx context.Context, d dnn.Data) (stage, error)

// A stage is a fitted model, and the ways to fit it again: afresh, which knows nothing of the samples that
// it has seen, and onward, which is for more of them.
type stage struct {
	model.Model
	name           string
	afresh, onward method
}

// An entrant is a sum of stages, each fitted to what those before it leave.
type entrant struct {
	family string
	frame  *frame
	stages []stage
	misses []float64  // at the held-out rows of each split that it has run on
	doubt  float64    // an error that those rows miss, if one has been found
	others []*entrant // itself on the later splits
}

func (e *entrant) error() float64 { return max(rms(e.misses), e.doubt) }

func (e *entrant) member(weight float64) member {
	m := member{frame: *e.frame, Weight: weight}
	for _, s := range e.stages {
		m.Parts = append(m.Parts, s.Model)
	}
	return m
}

// missesAt returns how far a model's values lie above some of the samples.
func (c *contest) missesAt(ctx context.Context, members []member, rows []int) ([]float64, error) {
	Y, err := c.surrogate(members).Eval(ctx, model.Take(c.X, rows))
	if err != nil {
		return nil, err
	}
	misses := Y.RawMatrix().Data
	simd.Sub(misses, misses, pick(c.y, rows))
	return misses, nil
}

func (c *contest) surrogate(members []member) model.Model { return ensemble(members, len(c.Domain)) }

// extend returns an entrant with further stages, which it fits to a split's training rows and tries on the rest.
func (c *contest) extend(ctx context.Context, base entrant, s split, methods ...method) (*entrant, error) {
	e, d := &entrant{family: base.family, frame: base.frame, stages: slices.Clone(base.stages)}, c.data(base.frame, s.train)
	for taken := 0; len(methods) > 0; methods = methods[1:] {
		for ; taken < len(e.stages); taken++ {
			Y, err := e.stages[taken].Eval(ctx, d.X)
			if err != nil {
				return nil, err
			}
			Y.Sub(d.Y, Y)
			d.Y = Y
		}
		fitted, err := methods[0](ctx, d)
		if err != nil {
			return nil, err
		}
		e.stages = append(e.stages, fitted)
	}
	var err error
	if len(s.held) > 0 {
		e.misses, err = c.missesAt(ctx, []member{e.member(1)}, s.held)
	}
	return e, err
}

// again fits each stage of an entrant on another split.
func (c *contest) again(ctx context.Context, e *entrant, s split, afresh bool) (*entrant, error) {
	var methods []method
	for _, stage := range e.stages {
		if methods = append(methods, stage.onward); afresh {
			methods[len(methods)-1] = stage.afresh
		}
	}
	return c.extend(ctx, entrant{family: e.family, frame: e.frame}, s, methods...)
}

// standard returns the distribution of a frame's coordinates.
func (f *frame) standard() dist.Joint {
	standard := dist.Cube(len(f.Inputs))
	for k, in := range f.Scales {
		if !dist.Bounded(in) {
			standard[k] = dist.Normal{Std: 1}
		}
	}
	return standard
}

// methodOf is the method of an estimator.
func methodOf(e model.Estimator) (m method) {
	m = func(ctx context.Context, d dnn.Data) (stage, error) {
		fitted, err := e.Fit(ctx, model.Samples(d))
		if fitted.WarmStart != nil {
			return stage{fitted.Model, fitted.Name, m, methodOf(fitted.WarmStart)}, err
		}
		return stage{fitted.Model, fitted.Name, m, m}, err
	}
	return m
}

// polynomial is the method of poly.Adapt.
func polynomial(f *frame) (m method) {
	standard := f.standard()
	m = func(ctx context.Context, d dnn.Data) (stage, error) {
		b, err := poly.NewBasis(poly.Set{Inputs: len(standard)}, standard, "")
		if err != nil {
			return stage{}, err
		}
		p, err := poly.Adapt(ctx, d.X, d.Y, b)
		if err != nil {
			return stage{}, err
		}
		return stage{p, fmt.Sprintf("polynomial of %d terms", p.Len()), m, m}, nil
	}
	return m
}

// process is the method of a Gaussian process that tunes its kernel on at most so many rows.
func process(kind kernel.Kind, tuning int) (m method) {
	m = func(ctx context.Context, d dnn.Data) (stage, error) {
		rows := sample.Subset(d.Len(), tuning)
		p, err := kernel.Process(ctx, model.Take(d.X, rows), model.Take(d.Y, rows), []kernel.Kind{kind})
		if err == nil && len(rows) < d.Len() {
			p, err = p.Condition(ctx, d.X, d.Y)
		}
		// Larger coefficients would lose more than 1e-10 to rounding, and give other values in another runtime.
		for ; err == nil && mat.Norm(p.Coefficients, 2) > 5e4; p, err = p.Condition(ctx, d.X, d.Y) {
			p.Penalty *= 10
		}
		return stage{p, fmt.Sprintf("Gaussian process (%s)", kind), m, process(kind, kernel.TuningRows)}, err
	}
	return m
}

// scaled returns the method that gives another one values of size 1, and multiplies its network back.
func scaled(inner method) method {
	return func(ctx context.Context, d dnn.Data) (stage, error) {
		size, Y := rms(d.Y.RawMatrix().Data)+1e-300, &mat.Dense{}
		Y.Scale(1/size, d.Y)
		s, err := inner(ctx, dnn.Data{X: d.X, Y: Y})
		if err != nil {
			return s, err
		}
		n := s.Model.(*dnn.Network)
		last := n.Params[n.Offsets()[n.Layers()-1]:]
		simd.Scale(last, last, size)
		return stage{n, s.name, scaled(s.afresh), scaled(s.afresh)}, nil
	}
}
