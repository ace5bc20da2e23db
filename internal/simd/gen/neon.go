package main

import "fmt"

// neon is arm64, and narrow. Vector v is the pair of registers 2v and 2v+1, except that a
// splat value needs only the first. R13 is scratch.
type neon struct {
	a       *asm
	isSplat [16]bool
}

func (*neon) name(r reg) string { return fmt.Sprintf("R%d", r) }

func (m *neon) word(r reg, from string)  { m.a.emit("MOVD %s, R%d", from, r) }
func (m *neon) addTo(r reg, from string) { m.a.emit("ADD %s, R%d", from, r) }
func (m *neon) shift(r reg, bits int)    { m.a.emit("LSL $%d, R%d", bits, r) }
func (m *neon) ret()                     { m.a.emit("RET") }

func (m *neon) jumpBelow(r reg, n int, label string) {
	m.a.emit("CMP $%d, R%d\n\tBLT %s", n, r, label)
}

func (m *neon) jumpAtLeast(r reg, n int, label string) {
	m.a.emit("CMP $%d, R%d\n\tBGE %s", n, r, label)
}

func (m *neon) prefetch(base reg, offset, level int) {
	m.a.emit("PRFM %d(R%d), PLDL%dKEEP", offset, base, level)
}

// half returns the register that holds lanes 2h and 2h+1 of v.
func (m *neon) half(v vec, h int) int {
	if m.isSplat[v] {
		return 2 * int(v)
	}
	return 2*int(v) + h
}

func (m *neon) load(d vec, base reg, offset int) {
	m.isSplat[d] = false
	m.a.emit("FLDPQ %d(R%d), (F%d, F%d)", offset, base, 2*d, 2*d+1)
}

func (m *neon) store(s vec, base reg, offset int) {
	m.a.emit("FSTPQ (F%d, F%d), %d(R%d)", m.half(s, 0), m.half(s, 1), offset, base)
}

func (m *neon) storeFirst(s vec, base reg, offset int) {
	m.a.emit("FMOVD F%d, %d(R%d)", m.half(s, 0), offset, base)
}

func (m *neon) splat(d vec, base reg, offset int) {
	m.isSplat[d] = true
	m.a.emit("ADD $%d, R%d, R13\n\tVLD1R (R13), [V%d.D2]", offset, base, 2*d)
}

func (m *neon) splatArg(d vec, arg string) {
	m.isSplat[d] = true
	m.a.emit("FMOVD %s, F%d\n\tVDUP V%[2]d.D[0], V%[2]d.D2", arg, 2*d)
}

// An instruction is given by its encoding, since Go's assembler lacks most
// floating-point vector ones.
type instruction struct {
	name string
	bits uint32
}

var neonOps = [...]instruction{
	add: {"fadd", 0x4e60d400}, sub: {"fsub", 0x4ee0d400}, mul: {"fmul", 0x6e60dc00}, div: {"fdiv", 0x6e60fc00},
	lesser: {"fmin", 0x4ee0f400}, larger: {"fmax", 0x4e60f400}, addMul: {"fmla", 0x4e60cc00}, subMul: {"fmls", 0x4ee0cc00},
	addInt: {"add", 0x4ee08400}, subInt: {"sub", 0x6ee08400}, xor: {"eor", 0x6e201c00},
	sqrt: {"fsqrt", 0x6ee1f800}, round: {"frintn", 0x4e618800}, shl52: {"shl", 0x4f745400}, shr52: {"ushr", 0x6f4c0400},
}

func (m *neon) encode(in instruction, d, a, b int) {
	m.a.emit("WORD $%#08x // %s %d, %d, %d", in.bits|uint32(b<<16|a<<5|d), in.name, d, a, b)
}

func (m *neon) do(o op, d, a, b vec) {
	switch {
	case o == horner: // the fused form would need a spare register
		m.do(mul, d, d, a)
		m.do(add, d, d, b)
		return
	case (o == addMul || o == subMul) && m.isSplat[d]:
		m.a.emit("VMOV V%d.B16, V%d.B16", 2*d, 2*d+1)
	}
	for h := 1; h >= 0; h-- { // the first half last: a splat d may be a source
		second := m.half(b, h)
		if o >= sqrt {
			second = 0
		}
		m.encode(neonOps[o], 2*int(d)+h, m.half(a, h), second)
	}
	m.isSplat[d] = false
}

func (m *neon) loadFours(d vec, rows []reg) { m.load(d, rows[0], 0) }

func (m *neon) transpose(v, t [4]vec) {
	for i := range 4 {
		for h := range 2 {
			m.a.emit("VZIP%d V%d.D2, V%d.D2, V%d.D2", i%2+1, m.half(v[2*h+1], i/2), m.half(v[2*h], i/2), 2*int(t[i])+h)
		}
	}
	for i := range 8 {
		m.a.emit("VMOV V%d.B16, V%d.B16", 2*int(t[i/2])+i%2, 2*int(v[i/2])+i%2)
	}
}
