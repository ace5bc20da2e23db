package simd

// Rotate turns each column l of src in order with v, and writes it to dst. Turns
// holds a cosine c and a sine s for each: (l, v) becomes (c·l - s·v, c·v + s·l).
// Src may be dst, or start later in the same memory.
func Rotate(dst, src []float64, v *Lanes, turns []float64) {
	size := len(turns) / 2 * Width
	dst, src = dst[:size], src[:size]
	for i := 0; i < size; i += span {
		if part := dst[i:min(i+span, size)]; useAsm {
			rotateAsm(part, src[i:], v, turns[i/Width*2:])
		} else {
			rotateGo(part, src[i:], v, turns[i/Width*2:])
		}
	}
}

func rotateGo(dst, src []float64, v *Lanes, turns []float64) {
	v0, v1, v2, v3, v4, v5, v6, v7 := v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]
	for j := range len(dst) / Width {
		c, s, l, out := turns[2*j], turns[2*j+1], (*Lanes)(src[j*Width:]), (*Lanes)(dst[j*Width:])
		out[0], v0 = c*l[0]-s*v0, c*v0+s*l[0]
		out[1], v1 = c*l[1]-s*v1, c*v1+s*l[1]
		out[2], v2 = c*l[2]-s*v2, c*v2+s*l[2]
		out[3], v3 = c*l[3]-s*v3, c*v3+s*l[3]
		out[4], v4 = c*l[4]-s*v4, c*v4+s*l[4]
		out[5], v5 = c*l[5]-s*v5, c*v5+s*l[5]
		out[6], v6 = c*l[6]-s*v6, c*v6+s*l[6]
		out[7], v7 = c*l[7]-s*v7, c*v7+s*l[7]
	}
	*v = Lanes{v0, v1, v2, v3, v4, v5, v6, v7}
}
