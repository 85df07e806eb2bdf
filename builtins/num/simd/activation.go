package simd

import (
	"fmt"

	"ersatz/builtins/num/formula"
)

// Activator returns a function that replaces z by an activation's values and sets slope to its derivatives. That is
// the generated kernel of its name, or else an evaluator of its formula. Only one goroutine may use it at a time.
func Activator[T Float](a formula.Activation) func(z, slope []T) {
	if kernel := compiledActivation[T](a.Name); kernel != nil {
		return kernel
	}
	evaluate := Evaluator[T](a.Formula)
	return func(z, slope []T) { evaluate(z, nil, slope) }
}

// Evaluator is Activator for any formula, which may have a second input.
func Evaluator[T Float](f *formula.Formula) func(z, given, slope []T) { return newEvaluator[T](f).run }

// evaluatorSpan is how many elements an evaluator takes at once. Some tens of terms then fit in the first-level cache.
const evaluatorSpan = 192

// An evaluator runs a formula with a call of a vector kernel for each term.
type evaluator[T Float] struct {
	*formula.Formula
	values Matrix[T] // a row for each term
}

func newEvaluator[T Float](f *formula.Formula) evaluator[T] {
	values := Matrix[T]{Data: Make[T](len(f.Terms) * evaluatorSpan), Stride: evaluatorSpan}
	for i, t := range f.Terms {
		if t.Op == formula.Constant {
			Fill(values.Row(i, evaluatorSpan), T(t.Number))
		}
	}
	return evaluator[T]{f, values}
}

func (e evaluator[T]) run(z, given, slope []T) {
	for first := 0; first < len(z); first += evaluatorSpan {
		n := min(evaluatorSpan, len(z)-first)
		copy(e.values.Row(0, n), z[first:])
		for _, t := range e.Terms[1:] {
			if t.Op == formula.Given {
				copy(e.values.Row(t.Index, n), given[first:])
				continue
			}
			e.compute(t, n)
		}
		copy(z[first:], e.values.Row(e.Value.Index, n))
		copy(slope[first:], e.values.Row(e.Slope.Index, n))
	}
}

// compute sets the first n values of a term.
func (e evaluator[T]) compute(t *formula.Term, n int) {
	dst := e.values.Row(t.Index, n)
	arg := func(k int) []T { return e.values.Row(t.Args[k].Index, n) }
	switch t.Op {
	case formula.Constant: // filled in once
	case formula.Add:
		Add(dst, arg(0), arg(1))
	case formula.Sub:
		Sub(dst, arg(0), arg(1))
	case formula.Mul:
		Mul(dst, arg(0), arg(1))
	case formula.Div:
		Div(dst, arg(0), arg(1))
	case formula.Min:
		Min(dst, arg(0), arg(1))
	case formula.Max:
		Max(dst, arg(0), arg(1))
	case formula.Select:
		Less(dst, arg(0), arg(1))
		Select(dst, dst, arg(2), arg(3))
	case formula.Abs:
		Abs(dst, arg(0))
	case formula.Sqrt:
		Sqrt(dst, arg(0))
	case formula.Exp:
		Exp(dst, arg(0))
	case formula.Expm1:
		Expm1(dst, arg(0))
	case formula.Log:
		Log(dst, arg(0))
	case formula.Pow:
		Pow(dst, arg(0), arg(1))
	case formula.Log1p, formula.Log1pUnit:
		Log1p(dst, arg(0))
	case formula.Tanh:
		Tanh(dst, arg(0))
	case formula.Sin:
		Sin(dst, arg(0))
	case formula.Cos:
		Cos(dst, arg(0))
	default:
		panic(fmt.Sprint("simd: no kernel for the operation ", t.Op))
	}
}
