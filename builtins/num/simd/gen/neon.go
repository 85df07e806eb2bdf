package main

import "fmt"

// neon is Arm's Advanced SIMD. Go's assembler lacks most of its floating-point instructions, so they
// are written as the words that the Arm Architecture Reference Manual gives.
type neon struct {
	*text
	size int
}

const (
	neonScratch     = "R14"
	neonMask    vec = 31
)

// A word is the encoding of an instruction on four single-precision lanes, with every register 0.
type word struct {
	name    string
	bits    uint32
	bitwise bool // has no double-precision form
}

var neonOps = map[op]word{
	opAdd: {"fadd", 0x4e20d400, false}, opSub: {"fsub", 0x4ea0d400, false},
	opMul: {"fmul", 0x6e20dc00, false}, opDiv: {"fdiv", 0x6e20fc00, false},
	opMin: {"fmin", 0x4ea0f400, false}, opMax: {"fmax", 0x4e20f400, false},
	opAnd: {"and", 0x4e201c00, true}, opOr: {"orr", 0x4ea01c00, true}, opXor: {"eor", 0x6e201c00, true},
}

var (
	neonFMLA  = word{"fmla", 0x4e20cc00, false}
	neonFADDP = word{"faddp", 0x6e20d400, false}
	neonFCMGT = word{"fcmgt", 0x6ea0e400, false}
	neonFSQRT = word{"fsqrt", 0x6ea1f800, false}
	neonBSL   = word{"bsl", 0x6e601c00, true}
)

func (n *neon) shape() shape {
	return shape{size: n.size, bytes: 16, panel: 4, dotRows: 6, unroll: 3, vecs: 31}
}

func (n *neon) word(w word, dst, a, b vec) {
	if n.size == 8 && !w.bitwise {
		w.bits |= 1 << 22
	}
	n.emit("WORD $%#08x // %s v%d, v%d, v%d", w.bits|uint32(b)<<16|uint32(a)<<5|uint32(dst), w.name, dst, a, b)
}

// lanes and scalar spell the element type for vector and for scalar instructions.
func (n *neon) lanes() string  { return map[int]string{4: "S4", 8: "D2"}[n.size] }
func (n *neon) scalar() string { return n.lanes()[:1] }

// m returns an operand for the address, which has no form with both an index and a displacement.
func (n *neon) m(m mem) string {
	if m.index == noReg {
		return fmt.Sprintf("%d(R%d)", m.disp, m.base)
	}
	n.emit("ADD R%d, R%d, %s", m.index, m.base, neonScratch)
	return fmt.Sprintf("%d(%s)", m.disp, neonScratch)
}

func (n *neon) ret() { n.emit("RET") }

func (n *neon) dispatch() {
	n.emit("MOVD kernel+0(FP), R1")
	n.emit("MOVD args+8(FP), R0")
	n.emit("MOVD $kernels<>(SB), R2")
	n.emit("MOVD (R2)(R1<<3), R1")
	n.emit("JMP (R1)")
}

func (n *neon) loadPool(dst reg)            { n.emit("MOVD $pool<>(SB), R%d", dst) }
func (n *neon) setInt(dst reg, value int)   { n.emit("MOVD $%d, R%d", value, dst) }
func (n *neon) moveInt(dst, src reg)        { n.emit("MOVD R%d, R%d", src, dst) }
func (n *neon) loadInt(dst reg, m mem)      { n.emit("MOVD %s, R%d", n.m(m), dst) }
func (n *neon) loadIndex(dst reg, m mem)    { n.emit("MOVW %s, R%d", n.m(m), dst) }
func (n *neon) addConst(dst reg, value int) { n.emit("ADD $%d, R%d", value, dst) }
func (n *neon) addReg(dst, src reg)         { n.emit("ADD R%d, R%d", src, dst) }
func (n *neon) addInt(dst reg, m mem)       { n.withOperand("ADD", dst, m) }
func (n *neon) mulInt(dst reg, m mem)       { n.withOperand("MUL", dst, m) }

func (n *neon) withOperand(name string, r reg, m mem) {
	n.emit("MOVD %s, %s", n.m(m), neonScratch)
	n.emit("%s %s, R%d", name, neonScratch, r)
}

func (n *neon) jumpIf(r reg, cond string, m mem, label string) {
	n.withOperand("CMP", r, m)
	n.emit("B%s %s", cond, label)
}

func (n *neon) prefetch(address reg) { n.emit("PRFM (R%d), PLDL2KEEP", address) }

func (n *neon) zero(dst vec)               { n.binary(opXor, dst, dst, dst) }
func (n *neon) move(dst, src vec)          { n.binary(opOr, dst, src, src) }
func (n *neon) load(dst vec, m mem)        { n.emit("FMOVQ %s, F%d", n.m(m), dst) }
func (n *neon) store(m mem, src vec)       { n.emit("FMOVQ F%d, %s", src, n.m(m)) }
func (n *neon) storeFirst(m mem, src vec)  { n.emit("FMOV%s F%d, %s", n.scalar(), src, n.m(m)) }
func (n *neon) binary(o op, dst, a, b vec) { n.word(neonOps[o], dst, a, b) }
func (n *neon) sqrt(dst, a vec)            { n.word(neonFSQRT, dst, a, 0) }
func (n *neon) fma(acc, a, b vec)          { n.word(neonFMLA, acc, a, b) }
func (n *neon) fold(_ int, a, b, _ vec)    { n.word(neonFADDP, a, a, b) }

func (n *neon) broadcast(dst vec, m mem) {
	if m.index == noReg {
		n.emit("ADD $%d, R%d, %s", m.disp, m.base, neonScratch)
	} else {
		n.m(m) // kernels give a broadcast an index or a displacement, never both
	}
	n.emit("VLD1R (%s), [V%d.%s]", neonScratch, dst, n.lanes())
}

func (n *neon) addElement(dst, src mem, tmp vec) {
	n.emit("FMOV%s %s, F%d", n.scalar(), n.m(src), tmp)
	target := n.m(dst)
	n.emit("FMOV%s %s, F%d", n.scalar(), target, neonMask)
	n.emit("FADD%s F%d, F%d", n.scalar(), neonMask, tmp)
	n.emit("FMOV%s F%d, %s", n.scalar(), tmp, target)
}

func (n *neon) shift(dst, a vec, count int) {
	name := "VSHL"
	if count < 0 {
		name, count = "VUSHR", -count
	}
	n.emit("%s $%d, V%d.%s, V%d.%[4]s", name, count, a, n.lanes(), dst)
}

func (n *neon) selectLess(dst, a, b, then, otherwise vec) {
	n.word(neonFCMGT, neonMask, b, a)
	n.word(neonBSL, neonMask, then, otherwise)
	n.move(dst, neonMask)
}

func (n *neon) keepPositive(v vec, m mem, zero vec) {
	n.load(neonMask, m)
	n.word(neonFCMGT, neonMask, neonMask, zero)
	n.binary(opAnd, v, v, neonMask)
}

func (n *neon) markAny(m mem, v vec, tmp reg) {
	n.emit("VUADDLV V%d.B16, V%d", v, neonMask)
	n.emit("VMOV V%d.H[0], R%d", neonMask, tmp)
	n.emit("MOVWU %s, %s", n.m(m), neonScratch)
	n.emit("ORR %s, R%d", neonScratch, tmp)
	n.emit("MOVW R%d, %s", tmp, n.m(m))
}
