package iterative

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
)

// neighbours is how many points each is conditioned on: with itself, whole panels.
// On smooth data in eight columns, each doubling about halves the steps.
const neighbours = 255

// A pattern lists, for each point in an order, the earlier points that are nearest to
// it, and last the point itself.
type pattern [][]int32

func newPattern(ctx context.Context, p *solve.Problem) (pattern, error) {
	blocks, err := nearest.Blocks(ctx, nearest.NewMetric(p.Kernel, p.X).PlaceAll(p.X), 1, neighbours, p.Workers)
	rows := make(pattern, len(blocks))
	for i, b := range blocks {
		rows[i] = b.Rows
	}
	return rows, err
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
		local := dense.NewLocal()
		defer local.Release()
		for i := task * taskRows; i < min((task+1)*taskRows, n); i++ {
			if errs[task] = local.Factorize(ctx, p, shape[i]); errs[task] != nil {
				return
			}
			row := make([]float64, len(shape[i]))
			row[len(row)-1] = 1
			g.rows[i] = local.Factor().BackwardVec(row, row)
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
