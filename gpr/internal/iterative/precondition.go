package iterative

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// neighbours is how many points each is conditioned on: with itself, whole panels.
// On smooth data in eight columns, each doubling about halves the steps.
const neighbours = 255

// A pattern lists, for each point in a shuffled order, the earlier points that
// are most correlated with it, and last the point itself.
type pattern [][]int32

func newPattern(ctx context.Context, p *infer.Problem) (pattern, error) {
	n, cols := p.X.Dims()
	order, x := rand.New(rand.NewPCG(1, 1)).Perm(n), mat.New(n, cols)
	for i, from := range order {
		copy(x.Row(i), p.X.Row(from))
	}
	scale := kernel.Diagonal(nil, p.Kernel, x)
	for i, v := range scale {
		scale[i] = 1 / math.Sqrt(v+p.NoiseAt(order[i]))
	}
	type candidate struct {
		score float64
		point int
	}
	best := func(c []candidate) []candidate {
		slices.SortFunc(c, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), a.point-b.point) })
		return c[:min(len(c), neighbours)]
	}
	rows := make(pattern, n)
	workers := par.Workers(p.Workers, infer.KernelFlops*float64(n)*float64(n))
	return rows, par.For(ctx, workers, simd.Panels(n), func(task int) {
		first := task * width
		count := min(width, n-first)
		var found [width][]candidate
		var least simd.Lanes // that could still be among the best
		block := mat.New(side, width)
		for j := 0; j < first+count; j += side {
			size := min(side, first+count-j)
			kernel.Matrix(block.View(0, 0, size, count), p.Kernel, x.View(j, 0, size, cols), x.View(first, 0, count, cols))
			for i := j; i < j+size; i++ {
				for r, v := range block.Row(i - j)[:count] {
					if score := math.Abs(v) * scale[i]; score > least[r] && i < first+r {
						if found[r] = append(found[r], candidate{score, i}); len(found[r]) == 2*neighbours {
							found[r] = best(found[r])
							least[r] = found[r][neighbours-1].score
						}
					}
				}
			}
		}
		for r := range count {
			row := make([]int32, 0, neighbours+1)
			for _, c := range best(found[r]) {
				row = append(row, int32(order[c.point]))
			}
			rows[first+r] = append(row, int32(order[first+r]))
		}
	})
}

// A preconditioner is Vecchia's approximation P of Ky. Its inverse is GᵀG, where
// a row of G whitens one point given its neighbours.
type preconditioner struct {
	pattern pattern
	rows    [][]float64 // G's entries
}

func newPreconditioner(ctx context.Context, p *infer.Problem, shape pattern) (*preconditioner, error) {
	const batch = 64
	n, cols := p.X.Dims()
	g, errs := &preconditioner{shape, make([][]float64, n)}, make([]error, (n+batch-1)/batch)
	workers := par.Workers(p.Workers, infer.KernelFlops*float64(n)*float64(neighbours*neighbours))
	err := par.For(ctx, workers, len(errs), func(task int) {
		f, x, noise := chol.New(chol.WithWorkers(1)), mat.New(neighbours+1, cols), make([]float64, neighbours+1)
		for i := task * batch; i < min((task+1)*batch, n) && errs[task] == nil; i++ {
			for j, point := range shape[i] {
				copy(x.Row(j), p.X.Row(int(point)))
				noise[j] = p.NoiseAt(int(point))
			}
			size := len(shape[i])
			err := infer.Factorize(ctx, f, &infer.Problem{X: x.View(0, 0, size, cols), Kernel: p.Kernel, PointNoise: noise})
			if pivot, ok := err.(*infer.RowError); ok {
				pivot.Row = int(shape[i][pivot.Row])
			}
			if errs[task] = err; err == nil {
				g.rows[i] = make([]float64, size)
				g.rows[i][size-1] = 1
				f.BackwardVec(g.rows[i], g.rows[i])
			}
		}
	})
	return g, cmp.Or(err, cmp.Or(errs...))
}

func (g *preconditioner) logDet() (sum float64) {
	for _, row := range g.rows {
		sum -= 2 * math.Log(row[len(row)-1])
	}
	return sum
}

// solve sets the panel z to P⁻¹·r.
func (g *preconditioner) solve(z, r []float64) {
	clear(z)
	for i, points := range g.pattern {
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		row := g.rows[i][:len(points)]
		for j, point := range points {
			w, v := row[j], (*simd.Lanes)(r[int(point)*width:])
			s0, s1, s2, s3, s4, s5, s6, s7 = s0+w*v[0], s1+w*v[1], s2+w*v[2], s3+w*v[3], s4+w*v[4], s5+w*v[5], s6+w*v[6], s7+w*v[7]
		}
		for j, point := range points {
			w, v := row[j], (*simd.Lanes)(z[int(point)*width:])
			v[0], v[1], v[2], v[3] = v[0]+w*s0, v[1]+w*s1, v[2]+w*s2, v[3]+w*s3
			v[4], v[5], v[6], v[7] = v[4]+w*s4, v[5]+w*s5, v[6]+w*s6, v[7]+w*s7
		}
	}
}

// probe returns G⁻¹ times random signs, whose covariance is P.
func (g *preconditioner) probe(random *rand.Rand) []float64 {
	z := make([]float64, len(g.rows))
	for i, points := range g.pattern {
		v, last := float64(2*random.IntN(2)-1), len(points)-1
		for j, point := range points[:last] {
			v -= g.rows[i][j] * z[point]
		}
		z[points[last]] = v / g.rows[i][last]
	}
	return z
}
