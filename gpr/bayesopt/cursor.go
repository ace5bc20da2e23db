package bayesopt

import (
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A cursor gives the posterior of a process at one point after another, with gradients.
type cursor struct {
	*process
	sharing []float64 // with the incumbent, or zeros

	scaledByColumn, effectsByColumn *mat.Dense // the rows' features, transposed

	at, by features  // those of the point, and derivatives in them
	k, byK []float64 // likewise, the kernel between it and each row
	solved []float64 // L⁻¹k
}

func newCursor(p *process) *cursor {
	n := len(p.points)
	return &cursor{
		process:         p,
		sharing:         make([]float64, n),
		scaledByColumn:  mat.Transpose(nil, p.rows.scaled),
		effectsByColumn: mat.Transpose(nil, p.rows.effects),
		at:              p.newFeatures(1),
		by:              p.newFeatures(1),
		k:               make([]float64, n),
		byK:             make([]float64, n),
		solved:          make([]float64, n),
	}
}

func (c *cursor) moveTo(u []float64) belief {
	c.embed(c.at, u)
	kernel.Matrix(mat.Column(c.k), c.kernel, c.rows.all, c.at.all)
	c.factor.ForwardVec(c.solved, c.k)
	return belief{
		mean:     c.offset + simd.Dot(c.weights, c.k),
		variance: c.variance(c.at.effects.Row(0), simd.Dot(c.solved, c.solved)),
		shared:   simd.Dot(c.sharing, c.k),
	}
}

// addGradient turns derivatives in the belief that moveTo(u) gave into those in u.
func (c *cursor) addGradient(grad, u []float64, by belief) {
	c.factor.BackwardVec(c.byK, c.solved)
	simd.Affine(c.byK, c.byK, -2*c.signal*by.variance, 0)
	simd.AddScaled(c.byK, c.weights, by.mean)
	simd.AddScaled(c.byK, c.sharing, by.shared)

	byEffects := mat.MulVec(c.by.effects.Row(0), c.effectsByColumn, c.byK)
	simd.AddScaled(byEffects, c.at.effects.Row(0), 2*c.signal*by.variance)

	pulls := c.k
	kernel.Matrix(mat.Column(pulls), maternSlope, c.rows.scaled, c.at.scaled)
	simd.Mul(pulls, pulls, c.byK)
	byScaled := mat.MulVec(c.by.scaled.Row(0), c.scaledByColumn, pulls)
	simd.AddScaled(byScaled, c.at.scaled.Row(0), -data.Sum(pulls))

	c.addPointGradient(grad, u, c.at, c.by)
}
