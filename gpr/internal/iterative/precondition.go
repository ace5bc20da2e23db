package iterative

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// neighbours is how many points each is conditioned on: with itself, whole panels.
// On smooth data in eight columns, each doubling about halves the steps.
const neighbours = 255

// A pattern lists, for each point in a shuffled order, the earlier points that
// are most correlated with it, and last the point itself.
type pattern [][]int32

func newPattern(ctx context.Context, p *solve.Problem) (pattern, error) {
	n := p.Rows()
	order := rand.New(rand.NewPCG(1, 1)).Perm(n)
	x := data.Gather(p.X, order)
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
	workers := par.Workers(p.Workers, solve.KernelFlops*float64(n)*float64(n))
	err := par.For(ctx, workers, panel.Count(n), func(task int) {
		first, count := panel.Span(task, n)
		var found [width][]candidate
		var least panel.Lanes // that could still be among the best
		block := mat.New(side, width)
		for j := 0; j < first+count; j += side {
			size := min(side, first+count-j)
			kernel.Matrix(block.View(0, 0, size, count), p.Kernel, data.Slice(x, j, size), data.Slice(x, first, count))
			for i := j; i < j+size; i++ {
				for r, v := range block.Row(i - j)[:count] {
					score := math.Abs(v) * scale[i]
					if !(score > least[r] && i < first+r) {
						continue
					}
					found[r] = append(found[r], candidate{score, i})
					if len(found[r]) == 2*neighbours {
						found[r] = best(found[r])
						least[r] = found[r][neighbours-1].score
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
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// A preconditioner is Vecchia's approximation P of Ky. Its inverse is GᵀG, where
// a row of G whitens one point given its neighbours.
type preconditioner struct {
	pattern pattern
	rows    [][]float64 // G's entries
}

func newPreconditioner(ctx context.Context, p *solve.Problem, shape pattern) (*preconditioner, error) {
	const taskRows = 64
	n := p.Rows()
	g := &preconditioner{shape, make([][]float64, n)}
	errs := make([]error, (n+taskRows-1)/taskRows)
	workers := par.Workers(p.Workers, solve.KernelFlops*float64(n)*float64(neighbours*neighbours))
	err := par.For(ctx, workers, len(errs), func(task int) {
		local := dense.NewLocal(p, neighbours+1)
		for i := task * taskRows; i < min((task+1)*taskRows, n); i++ {
			if errs[task] = local.Factorize(ctx, shape[i]); errs[task] != nil {
				return
			}
			row := make([]float64, len(shape[i]))
			row[len(row)-1] = 1
			g.rows[i] = local.Factor.BackwardVec(row, row)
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
			w, v := row[j], (*panel.Lanes)(r[int(point)*width:])
			s0, s1, s2, s3, s4, s5, s6, s7 = s0+w*v[0], s1+w*v[1], s2+w*v[2], s3+w*v[3], s4+w*v[4], s5+w*v[5], s6+w*v[6], s7+w*v[7]
		}
		for j, point := range points {
			w, v := row[j], (*panel.Lanes)(z[int(point)*width:])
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
