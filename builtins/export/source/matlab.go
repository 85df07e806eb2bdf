package source

import (
	"fmt"
	"strings"

	"ersatz/builtins/num/ops"
)

const longestMATLABName = 63

var matlabArrays = &arraySyntax{
	slice: "%s(:, %d:%d)", gather: "%s(:, %s)", sum: "sum(%s, 2)", times: "%s * %s",
	call: "%s(%s, c)", zeros: "zeros(size(x, 1), 1)", concat: [2]string{"horzcat(", ")"}, continues: " ...",
	terminator: ";", start: "function y = %s(x, c)", finish: "end",
}

var matlab = &language{
	comment: "%", continuation: " ...", indent: "    ", base: 1, dot: ".", tables: "c.",
	numbers: numerals{infinity: "Inf", nan: "NaN"},
	functions: map[ops.Op]string{
		ops.Abs: "abs(%s)", ops.Exp: "exp(%s)", ops.Log: "log(@nonnegative(%s))", ops.Sin: "sin(%s)",
		ops.Sqrt: "sqrt(@nonnegative(%s))", ops.Tanh: "tanh(%s)", ops.Min: "@min(%s, %s)", ops.Max: "@max(%s, %s)",
		ops.Pow: "power(%s, %s)", ops.OpMulAdd: "@fma(%s, %s, %s)",
	},
	helpers: []helper{
		{"min", fmt.Sprintf(extremeInMATLAB, "min")},
		{"max", fmt.Sprintf(extremeInMATLAB, "max")},
		{"nonnegative", `% NaN in place of a negative number, whose root or logarithm would be complex.
function x = @nonnegative(x)
    x(x < 0) = NaN;
end`},
		{"fma", "% " + fusedNote + "\nfunction y = @fma(a, b, c)\n" +
			strings.ReplaceAll(fusedBody("    ", ";"), "*", ".*") + "end"},
		{"fused_product", `% y plus the product of x and a matrix, term by term.
function y = @fused_product(x, weights, y)
    for i = 1:size(weights, 1)
        y = @fma(x(:, i), weights(i, :), y);
    end
end`},
		{"sparse_product", `% Column i has the terms from starts(i) to starts(i + 1) - 1.
function y = @sparse_product(x, starts, positions, weights)
    n = numel(starts) - 1;
    y = full(x * sparse(positions, repelem(1:n, diff(starts)), weights, size(x, 2), n));
end`},
	},
	name:     nameInMATLAB,
	function: matlabArrays.function,
	usage: func(s signature) usage {
		return usage{
			call: []string{
				fmt.Sprintf("  Y = %s(X)", s.name),
				"",
				"X and Y have a row for each point. It runs in MATLAB from R2016b on, and in Octave.",
			},
			input: "X(:, %d)", output: "Y(:, %d)", continuation: " ...", example: []string{s.name + "([POINT])"},
		}
	},
	file: fileInMATLAB,
}

const extremeInMATLAB = `%% Unlike %[1]s, it keeps a NaN.
function y = @%[1]s(a, b)
    y = %[1]s(a, b);
    y(isnan(a) | isnan(b)) = NaN;
end`

func nameInMATLAB(stem string) (string, error) {
	const why = "MATLAB calls a function by its file's name"
	name := identifier(stem, longestMATLABName, reservedInMATLAB)
	if reservedInMATLAB(stem) {
		return "", fmt.Errorf("%s, and needs %q for itself; try %s.m", why, stem, name)
	}
	if !isMATLABName(stem) {
		return "", fmt.Errorf("%s, which must be a letter and then up to %d letters, digits and underscores; try %s.m",
			why, longestMATLABName-1, name)
	}
	return stem, nil
}

func isMATLABName(name string) bool {
	isForeign := func(r rune) bool { return r != '_' && !isAlphanumeric(r) }
	return name != "" && len(name) <= longestMATLABName && !strings.ContainsFunc(name, isForeign) &&
		!strings.ContainsAny(name[:1], "_0123456789")
}

const entryInMATLAB = `function Y = %[1]s(X)
    persistent c
    if isempty(c)
        c = @data();
    end
    if %[6]s
        X = reshape(X, [], %[2]d);
    end
    if ~(isnumeric(X) || islogical(X)) || ~isreal(X) || ~ismatrix(X) || size(X, 2) ~= %[2]d
        error('ersatz:inputs', 'X must be a real matrix with a row for each point, of length %[2]d');
    end
    X = full(double(X));
    Y = zeros(size(X, 1), %[3]d);
    for first = 1:%[4]d:size(X, 1) %% in blocks, to save memory
        block = first:min(first + %[5]d, size(X, 1));
        Y(block, :) = @evaluate(X(block, :), c);
    end
    Y(any(isnan(X), 2), :) = NaN;
end

%% ---- Logic
`

func fileInMATLAB(out *page, p *program, s signature) (prefix string) {
	vectorIsPoints := fmt.Sprintf("isvector(X) && numel(X) == %d", s.inputs)
	if s.inputs == 1 {
		vectorIsPoints = "isvector(X)"
	}
	out.raw(entryInMATLAB, s.name, s.inputs, s.outputs, p.blockRows(), p.blockRows()-1, vectorIsPoints)
	p.logic(out)
	out.raw("%% ---- Data\n\nfunction c = @data()")
	out.nested(func() {
		out.raw("c = struct();")
		p.data(out, func(t *table) {
			opening, closing := "[", "]"
			if len(t.shape) == 2 {
				opening, closing = "reshape([", fmt.Sprintf("], %d, %d).'", t.shape[1], t.shape[0])
			}
			out.raw("c.%s = %s ...", t.name, opening)
			out.nested(func() { out.raw("%s%s;", strings.Join(fill(p.texts(t), ", "), ", ...\n"), closing) })
		})
	})
	out.raw("end")
	const roomForTheRest = 24
	return shortened(s.name, longestMATLABName-roomForTheRest) + "_"
}
