package simd

const (
	// Group is how many panels the product's inner loop takes at once.
	Group = 3

	// Depth is how many tiles one product should sum over. On Zen 3, 24 and 32
	// were the fastest for n = 1000 to 4000, 16 was 1% slower and 12 was 3%.
	Depth = 24
)

// MostDepth is for matrices far larger than the cache. Wide vectors finish a tile in half
// the time, so its trip to memory weighs twice as much: on Zen 5, 64 gains a tenth at n = 4000.
func MostDepth() int {
	if useWide {
		return 64
	}
	return Depth
}

// MulSub takes a·bᵀ from tile j of each panel of c. It reads as many tiles as b
// has from each panel of a, starting at tile k. Meanwhile it brings next, which
// may be nil, into the cache.
func MulSub(c [][]float64, j int, a [][]float64, k int, b, next []float64) {
	ci, ai := j*TileSize, k*TileSize
	b = b[:len(b)/TileSize*TileSize]
	checkPanels(c, ci, a, ai, len(b))
	if len(b) == 0 {
		return
	}
	if !useAsm {
		mulSubGo(c, ci, a, ai, b, next)
		return
	}
	if next == nil {
		next = b
	}
	p := 0
	for ; p+Group <= len(c); p += Group {
		mulSub3Asm(c[p:], ci, a[p:], ai, b, next)
		next = b
	}
	for ; p < len(c); p++ {
		mulSub1Asm(c[p:], ci, a[p:], ai, b, next)
	}
}

// MulSubDown is MulSub with a·B for a·bᵀ, where B is tile j of each panel of b.
func MulSubDown(c [][]float64, j int, a [][]float64, k int, b [][]float64) {
	ci, ai := j*TileSize, k*TileSize
	checkPanels(c, ci, a, ai, len(b)*TileSize)
	checkPanels(b, ci, b, 0, 0)
	if len(b) == 0 {
		return
	}
	if !useAsm {
		mulSubDownGo(c, ci, a, ai, b, ci)
		return
	}
	p := 0
	for ; p+Group <= len(c); p += Group {
		mulSubDown3Asm(c[p:], ci, a[p:], ai, b, ci)
	}
	for ; p < len(c); p++ {
		mulSubDown1Asm(c[p:], ci, a[p:], ai, b, ci)
	}
}

func checkPanels(c [][]float64, ci int, a [][]float64, ai, length int) {
	for p := range c {
		if ci|ai < 0 || len(c[p]) < ci+TileSize || len(a[p]) < ai+length {
			panic("simd: tile outside its panel")
		}
	}
}

// mulSubGo covers a tile with ten pieces of 3×2 and one of 2×2: the compiler
// spills registers with more than six sums.
func mulSubGo(c [][]float64, ci int, a [][]float64, ai int, b, _ []float64) {
	for p := range c {
		tile, a := c[p][ci:][:TileSize], a[p][ai:][:len(b)]
		for j := 0; j < Width; j += 2 {
			sub3x2(tile[j*Width:], 1, Width, a, b[j:])
			sub3x2(tile[j*Width+3:], 1, Width, a[3:], b[j:])
		}
		sub3x2(tile[6:], Width, 1, b, a[6:])
		sub3x2(tile[3*Width+6:], Width, 1, b[3:], a[6:])
		sub2x2(tile[6*Width+6:], a[6:], b[6:])
	}
}

// sub3x2 takes the product of row r of a and row j of b from c[r*down+j*across].
func sub3x2(c []float64, down, across int, a, b []float64) {
	var s0, s1, s2, t0, t1, t2 float64
	for i := 0; i < len(a); i += 4 * Width {
		u, v := (*[27]float64)(a[i:i+27:i+27]), (*[26]float64)(b[i:i+26:i+26])
		s0, s1, s2, t0, t1, t2 = s0+u[0]*v[0], s1+u[1]*v[0], s2+u[2]*v[0], t0+u[0]*v[1], t1+u[1]*v[1], t2+u[2]*v[1]
		s0, s1, s2, t0, t1, t2 = s0+u[8]*v[8], s1+u[9]*v[8], s2+u[10]*v[8], t0+u[8]*v[9], t1+u[9]*v[9], t2+u[10]*v[9]
		s0, s1, s2, t0, t1, t2 = s0+u[16]*v[16], s1+u[17]*v[16], s2+u[18]*v[16], t0+u[16]*v[17], t1+u[17]*v[17], t2+u[18]*v[17]
		s0, s1, s2, t0, t1, t2 = s0+u[24]*v[24], s1+u[25]*v[24], s2+u[26]*v[24], t0+u[24]*v[25], t1+u[25]*v[25], t2+u[26]*v[25]
	}
	c[0], c[down], c[2*down] = c[0]-s0, c[down]-s1, c[2*down]-s2
	c = c[across:]
	c[0], c[down], c[2*down] = c[0]-t0, c[down]-t1, c[2*down]-t2
}

func sub2x2(c, a, b []float64) {
	var s0, s1, t0, t1 float64
	for i := 0; i < len(a); i += 4 * Width {
		u, v := (*[26]float64)(a[i:i+26:i+26]), (*[26]float64)(b[i:i+26:i+26])
		s0, s1, t0, t1 = s0+u[0]*v[0], s1+u[1]*v[0], t0+u[0]*v[1], t1+u[1]*v[1]
		s0, s1, t0, t1 = s0+u[8]*v[8], s1+u[9]*v[8], t0+u[8]*v[9], t1+u[9]*v[9]
		s0, s1, t0, t1 = s0+u[16]*v[16], s1+u[17]*v[16], t0+u[16]*v[17], t1+u[17]*v[17]
		s0, s1, t0, t1 = s0+u[24]*v[24], s1+u[25]*v[24], t0+u[24]*v[25], t1+u[25]*v[25]
	}
	c[9], c[8], c[1], c[0] = c[9]-t1, c[8]-t0, c[1]-s1, c[0]-s0
}

// columnGo sums the columns of a panel, times every stride'th number of x.
func columnGo(panel, x []float64, stride int) (sum Lanes) {
	for r := 0; r < Width; r += 4 {
		var s0, s1, s2, s3 float64
		for i, k := r, 0; i < len(panel)-3; i, k = i+Width, k+stride {
			v, u := x[k], (*[4]float64)(panel[i:i+4:i+4])
			s0, s1, s2, s3 = s0+u[0]*v, s1+u[1]*v, s2+u[2]*v, s3+u[3]*v
		}
		sum[r], sum[r+1], sum[r+2], sum[r+3] = s0, s1, s2, s3
	}
	return sum
}

func mulSubDownGo(c [][]float64, ci int, a [][]float64, ai int, b [][]float64, bi int) {
	var flipped [Depth * TileSize]float64
	for k, panel := range b {
		transposeGo(flipped[k*TileSize:], Width, panel[bi:], Width, Width, Width)
	}
	mulSubGo(c, ci, a, ai, flipped[:len(b)*TileSize], nil)
}

// AddMulVec adds panel·x to sum.
func AddMulVec(sum *Lanes, panel, x []float64) {
	panel = panel[:len(x)*Width]
	for i := 0; i < len(panel); i += span {
		if part := panel[i:min(i+span, len(panel))]; useAsm {
			addMulVecAsm(sum, part, x[i/Width:])
		} else {
			addMulVecGo(sum, part, x[i/Width:])
		}
	}
}

func addMulVecGo(sum *Lanes, panel, x []float64) {
	for r, s := range columnGo(panel, x, 1) {
		sum[r] += s
	}
}

// AddDots adds to sum the dot product of each row of a with that row of b.
func AddDots(sum *Lanes, a, b []float64) {
	b = b[:len(a)]
	for i := 0; i < len(a); i += span {
		if part := a[i:min(i+span, len(a))]; useAsm {
			addDotsAsm(sum, part, b[i:])
		} else {
			addDotsGo(sum, part, b[i:])
		}
	}
}

func addDotsGo(sum *Lanes, a, b []float64) {
	s0, s1, s2, s3, s4, s5, s6, s7 := sum[0], sum[1], sum[2], sum[3], sum[4], sum[5], sum[6], sum[7]
	for i := 0; i < len(a)-7; i += Width {
		u, v := (*Lanes)(a[i:]), (*Lanes)(b[i:])
		s0, s1, s2, s3 = s0+u[0]*v[0], s1+u[1]*v[1], s2+u[2]*v[2], s3+u[3]*v[3]
		s4, s5, s6, s7 = s4+u[4]*v[4], s5+u[5]*v[5], s6+u[6]*v[6], s7+u[7]*v[7]
	}
	*sum = Lanes{s0, s1, s2, s3, s4, s5, s6, s7}
}

// SubMulVec takes panelᵀ·v from x.
func SubMulVec(x, panel []float64, v *Lanes) {
	panel = panel[:len(x)*Width]
	done := 0
	for useAsm && len(x)-done >= 4 {
		n := min(len(x)-done, span/Width) &^ 3
		subMulVecAsm(x[done:done+n], panel[done*Width:], v)
		done += n
	}
	subMulVecGo(x[done:], panel[done*Width:], v)
}

func subMulVecGo(x, panel []float64, v *Lanes) {
	for k := range x {
		c := (*Lanes)(panel[k*Width:])
		x[k] -= (c[0]*v[0] + c[1]*v[1] + c[2]*v[2] + c[3]*v[3]) + (c[4]*v[4] + c[5]*v[5] + c[6]*v[6] + c[7]*v[7])
	}
}
