package source

import (
	"context"
	"fmt"
	"strings"

	"ersatz/builtins/num/ops"
)

var javaScriptLoops = &loopSyntax{
	element: cLoops.element, cell: cLoops.cell, counted: cLoops.counted, between: cLoops.between,
	end: cLoops.end, call: cLoops.call, terminator: cLoops.terminator,
	declare: declareInJavaScript,
}

var javaScript = &language{
	comment: "//", indent: "  ",
	numbers: numerals{infinity: "Infinity", nan: "NaN"},
	functions: map[ops.Op]string{
		ops.Abs: "Math.abs(%s)", ops.Exp: "Math.exp(%s)", ops.Log: "Math.log(%s)", ops.Sin: "Math.sin(%s)",
		ops.Sqrt: "Math.sqrt(%s)", ops.Tanh: "Math.tanh(%s)", ops.Min: "Math.min(%s, %s)", ops.Max: "Math.max(%s, %s)",
		ops.Pow: "Math.pow(%s, %s)", ops.OpMulAdd: "@fma(%s, %s, %s)",
	},
	helpers: []helper{{"fma", "// " + fusedNote + "\nfunction @fma(a, b, c) {\n  let " + fusedVariables + ", y;\n" +
		fusedBody("  ", ";") + "  return y;\n}"}},
	name:     func(stem string) (string, error) { return identifier(stem, longestName, reservedInJavaScript), nil },
	function: javaScriptLoops.function,
	usage: func(s signature) usage {
		return usage{
			call: []string{
				fmt.Sprintf("  const y = %s(x);", s.name),
				"",
				"x is an array of the inputs of one point, and y one of the outputs. A page's script tag defines the",
				"function, and node's require returns it.",
			},
			input: "x[%d]", output: "y[%d]", example: []string{s.name + "([POINT])"},
		}
	},
	file: func(out *page, p *program, s signature) (prefix string) {
		out.WriteString("var " + s.name + " = ")
		closure(out, p, s)
		out.raw(exportsInJavaScript, s.name)
		return ""
	},
}

// exportsInJavaScript ends the statement that defines the function.
const exportsInJavaScript = `;

if (typeof module === "object" && module && module.exports) {
  module.exports = %[1]s;
  Object.defineProperty(module.exports, "%[1]s", { value: %[1]s, enumerable: true });
}`

const entryInJavaScript = `return function (x) {
  if (x == null || x.length !== %[1]d || !Array.from(x).every((a) => typeof a === "number")) {
    throw new TypeError("the model takes an array of numbers, of length %[1]d");
  }
  const y = new Array(%[2]d).fill(NaN);
  if (!Array.from(x).some(Number.isNaN)) {
    %[3]s
  }
  return y;
};`

func declareInJavaScript(out *page, f *routine) {
	if f.outputs == 1 {
		out.raw("function %s(x) {", f.name)
		f.scalars = append(f.scalars, "y")
	} else {
		out.raw("function %s(x, y) {", f.name)
	}
	out.nested(func() {
		for _, b := range f.arrays {
			out.raw("const %s = new Float64Array(%d);", b.name, b.size)
		}
		declarations(out, "let %s;", append(f.scalars, f.counters...))
		f.statements(out)
		if f.outputs == 1 {
			out.raw("return y;")
		}
	})
	out.raw("}")
}

// closure writes an expression whose value is the function, and does not end its last line.
func closure(out *page, p *program, s signature) {
	out.raw("(function () {")
	out.nested(func() {
		out.raw("\"use strict\";\n\n// ---- Data\n")
		p.data(out, func(t *table) {
			out.raw("const %s = [", t.name)
			out.nested(func() { bracketedRows(out, p, t, "[", "]") })
			out.raw("];\n")
		})
		out.raw("// ---- Logic\n")
		p.logic(out)
		out.raw(entryInJavaScript, s.inputs, s.outputs, evaluation(s, "y[0] = @evaluate(x);", "@evaluate(x, y);"))
	})
	out.WriteString("})()")
}

// JavaScriptFunction returns a self-contained expression whose value is a function from an array of inputs to an
// array of outputs. It holds none of the user's text.
func JavaScriptFunction(result *ops.Node) (string, error) {
	p, err := compile(context.Background(), javaScript, result)
	if err != nil {
		return "", err
	}
	s := signature{outputs: result.Width}
	for _, n := range ops.Order(result) {
		if n.Op == ops.OpInput {
			s.inputs = n.Width
		}
	}
	out := &page{language: javaScript}
	closure(out, p, s)
	return strings.ReplaceAll(out.String(), "@", ""), nil
}
