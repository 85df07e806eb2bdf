package transform

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

// A Link turns each value t of a model into Centre + Scale t, or its exponential.
type Link struct {
	Outputs int `json:"outputs"`
	coord.Map
	// Ceiling, unless nil, is the greatest exponent. It keeps a model that strays from giving absurd values.
	Ceiling *float64 `json:"ceiling,omitempty"`
}

// Dims implements model.OutputTransform.
func (l *Link) Dims() (inputs, outputs int) { return l.Outputs, l.Outputs }

// Apply implements model.OutputTransform.
func (l *Link) Apply(T *mat.Dense) *mat.Dense {
	Y := mat.DenseCopyOf(T)
	y := Y.RawMatrix().Data
	for i, t := range y {
		y[i] = l.Centre + l.Scale*t
	}
	if l.Ceiling != nil {
		for i := range y {
			y[i] = min(y[i], *l.Ceiling)
		}
	}
	if l.Log {
		simd.Exp(y, slices.Clone(y))
	}
	return Y
}

// Invert implements model.OutputTransform.
func (l *Link) Invert(Y *mat.Dense) *mat.Dense {
	T := mat.DenseCopyOf(Y)
	l.Standardize(T.RawMatrix().Data)
	return T
}

// slopes returns the derivative of each output by its t.
func (l *Link) slopes(T *mat.Dense) *mat.Dense {
	S := l.Apply(T)
	s := S.RawMatrix().Data
	if !l.Log {
		simd.Fill(s, 1)
	}
	simd.Scale(s, s, l.Scale)
	return S
}

// Pushforward implements model.OutputTransform.
func (l *Link) Pushforward(T, G *mat.Dense) *mat.Dense {
	S, inputs := l.slopes(T), G.RawMatrix().Cols/l.Outputs
	var pushed mat.Dense
	pushed.Apply(func(i, j int, g float64) float64 {
		if l.Ceiling != nil && l.Centre+l.Scale*T.At(i, j/inputs) > *l.Ceiling {
			return 0
		}
		return g * S.At(i, j/inputs)
	}, G)
	return &pushed
}

// PushVariance implements model.OutputTransform, to first order.
func (l *Link) PushVariance(T, V *mat.Dense) *mat.Dense {
	S := l.slopes(T)
	S.Apply(func(i, k int, slope float64) float64 { return slope * slope * V.At(i, k) }, S)
	return S
}

// Export implements model.OutputTransform.
func (l *Link) Export(t *ops.Node) *ops.Node {
	y := t.With(ops.Mul, l.Scale).With(ops.Add, l.Centre)
	if l.Ceiling != nil {
		y = y.With(ops.Min, *l.Ceiling)
	}
	if l.Log {
		y = y.Apply(ops.Exp)
	}
	return y
}

// Save implements model.OutputTransform.
func (l *Link) Save(w *model.Writer) { w.Describe("link", l) }

func openLink(r *model.Reader) (model.Part, error) {
	l := &Link{}
	r.Fields(l)
	if l.Outputs < 1 || l.Outputs > dist.MaxInputs {
		return nil, errMalformed
	}
	return l, nil
}
