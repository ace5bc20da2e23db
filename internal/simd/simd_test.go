package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// each runs test on every back end, with memory that starts or ends at an
// unreadable page where the system has them.
func each(t *testing.T, test func(t *testing.T, random func(n int) []float64)) {
	for _, name := range Backends() {
		for _, atEnd := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				defer Use(name)()
				rng := rand.New(rand.NewPCG(1, 2))
				test(t, func(n int) []float64 {
					v := guarded(t, n, atEnd)
					for i := range v {
						v[i] = rng.NormFloat64()
					}
					return v
				})
			})
		}
	}
}

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tol) && !(math.IsNaN(got) && math.IsNaN(want)) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestArithmeticAtEveryLength(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		for n := range 139 { // past two of the widest groups
			dst, a, b := random(n), random(n), random(n)
			check := func(name string, run func(), want func(d, a, b float64) float64) {
				before := slices.Clone(dst)
				run()
				for i := range dst {
					near(t, name, dst[i], want(before[i], a[i], b[i]), 1e-14*(1+math.Abs(dst[i])))
				}
			}
			check("Mul", func() { Mul(dst, a, b) }, func(_, a, b float64) float64 { return a * b })
			check("AddMul", func() { AddMul(dst, a, b) }, func(d, a, b float64) float64 { return d + a*b })
			check("AddScaled", func() { AddScaled(dst, a, 3) }, func(d, a, _ float64) float64 { return d + 3*a })
			check("ScaledSum", func() { ScaledSum(dst, a, b, 3) }, func(_, a, b float64) float64 { return 3*a + b })
			check("Div", func() { Div(dst, a, b) }, func(_, a, b float64) float64 { return a / b })
			check("Affine", func() { Affine(dst, a, 2, 5) }, func(_, a, _ float64) float64 { return 2*a + 5 })
			check("MulQuadratic", func() { MulQuadratic(dst, a, b, 1, 2, 3) }, func(_, a, b float64) float64 { return a * (1 + 2*b + 3*b*b) })
			check("Sqrt", func() { Sqrt(dst, a) }, func(_, a, _ float64) float64 { return math.Sqrt(a) })
			check("AtLeast", func() { AtLeast(dst, a, 0.5) }, func(_, a, _ float64) float64 { return max(a, 0.5) })
			check("Clear", func() { Clear(dst) }, func(_, _, _ float64) float64 { return 0 })
			check("RootDecay", func() { RootDecay(dst, b, a) }, func(_, a, _ float64) float64 { return math.Exp(-math.Sqrt(a)) })
			for i := range b {
				near(t, "RootDecay's root", b[i], math.Sqrt(a[i]), 0)
				b[i] = float64(i % 3)
			}
			wide := random(max(0, n*(Width+3)-3))
			panel := random(n * Width)
			CopyMatrix(panel, Width, wide, Width+3, n, Width)
			for i, v := range panel {
				near(t, "CopyMatrix", v, wide[i/Width*(Width+3)+i%Width], 0)
			}
			want := 0.0
			for i := range a {
				want += a[i] * b[i]
			}
			near(t, "Dot", Dot(a, b), want, 1e-13)
		}
	})
}

func TestFunctionsMatchPackageMath(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		x, got := random(span+21), random(span+21)
		for _, scale := range []float64{1e-20, 1e-3, 1, 40} {
			Exp(got, x, scale)
			for i := range x {
				near(t, "Exp", got[i], math.Exp(scale*x[i]), 7e-16*got[i])
			}
			Affine(got, x, scale, 0)
			Atan(got, got)
			for i := range x {
				near(t, "Atan", got[i], math.Atan(scale*x[i]), 5e-16*math.Abs(got[i]))
			}
			Clear(got)
			turns := random(len(x))
			Affine(turns, x, scale, 0)
			AddSineSquared(got, turns, 3)
			for i, turn := range turns {
				near(t, "AddSineSquared", got[i], 3*math.Pow(math.Sin(math.Pi*math.Remainder(turn, 1)), 2), 1.5e-15*got[i])
			}
			SinPi(got, x, scale)
			for i := range x {
				near(t, "SinPi", got[i], math.Sin(math.Pi*math.Remainder(scale*x[i], 2)), 1e-15*min(1, 4*math.Abs(scale*x[i])))
			}
		}
		for i := range x {
			x[i] = max(-0.999, math.Copysign(math.Exp(30*x[i]), float64(i%4)-0.5))
		}
		Log1p(got, x, 1)
		for i := range x {
			near(t, "Log1p", got[i], math.Log1p(x[i]), 7e-16*math.Abs(got[i]))
		}
		nan, inf := math.NaN(), math.Inf(1)
		Exp(got[:7], []float64{-1e10, -inf, nan, 0, -231, 1e10, inf}, 1)
		SinPi(got[7:10], []float64{1e17, 3, nan}, 1)
		Log1p(got[10:12], []float64{0, nan}, 1)
		Atan(got[12:18], []float64{0, 1, inf, -1e300, 1e-300, nan})
		AtLeast(got[18:19], []float64{nan}, 0)
		for i, want := range []float64{0, 0, nan, 1, 0, inf, inf, 0, 0, nan, 0, nan, 0, math.Pi / 4, math.Pi / 2, -math.Pi / 2, 1e-300, nan, nan} {
			near(t, "special value", got[i], want, 0)
		}
	})
}

func TestProductsOfPanels(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		panels := func(count, tiles int) (p [][]float64) {
			for range count {
				p = append(p, random(tiles*TileSize))
			}
			return p
		}
		for count := range 8 {
			for _, k := range []int{0, 1, 2, Depth} {
				c, a, b, down := panels(count, 1), panels(count, k), random(k*TileSize), panels(k, 1)
				var want []float64
				for p := range c {
					for at, v := range c[p] {
						j, r := at/Width, at%Width
						for i := range k * Width {
							v -= a[p][i*Width+r] * (b[i*Width+j] + down[i/Width][j*Width+i%Width])
						}
						want = append(want, v)
					}
				}
				MulSub(c, 0, a, 0, b, nil)
				MulSubDown(c, 0, a, 0, down)
				for i, v := range slices.Concat(c...) {
					near(t, "MulSub", v, want[i], 1e-12)
				}
			}
		}
		for k := range 71 {
			panel, x, v := random(k*Width), random(k), (*Lanes)(random(Width))
			sum, want, wantX := *v, *v, slices.Clone(x)
			for i, p := range panel {
				want[i%Width] += p * x[i/Width]
				wantX[i/Width] -= p * v[i%Width]
			}
			AddMulVec(&sum, panel, x)
			SubMulVec(x, panel, v)
			for i, got := range append(sum[:], x...) {
				near(t, "panel times vector", got, append(want[:], wantX...)[i], 1e-13)
			}
		}
	})
}

func TestTileSolvesUndoTheProduct(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		l, want, inv := (*Tile)(random(TileSize)), random(TileSize), (*Lanes)(random(Width))
		forward, backward := (*Tile)(random(TileSize)), (*Tile)(random(TileSize))
		*forward, *backward = Tile{}, Tile{}
		for j := range Width {
			l[j*Width+j], inv[j] = 4, 0.25
			for i := j; i < Width; i++ {
				for r := range Width {
					forward[i*Width+r] += want[j*Width+r] * l[j*Width+i]
					backward[j*Width+r] += want[i*Width+r] * l[j*Width+i]
				}
			}
		}
		Forward(forward, l, inv, 0)
		Backward(backward, l, inv, 0)
		for i := range want {
			near(t, "Forward", forward[i], want[i], 1e-14)
			near(t, "Backward", backward[i], want[i], 1e-14)
		}
		x := Tile{1e-200, -1e-200, -1e-100, math.NaN()}
		Forward(&x, l, inv, 1e-150)
		for i, want := range []float64{0, 0, -0.25e-100, math.NaN()} {
			near(t, "floor", x[i], want, 0)
		}
	})
}

func TestRotateInPlaceOrFromFurtherOn(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		for _, columns := range []int{0, 1, 2, 3, 8, 9, span/Width + 3} {
			for _, ahead := range []int{0, Width + 1} {
				panel, v, turns := random(columns*Width+ahead), (*Lanes)(random(Width)), random(2*columns)
				for j := range columns {
					turns[2*j+1], turns[2*j] = math.Sincos(turns[2*j])
				}
				want, wantV := slices.Clone(panel), *v
				for i, l := range panel[ahead:] {
					z := complex(l, wantV[i%Width]) * complex(turns[i/Width*2], turns[i/Width*2+1])
					want[i], wantV[i%Width] = real(z), imag(z)
				}
				Rotate(panel, panel[ahead:], v, turns)
				want = append(want, wantV[:]...)
				for i, got := range slices.Concat(panel, v[:]) {
					near(t, "Rotate", got, want[i], 1e-14)
				}
			}
		}
	})
}

func TestTransposeWritesOnlyItsMatrix(t *testing.T) {
	sizes := []int{1, 3, 4, 5, 8, 13, 131, 261}
	each(t, func(t *testing.T, random func(int) []float64) {
		for _, rows := range sizes {
			for _, cols := range sizes {
				src, dst := random(rows*(cols+1)-1), random(cols*(rows+2)-2)
				want := slices.Clone(dst)
				for i := range rows * cols {
					want[i%cols*(rows+2)+i/cols] = src[i/cols*(cols+1)+i%cols]
				}
				if Transpose(dst, rows+2, src, cols+1, rows, cols); !slices.Equal(dst, want) {
					t.Fatalf("%d×%d differs", rows, cols)
				}
			}
		}
	})
}

func TestRowDotsAtEveryShape(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		for _, rows := range []int{1, 3, 4, 5, 11, 1031} {
			for _, cols := range []int{1, 7, 8, 9, 11, 12, 35, span + 1} {
				if rows*cols > 100*span {
					continue
				}
				dst, a, x := random(rows), random(rows*(cols+1)-1), random(cols)
				RowDots(dst, a, cols+1, x)
				for i, got := range dst {
					want := 0.0
					for j, v := range x {
						want += a[i*(cols+1)+j] * v
					}
					near(t, "RowDots", got, want, 1e-14*float64(cols))
				}
			}
		}
	})
}

func TestSparseProductAtEveryWidth(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		rows := [][]Entry{{{0, 4}, {2, 1}, {1, 1}}, {}, {{2, 0}}}
		for width := 4; width <= 140; width += 4 {
			dst, values, src := random(3*width), random(5), random(3*width)
			NewSparse(rows, width).Mul(dst, values, src)
			for i, got := range dst {
				want := 0.0
				for _, e := range rows[i/width] {
					want += values[e.Value] * src[e.Column*width+i%width]
				}
				near(t, "Mul", got, want, 1e-14)
			}
		}
	})
}

func TestSumsOverPairs(t *testing.T) {
	each(t, func(t *testing.T, random func(int) []float64) {
		for _, rows := range []int{1, 2, 3, 4, 5, 11, 1031} {
			for _, d := range []int{1, 2, 9} {
				p, q := Pairs{random(rows*(d+1) - 1), d + 1, random(d * Width)}, Pairs{random(d), 0, random(d * Width)}
				s, w, distances, products, moments := random(d), random(rows*Width), random(rows*Width), random(rows*Width), random(d*Width)
				Distances(distances, p, s)
				Products(products, p, s)
				differences := random(rows * Width)
				Differences(differences, p, s)
				Moments(moments, w, p, q, s)
				for at := range w {
					for c := range d {
						x, y := p.X[at/Width*p.Stride+c], p.Y[c*Width+at%Width]
						distances[at] -= (x - y) * s[c] * (x - y) * s[c]
						differences[at] -= (x - y) * s[c]
						products[at] -= (x - s[c]) * y
						moments[c*Width+at%Width] -= w[at] * (x - y) * s[c] * (q.X[c] - q.Y[c*Width+at%Width]) * s[c]
					}
				}
				for _, left := range slices.Concat(distances, differences, products, moments) {
					near(t, "residual", left, 0, 1e-10)
				}
			}
		}
	})
}

func TestBoundsAreCheckedBeforeTheAssembly(t *testing.T) {
	v := make([]float64, 64)
	for name, call := range map[string]func(){
		"Mul":       func() { Mul(v, v, v[:10]) },
		"MulSub":    func() { MulSub([][]float64{v}, 1, [][]float64{v}, 0, v, nil) },
		"Rotate":    func() { Rotate(v, v[9:], new(Lanes), v[:16]) },
		"Transpose": func() { Transpose(v, 9, v, 8, 8, 8) },
		"Distances": func() { Distances(v, Pairs{v[:10], 2, v[:8]}, v) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s did not panic", name)
				}
			}()
			call()
		}()
	}
}

func TestABackEndNeedsTheCPUTheSystemAndGODEBUG(t *testing.T) {
	const all, both = 1<<12 | 1<<27 | 1<<28, 1<<5 | 1<<16
	for _, c := range []struct {
		goos, godebug           string
		last, leaf1, leaf7, xcr uint32
		want                    string
	}{
		{"linux", "", 7, all, both, 0xe7, avx512},
		{"openbsd", "", 7, all, both, 0xe7, avx512},
		{"linux", "", 7, all, 1 << 5, 0xe7, avx2},
		{"linux", "", 7, all, both, 7, avx2},
		{"linux", "", 7, all, both, 0x67, avx2},
		{"dragonfly", "", 7, all, 1 << 5, 7, avx2},
		{"darwin", "", 13, all, both, 0xe7, avx2},
		{"netbsd", "", 7, all, both, 0xe7, portable},
		{"linux", "", 6, all, both, 0xe7, portable},
		{"linux", "", 7, all &^ (1 << 27), both, 0xe7, portable},
		{"linux", "", 7, all &^ (1 << 12), both, 0xe7, portable},
		{"linux", "", 7, all, 1 << 16, 0xe7, portable},
		{"linux", "", 7, all, both, 3, portable},
		{"linux", "gctrace=1,cpu.avx512f=off", 7, all, both, 0xe7, avx2},
		{"linux", "cpu.avx512f=off,cpu.avx512f=on", 7, all, both, 0xe7, avx512},
		{"linux", "cpu.avx512f=off,cpu.avx512f=maybe", 7, all, both, 0xe7, avx2},
		{"linux", "cpu.avx2=off", 7, all, both, 0xe7, portable},
		{"linux", "cpu.fma=off", 7, all, both, 0xe7, portable},
		{"linux", "cpu.all=off", 7, all, both, 0xe7, portable},
		{"linux", "cpu.all=off,cpu.avx=on,cpu.avx2=on,cpu.fma=on", 7, all, both, 0xe7, avx2},
	} {
		got := probeX86(c.goos, c.godebug, func(uint32) (_, _, _ uint32) { return c.last, c.leaf7, c.leaf1 }, func() uint32 {
			if c.leaf1&(1<<27) == 0 {
				t.Error("XGETBV ran without OSXSAVE")
			}
			return c.xcr
		})
		if got[0] != c.want || got[len(got)-1] != portable {
			t.Errorf("%+v: chose %s", c, got)
		}
	}
}
