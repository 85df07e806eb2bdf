package main

import (
	"fmt"
	"slices"
)

// The fields of simd.mapArgs: a length in bytes, the slices, and elements for the scalars and the sum.
const (
	maxSlices  = 5
	maxScalars = 3
	mapLen     = 0
	mapSlices  = 1
	mapScalars = mapSlices + maxSlices
)

// Registers of the element-wise kernels.
const (
	mapOffset reg = 1 + iota
	mapEnd
	mapPool
	mapFirstSlice
)

// elementwise writes a kernel as three loops: over several interleaved vectors, over one vector, and
// over one element broadcast to a vector. All three do the same arithmetic, so an element's result
// does not depend on where it lies.
func elementwise(m machine, k kernel) {
	s := m.shape()
	p := k.program(s.size)
	for i := range p.slices {
		m.loadInt(mapFirstSlice+reg(i), arg(mapSlices+i))
	}
	m.loadPool(mapPool)
	m.setInt(mapOffset, 0)

	var sums []vec
	if p.sum != nil {
		for i := range s.unroll {
			sums = append(sums, vec(i))
			m.zero(vec(i))
		}
	}
	loop := func(name string, copies, step int) {
		m.label(name)
		m.moveInt(mapEnd, mapOffset)
		m.addConst(mapEnd, step)
		m.jumpIf(mapEnd, "GT", arg(mapLen), name+"_end")
		loopBody(m, p, copies, step == s.size, sums)
		m.moveInt(mapOffset, mapEnd)
		m.jump(name)
		m.label(name + "_end")
	}
	const spare = 3 // registers for the constants of one operation
	copies := max(1, min(s.unroll, (s.vecs-len(sums)-spare)/p.mostLive()))
	loop("several", copies, copies*s.bytes)
	loop("one", 1, s.bytes)
	if p.sum != nil {
		for _, v := range sums[1:] {
			m.binary(opAdd, sums[0], sums[0], v)
		}
		sumLanes(m, sums[:1], sums[1])
	}
	loop("element", 1, s.size)
	if p.sum != nil {
		m.storeFirst(at(args, 8*mapScalars+maxScalars*s.size), sums[0])
	}
}

// loopBody writes one pass over the program's nodes for some interleaved copies. Registers are handed
// out as nodes are computed and taken back after their last use; uniform nodes are fetched at each use.
func loopBody(m machine, p *program, copies int, single bool, sums []vec) {
	s := m.shape()
	var free []vec
	for v := len(sums); v < s.vecs; v++ {
		free = append(free, vec(v))
	}
	take := func() vec {
		if len(free) == 0 {
			panic(fmt.Sprint("out of registers in the kernel over ", p.slices))
		}
		v := free[0]
		free = free[1:]
		return v
	}
	fetch := func(n *node) vec {
		v := take()
		if n.op == opConst {
			m.broadcast(v, at(mapPool, m.constant(n.bits)))
		} else {
			m.broadcast(v, at(args, 8*mapScalars+n.index*s.size))
		}
		return v
	}
	element := func(slice, c int) mem { return mem{mapFirstSlice + reg(slice), mapOffset, c * s.bytes} }

	lastUse := p.lastUses()
	held := make([][]vec, len(p.nodes))
	for _, n := range p.nodes {
		if n.uniform() {
			continue
		}
		for c := range copies {
			var in, spent []vec
			for _, operand := range n.in {
				var v vec
				if operand.uniform() {
					v = fetch(operand)
				} else {
					v = held[operand.id][c]
				}
				in = append(in, v)
				if (operand.uniform() || lastUse[operand.id] == n.id) && !slices.Contains(spent, v) {
					spent = append(spent, v)
				}
			}
			// The result overwrites a spent operand where it can; an FMA can only overwrite its addend.
			var dst vec
			if last := len(spent) - 1; last >= 0 && (n.op != opFMA || spent[last] == in[2]) {
				dst, spent = spent[last], spent[:last]
			} else {
				dst = take()
			}
			switch {
			case n.op == opLoad && single:
				m.broadcast(dst, element(n.index, c))
			case n.op == opLoad:
				m.load(dst, element(n.index, c))
			default:
				compute(m, n, dst, in)
			}
			held[n.id] = append(held[n.id], dst)
			free = append(free, spent...)
		}
	}
	for c := range copies {
		for slice, n := range p.stores {
			if n != nil && single {
				m.storeFirst(element(slice, c), held[n.id][c])
			} else if n != nil {
				m.store(element(slice, c), held[n.id][c])
			}
		}
		if p.sum != nil {
			m.binary(opAdd, sums[c], sums[c], held[p.sum.id][c])
		}
	}
}

func compute(m machine, n *node, dst vec, in []vec) {
	switch n.op {
	case opSqrt:
		m.sqrt(dst, in[0])
	case opShift:
		m.shift(dst, in[0], n.index)
	case opSelect:
		m.selectLess(dst, in[0], in[1], in[2], in[3])
	case opFMA:
		if dst != in[2] {
			m.move(dst, in[2])
		}
		m.fma(dst, in[0], in[1])
	default:
		m.binary(n.op, dst, in[0], in[1])
	}
}

// lastUses returns for each node the last one that reads it, or the end if it is stored.
func (p *program) lastUses() []int {
	lastUse := make([]int, len(p.nodes))
	for _, n := range p.nodes {
		for _, in := range n.in {
			lastUse[in.id] = n.id
		}
	}
	for _, n := range append(slices.Clone(p.stores), p.sum) {
		if n != nil {
			lastUse[n.id] = len(p.nodes)
		}
	}
	return lastUse
}

// mostLive returns the most values that one copy of the program holds at once.
func (p *program) mostLive() (most int) {
	lastUse := p.lastUses()
	for at := range p.nodes {
		live := 0
		for _, n := range p.nodes[:at+1] {
			if !n.uniform() && lastUse[n.id] > at {
				live++
			}
		}
		most = max(most, live)
	}
	return most
}
