package kernel

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

// A warp bends an input's interval by Kumaraswamy's distribution function 1 - (1 - v^A)^B, where v is the share of the
// interval that lies below the input. The result spans [-1, 1].
type warp struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	A    float64 `json:"a"`
	B    float64 `json:"b"`
}

// The slope of a warp is infinite at its very ends. So its interval reaches a share warpMargin beyond the input's, and
// it is constant within warpEdge of them.
const (
	warpMargin = 0.03
	warpEdge   = 0.003
)

// warped holds a warp's values at some points, and their derivatives by the input and by the logarithms of A and B.
type warped struct{ values, slopes, byA, byB []float64 }

func (w warp) at(x []float64) warped {
	n := len(x)
	v, logV, power := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range x {
		v[i] = max(warpEdge, min((x[i]-w.Low)/(w.High-w.Low), 1-warpEdge))
	}
	simd.Log(logV, v)
	simd.Scale(power, logV, w.A)
	simd.Exp(power, slices.Clone(power))
	rest, logRest, tail := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range rest {
		rest[i] = 1 - power[i]
	}
	simd.Log(logRest, rest)
	simd.Scale(tail, logRest, w.B)
	simd.Exp(tail, slices.Clone(tail))

	out := warped{make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)}
	for i := range x {
		byLogV := 2 * w.A * w.B * tail[i] / rest[i] * power[i]
		out.values[i] = 1 - 2*tail[i]
		out.byA[i] = byLogV * logV[i]
		out.byB[i] = -2 * w.B * tail[i] * logRest[i]
		if v[i] > warpEdge && v[i] < 1-warpEdge {
			out.slopes[i] = byLogV / v[i] / (w.High - w.Low)
		}
	}
	return out
}

func (w warp) export(x *ops.Node) *ops.Node {
	v := x.With(ops.Sub, w.Low).With(ops.Div, w.High-w.Low).With(ops.Min, 1-warpEdge).With(ops.Max, warpEdge)
	tail := v.With(ops.Pow, w.A).Apply(ops.Neg).With(ops.Add, 1).With(ops.Pow, w.B)
	return tail.With(ops.Mul, -2).With(ops.Add, 1)
}

// An embedding gives a kernel its coordinates: each input, perhaps warped, and then their components along some
// directions.
type embedding struct {
	Inputs     int        `json:"inputs"`
	Warps      []warp     `json:"warps,omitempty"` // one for each input, or none
	Directions *mat.Dense `json:"-"`               // a column for each; nil if there are none
}

func (e *embedding) rank() int {
	if e.Directions == nil {
		return 0
	}
	return e.Directions.RawMatrix().Cols
}

// Dims implements model.InputTransform.
func (e *embedding) Dims() (inputs, outputs int) { return e.Inputs, e.Inputs + e.rank() }

func (e *embedding) warp(X *mat.Dense) []warped {
	columns := make([]warped, len(e.Warps))
	for j, w := range e.Warps {
		columns[j] = w.at(mat.Col(nil, j, X))
	}
	return columns
}

// Apply implements model.InputTransform.
func (e *embedding) Apply(X *mat.Dense) *mat.Dense { return e.place(X, e.warp(X)) }

func (e *embedding) place(X *mat.Dense, columns []warped) *mat.Dense {
	rows, d := X.Dims()
	U := mat.NewDense(rows, d+e.rank(), nil)
	U.Copy(X)
	for j, column := range columns {
		U.SetCol(j, column.values)
	}
	if e.rank() > 0 {
		var components mat.Dense
		components.Mul(U.Slice(0, rows, 0, d), e.Directions)
		U.Slice(0, rows, d, d+e.rank()).(*mat.Dense).Copy(&components)
	}
	return U
}

// Pullback implements model.InputTransform, for a model of one output.
func (e *embedding) Pullback(X, G *mat.Dense) *mat.Dense {
	pulled := e.byWarpedInputs(G)
	for j, column := range e.warp(X) {
		for i, slope := range column.slopes {
			pulled.RawRowView(i)[j] *= slope
		}
	}
	return pulled
}

// byWarpedInputs turns derivatives by the coordinates into those by the warped inputs.
func (e *embedding) byWarpedInputs(G *mat.Dense) *mat.Dense {
	rows, d := G.RawMatrix().Rows, e.Inputs
	pulled := mat.DenseCopyOf(G.Slice(0, rows, 0, d))
	if e.rank() > 0 {
		var along mat.Dense
		along.Mul(G.Slice(0, rows, d, d+e.rank()), e.Directions.T())
		pulled.Add(pulled, &along)
	}
	return pulled
}

// Export implements model.InputTransform.
func (e *embedding) Export(x *ops.Node) *ops.Node {
	if e.Warps != nil {
		columns := make([]*ops.Node, e.Inputs)
		for j, w := range e.Warps {
			columns[j] = w.export(x.Columns(j))
		}
		x = ops.Concat(columns...).Noted("The inputs, warped")
	}
	if e.rank() > 0 {
		x = ops.Concat(x, x.Times(e.Directions).Noted("The components along some directions"))
	}
	return x
}

// Save implements model.InputTransform.
func (e *embedding) Save(w *model.Writer) {
	w.Describe("embedding", e)
	if e.rank() > 0 {
		w.Matrix("directions", e.Directions)
	}
}

func openEmbedding(r *model.Reader) (model.Part, error) {
	e := &embedding{}
	r.Fields(e)
	if r.Has("directions") {
		e.Directions = r.Matrix("directions")
	}
	malformed := func(w warp) bool { return !(w.Low < w.High && w.A > 0 && w.B > 0 && w.A+w.B < math.Inf(1)) }
	if e.Warps != nil && len(e.Warps) != e.Inputs || slices.ContainsFunc(e.Warps, malformed) ||
		e.rank() > 0 && e.Directions.RawMatrix().Rows != e.Inputs {
		return nil, errors.New("the coordinates of the process do not suit its inputs")
	}
	return e, nil
}
