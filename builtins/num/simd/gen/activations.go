package main

import (
	"fmt"
	"strings"

	"ersatz/builtins/num/formula"
)

// activations has a kernel for each of formula.Activations, in order.
var activations = activationKernels()

func activationKernels() (list []kernel) {
	for _, a := range formula.Activations {
		name := "activate" + strings.ToUpper(a.Name[:1]) + a.Name[1:]
		doc := "replaces z by " + a.Name + "(z) and sets slope to its derivative."
		list = append(list, kernel{name, "z slope", "", doc, func(p *program) { lower(p, a.Formula) }})
	}
	return list
}

var machineOps = map[formula.Op]op{
	formula.Add: opAdd, formula.Sub: opSub, formula.Mul: opMul, formula.Div: opDiv,
	formula.Min: opMin, formula.Max: opMax, formula.Select: opSelect, formula.Sqrt: opSqrt,
}

// A lowered is a term's node, and the argument reductions that functions of the term share.
type lowered struct {
	*node
	expScale, expRest *node
	shiftedSine       func(quarter int) *node
}

// lower writes a formula as the body of an activation's kernel.
func lower(p *program, f *formula.Formula) {
	terms := make([]lowered, len(f.Terms))
	for i, t := range f.Terms {
		n := lowerTerm(p, t, terms)
		terms[i].node = n
		if feeds(f, t, formula.Exp) || feeds(f, t, formula.Expm1) {
			terms[i].expScale, terms[i].expRest = expParts(n)
		}
		if feeds(f, t, formula.Sin) || feeds(f, t, formula.Cos) {
			terms[i].shiftedSine = activationSinCos(n)
		}
	}
	p.set("z", terms[f.Value.Index].node)
	p.set("slope", terms[f.Slope.Index].node)
}

// feeds reports whether the formula applies a function to a term.
func feeds(f *formula.Formula, arg *formula.Term, function formula.Op) bool {
	for _, t := range f.Terms {
		if t.Op == function && t.Args[0] == arg {
			return true
		}
	}
	return false
}

func lowerTerm(p *program, t *formula.Term, terms []lowered) *node {
	switch t.Op {
	case formula.Input:
		return p.get("z")
	case formula.Constant:
		return p.num(t.Number)
	}
	x := terms[t.Args[0].Index]
	switch t.Op {
	case formula.Abs:
		return x.abs()
	case formula.Exp:
		return x.expScale.fma(x.expRest, x.expScale)
	case formula.Expm1:
		return x.expScale.fma(x.expRest, x.expScale.sub(1))
	case formula.Log:
		return logarithm(x.node)
	case formula.Log1pUnit:
		return twiceAtanh(x.div(x.add(2)), pick(p, 7, 16))
	case formula.Tanh:
		return tanh(x.node)
	case formula.Sin:
		return x.shiftedSine(0)
	case formula.Cos:
		return x.shiftedSine(1)
	}
	o, ok := machineOps[t.Op]
	if !ok {
		panic(fmt.Sprint("no instructions for the operation ", t.Op))
	}
	var in []*node
	for _, arg := range t.Args {
		in = append(in, terms[arg.Index].node)
	}
	return p.node(o, in...)
}

// goActivations writes the names of the activations, and the lookup of their kernels.
func goActivations(b *strings.Builder) {
	b.WriteString("\n// CompiledActivations names the activations that have kernels, in the order of the GPU's.\n")
	b.WriteString("var CompiledActivations = []string{\n")
	for _, a := range formula.Activations {
		fmt.Fprintf(b, "%q,\n", a.Name)
	}
	b.WriteString("}\n\n// compiledActivation returns the kernel of an activation, or nil if it has none.\n")
	b.WriteString("func compiledActivation[T Float](name string) func(z, slope []T) {\nswitch name {\n")
	for i, a := range formula.Activations {
		fmt.Fprintf(b, "case %q:\nreturn %s[T]\n", a.Name, activations[i].name)
	}
	b.WriteString("}\nreturn nil\n}\n")
}

// cudaActivations writes the function that applies an activation, given its place in the list.
func cudaActivations(b *strings.Builder) {
	b.WriteString("template <class T> __device__ inline void applyActivation(long long which, T &z, T &slope) {\n")
	b.WriteString("  switch (which) {\n")
	last := len(activations) - 1
	for i, k := range activations[:last] {
		fmt.Fprintf(b, "    case %d: %s(z, slope); break;\n", i, k.name)
	}
	fmt.Fprintf(b, "    default: %s(z, slope);\n  }\n}\n", activations[last].name)
}
