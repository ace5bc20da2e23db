package main

import "fmt"

// x86 is amd64 with AVX2 and FMA, or if its size is wide with AVX-512F. It uses no
// legacy SSE encoding, and leaves BP and R15 alone.
type x86 struct{ a *asm }

func (m x86) vector(v vec) string {
	if m.a.size == wide {
		return fmt.Sprint("Z", v)
	}
	return fmt.Sprint("Y", v)
}

func (x86) name(r reg) string {
	return [...]string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14"}[r]
}

func (m x86) word(r reg, from string)  { m.a.emit("MOVQ %s, %s", from, m.name(r)) }
func (m x86) addTo(r reg, from string) { m.a.emit("ADDQ %s, %s", from, m.name(r)) }
func (m x86) shift(r reg, bits int)    { m.a.emit("SHLQ $%d, %s", bits, m.name(r)) }
func (m x86) ret()                     { m.a.emit("VZEROUPPER\n\tRET") }

func (m x86) jumpBelow(r reg, n int, label string) {
	m.a.emit("CMPQ %s, $%d\n\tJLT %s", m.name(r), n, label)
}

func (m x86) jumpAtLeast(r reg, n int, label string) {
	m.a.emit("CMPQ %s, $%d\n\tJGE %s", m.name(r), n, label)
}

func (m x86) prefetch(base reg, offset, level int) {
	m.a.emit("PREFETCHT%d %d(%s)", level-1, offset, m.name(base))
}

func (m x86) load(d vec, base reg, offset int) {
	m.a.emit("VMOVUPD %d(%s), %s", offset, m.name(base), m.vector(d))
}

func (m x86) store(s vec, base reg, offset int) {
	m.a.emit("VMOVUPD %s, %d(%s)", m.vector(s), offset, m.name(base))
}

func (m x86) storeFirst(s vec, base reg, offset int) {
	m.a.emit("VMOVSD X%d, %d(%s)", s, offset, m.name(base))
}

func (m x86) splat(d vec, base reg, offset int) {
	m.a.emit("VBROADCASTSD %d(%s), %s", offset, m.name(base), m.vector(d))
}

func (m x86) splatArg(d vec, arg string) { m.a.emit("VBROADCASTSD %s, %s", arg, m.vector(d)) }

func (m x86) do(o op, d, a, b vec) {
	names := [...]string{
		add: "VADDPD", sub: "VSUBPD", mul: "VMULPD", div: "VDIVPD", lesser: "VMINPD", larger: "VMAXPD",
		addMul: "VFMADD231PD", subMul: "VFNMADD231PD", horner: "VFMADD213PD",
		addInt: "VPADDQ", subInt: "VPSUBQ", xor: "VXORPD",
		sqrt: "VSQRTPD", round: "VROUNDPD $8,", shl52: "VPSLLQ $52,", shr52: "VPSRLQ $52,",
	}
	if m.a.size == wide {
		names[xor] = "VPXORQ"
		names[round] = "VRNDSCALEPD $8,"
	}
	if o >= sqrt {
		m.a.emit("%s %s, %s", names[o], m.vector(a), m.vector(d))
	} else {
		m.a.emit("%s %s, %s, %s", names[o], m.vector(b), m.vector(a), m.vector(d))
	}
}

func (m x86) loadFours(d vec, rows []reg) {
	m.a.emit("VMOVUPD (%s), Y%d", m.name(rows[0]), d)
	if m.a.size == wide {
		m.a.emit("VINSERTF64X4 $1, (%s), Z%d, Z%[2]d", m.name(rows[1]), d)
	}
}

func (m x86) transpose(v, t [4]vec) {
	for i := 0; i < 4; i += 2 {
		m.a.emit("VUNPCKLPD %s, %s, %s", m.vector(v[i+1]), m.vector(v[i]), m.vector(t[i]))
		m.a.emit("VUNPCKHPD %s, %s, %s", m.vector(v[i+1]), m.vector(v[i]), m.vector(t[i+1]))
	}
	for i := range 2 {
		if m.a.size == wide {
			m.a.emit("VSHUFF64X2 $0x88, Z%d, Z%d, Z%d", t[i+2], t[i], v[i])
			m.a.emit("VSHUFF64X2 $0xdd, Z%d, Z%d, Z%d", t[i+2], t[i], v[i+2])
		} else {
			m.a.emit("VINSERTF128 $1, X%d, Y%d, Y%d", t[i+2], t[i], v[i])
			m.a.emit("VPERM2F128 $0x31, Y%d, Y%d, Y%d", t[i+2], t[i], v[i+2])
		}
	}
}

const cpuProbe = `
TEXT ·cpuid(SB), NOSPLIT, $0-20
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL AX, a+8(FP)
	MOVL BX, b+12(FP)
	MOVL CX, c+16(FP)
	RET

TEXT ·xgetbv(SB), NOSPLIT, $0-4
	XORL CX, CX
	XGETBV
	MOVL AX, ret+0(FP)
	RET
`
