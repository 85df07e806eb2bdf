package main

import "fmt"

// x86 is AVX-512 with 64-byte vectors and AVX2 with 32-byte ones.
type x86 struct {
	*text
	size, bytes int
}

var x86Regs = [numReg]string{"DI", "AX", "BX", "CX", "DX", "SI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}

var x86Ops = map[op]string{
	opAdd: "VADD", opSub: "VSUB", opMul: "VMUL", opDiv: "VDIV", opMin: "VMIN", opMax: "VMAX",
	opAnd: "VAND", opOr: "VOR", opXor: "VXOR",
}

// avx2Mask holds comparison results on AVX2, which has no mask registers.
const avx2Mask vec = 15

func (x *x86) wide() bool { return x.bytes == 64 }

func (x *x86) shape() shape {
	if x.wide() {
		return shape{size: x.size, bytes: 64, panel: 4, dotRows: 6, unroll: 3, vecs: 32}
	}
	return shape{size: x.size, bytes: 32, panel: 2, dotRows: 3, unroll: 2, vecs: 15}
}

func (x *x86) v(v vec) string {
	if x.wide() {
		return fmt.Sprint("Z", int(v))
	}
	return fmt.Sprint("Y", int(v))
}

func (x *x86) m(m mem) string {
	if m.index == noReg {
		return fmt.Sprintf("%d(%s)", m.disp, x86Regs[m.base])
	}
	return fmt.Sprintf("%d(%s)(%s*1)", m.disp, x86Regs[m.base], x86Regs[m.index])
}

// pick returns the spelling for the element type.
func (x *x86) pick(single, double string) string {
	if x.size == 4 {
		return single
	}
	return double
}

func (x *x86) packed() string { return x.pick("PS", "PD") }
func (x *x86) scalar() string { return x.pick("SS", "SD") }

func (x *x86) ret() {
	x.emit("VZEROUPPER")
	x.emit("RET")
}

func (x *x86) dispatch() {
	x.emit("MOVQ kernel+0(FP), AX")
	x.emit("MOVQ args+8(FP), DI")
	x.emit("LEAQ kernels<>(SB), BX")
	x.emit("MOVQ (BX)(AX*8), AX")
	x.emit("JMP AX")
}

func (x *x86) loadPool(dst reg)            { x.emit("LEAQ pool<>(SB), %s", x86Regs[dst]) }
func (x *x86) setInt(dst reg, value int)   { x.emit("MOVQ $%d, %s", value, x86Regs[dst]) }
func (x *x86) moveInt(dst, src reg)        { x.emit("MOVQ %s, %s", x86Regs[src], x86Regs[dst]) }
func (x *x86) loadInt(dst reg, m mem)      { x.emit("MOVQ %s, %s", x.m(m), x86Regs[dst]) }
func (x *x86) loadIndex(dst reg, m mem)    { x.emit("MOVLQSX %s, %s", x.m(m), x86Regs[dst]) }
func (x *x86) addConst(dst reg, value int) { x.emit("ADDQ $%d, %s", value, x86Regs[dst]) }
func (x *x86) addReg(dst, src reg)         { x.emit("ADDQ %s, %s", x86Regs[src], x86Regs[dst]) }
func (x *x86) addInt(dst reg, m mem)       { x.emit("ADDQ %s, %s", x.m(m), x86Regs[dst]) }
func (x *x86) mulInt(dst reg, m mem)       { x.emit("IMULQ %s, %s", x.m(m), x86Regs[dst]) }

func (x *x86) jumpIf(r reg, cond string, m mem, label string) {
	x.emit("CMPQ %s, %s", x86Regs[r], x.m(m))
	x.emit("J%s %s", cond, label)
}

func (x *x86) prefetch(address reg) { x.emit("PREFETCHT1 (%s)", x86Regs[address]) }

func (x *x86) zero(dst vec)         { x.emit("VXORPS X%[1]d, X%[1]d, X%[1]d", dst) }
func (x *x86) move(dst, src vec)    { x.emit("VMOVAPS %s, %s", x.v(src), x.v(dst)) }
func (x *x86) load(dst vec, m mem)  { x.emit("VMOVUPS %s, %s", x.m(m), x.v(dst)) }
func (x *x86) store(m mem, src vec) { x.emit("VMOVUPS %s, %s", x.v(src), x.m(m)) }
func (x *x86) sqrt(dst, a vec)      { x.emit("VSQRT%s %s, %s", x.packed(), x.v(a), x.v(dst)) }

func (x *x86) broadcast(dst vec, m mem) {
	x.emit("VBROADCAST%s %s, %s", x.scalar(), x.m(m), x.v(dst))
}

func (x *x86) storeFirst(m mem, src vec) { x.emit("VMOV%s X%d, %s", x.scalar(), src, x.m(m)) }

func (x *x86) addElement(dst, src mem, tmp vec) {
	x.emit("VMOV%s %s, X%d", x.scalar(), x.m(src), tmp)
	x.emit("VADD%s %s, X%[3]d, X%[3]d", x.scalar(), x.m(dst), tmp)
	x.storeFirst(dst, tmp)
}

func (x *x86) three(name string, dst, a, b vec) {
	x.emit("%s %s, %s, %s", name, x.v(b), x.v(a), x.v(dst))
}

func (x *x86) binary(o op, dst, a, b vec) { x.three(x86Ops[o]+x.packed(), dst, a, b) }
func (x *x86) fma(acc, a, b vec)          { x.three("VFMADD231"+x.packed(), acc, a, b) }

func (x *x86) shift(dst, a vec, count int) {
	name := "VPSLL"
	if count < 0 {
		name, count = "VPSRL", -count
	}
	x.emit("%s%s $%d, %s, %s", name, x.pick("D", "Q"), count, x.v(a), x.v(dst))
}

// less compares a < b into the mask register, and returns that register's name.
func (x *x86) less(a vec, b string) string {
	mask := "K1"
	if !x.wide() {
		mask = x.v(avx2Mask)
	}
	x.emit("VCMP%s $17, %s, %s, %s", x.packed(), b, x.v(a), mask)
	return mask
}

func (x *x86) selectLess(dst, a, b, then, otherwise vec) {
	mask := x.less(a, x.v(b))
	if x.wide() {
		x.emit("VBLENDM%s %s, %s, %s, %s", x.packed(), x.v(then), x.v(otherwise), mask, x.v(dst))
	} else {
		x.emit("VBLENDV%s %s, %s, %s, %s", x.packed(), mask, x.v(then), x.v(otherwise), x.v(dst))
	}
}

func (x *x86) keepPositive(v vec, m mem, zero vec) {
	mask := x.less(zero, x.m(m))
	if x.wide() {
		x.emit("VMOVA%s.Z %s, %s, %[2]s", x.packed(), x.v(v), mask)
	} else {
		x.binary(opAnd, v, v, avx2Mask)
	}
}

func (x *x86) markAny(m mem, v vec, tmp reg) {
	if x.wide() {
		x.emit("VPTESTMD %[1]s, %[1]s, K1", x.v(v))
		x.emit("KMOVW K1, %s", x86Regs[tmp])
		x.emit("ORL %s, %s", x86Regs[tmp], x.m(m))
		return
	}
	x.emit("VPTEST %[1]s, %[1]s", x.v(v))
	x.emit("SETNE %s", x86Regs[tmp])
	x.emit("ORB %s, %s", x86Regs[tmp], x.m(m))
}

func (x *x86) fold(stage int, a, b, tmp vec) {
	var low, high string
	switch span := x.size << stage; {
	case span == 4:
		low, high = "VUNPCKLPS", "VUNPCKHPS"
	case span == 8:
		low, high = "VUNPCKLPD", "VUNPCKHPD"
	case x.wide():
		low, high = "VSHUFF32X4 $0x88,", "VSHUFF32X4 $0xdd,"
	default:
		low, high = "VPERM2F128 $0x20,", "VPERM2F128 $0x31,"
	}
	x.three(low, tmp, a, b)
	x.three(high, a, a, b)
	x.binary(opAdd, a, a, tmp)
}
