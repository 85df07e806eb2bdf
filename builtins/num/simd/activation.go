package simd

import (
	"fmt"
	"slices"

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
	steps []*formula.Term // the terms that are needed, but for the inputs and the constants
	given []*formula.Term
	rows  [][]T // by term. Those of the inputs, and of a slope that is a step, are the caller's own memory.
	masks [][]T // by term, for each Select that has to compare: where it takes its first branch
	// compared[i] is the first Select that compares the same terms as term i does.
	compared    []int
	slopeIsStep bool
}

func newEvaluator[T Float](f *formula.Formula) *evaluator[T] {
	count := len(f.Terms)
	e := &evaluator[T]{Formula: f, rows: make([][]T, count), masks: make([][]T, count), compared: make([]int, count)}
	needed := f.Needed()
	space := Make[T](2 * len(needed) * evaluatorSpan)
	newRow := func() []T {
		row := space[:evaluatorSpan]
		space = space[evaluatorSpan:]
		return row
	}
	comparisons := map[[2]*formula.Term]int{}
	for _, t := range needed {
		switch t.Op {
		case formula.Input:
		case formula.Given:
			e.given = append(e.given, t)
		case formula.Constant:
			e.rows[t.Index] = newRow()
			Fill(e.rows[t.Index], T(t.Number))
		default:
			e.rows[t.Index] = newRow()
			e.steps = append(e.steps, t)
		}
		if t.Op == formula.Select {
			pair := [2]*formula.Term(t.Args)
			if _, seen := comparisons[pair]; !seen {
				comparisons[pair] = t.Index
				e.masks[t.Index] = newRow()
			}
			e.compared[t.Index] = comparisons[pair]
		}
	}
	e.slopeIsStep = slices.Contains(e.steps, f.Slope)
	return e
}

func (e *evaluator[T]) run(z, given, slope []T) {
	for first := 0; first < len(z); first += evaluatorSpan {
		n := min(evaluatorSpan, len(z)-first)
		e.rows[0] = z[first:]
		for _, t := range e.given {
			e.rows[t.Index] = given[first:]
		}
		if e.slopeIsStep {
			e.rows[e.Slope.Index] = slope[first:]
		}
		for _, t := range e.steps {
			e.compute(t, n)
		}
		if !e.slopeIsStep {
			copy(slope[first:], e.rows[e.Slope.Index][:n])
		}
		copy(z[first:], e.rows[e.Value.Index][:n])
	}
}

// mask returns numbers that are positive where a Select takes its first branch.
func (e *evaluator[T]) mask(t *formula.Term, n int) []T {
	a, b := t.Args[0], t.Args[1]
	if a.Op == formula.Constant && a.Number == 0 {
		return e.rows[b.Index][:n]
	}
	mask := e.masks[e.compared[t.Index]][:n]
	if e.compared[t.Index] == t.Index {
		Less(mask, e.rows[a.Index][:n], e.rows[b.Index][:n])
	}
	return mask
}

// compute sets the first n values of a term.
func (e *evaluator[T]) compute(t *formula.Term, n int) {
	dst := e.rows[t.Index][:n]
	arg := func(k int) []T { return e.rows[t.Args[k].Index][:n] }
	switch t.Op {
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
		Select(dst, e.mask(t, n), arg(2), arg(3))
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
