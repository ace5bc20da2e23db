//go:build !purego

package alias

import "unsafe"

func address(p *float64) uintptr { return uintptr(unsafe.Pointer(p)) }
