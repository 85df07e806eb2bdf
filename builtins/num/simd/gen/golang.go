package main

import (
	"fmt"
	"go/format"
	"math"
	"strings"
)

var goOps = map[op]string{
	opAdd: "%s + %s", opSub: "%s - %s", opMul: "T(%s * %s)", opDiv: "%s / %s",
	opMin: "min(%s, %s)", opMax: "max(%s, %s)",
	opAnd: "fromBits[T](toBits(%s) & toBits(%s))", opOr: "fromBits[T](toBits(%s) | toBits(%s))",
	opXor: "fromBits[T](toBits(%s) ^ toBits(%s))", opSqrt: "T(math.Sqrt(float64(%s)))",
	opFMA: "fma(%s, %s, %s)", opSelect: "selectLess(%s, %s, %s, %s)",
}

// goSource returns the exported function of each element-wise kernel, which holds its portable twin.
func goSource() string {
	var b strings.Builder
	b.WriteString(header + "package simd\n\nimport (\n\"math\"\n\"unsafe\"\n)\n")
	for i, k := range kernels {
		p := k.program(8)
		params := strings.Join(p.slices, ", ") + " []T"
		result := ""
		if len(p.scalars) > 0 {
			params += ", " + strings.Join(p.scalars, ", ") + " T"
		}
		if p.sum != nil {
			result = "T"
		}
		fmt.Fprintf(&b, "\n// %s %s\n", k.name, strings.ReplaceAll(k.doc, "\n", "\n// "))
		fmt.Fprintf(&b, "func %s[T Float](%s) %s {\n", k.name, params, result)
		fmt.Fprintf(&b, "n := len(%s)\n", p.slices[0])
		var pointers []string
		for j, name := range p.slices {
			if j > 0 {
				fmt.Fprintf(&b, "%[1]s = %[1]s[:n]\n", name)
			}
			pointers = append(pointers, "unsafe.SliceData("+name+")")
		}
		b.WriteString("var args mapArgs[T]\nif level != Portable {\nargs.len = n * sizeOf[T]()\n")
		for j, pointer := range pointers {
			fmt.Fprintf(&b, "args.slices[%d] = %s\n", j, pointer)
		}
		for j, name := range p.scalars {
			fmt.Fprintf(&b, "args.scalars[%d] = %s\n", j, name)
		}
		fmt.Fprintf(&b, "call[T](firstMap+%d, unsafe.Pointer(&args))\n", i)
		if single, double := goLoop(k.program(4)), goLoop(p); single == double {
			fmt.Fprintf(&b, "} else {\n%s}\n", double)
		} else {
			fmt.Fprintf(&b, "} else if sizeOf[T]() == 4 {\n%s} else {\n%s}\n", single, double)
		}
		if p.sum != nil {
			b.WriteString("return args.sum\n")
		}
		b.WriteString("}\n")
	}
	goActivations(&b)
	source, err := format.Source([]byte(b.String()))
	if err != nil {
		panic(err)
	}
	return string(source)
}

func goLoop(p *program) string {
	var b strings.Builder
	name := func(n *node) string {
		switch n.op {
		case opScalar:
			return p.scalars[n.index]
		case opConst:
			return goConstant(p, n.bits)
		}
		return fmt.Sprint("t", n.id)
	}
	b.WriteString("for i := range n {\n")
	for _, n := range p.nodes {
		var in []any
		for _, operand := range n.in {
			in = append(in, name(operand))
		}
		switch {
		case n.uniform():
		case n.op == opLoad:
			fmt.Fprintf(&b, "%s := %s[i]\n", name(n), p.slices[n.index])
		case n.op == opShift && n.index < 0:
			fmt.Fprintf(&b, "%s := fromBits[T](toBits(%s) >> %d)\n", name(n), in[0], -n.index)
		case n.op == opShift:
			fmt.Fprintf(&b, "%s := fromBits[T](toBits(%s) << %d)\n", name(n), in[0], n.index)
		default:
			fmt.Fprintf(&b, "%s := %s\n", name(n), fmt.Sprintf(goOps[n.op], in...))
		}
	}
	for slice, n := range p.stores {
		if n != nil {
			fmt.Fprintf(&b, "%s[i] = %s\n", p.slices[slice], name(n))
		}
	}
	if p.sum != nil {
		fmt.Fprintf(&b, "args.sum += %s\n", name(p.sum))
	}
	return b.String() + "}\n"
}

// goConstant spells a constant as a number where that is exact in both precisions, and else as its bits.
func goConstant(p *program, bits uint64) string {
	x := pick(p, float64(math.Float32frombits(uint32(bits))), math.Float64frombits(bits))
	if bits == 0 || x == math.Trunc(x) && x != 0 && math.Abs(x) < 1<<24 {
		return fmt.Sprintf("T(%v)", x)
	}
	return fmt.Sprintf("fromBits[T](%#x)", bits)
}
