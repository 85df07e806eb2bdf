// Package source exports models as source code.
package source

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/ops"
)

var scriptOps = map[ops.Op]string{
	ops.Abs: "Math.abs(a)", ops.Exp: "Math.exp(a)", ops.Log: "Math.log(a)", ops.Neg: "-a", ops.Relu: "Math.max(a, 0)",
	ops.Sin: "Math.sin(a)", ops.Sqrt: "Math.sqrt(a)", ops.Tanh: "Math.tanh(a)",
	ops.Add: "a + b", ops.Sub: "a - b", ops.Mul: "a * b", ops.Div: "a / b",
	ops.Min: "Math.min(a, b)", ops.Max: "Math.max(a, b)", ops.Pow: "Math.pow(a, b)",
}

func list[T any](values []T) string {
	return strings.NewReplacer(" ", ",", "Inf", "Infinity").Replace(fmt.Sprint(values))
}

// JavaScriptFunction returns a self-contained expression whose value is a function from an array of inputs to an
// array of outputs. It holds none of the user's text.
func JavaScriptFunction(result *ops.Node) (string, error) {
	var data, body strings.Builder
	at := map[*ops.Node]int{}
	for k, n := range ops.Order(result) {
		at[n] = k
		var args []string
		for _, arg := range n.Args {
			args = append(args, fmt.Sprint("v", at[arg]))
		}
		value, constant := fmt.Sprint("c", k), "null"
		switch n.Op {
		case ops.OpInput:
			value = "Array.from(x)"
		case ops.OpConstant, ops.OpFill:
			constant = list(n.Values)
		case ops.OpColumns:
			constant, value = list(n.Indices), fmt.Sprintf("c%d.map(i => %s[i])", k, args[0])
		case ops.OpConcat:
			value = "[].concat(" + strings.Join(args, ", ") + ")"
		case ops.OpSum:
			value = fmt.Sprintf("[%s.reduce((s, a) => s + a, 0)]", args[0])
		case ops.OpTimes:
			var columns [][]float64
			for j := range n.Width {
				columns = append(columns, mat.Col(nil, j, n.Matrix))
			}
			constant = list(columns)
			value = fmt.Sprintf("c%d.map(w => w.reduce((s, a, i) => s + a * %s[i], 0))", k, args[0])
		case ops.OpTimesSparse:
			constant = "[" + list(n.Sparse.Starts) + "," + list(n.Sparse.Columns) + "," + list(n.Sparse.Weights) + "]"
			value = fmt.Sprintf("c%[1]d[0].slice(1).map((end, r) => { let s = 0; for (let i = c%[1]d[0][r]; i < end; i++) "+
				"s += c%[1]d[2][i] * %[2]s[c%[1]d[1][i]]; return s; })", k, args[0])
		default:
			if scriptOps[n.Op] == "" {
				return "", fmt.Errorf("the operation %s has no source code", n.Op)
			}
			value = fmt.Sprintf("each(%s, %s, (a, b) => %s)", args[0], args[len(args)-1], scriptOps[n.Op])
		}
		fmt.Fprintf(&data, "const c%d = %s;\n", k, constant)
		fmt.Fprintf(&body, "const v%d = %s;\n", k, value)
	}
	const each = "const each = (p, q, f) => (p.length < q.length ? q : p).map((_, i) => " +
		"f(p[i % p.length], q[i % q.length]));\n"
	return fmt.Sprintf("(function () {\n%s%sreturn function (x) {\n%sreturn v%d.slice();\n};\n})()",
		each, &data, &body, at[result]), nil
}
