package likelihood

import (
	"math"

	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Uneven is normal noise whose variance is Noise·exp(g(x)), for a second Gaussian process g.
// With b for the kernel between the centres and x, and then a 1, g has mean Weights·b,
// and variance k(x, x) - bᵀ·Reduction·b. With no kernel, g is 0.
type Uneven struct {
	Kernel    kernel.Kernel // stationary
	Centers   *mat.Dense
	Weights   []float64
	Reduction *mat.Dense

	// Least and Most bound the log of any scale, so that a trend in it ends near the rows.
	Least, Most float64
}

func (*Uneven) Name() string { return "heteroscedastic" }

// Start gives each row its likeliest noise.
func (u *Uneven) Start(_ Likelihood, rows Observed, sites *Sites) error {
	sites.Scales = make([]float64, rows.Len())
	rows.each(func(i int) { sites.Scales[i] = u.scale(rows.X.Row(i), false) })
	return nil
}

func (*Uneven) Observe(l Likelihood, f Latent) Prediction { return l.curve.predict(f) }

// Scale returns the mean of exp(g(x)). It allocates nothing.
func (u *Uneven) Scale(x []float64) float64 { return u.scale(x, true) }

func (u *Uneven) scale(x []float64, averaged bool) float64 {
	if u.Kernel == nil {
		return 1
	}
	buffer := scratch.Get(2 * len(u.Weights))
	defer buffer.Release()
	b, reduced := u.basis(buffer.Data, x)
	g := simd.Dot(u.Weights, b)
	if averaged {
		values, stride := u.Reduction.Data()
		simd.RowDots(reduced, values, stride, b)
		g += max(u.Kernel.Eval(x, x)-simd.Dot(b, reduced), 0) / 2
	}
	return math.Exp(min(max(g, u.Least), u.Most))
}

// basis sets the first half of some memory to b and a 1, and returns both halves.
func (u *Uneven) basis(memory, x []float64) (b, rest []float64) {
	count := len(u.Weights) - 1
	kernel.Matrix(mat.Column(memory[:count]), u.Kernel, u.Centers, mat.FromSlice(1, len(x), x))
	memory[count] = 1
	return memory[:count+1], memory[count+1:]
}

// LogNoiseSlopes returns the derivatives of the log of NoiseAt in each column, or nil if
// the noise is even there.
func (l *Likelihood) LogNoiseSlopes(x []float64) []float64 {
	u, uneven := l.Law.(*Uneven)
	if !uneven || u.Kernel == nil {
		return nil
	}
	if scale := u.Scale(x); scale == math.Exp(u.Least) || scale == math.Exp(u.Most) {
		return nil
	}
	b, weights := u.basis(make([]float64, 2*len(u.Weights)), x)
	for j, w := range u.Weights {
		weights[j] = w - simd.Dot(u.Reduction.Row(j), b)
	}
	slopes := mat.New(1, len(x))
	kernel.AddInputGradient(slopes, u.Kernel, mat.Column(weights[:len(weights)-1]), u.Centers, mat.FromSlice(1, len(x), x))
	return slopes.Row(0)
}
