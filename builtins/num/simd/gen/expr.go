package main

import (
	"math"
	"slices"
	"strings"
)

// A kernel is an element-wise loop, described once for every target.
type kernel struct {
	name    string
	slices  string // the names of its slice parameters, separated by spaces
	scalars string // likewise its scalar parameters
	doc     string
	body    func(p *program)
}

// A node is one value in a kernel's loop body.
type node struct {
	p     *program
	id    int
	op    op
	in    []*node
	index int    // the parameter of a load or a scalar; the count of a shift
	bits  uint64 // of a constant
}

// uniform reports whether the node is the same for every element.
func (n *node) uniform() bool { return n.op == opScalar || n.op == opConst }

// A program is a kernel's loop body for one element size.
type program struct {
	size            int
	slices, scalars []string
	nodes           []*node
	stores          []*node // by slice parameter; nil where nothing is stored
	sum             *node   // summed over the elements and returned, unless nil
}

func (k kernel) program(size int) *program {
	p := &program{size: size, slices: strings.Fields(k.slices), scalars: strings.Fields(k.scalars)}
	p.stores = make([]*node, len(p.slices))
	k.body(p)
	return p
}

func (p *program) node(o op, in ...*node) *node {
	n := &node{p: p, id: len(p.nodes), op: o, in: in}
	p.nodes = append(p.nodes, n)
	return n
}

// get returns the current element of a slice parameter, or a scalar parameter.
func (p *program) get(name string) *node {
	o, index := opLoad, slices.Index(p.slices, name)
	if index < 0 {
		o, index = opScalar, slices.Index(p.scalars, name)
	}
	if index < 0 {
		panic("no parameter " + name)
	}
	n := p.node(o)
	n.index = index
	return n
}

// set stores into a slice parameter. Stores come after all loads, so slices may be the same.
func (p *program) set(name string, n *node) { p.stores[slices.Index(p.slices, name)] = n }

func (p *program) pattern(bits uint64) *node {
	n := p.node(opConst)
	n.bits = bits
	return n
}

func (p *program) num(x float64) *node {
	if p.size == 4 {
		return p.pattern(uint64(math.Float32bits(float32(x))))
	}
	return p.pattern(math.Float64bits(x))
}

// pick returns the value for the program's precision.
func pick[T any](p *program, single, double T) T {
	if p.size == 4 {
		return single
	}
	return double
}

// operand accepts a node or a number.
func (p *program) operand(x any) *node {
	switch x := x.(type) {
	case int:
		return p.num(float64(x))
	case float64:
		return p.num(x)
	}
	return x.(*node)
}

func (p *program) apply(o op, operands ...any) *node {
	in := make([]*node, len(operands))
	for i, x := range operands {
		in[i] = p.operand(x)
	}
	return p.node(o, in...)
}

func (n *node) add(x any) *node    { return n.p.apply(opAdd, n, x) }
func (n *node) sub(x any) *node    { return n.p.apply(opSub, n, x) }
func (n *node) from(x any) *node   { return n.p.apply(opSub, x, n) }
func (n *node) mul(x any) *node    { return n.p.apply(opMul, n, x) }
func (n *node) div(x any) *node    { return n.p.apply(opDiv, n, x) }
func (n *node) into(x any) *node   { return n.p.apply(opDiv, x, n) }
func (n *node) and(x any) *node    { return n.p.apply(opAnd, n, x) }
func (n *node) or(x any) *node     { return n.p.apply(opOr, n, x) }
func (n *node) xor(x any) *node    { return n.p.apply(opXor, n, x) }
func (n *node) sqrt() *node        { return n.p.apply(opSqrt, n) }
func (n *node) fma(x, y any) *node { return n.p.apply(opFMA, n, x, y) }

// atLeast and atMost clamp n and keep its NaNs.
func (n *node) atLeast(x any) *node { return n.p.apply(opMax, x, n) }
func (n *node) atMost(x any) *node  { return n.p.apply(opMin, x, n) }

// below and above return then where n compares so with x, and otherwise elsewhere, NaNs included.
func (n *node) below(x, then, otherwise any) *node { return n.p.apply(opSelect, n, x, then, otherwise) }
func (n *node) above(x, then, otherwise any) *node { return n.p.apply(opSelect, x, n, then, otherwise) }

func (n *node) shift(count int) *node {
	s := n.p.node(opShift, n)
	s.index = count
	return s
}

func (p *program) signBit() uint64 { return 1 << (8*p.size - 1) }
func (p *program) mantissa() int   { return pick(p, 23, 52) }
func (n *node) sign() *node        { return n.and(n.p.pattern(n.p.signBit())) }
func (n *node) abs() *node         { return n.and(n.p.pattern(n.p.signBit() - 1)) }
