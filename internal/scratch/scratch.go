// Package scratch lends working memory, so that repeated calls neither
// allocate it nor clear it. What is not borrowed again goes back to the garbage
// collector.
package scratch

import (
	"math/bits"
	"sync"
)

// A Buffer's Data holds whatever its last borrower left.
type Buffer struct {
	Data  []float64
	class int
}

// Sizes go up in eight steps to a doubling, so at most an eighth is wasted.
var pools [8 * bits.UintSize]sync.Pool

// Get borrows n numbers, which start on a cache line.
func Get(n int) *Buffer {
	size := max(n, 512) - 1
	shift := bits.Len(uint(size)) - 4
	class := 8*shift + size>>shift - 8
	b, _ := pools[class].Get().(*Buffer)
	for b == placeholder {
		b, _ = pools[class].Get().(*Buffer)
	}
	if b == nil {
		b = &Buffer{make([]float64, (size>>shift+1)<<shift), class}
	}
	b.Data = b.Data[:n]
	return b
}

// A pool keeps the first thing that each thread gives it for that thread alone, so
// every thread would come to own a copy of each buffer. From this size, 256 KiB, the
// copies would rival the problem itself, so the placeholder takes that place.
const sharedFrom = 1 << 15

var placeholder = new(Buffer)

// Release gives b back.
func (b *Buffer) Release() {
	if cap(b.Data) >= sharedFrom {
		pools[b.class].Put(placeholder)
	}
	pools[b.class].Put(b)
}

// Split cuts data into len(parts) equal parts, and returns them.
func Split(parts [][]float64, data []float64) [][]float64 {
	size := len(data) / len(parts)
	for i := range parts {
		parts[i] = data[i*size : (i+1)*size : (i+1)*size]
	}
	return parts
}
