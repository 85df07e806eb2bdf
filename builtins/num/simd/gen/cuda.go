package main

import (
	"fmt"
	"slices"
	"strings"
)

var cudaOps = map[op]string{
	opAdd: "%s + %s", opSub: "%s - %s", opMul: "%s * %s", opDiv: "%s / %s",
	opMin: "%[1]s < %[2]s ? %[1]s : %[2]s", opMax: "%[1]s > %[2]s ? %[1]s : %[2]s",
	opAnd: "real(bits(%s) & bits(%s))", opOr: "real(bits(%s) | bits(%s))", opXor: "real(bits(%s) ^ bits(%s))",
	opSqrt: "sqrt(%s)", opFMA: "fma(%s, %s, %s)", opSelect: "%s < %s ? %s : %s",
}

// cudaSource returns the activations and the optimisers as device functions of one element, so that the
// GPU runs the same formulas as the CPU.
func cudaSource() string {
	var b strings.Builder
	b.WriteString(header)
	for _, k := range slices.Concat(activations, optimisers) {
		for _, size := range sizes {
			cudaFunction(&b, k.name, k.program(size))
		}
	}
	cudaActivations(&b)
	return b.String()
}

func cudaFunction(b *strings.Builder, function string, p *program) {
	T := pick(p, "float", "double")
	result := "void"
	var params []string
	name := func(n *node) string {
		switch n.op {
		case opScalar:
			return p.scalars[n.index]
		case opConst:
			return fmt.Sprintf("real(%#x%s)", n.bits, pick(p, "u", "ull"))
		}
		return fmt.Sprint("t", n.id)
	}
	for _, slice := range p.slices {
		params = append(params, T+" &"+slice)
	}
	for _, scalar := range p.scalars {
		params = append(params, T+" "+scalar)
	}
	if p.sum != nil {
		result = T
	}
	fmt.Fprintf(b, "__device__ inline %s %s(%s) {\n", result, function, strings.Join(params, ", "))
	for _, n := range p.nodes {
		var in []any
		for _, operand := range n.in {
			in = append(in, name(operand))
		}
		var value string
		switch {
		case n.uniform():
			continue
		case n.op == opLoad:
			value = p.slices[n.index]
		case n.op == opShift && n.index < 0:
			value = fmt.Sprintf("real(bits(%s) >> %d)", in[0], -n.index)
		case n.op == opShift:
			value = fmt.Sprintf("real(bits(%s) << %d)", in[0], n.index)
		default:
			value = fmt.Sprintf(cudaOps[n.op], in...)
		}
		fmt.Fprintf(b, "  %s %s = %s;\n", T, name(n), value)
	}
	for slice, n := range p.stores {
		if n != nil {
			fmt.Fprintf(b, "  %s = %s;\n", p.slices[slice], name(n))
		}
	}
	if p.sum != nil {
		fmt.Fprintf(b, "  return %s;\n", name(p.sum))
	}
	b.WriteString("}\n")
}
