package source

import (
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/num/ops"
)

// Limits of Fortran 90. A line holds at least 3 numbers, so a DATA statement stays within 39 continuation lines.
const (
	longestFortranName = 31
	numbersPerData     = 90
)

var fortranLoops = &loopSyntax{
	element: "%s(%s)", cell: "%[1]s(%[3]s, %[2]s)", // so that the inner loop runs through memory
	counted: "do %s = 1, %d", between: "do %s = %s, %s - 1", end: "end do", call: "call %s(%s, %s)",
	declare: declareInFortran,
}

var fortran = &language{
	comment: "!", continuation: " &", indent: "  ", base: 1,
	numbers: numerals{fortran: true},
	functions: map[ops.Op]string{
		ops.Abs: "abs(%s)", ops.Exp: "exp(%s)", ops.Log: "log(%s)", ops.Sin: "sin(%s)", ops.Sqrt: "sqrt(%s)",
		ops.Tanh: "tanh(%s)", ops.Min: "@min(%s, %s)", ops.Max: "@max(%s, %s)", ops.Pow: "(%s)**(%s)",
		ops.OpMulAdd: "@fma(%s, %s, %s)",
	},
	helpers: []helper{
		{"min", fmt.Sprintf(extremeInFortran, "min", "<", ">=")},
		{"max", fmt.Sprintf(extremeInFortran, "max", ">", "<=")},
		{"fma", "! " + fusedNote + "\nfunction @fma(a, b, c) result(y)\n  double precision, intent(in) :: a, b, c\n" +
			"  double precision :: " + fusedVariables + ", y\n" + fusedBody("  ", "") + "end function @fma"},
	},
	name:     func(stem string) (string, error) { return identifier(stem, longestFortranName, reservedInFortran), nil },
	function: fortranLoops.function,
	usage: func(s signature) usage {
		return usage{
			call: []string{
				fmt.Sprintf("  call %s(x, y)", s.name),
				"",
				"x holds the inputs of one point, and y gets the outputs. Both are arrays of double precision. Threads",
				"may call it at once. It is an external subroutine in Fortran 90, and needs no module; with",
				fmt.Sprintf(`"use %s" the compiler checks its arguments.`, moduleOf(s, "interface")),
			},
			input: "x(%d)", output: "y(%d)", continuation: " &",
			example: []string{
				fmt.Sprintf("double precision :: x(%d), y(%d)", s.inputs, s.outputs),
				"x = (/ POINT /)",
				fmt.Sprintf("call %s(x, y)", s.name),
			},
		}
	},
	file: fileInFortran,
}

const extremeInFortran = `! Unlike %[1]s, it keeps a NaN.
function @%[1]s(a, b) result(y)
  double precision, intent(in) :: a, b
  double precision :: y
  if (a %[3]s b) then
    y = b
  else if (a %[2]s b) then
    y = a
  else
    y = a + b
  end if
end function @%[1]s`

const entryInFortran = `subroutine %[1]s(x, y)
  use %[2]s, only: @evaluate
  implicit none
  double precision, intent(in) :: x(%[4]d)
  double precision, intent(out) :: y(%[5]d)
  integer :: i
  do i = 1, %[4]d
    if (.not. (x(i) < 0 .or. x(i) >= 0)) then ! NaN
      y = x(i)
      return
    end if
  end do
  %[6]s
end subroutine %[1]s

module %[3]s
  implicit none
  interface
    subroutine %[1]s(x, y)
      double precision, intent(in) :: x(%[4]d)
      double precision, intent(out) :: y(%[5]d)
    end subroutine %[1]s
  end interface
end module %[3]s`

// moduleOf returns the name of one of the file's modules, which differs from that of the subroutine.
func moduleOf(s signature, role string) string {
	name := shortened(s.name, longestFortranName-len(role)-1) + "_" + role
	if strings.EqualFold(name, s.name) {
		return name[:len(name)-1]
	}
	return name
}

// declareInFortran makes each procedure recursive, or a compiler might keep its arrays where all threads share them.
func declareInFortran(out *page, f *routine) {
	kind, result, declaration := "subroutine", "(x, y)", fmt.Sprintf(", intent(out) :: y(%d)", f.outputs)
	if f.outputs == 1 {
		kind, result, declaration = "function", "(x) result(y)", " :: y"
	}
	out.raw("recursive %s %s%s", kind, f.name, result)
	out.nested(func() {
		out.raw("double precision, intent(in) :: x(%d)\ndouble precision%s", f.inputs, declaration)
		var local []string
		var large []*buffer
		for _, b := range f.arrays {
			if b.isLarge() {
				large = append(large, b)
				out.raw("double precision, allocatable :: %s(:)", b.name)
			} else {
				local = append(local, fmt.Sprintf("%s(%d)", b.name, b.size))
			}
		}
		declarations(out, "double precision :: %s", append(local, f.scalars...))
		declarations(out, "integer :: %s", f.counters)
		for _, b := range large {
			out.raw("allocate (%s(%d))", b.name, b.size)
		}
		f.statements(out)
		for _, b := range large {
			out.raw("deallocate (%s)", b.name)
		}
	})
	out.raw("end %s %s", kind, f.name)
}

func fileInFortran(out *page, p *program, s signature) (prefix string) {
	parts := moduleOf(s, "parts")
	out.raw("module %s", parts)
	out.nested(func() {
		out.raw("implicit none\nprivate\npublic :: @evaluate\n\n! ---- Data\n")
		p.data(out, func(t *table) { tableInFortran(out, p, t) })
	})
	out.raw("contains\n")
	out.nested(func() {
		out.raw("! ---- Logic\n")
		p.logic(out)
	})
	out.raw("end module %s\n", parts)
	call := evaluation(s, "y(1) = @evaluate(x)", "call @evaluate(x, y)")
	out.raw(entryInFortran, s.name, parts, moduleOf(s, "interface"), s.inputs, s.outputs, call)
	if strings.HasPrefix(strings.ToLower(s.name), "model_") { // and so might be the name of a procedure
		return "part_"
	}
	return "model_"
}

// tableInFortran writes a declaration and DATA statements. A row of a matrix becomes a column.
func tableInFortran(out *page, p *program, t *table) {
	element, texts, length := "double precision", p.texts(t), t.shape[len(t.shape)-1]
	if t.whole {
		element = "integer"
	}
	data := func(section string, numbers []string) {
		out.raw("data %s(%s) / &", t.name, section)
		out.nested(func() { out.raw("%s /", strings.Join(fill(numbers, ", "), ", &\n")) })
	}
	inPieces := func(column string, numbers []string) {
		for first := 0; first < length; first += numbersPerData {
			last := min(first+numbersPerData, length)
			data(fmt.Sprintf("%d:%d%s", first+1, last, column), numbers[first:last])
		}
	}
	if len(t.shape) == 1 {
		out.raw("%s, save :: %s(%d)", element, t.name, length)
		inPieces("", texts)
		out.raw("")
		return
	}
	out.raw("%s, save :: %s(%d, %d)", element, t.name, length, t.shape[0])
	done := 0
	for columns := range slices.Chunk(texts, length*max(1, numbersPerData/length)) {
		count := len(columns) / length
		if count == 1 {
			inPieces(fmt.Sprint(", ", done+1), columns)
		} else {
			data(fmt.Sprintf("1:%d, %d:%d", length, done+1, done+count), columns)
		}
		done += count
	}
	out.raw("")
}
