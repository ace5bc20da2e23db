package data

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A GLS is the generalised least-squares estimate β of a trend's coefficients, with
// H for its basis and Ky for the covariance of y.
type GLS struct {
	Mix    []float64 // 1 and then -β: the mix of the targets that the process explains
	Misfit float64   // (y - Hβ)ᵀKy⁻¹(y - Hβ)

	factor *chol.Factor // of HᵀKy⁻¹H, the inverse of β's covariance
}

// NewGLS returns an estimate with room for this many terms.
func NewGLS(terms int) GLS {
	g := GLS{Mix: make([]float64, 1+terms), factor: chol.New()}
	g.factor.Grow(terms)
	return g
}

// ErrTooLarge is the error for a likelihood that overflows.
var ErrTooLarge = fmt.Errorf("the likelihood is %w: y is too large for this kernel and noise", check.ErrNotFinite)

// Estimate sets g from TᵀKy⁻¹T, for the targets T. It allocates nothing. If the
// basis is singular, the misfit is NaN.
func (g *GLS) Estimate(gram *mat.Dense) error {
	g.Mix = append(g.Mix[:0], gram.Row(0)...)
	g.Mix[0] = 1
	beta := g.Mix[1:]
	for g.factor.Size() > 0 { // which, unlike Refactorize, allocates nothing
		g.factor.Delete(g.factor.Size() - 1)
	}
	for j := range beta {
		if g.factor.Extend(gram.View(1+j, 1, 1, 1+j)) != nil {
			clear(beta)
			g.Misfit = math.NaN()
			return fmt.Errorf("%w for the coefficients of the mean", check.ErrSingular)
		}
	}
	g.factor.SolveVec(beta, beta)
	simd.Affine(beta, beta, -1, 0)
	g.Misfit = simd.Dot(g.Mix, gram.Row(0))
	if !check.Finite(g.Misfit) {
		return ErrTooLarge
	}
	return nil
}

// LeastSquares is Estimate in new memory.
func LeastSquares(gram *mat.Dense) (GLS, error) {
	targets, _ := gram.Dims()
	g := NewGLS(targets - 1)
	err := g.Estimate(gram)
	return g, err
}

// Mean returns the latent mean, given the trend at a point and the solver's mean
// there for each target. It leaves in basis the part of it that the data's own
// basis does not predict.
func (g *GLS) Mean(known float64, basis, means []float64) float64 {
	sum := means[0]
	for j := range basis {
		basis[j] -= means[1+j]
		sum -= g.Mix[1+j] * basis[j]
	}
	return known + sum
}

// Variance returns what β's uncertainty adds, given what Mean left in basis. It
// whitens that, so that the dot product of two is their covariance.
func (g *GLS) Variance(basis []float64) (sum float64) {
	if len(basis) == 0 {
		return 0
	}
	for _, v := range g.factor.ForwardVec(basis, basis) {
		sum += v * v
	}
	return sum
}

// Color multiplies v by a square root of β's covariance. That turns standard normal
// numbers into a draw of β's error, and a whitened basis into the covariance times it.
func (g *GLS) Color(v []float64) {
	if len(v) > 0 {
		g.factor.BackwardVec(v, v)
	}
}
