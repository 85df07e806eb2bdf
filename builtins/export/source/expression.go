package source

import (
	"fmt"
	"strings"

	"ersatz/builtins/num/ops"
)

// longestExpression is the length from which an expression is given a name, so that statements stay short.
const longestExpression = 56

// A precedence says how tightly an expression holds together.
type precedence int

const (
	additive precedence = iota
	negation            // a minus, and then a product or an atom
	multiplicative
	atomic
)

type expression struct {
	text       string
	precedence precedence
}

func atom(format string, args ...any) expression {
	return expression{fmt.Sprintf(format, args...), atomic}
}

// within returns the text, in parentheses unless it holds together at least so tightly.
func (e expression) within(least precedence) string {
	if e.precedence < least {
		return "(" + e.text + ")"
	}
	return e.text
}

func (p *program) literal(x float64) expression {
	p.check(x)
	text := p.language.numbers.spell(x)
	if strings.HasPrefix(text, "-") {
		return expression{text, negation}
	}
	return expression{text, atomic}
}

// apply returns an operation on elements. Its parentheses keep the order of the graph, and so its rounding.
func (p *program) apply(op ops.Op, args ...expression) expression {
	switch op {
	case ops.Neg:
		return expression{"-" + args[0].within(multiplicative), negation}
	case ops.Add, ops.Sub:
		right, subtracts := args[1].within(multiplicative), op == ops.Sub
		if args[1].precedence == negation {
			right, subtracts = args[1].text[1:], !subtracts
		}
		if subtracts {
			return expression{args[0].text + " - " + right, additive}
		}
		return expression{args[0].text + " + " + right, additive}
	case ops.Mul, ops.Div:
		operator := p.language.dot + "*"
		if op == ops.Div {
			operator = p.language.dot + "/"
		}
		left, right := args[0].within(multiplicative), args[1].within(atomic)
		return expression{left + " " + operator + " " + right, multiplicative}
	case ops.Relu:
		return p.apply(ops.Max, args[0], p.literal(0))
	}
	format, known := p.language.functions[op]
	if !known {
		p.fail(fmt.Errorf("the operation %s has no source code", op))
	}
	texts := make([]any, len(args))
	for k, arg := range args {
		texts[k] = arg.text
	}
	return atom(format, texts...)
}

// fusedNote and fusedSteps are the helper of the languages that have no fused multiply-add. Dekker's product and
// Knuth's sum give what the roundings of a b and of its sum with c lose.
const fusedNote = "a b + c, rounded once."

var fusedSteps = []string{
	"t = 134217729 * a", // 2^27 + 1 splits a double in halves
	"ah = t - (t - a)",
	"al = a - ah",
	"t = 134217729 * b",
	"bh = t - (t - b)",
	"bl = b - bh",
	"p = a * b",
	"e = (((ah * bh - p) + ah * bl) + al * bh) + al * bl",
	"s = p + c",
	"t = s - p",
	"y = s + (((p - (s - t)) + (c - t)) + e)",
}

const fusedVariables = "t, ah, al, bh, bl, p, e, s"

// fusedBody returns those steps as lines, each between two strings.
func fusedBody(before, after string) string {
	return before + strings.Join(fusedSteps, after+"\n"+before) + after + "\n"
}
