//go:build purego

package alias

import "reflect"

func address(p *float64) uintptr { return reflect.ValueOf(p).Pointer() }
