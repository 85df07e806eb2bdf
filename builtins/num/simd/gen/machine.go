package main

import (
	"fmt"
	"slices"
	"strings"
)

// A reg is a general register, a vec a vector register. Both count from 0.
type (
	reg int
	vec int
)

const (
	args   reg = 0  // points to the kernel's arguments throughout
	noReg  reg = -1 // a mem without an index
	numReg     = 14 // the most that every machine has to spare
)

// A mem is the address base + index + disp.
type mem struct {
	base, index reg
	disp        int
}

func at(base reg, disp int) mem { return mem{base, noReg, disp} }

// arg returns the address of the ith 8-byte argument.
func arg(i int) mem { return at(args, 8*i) }

// An op is an operation on vectors.
type op int

const (
	opAdd op = iota
	opSub
	opMul
	opDiv
	opMin // min and max return their second operand if it is NaN
	opMax
	opAnd
	opOr
	opXor
	opSqrt
	opFMA    // a*b + c, rounded once
	opSelect // c if a < b, else d
	opShift  // shifts the bits left, or right by a negative count
	opLoad
	opScalar
	opConst
)

// A shape says how a machine's kernels are blocked.
type shape struct {
	size, bytes int // of an element and of a vector
	panel       int // vectors across Product's register tile
	dotRows     int // rows of Dots' register tile; it has four columns
	unroll      int // vectors that an element-wise kernel interleaves
	vecs        int // vector registers that kernels may use
}

// A machine writes instructions of one instruction set on one element type.
type machine interface {
	shape() shape
	label(name string)
	jump(label string)
	ret()
	// dispatch jumps to the kernel that Go asks for, with args set.
	dispatch()
	// constant returns the offset of a bit pattern in the pool, whose address loadPool fetches.
	constant(bits uint64) int
	loadPool(dst reg)

	setInt(dst reg, value int)
	moveInt(dst, src reg)
	loadInt(dst reg, m mem)
	loadIndex(dst reg, m mem) // an int32
	addConst(dst reg, value int)
	addReg(dst, src reg)
	addInt(dst reg, m mem)
	mulInt(dst reg, m mem)
	// jumpIf branches on r cond *m, with cond one of EQ, LT and GT.
	jumpIf(r reg, cond string, m mem, label string)

	prefetch(address reg)

	zero(dst vec)
	move(dst, src vec)
	load(dst vec, m mem)
	store(m mem, src vec)
	broadcast(dst vec, m mem)
	storeFirst(m mem, src vec)
	// addElement adds the element at src to the one at dst.
	addElement(dst, src mem, tmp vec)
	binary(o op, dst, a, b vec)
	sqrt(dst, a vec)
	shift(dst, a vec, count int)
	fma(acc, a, b vec)
	selectLess(dst, a, b, then, otherwise vec)
	// keepPositive zeroes the lanes of v where the vector at m is not above zero, which zero holds.
	keepPositive(v vec, m mem, zero vec)
	// markAny makes the int32 at m non-zero if any bit of v is set. It may change tmp.
	markAny(m mem, v vec, tmp reg)
	// fold is one stage of a horizontal sum. A full binary tree of folds over as many vectors as there
	// are lanes leaves the sum of vector i in lane i. The result replaces a.
	fold(stage int, a, b, tmp vec)
}

// text is an assembly file under construction.
type text struct {
	strings.Builder
	pool []uint64
}

func (t *text) emit(format string, operands ...any) { fmt.Fprintf(t, "\t"+format+"\n", operands...) }
func (t *text) label(name string)                   { fmt.Fprintf(t, "%s:\n", name) }
func (t *text) jump(label string)                   { t.emit("JMP %s", label) }

func (t *text) constant(bits uint64) int {
	if !slices.Contains(t.pool, bits) {
		t.pool = append(t.pool, bits)
	}
	return 8 * slices.Index(t.pool, bits)
}

// sumLanes folds the vectors in place and returns those that hold the sums, lane by lane in order.
func sumLanes(m machine, vs []vec, tmp vec) []vec {
	s := m.shape()
	for stage := 0; s.size<<stage < s.bytes; stage++ {
		var next []vec
		for pair := range slices.Chunk(vs, 2) {
			m.fold(stage, pair[0], pair[len(pair)-1], tmp)
			next = append(next, pair[0])
		}
		vs = next
	}
	return vs
}
