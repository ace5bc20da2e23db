// Gen writes package simd's assembly and its Go declarations into the current
// folder. Each routine is written once, against a machine with so many vectors
// of so many float64s; each back end spells that machine's instructions.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

type (
	vec int // a vector register
	reg int // one of 13 integer registers
)

// An op sets a vector from two others, lane by lane.
type op int

const (
	add    op = iota
	sub       // a - b
	mul       //
	div       // a / b
	lesser    // min(a, b), or NaN if b is NaN
	larger    // max(a, b), or NaN if b is NaN
	addMul    // d + a·b
	subMul    // d - a·b
	horner    // d·a + b
	addInt    // on the bits, as 64-bit integers
	subInt
	xor
	sqrt  // of a
	round // a, to the nearest integer
	shl52 // a's bits
	shr52
)

// A size is how many vector registers a machine has, and how many numbers are in each.
type size struct {
	vectors vec
	lanes   int
}

var narrow, wide = size{16, 4}, size{32, 8}

// bytes returns those of a vector.
func (s size) bytes() int { return 8 * s.lanes }

// parts returns how many vectors hold a column of a panel.
func (s size) parts() int { return column / s.bytes() }

// A machine writes one architecture's instructions. Offsets are in bytes.
type machine interface {
	word(r reg, from string) // loads an argument, a number or an address
	name(r reg) string
	addTo(r reg, from string)
	shift(r reg, bits int)
	jumpBelow(r reg, n int, label string)
	jumpAtLeast(r reg, n int, label string)
	prefetch(base reg, offset, level int)

	load(d vec, base reg, offset int)
	store(s vec, base reg, offset int)
	storeFirst(s vec, base reg, offset int) // only its first number
	splat(d vec, base reg, offset int)
	splatArg(d vec, arg string)
	do(o op, d, a, b vec)
	// loadFours takes four numbers from each of so many rows as fill d.
	loadFours(d vec, rows []reg)
	// transpose turns four vectors in place, overwriting t. Narrow ones are the rows of a
	// 4×4 matrix. Wide ones are an 8×4 matrix, as rows 0 and 2, 1 and 3, 4 and 6, and 5 and 7.
	transpose(v, t [4]vec)
	ret()
}

// An asm is an assembly file being written.
type asm struct {
	machine
	size
	text      strings.Builder
	args      map[string]int // offsets of the current routine's arguments
	labels    int
	constants []uint64
}

func (a *asm) emit(format string, args ...any) { fmt.Fprintf(&a.text, "\t"+format+"\n", args...) }

func (a *asm) arg(name string) string {
	offset, ok := a.args[name]
	if !ok {
		panic("no argument " + name)
	}
	return fmt.Sprintf("%s+%d(FP)", name, offset)
}

func (a *asm) get(r reg, arg string)      { a.word(r, a.arg(arg)) }
func (a *asm) set(r reg, n int)           { a.word(r, fmt.Sprintf("$%d", n)) }
func (a *asm) copy(r, from reg)           { a.word(r, a.name(from)) }
func (a *asm) deref(r, base reg, off int) { a.word(r, fmt.Sprintf("%d(%s)", off, a.name(base))) }
func (a *asm) advance(r reg, n int)       { a.addTo(r, fmt.Sprintf("$%d", n)) }
func (a *asm) advanceBy(r, by reg)        { a.addTo(r, a.name(by)) }
func (a *asm) getBytes(r reg, arg string) { a.get(r, arg); a.shift(r, 3) }
func (a *asm) zero(d vec)                 { a.do(xor, d, d, d) }
func (a *asm) label() string              { a.labels++; return fmt.Sprintf("L%d", a.labels) }
func (a *asm) place(label string)         { a.text.WriteString(label + ":\n") }

// loop runs body while count is at least step, and takes step off it each time.
func (a *asm) loop(count reg, step int, body func()) {
	top, end := a.label(), a.label()
	a.jumpBelow(count, step, end)
	a.place(top)
	body()
	a.advance(count, -step)
	a.jumpAtLeast(count, step, top)
	a.place(end)
}

// when runs body and returns, if an argument is at most value. Ascending values make a switch.
func (a *asm) when(arg string, value int, body func()) {
	const which reg = 12
	next := a.label()
	if value == 0 {
		a.get(which, arg)
	}
	a.jumpAtLeast(which, value+1, next)
	body()
	a.ret()
	a.place(next)
}

// constant returns the offset of bits in the file's table of constants.
func (a *asm) constant(bits uint64) int {
	if !slices.Contains(a.constants, bits) {
		a.constants = append(a.constants, bits)
	}
	return 8 * slices.Index(a.constants, bits)
}

// A routine is declared as nameAsm, and its twin as nameGo.
type routine struct {
	name, params string
	body         func(*asm)
	widest       size // past which a wider vector gains nothing
}

var routines = []routine{
	{"mulSub3", "c [][]float64, ci int, a [][]float64, ai int, b []float64, next []float64", func(a *asm) { mulSub(a, 3, false) }, wide},
	{"mulSub1", "c [][]float64, ci int, a [][]float64, ai int, b []float64, next []float64", func(a *asm) { mulSub(a, 1, false) }, wide},
	{"mulSubDown3", "c [][]float64, ci int, a [][]float64, ai int, b [][]float64, bi int", func(a *asm) { mulSub(a, 3, true) }, wide},
	{"mulSubDown1", "c [][]float64, ci int, a [][]float64, ai int, b [][]float64, bi int", func(a *asm) { mulSub(a, 1, true) }, wide},
	{"factor", "t *Tile, inv *Lanes, pivots *Lanes, rows int", factor, wide},
	{"forward", "x *Tile, l *Tile, inv *Lanes, grain float64", func(a *asm) { solve(a, false) }, wide},
	{"backward", "x *Tile, l *Tile, inv *Lanes, grain float64", func(a *asm) { solve(a, true) }, wide},
	{"addMulVec", "sum *Lanes, panel []float64, x []float64", func(a *asm) { reduce(a, true) }, wide},
	{"addDots", "sum *Lanes, panel []float64, x []float64", func(a *asm) { reduce(a, false) }, wide},
	{"subMulVec", "x []float64, panel []float64, v *Lanes", subMulVec, narrow},
	{"rowDots", "dst []float64, a []float64, stride int, x []float64", rowDots, narrow},
	{"rotate", "dst []float64, src []float64, v *Lanes, turns []float64", rotate, wide},
	{"transpose", "dst []float64, dstStride int, src []float64, srcStride int, rows int, cols int", transpose, wide},
	{"copyPanel", "dst []float64, dstStride int, src []float64, srcStride int, rows int", copyPanel, wide},
	{"pairs", "kind term, dst []float64, x []float64, stride int, y []float64, s []float64", pairs, wide},
	{"moments", "sum *Lanes, w []float64, px []float64, ps int, py *Lanes, qx []float64, qs int, qy *Lanes, s float64", moments, wide},
	{"sparse", "dst []float64, values []float64, src []float64, program []int, width int", sparse, wide},
	{"apply", "f formula, dst []float64, a []float64, b []float64, c0 float64, c1 float64, c2 float64", apply, wide},
	{"peak", "rounds int", peak, wide},
}

const header = "// Code generated by go run ./gen. DO NOT EDIT.\n\n//go:build %s\n\n"

func assemble(arch string, backEnd func(*asm) machine) string {
	a := new(asm)
	a.machine = backEnd(a)
	fmt.Fprintf(&a.text, header+"#include \"textflag.h\"\n#include \"funcdata.h\"\n", arch+" && gc && !purego")
	for _, r := range routines {
		size := 0
		a.args, a.labels = map[string]int{}, 0
		for _, param := range strings.Split(r.params, ", ") {
			name, kind, _ := strings.Cut(param, " ")
			if strings.HasPrefix(kind, "[]") {
				a.args[name+"_base"], a.args[name+"_len"] = size, size+8
				size += 16
			} else {
				a.args[name] = size
			}
			size += 8
		}
		// The frame is unused. A smaller one would lose the stack check,
		// which is where the garbage collector can stop a loop of calls.
		fmt.Fprintf(&a.text, "\nTEXT ·%sAsm(SB), 0, $128-%d\n\tNO_LOCAL_POINTERS\n", r.name, size)
		if arch == "amd64" && r.widest == wide {
			a.size = wide
			a.emit("CMPB ·useWide(SB), $0\n\tJEQ narrow")
			r.body(a)
			a.ret()
			a.place("narrow")
		}
		a.size = narrow
		r.body(a)
		a.ret()
	}
	a.text.WriteString("\n")
	for i, bits := range a.constants {
		fmt.Fprintf(&a.text, "DATA constants<>+%d(SB)/8, $%#016x\n", 8*i, bits)
	}
	fmt.Fprintf(&a.text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(a.constants))
	return a.text.String()
}

func files() map[string]string {
	const tags = "(amd64 || arm64) && gc && !purego"
	declared := fmt.Sprintf(header+"package simd\n", tags)
	bound := fmt.Sprintf(header+"package simd\n\nfunc probe() []string { return []string{portable} }\n", "!("+tags+")")
	for _, r := range routines {
		var names []string
		for _, param := range strings.Split(r.params, ", ") {
			names = append(names, strings.Fields(param)[0])
		}
		declared += fmt.Sprintf("\n//go:noescape\nfunc %sAsm(%s)\n", r.name, r.params)
		bound += fmt.Sprintf("\nfunc %sAsm(%s) {\n\t%sGo(%s)\n}\n", r.name, r.params, strings.TrimRight(r.name, "13"), strings.Join(names, ", "))
	}
	return map[string]string{
		"asm.go":       declared,
		"noasm.go":     bound,
		"simd_amd64.s": assemble("amd64", func(a *asm) machine { return x86{a} }) + cpuProbe,
		"simd_arm64.s": assemble("arm64", func(a *asm) machine { return &neon{a: a} }),
	}
}

func main() {
	for name, text := range files() {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}
