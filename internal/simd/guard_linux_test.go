package simd

import (
	"syscall"
	"testing"
	"unsafe"
)

// guarded returns n numbers that touch an unreadable page at one end.
func guarded(t *testing.T, n int, atEnd bool) []float64 {
	if n == 0 {
		return nil
	}
	page := syscall.Getpagesize()
	size := (8*n + page - 1) / page * page
	memory, err := syscall.Mmap(-1, 0, size+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = syscall.Munmap(memory) })
		err = syscall.Mprotect(memory[page:page+size], syscall.PROT_READ|syscall.PROT_WRITE)
	}
	if err != nil {
		t.Fatal(err)
	}
	if atEnd {
		page += size - 8*n
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(&memory[page])), n)
}
