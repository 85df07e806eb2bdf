package main

import "fmt"

// Both kernels' arguments start with what to prefetch: an address, and the bytes to move on at each turn.
const (
	aheadStart = iota
	aheadStep
	afterAhead

	ahead reg = 13
)

func fetchAhead(m machine) {
	m.prefetch(ahead)
	m.addInt(ahead, arg(aheadStep))
}

// The other fields of simd.productArgs, in order. Strides and lengths are in bytes.
const (
	productA = afterAhead + iota
	productRowStride
	productColStride
	productB
	productBStride
	productC
	productCStride
	productAux
	productRows
	productTerms
	productTermsLen
	productLen
	productFinish
	productLive
)

// The values of simd.Finish.
const (
	finishStore = iota
	finishAdd
	finishReLU
	finishGate
	finishScale
	numFinish
)

// product writes the kernel behind simd.Product for the given number of rows. It sweeps across the
// columns a panel at a time, then a vector at a time.
func product(m machine, rows int) {
	const column, term, t1, t2, panelB, terms, firstRow = 1, 2, 3, 4, 5, 6, 7
	s := m.shape()
	m.loadInt(t1, arg(productRows))
	for i := range rows {
		row := reg(firstRow + i)
		m.loadIndex(row, at(t1, 4*i))
		m.mulInt(row, arg(productRowStride))
		m.addInt(row, arg(productA))
	}
	m.loadInt(ahead, arg(aheadStart))
	m.setInt(column, 0)
	for _, width := range []int{s.panel, 1} {
		name := func(part any) string { return fmt.Sprintf("w%d_%v", width, part) }
		acc := func(i, j int) vec { return vec(i*width + j) }
		spare := vec(maxRows * s.panel)

		m.label(name("start"))
		m.moveInt(t1, column)
		m.addConst(t1, width*s.bytes)
		m.jumpIf(t1, "GT", arg(productLen), name("end"))
		for v := range rows * width {
			m.zero(vec(v))
		}
		m.moveInt(panelB, column)
		m.addInt(panelB, arg(productB))
		m.loadInt(terms, arg(productTerms))
		m.setInt(term, 0)

		m.label(name("term"))
		m.loadIndex(t1, mem{terms, term, 0})
		m.moveInt(t2, t1)
		m.mulInt(t1, arg(productColStride))
		m.mulInt(t2, arg(productBStride))
		for j := range width {
			m.load(spare+vec(j), mem{panelB, t2, j * s.bytes})
		}
		for i := range rows {
			a := spare + vec(width)
			m.broadcast(a, mem{reg(firstRow + i), t1, 0})
			for j := range width {
				m.fma(acc(i, j), a, spare+vec(j))
			}
		}
		fetchAhead(m)
		m.addConst(term, 4)
		m.jumpIf(term, "LT", arg(productTermsLen), name("term"))

		// The sums are done, which frees the registers of the loop over terms.
		const list, offset, c, aux = term, t1, t2, panelB
		zero, tmp := spare, spare+1
		m.zero(zero)
		m.loadInt(list, arg(productRows))
		m.loadInt(c, arg(productC))
		m.loadInt(aux, arg(productAux))
		for finish := 1; finish < numFinish; finish++ {
			m.setInt(t1, finish)
			m.jumpIf(t1, "EQ", arg(productFinish), name(finish))
		}
		for finish := range numFinish {
			m.label(name(finish))
			if finish == finishReLU {
				m.loadInt(aux, arg(productLive))
			}
			for i := range rows {
				m.loadIndex(offset, at(list, 4*i))
				m.mulInt(offset, arg(productCStride))
				m.addReg(offset, column)
				for j := range width {
					v := acc(i, j)
					target := mem{c, offset, j * s.bytes}
					other := mem{aux, offset, j * s.bytes}
					switch finish {
					case finishAdd:
						m.load(tmp, target)
						m.binary(opAdd, v, v, tmp)
					case finishReLU:
						m.binary(opMax, v, zero, v)
					case finishGate:
						m.keepPositive(v, other, zero)
					case finishScale:
						m.load(tmp, other)
						m.binary(opMul, v, v, tmp)
					}
					m.store(target, v)
				}
				if finish == finishReLU {
					for j := 1; j < width; j++ {
						m.binary(opOr, acc(i, 0), acc(i, 0), acc(i, j))
					}
					m.markAny(at(aux, 4*i), acc(i, 0), offset)
				}
			}
			m.addConst(column, width*s.bytes)
			m.jump(name("start"))
		}
		m.label(name("end"))
	}
}

// The other fields of simd.dotsArgs, in order. Strides and lengths are in bytes.
const (
	dotsA = afterAhead + iota
	dotsAStride
	dotsB
	dotsBStride
	dotsC
	dotsCStride
	dotsSize
	dotsRows
	dotsCols
	dotsColsLen
	dotsLen
	dotsSums // scratch space
)

// dots writes the kernel behind simd.Dots for the given number of rows. It takes the columns four at
// a time, then one at a time.
func dots(m machine, rows int) {
	const column, t, firstCol, firstRow = 1, 2, 3, 7
	s := m.shape()
	m.loadInt(t, arg(dotsRows))
	for i := range rows {
		row := reg(firstRow + i)
		m.loadIndex(row, at(t, 4*i))
		m.mulInt(row, arg(dotsAStride))
		m.addInt(row, arg(dotsA))
	}
	m.loadInt(ahead, arg(aheadStart))
	m.setInt(column, 0)
	for _, width := range []int{4, 1} {
		name := func(part string) string { return fmt.Sprintf("w%d_%s", width, part) }
		// scaledColumns sets the column registers to their indices times an argument.
		scaledColumns := func(factor int) {
			m.loadInt(t, arg(dotsCols))
			for j := range width {
				m.loadIndex(reg(firstCol+j), mem{t, column, 4 * j})
				m.mulInt(reg(firstCol+j), arg(factor))
			}
		}
		acc := make([]vec, rows*width)
		spare := vec(len(acc))

		m.label(name("start"))
		m.moveInt(t, column)
		m.addConst(t, 4*width)
		m.jumpIf(t, "GT", arg(dotsColsLen), name("end"))
		scaledColumns(dotsBStride)
		for j := range width {
			m.addInt(reg(firstCol+j), arg(dotsB))
		}
		for i := range acc {
			acc[i] = vec(i)
			m.zero(acc[i])
		}
		m.setInt(t, 0)

		m.label(name("loop"))
		for i := range rows {
			m.load(spare+vec(1+i), mem{reg(firstRow + i), t, 0})
		}
		for j := range width {
			m.load(spare, mem{reg(firstCol + j), t, 0})
			for i := range rows {
				m.fma(acc[i*width+j], spare+vec(1+i), spare)
			}
		}
		fetchAhead(m)
		m.addConst(t, s.bytes)
		m.jumpIf(t, "LT", arg(dotsLen), name("loop"))

		for i, v := range sumLanes(m, acc, spare) {
			m.store(at(args, 8*dotsSums+i*s.bytes), v)
		}
		scaledColumns(dotsSize)
		for i := range rows {
			m.loadInt(t, arg(dotsRows))
			m.loadIndex(t, at(t, 4*i))
			m.mulInt(t, arg(dotsCStride))
			m.addInt(t, arg(dotsC))
			for j := range width {
				m.addElement(mem{t, reg(firstCol + j), 0}, at(args, 8*dotsSums+(i*width+j)*s.size), 0)
			}
		}
		m.addConst(column, 4*width)
		m.jump(name("start"))
		m.label(name("end"))
	}
}
