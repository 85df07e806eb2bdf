package source

import (
	"errors"
	"fmt"
	"strings"

	"ersatz/builtins/num/ops"
)

var pythonArrays = &arraySyntax{
	slice: "%s[:, %d:%d]", gather: "%s[:, %s]", sum: "np.sum(%s, axis=1, keepdims=True)",
	times: "np.matmul(%s, %s)", call: "%s(%s)", zeros: "np.zeros((len(x), 1))", concat: [2]string{"np.hstack([", "])"},
	start: "def %s(x):", finish: "    return y\n",
}

var python = &language{
	comment: "#", continuation: ` \`, indent: "    ", tables: "@",
	numbers: numerals{infinity: "np.inf", nan: "np.nan"},
	functions: map[ops.Op]string{
		ops.Abs: "np.abs(%s)", ops.Exp: "np.exp(%s)", ops.Log: "np.log(%s)", ops.Sin: "np.sin(%s)",
		ops.Sqrt: "np.sqrt(%s)", ops.Tanh: "np.tanh(%s)", ops.Min: "np.minimum(%s, %s)", ops.Max: "np.maximum(%s, %s)",
		ops.Pow: "np.power(%s, %s)", ops.OpMulAdd: "@fma(%s, %s, %s)",
	},
	helpers: []helper{
		{"fma", "# " + fusedNote + "\ndef @fma(a, b, c):\n" + fusedBody("    ", "") + "    return y\n"},
		{"fused_product", `# y plus the product of x and a matrix, term by term.
def @fused_product(x, weights, y):
    for i in range(len(weights)):
        y = @fma(x[:, i:i + 1], weights[i], y)
    return y
`},
		{"sparse_product", `# Column i has the terms from starts[i] up to starts[i + 1].
def @sparse_product(x, starts, positions, weights):
    y = np.zeros((len(x), len(starts) - 1))
    filled = np.diff(starts) > 0
    y[:, filled] = np.add.reduceat(x[:, positions] * weights, starts[:-1][filled], axis=1)
    return y
`},
	},
	name: func(stem string) (string, error) {
		if stem == "numpy" {
			return "", errors.New("a file of that name would be imported in place of numpy")
		}
		return identifier(stem, longestName, reservedInPython), nil
	},
	function: pythonArrays.function,
	usage: func(s signature) usage {
		u := usage{
			call:  []string{fmt.Sprintf("  Y = %s(X)", s.name), "", shapesInPython(s), "It needs only numpy."},
			input: "X[:, %d]", output: "Y[:, %d]", example: []string{s.name + "([POINT])"},
		}
		if s.inputs == 1 {
			u.example = []string{s.name + "(POINT)"}
		}
		if s.outputs == 1 && !s.column {
			u.output = "Y"
		}
		return u
	},
	file: fileInPython,
}

func shapesInPython(s signature) string {
	many, one := fmt.Sprintf("(m, %d)", s.outputs), fmt.Sprintf("(%d,)", s.outputs)
	if s.outputs == 1 {
		one = "a number"
	}
	if s.outputs == 1 && !s.column {
		many = "(m,)"
	}
	if s.inputs == 1 {
		return fmt.Sprintf("m points of shape (m, 1) or (m,) give %s. A number gives %s.", many, one)
	}
	return fmt.Sprintf("m points of shape (m, %[1]d) give %[2]s. One of shape (%[1]d,) gives %[3]s.",
		s.inputs, many, one)
}

// tablesInPython are text, which Python reads in a fraction of the time and memory that it needs for a list.
const tablesInPython = `import numpy as np

# ---- Data


def @table(kind, shape, text):
    return np.array(text.split(), dtype=kind).reshape(shape)

`

const entryInPython = `def %[1]s(X):
    """%[5]s"""
    X = np.asarray(X, dtype=float)
    alone = X.ndim == %[6]d
    points = X.reshape(%[7]s) if X.ndim < 2 else X
    if points.ndim != 2 or points.shape[1] != %[2]d:
        raise ValueError(f"X must have a row for each point, of length %[2]d, but has the shape {X.shape}")
    Y = np.empty((len(points), %[3]d))
    for first in range(0, len(points), %[4]d):  # in blocks, to save memory
        Y[first:first + %[4]d] = @evaluate(points[first:first + %[4]d])
    Y[np.isnan(points).any(axis=1)] = np.nan
    return %[8]s`

func fileInPython(out *page, p *program, s signature) (prefix string) {
	out.raw(tablesInPython)
	p.data(out, func(t *table) {
		kind := "float"
		if t.whole {
			kind = "int"
		}
		out.raw(`@%s = @table(%s, %s, """`, t.name, kind, strings.ReplaceAll(fmt.Sprint(t.shape), " ", ", "))
		lines := strings.Join(fill(p.texts(t), " "), "\n")
		out.nested(func() { out.raw("%s", strings.ReplaceAll(lines, "np.", "")) })
		out.raw("\"\"\")\n")
	})
	out.raw("# ---- Logic\n\n")
	p.logic(out)
	axesOfOne, shape := 1, "1, -1"
	if s.inputs == 1 {
		axesOfOne, shape = 0, "-1, 1"
	}
	result := "Y[0] if alone else Y"
	if s.outputs == 1 {
		result = "Y[0, 0] if alone else Y"
	}
	if s.outputs == 1 && !s.column {
		result += "[:, 0]"
	}
	out.raw(entryInPython, s.name, s.inputs, s.outputs, p.blockRows(), shapesInPython(s), axesOfOne, shape, result)
	return "_"
}
