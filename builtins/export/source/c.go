package source

import (
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/num/ops"
)

var cLoops = &loopSyntax{
	element: "%s[%s]", cell: "%s[%s][%s]",
	counted: "for (%[1]s = 0; %[1]s < %[2]d; %[1]s++) {",
	between: "for (%[1]s = %[2]s; %[1]s < %[3]s; %[1]s++) {",
	end:     "}", call: "%s(%s, %s);", terminator: ";",
	declare: declareInC,
}

var c = &language{
	comment: "//", indent: "    ", tables: "@",
	numbers: numerals{infinity: "INFINITY", nan: "NAN"},
	functions: map[ops.Op]string{
		ops.Abs: "fabs(%s)", ops.Exp: "exp(%s)", ops.Log: "log(%s)", ops.Sin: "sin(%s)", ops.Sqrt: "sqrt(%s)",
		ops.Tanh: "tanh(%s)", ops.Min: "@min(%s, %s)", ops.Max: "@max(%s, %s)", ops.Pow: "pow(%s, %s)",
		ops.OpMulAdd: "fma(%s, %s, %s)",
	},
	helpers: []helper{
		{"min", "// Unlike fmin, it keeps a NaN.\n" +
			"static double @min(double a, double b) { return b < a || isnan(b) ? b : a; }"},
		{"max", "// Unlike fmax, it keeps a NaN.\n" +
			"static double @max(double a, double b) { return b > a || isnan(b) ? b : a; }"},
	},
	name:     func(stem string) (string, error) { return identifier(stem, longestName, reservedInC), nil },
	function: cLoops.function,
	usage: func(s signature) usage {
		return usage{
			call: []string{
				fmt.Sprintf("  void %s(const double *x, double *y);", s.name),
				"",
				"x holds the inputs of one point, and y, which must be another array, gets the outputs. Threads may",
				"call it at once. Compile it as C99 or C++, without -ffast-math, and link with -lm.",
				`To call it from C++, declare it extern "C".`,
			},
			input: "x[%d]", output: "y[%d]",
			example: []string{fmt.Sprintf("double x[%d] = {POINT}, y[%d];", s.inputs, s.outputs), s.name + "(x, y);"},
		}
	},
	file: fileInC,
}

func declareInC(out *page, f *routine) {
	if f.outputs == 1 {
		out.raw("static double %s(const double *x)\n{", f.name)
		f.scalars = append(f.scalars, "y")
	} else {
		out.raw("static void %s(const double *x, double *y)\n{", f.name)
	}
	out.nested(func() {
		var local []string
		for _, b := range f.arrays {
			if b.isLarge() {
				out.raw("static @PER_THREAD double %s[%d];", b.name, b.size)
			} else {
				local = append(local, fmt.Sprintf("%s[%d]", b.name, b.size))
			}
		}
		declarations(out, "double %s;", append(local, f.scalars...))
		declarations(out, "int %s;", f.counters)
		f.statements(out)
		if f.outputs == 1 {
			out.raw("return y;")
		}
	})
	out.raw("}")
}

const perThreadInC = `// Arrays that are too large for the stack exist once for each thread.
#ifdef _MSC_VER
#define @PER_THREAD __declspec(thread)
#else
#define @PER_THREAD __thread
#endif
`

const entryInC = `#ifdef __cplusplus
extern "C"
#endif
void %[1]s(const double *x, double *y);

void %[1]s(const double *x, double *y)
{
    int i, k;
    for (i = 0; i < %[2]d; i++) {
        if (isnan(x[i])) {
            for (k = 0; k < %[3]d; k++) {
                y[k] = x[i];
            }
            return;
        }
    }
    %[4]s
}`

func fileInC(out *page, p *program, s signature) (prefix string) {
	out.raw("#include <math.h>\n")
	if slices.ContainsFunc(p.functions, func(f *page) bool { return strings.Contains(f.String(), "@PER_THREAD") }) {
		out.raw(perThreadInC)
	}
	out.raw("// ---- Data\n")
	p.data(out, func(t *table) {
		element, shape := "double", strings.ReplaceAll(fmt.Sprint(t.shape), " ", "][")
		if t.whole {
			element = "int"
		}
		out.raw("static const %s @%s%s = {", element, t.name, shape)
		out.nested(func() { bracketedRows(out, p, t, "{", "}") })
		out.raw("};\n")
	})
	out.raw("// ---- Logic\n")
	p.logic(out)
	out.raw(entryInC, s.name, s.inputs, s.outputs, evaluation(s, "y[0] = @evaluate(x);", "@evaluate(x, y);"))
	return s.name + "_"
}

// evaluation returns the statement that suits the model: for one output, or for several.
func evaluation(s signature, one, several string) string {
	if s.outputs == 1 {
		return one
	}
	return several
}

// bracketedRows writes the numbers of a table with commas between them, and each row of a matrix in brackets.
func bracketedRows(out *page, p *program, t *table, opening, closing string) {
	texts := p.texts(t)
	if len(t.shape) == 1 {
		out.rows(texts, ", ", ",")
		return
	}
	for row := range slices.Chunk(texts, t.shape[1]) {
		out.raw("%s%s%s,", opening, strings.Join(fill(row, ", "), ",\n "), closing)
	}
}
