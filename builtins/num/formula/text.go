package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Limits on a formula in text, far above real use.
const (
	MaxSteps = 1000
	// maxChoices counts a Select once for each use of its result, since Guarded may copy it that often.
	maxChoices = 10_000
)

// spellings has the name and the number of arguments of each operation. Saved networks hold these names.
var spellings = [...]spelling{
	Add: {"add", 2}, Sub: {"sub", 2}, Mul: {"mul", 2}, Div: {"div", 2}, Min: {"min", 2}, Max: {"max", 2},
	Select: {"if_less", 4}, Abs: {"abs", 1}, Sqrt: {"sqrt", 1}, Exp: {"exp", 1}, Expm1: {"expm1", 1},
	Log: {"log", 1}, Log1pUnit: {"log1p", 1}, Tanh: {"tanh", 1}, Sin: {"sin", 1}, Cos: {"cos", 1},
	Log1p: {"log1p", 1}, Pow: {"pow", 2},
}

type spelling struct {
	name string
	args int
}

// Text spells out a term as steps, of which the last is the term: "t1 = tanh(x); t2 = mul(x, t1)". It leaves out
// the terms that are not needed and those that repeat another. The input itself has no steps.
func (t *Term) Text() string {
	var steps []string
	names := map[*Term]string{}
	named := map[string]string{} // by expression
	var name func(t *Term) string
	name = func(t *Term) string {
		switch {
		case t.Op == Input:
			return "x"
		case t.Op == Constant:
			return strconv.FormatFloat(t.Number, 'g', -1, 64)
		case names[t] != "":
			return names[t]
		}
		args := make([]string, len(t.Args))
		for i, arg := range t.Args {
			args[i] = name(arg)
		}
		expression := spellings[t.Op].name + "(" + strings.Join(args, ", ") + ")"
		if named[expression] == "" {
			named[expression] = fmt.Sprint("t", len(steps)+1)
			steps = append(steps, named[expression]+" = "+expression)
		}
		names[t] = named[expression]
		return names[t]
	}
	if result := name(t); len(steps) == 0 {
		return result
	}
	return strings.Join(steps, "; ")
}

// Parse returns the formula of a Text that depends on x, with its slope.
func Parse(text string) (f *Formula, err error) {
	if steps := strings.Count(text, ";") + 1; steps > MaxSteps {
		return nil, fmt.Errorf("a formula may have at most %d steps, not %d", MaxSteps, steps)
	}
	f = Differentiate(func(z *Term) *Term {
		if text == "x" {
			return z
		}
		var value *Term
		if value, err = parseSteps(z, text); err != nil {
			return z
		}
		return value
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func parseSteps(z *Term, text string) (last *Term, err error) {
	known := map[string]*Term{"x": z}
	choices := map[*Term]int{}
	for step := range strings.SplitSeq(text, "; ") {
		name, expression, _ := strings.Cut(step, " = ")
		if last, err = parseExpression(z.formula, expression, known); err != nil {
			return nil, fmt.Errorf("the formula's step %.60q %w", step, err)
		}
		known[name] = last
		if last.Op == Select {
			choices[last] = 1
		}
		for _, arg := range last.Args {
			choices[last] += choices[arg]
		}
		if choices[last] > maxChoices {
			return nil, fmt.Errorf("a formula may use the results of comparisons at most %d times", maxChoices)
		}
	}
	return last, nil
}

func parseExpression(f *Formula, expression string, known map[string]*Term) (*Term, error) {
	function, rest, _ := strings.Cut(expression, "(")
	list, closed := strings.CutSuffix(rest, ")")
	op := Op(slices.Index(spellings[:], spelling{function, strings.Count(list, ", ") + 1}))
	if op < 0 || !closed {
		return nil, errors.New("is no known operation")
	}
	if op == Log1pUnit { // nothing says that its argument is in range
		op = Log1p
	}
	t := &Term{Op: op}
	for word := range strings.SplitSeq(list, ", ") {
		if known[word] == nil {
			number, err := strconv.ParseFloat(word, 64)
			if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
				return nil, fmt.Errorf("has %.30q, which is neither a finite number nor an earlier step", word)
			}
			known[word] = f.term(number)
		}
		t.Args = append(t.Args, known[word])
	}
	if !slices.ContainsFunc(t.deciding(), func(arg *Term) bool { return arg.Op != Constant }) {
		return nil, errors.New("does not depend on x")
	}
	return f.add(t), nil
}

// deciding returns the arguments that are always needed: all but the branches of a Select.
func (t *Term) deciding() []*Term { return t.Args[:min(len(t.Args), 2)] }
