// Package simd holds krige's innermost loops. Each has a Go form, which always
// compiles, and a generated twin for AVX-512, AVX2 with FMA, and NEON. The exported
// functions check bounds and cut long work into calls of a few microseconds,
// since the garbage collector cannot stop a goroutine inside assembly.
//
// A panel is 8 rows of a matrix, with each column's 8 values adjacent. It is
// equally a row-major k×8 matrix that holds the transpose.
package simd

//go:generate go run ./gen

import (
	"runtime"
	"slices"
)

const (
	Width    = 8 // rows in a panel: one cache line a column
	TileSize = Width * Width

	span = 8192 // the most numbers that one assembly call streams
)

type (
	Lanes = [Width]float64    // one column of a panel
	Tile  = [TileSize]float64 // eight columns
)

const portable, avx2, avx512 = "go", "avx2", "avx512"

var (
	backends = probe()
	useAsm   = backends[0] != portable
	useWide  = backends[0] == avx512 // each routine of the assembly reads it
)

// Backends names the back ends that this build can run here, the default first.
func Backends() []string { return slices.Clone(backends) }

// Use switches the whole process to one of Backends. It is for tests.
func Use(name string) (restore func()) {
	if !slices.Contains(backends, name) {
		panic("simd: no back end " + name)
	}
	wasAsm, wasWide := useAsm, useWide
	useAsm, useWide = name != portable, name == avx512
	return func() { useAsm, useWide = wasAsm, wasWide }
}

// Slowdown returns about how many times longer work takes than with vectors of four numbers.
func Slowdown() float64 {
	switch {
	case useWide:
		return 0.5
	case useAsm:
		return 1
	}
	return 5
}

// Peak does nothing but multiply and add in registers, at the native vector
// width, and returns how many operations that was. It is for benchmarks.
func Peak(rounds int) (flops int) {
	const flopsEach = 96 // twelve sums of four numbers
	if useAsm {
		peakAsm(rounds)
	} else {
		peakGo(rounds)
	}
	if useWide {
		return 2 * rounds * flopsEach
	}
	return rounds * flopsEach
}

func peakGo(rounds int) {
	var a, b, c, d, e, f, g, h float64
	for range 6 * rounds {
		a, b, c, d = a*0.5+1, b*0.5+2, c*0.5+3, d*0.5+4
		e, f, g, h = e*0.25+1, f*0.25+2, g*0.25+3, h*0.25+4
	}
	runtime.KeepAlive(a + b + c + d + e + f + g + h)
}

// Panels returns how many panels hold n rows.
func Panels(n int) int { return (n + Width - 1) / Width }

// TileAt returns tile j of a panel.
func TileAt(panel []float64, j int) *Tile { return (*Tile)(panel[j*TileSize:]) }
