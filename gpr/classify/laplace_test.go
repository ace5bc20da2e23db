package classify

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// The values are scikit-learn's GaussianProcessClassifier's, on these points.
func TestBinaryMatchesScikitLearn(t *testing.T) {
	x, labels := mat.New(40, 1), make([]int, 40)
	for i := range labels {
		x.Set(i, 0, float64(i)/8)
		if math.Sin(float64(i)/5)+0.8*math.Sin(float64(i*i)) > 0 {
			labels[i] = 1
		}
	}
	m := must(New(x, labels, parse("2*rbf(0.7)")))
	means, variances := m.latent(mat.Column([]float64{1.3}))
	near(t, "the likelihood", m.LogLikelihood(), -19.064411491, 1e-7)
	near(t, "the latent mean", means.At(0, 0), 1.770479789, 1e-6)
	near(t, "the latent variance", variances.At(0, 0), 0.590460938, 1e-6)
	m = must(Fit(background, x, labels, gpr.WithKernel(parse("1*rbf(1)")), gpr.WithMaximumLikelihood()))
	near(t, "the best likelihood", m.LogLikelihood(), -16.241893504, 1e-6)
}

// wholeMatrices is the softmax's Laplace approximation on whole Cn×Cn matrices, through
// K⁻¹. It returns the likelihood, and the latent mean and covariance at a point.
func wholeMatrices(x *mat.Dense, labels []int, classes int, k kernel.Kernel, at *mat.Dense) (float64, []float64, *mat.Dense) {
	n := len(labels)
	size, prior := classes*n, must(chol.Factorize(kernel.Matrix(nil, k, x, x)))
	precision, inverse := mat.New(size, size), prior.Inverse(nil)
	for c := range classes {
		mat.Copy(precision.View(c*n, c*n, n, n), inverse)
	}
	f, value := make([]float64, size), 0.0
	var hessian *chol.Factor
	for range 12 {
		h, grad := precision.Clone(), mat.MulVec(nil, precision, f)
		value = 0
		for i := range f {
			value -= f[i] * grad[i] / 2
		}
		for i, label := range labels {
			total := 0.0
			for c := range classes {
				total += math.Exp(f[c*n+i])
			}
			value += f[label*n+i] - math.Log(total)
			grad[label*n+i]--
			for a := i; a < size; a += n {
				grad[a] += math.Exp(f[a]) / total
				h.Row(a)[a] += math.Exp(f[a]) / total
				for b := i; b < size; b += n {
					h.Row(a)[b] -= math.Exp(f[a]+f[b]) / total / total
				}
			}
		}
		hessian = must(chol.Factorize(h))
		for i, step := range hessian.SolveVec(nil, grad) {
			f[i] -= step
		}
	}
	cross := kernel.Matrix(nil, k, x, at)
	own, mix := mat.Transpose(nil, prior.Solve(nil, cross)), mat.New(classes, size)
	for c := range classes {
		mat.Copy(mix.View(c, c*n, 1, n), own)
	}
	covariance := mat.Mul(nil, mix, hessian.Solve(nil, mat.Transpose(nil, mix)))
	for c := range classes {
		covariance.Row(c)[c] += k.Eval(at.Row(0), at.Row(0)) - mat.Mul(nil, own, cross).At(0, 0)
	}
	return value - (hessian.LogDet()+float64(classes)*prior.LogDet())/2, mat.MulVec(nil, mix, f), covariance
}

func TestSoftmaxMatchesTheDenseForm(t *testing.T) {
	k, at := parse("3*matern32(0.5, 0.8)"), mat.FromSlice(1, 2, []float64{0.2, -0.1})
	for _, c := range []struct{ rows, classes int }{{7, 3}, {16, 3}, {29, 5}} {
		x, labels := sectors(2, c.rows, 2, c.classes, 0.3)
		m := must(New(x, labels, k))
		value, mean, covariance := wholeMatrices(x, labels, c.classes, k, at)
		means, covariances := m.latent(at)
		near(t, "the likelihood", m.LogLikelihood(), value, 1e-7)
		nearAll(t, "the mean", means, mat.FromSlice(1, c.classes, mean), 1e-6)
		nearAll(t, "the covariance", mat.FromSlice(c.classes, c.classes, covariances.Row(0)), covariance, 1e-6)
	}
}

func TestBinaryIsASoftmaxOfHalfTheVariance(t *testing.T) {
	x, labels := sectors(3, 21, 2, 2, 0.3)
	want, _, _ := wholeMatrices(x, labels, 2, parse("1.5*matern32(0.5)"), x.View(0, 0, 1, 2))
	near(t, "the likelihood", must(New(x, labels, parse("3*matern32(0.5)"))).LogLikelihood(), want, 1e-7)
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const h = 1e-3
	k := parse("1*rbf(1, 1) + 1").(kernel.Tunable)
	for _, c := range []struct {
		rows, classes int
		variance      float64
	}{{21, 2, 3}, {40, 2, 1e4}, {21, 3, 3}, {24, 4, 1e4}, {139, 3, 30}} {
		x, labels := sectors(4, c.rows, 2, c.classes, 0.1)
		at := func(i int, step float64) kernel.Kernel {
			values := []float64{c.variance, 0.6, 0.9, 0.5}
			values[i] *= math.Exp(step)
			return k.WithParams(values)
		}
		l := must(newTable(x, labels, check.Limits{Memory: 1 << 30}, true)).approximate()
		must(l.solve(background, at(0, 2), exactly)) // so that the next start is warm
		warm := must(l.solve(background, at(0, 0), exactly))
		near(t, "the likelihood from a warm start", warm, must(New(x, labels, at(0, 0))).LogLikelihood(), 1e-6)
		for i, slope := range must(l.gradient(background)) {
			near(t, "a derivative", slope, (must(l.solve(background, at(i, h), exactly))-must(l.solve(background, at(i, -h), exactly)))/(2*h), 1e-4*(1+math.Abs(slope)))
		}
	}
}

func TestLogisticAverageMatchesAFineSum(t *testing.T) {
	for _, sd := range []float64{0, 0.3, 1.19, 1.21, 5, 60} {
		for _, mean := range []float64{0, -0.7, -4, -15} {
			want := 0.0
			for z := -9.0; z < 9; z += 1.0 / 256 {
				want += math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) / (1 + math.Exp(-mean-sd*z)) / 256
			}
			near(t, "the average", averageLogistic(mean, sd), want, 1e-9)
		}
	}
}

// With equal covariances between the classes, draws are independent but for a
// shift that cancels. Symmetry then fixes the answer, and sampling checks the rest.
func TestSoftmaxAverageMatchesSymmetryAndSampling(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	for _, classes := range []int{3, 6} {
		const sd, draws = 3, 100_000
		covariance, mean := mat.New(classes, classes), make([]float64, classes)
		for c := range classes {
			for d := range classes {
				covariance.Set(c, d, 50)
			}
			covariance.Row(c)[c] += sd * sd
		}
		p, want, odds := make([]float64, classes), make([]float64, classes), make([]float64, classes)
		averageSoftmax(p, mean, covariance, lattice(classes-1))
		for c := range p {
			near(t, "a symmetric average", p[c], 1/float64(classes), 2e-3)
			mean[c] = float64(c % 3)
		}
		for range draws {
			total := 0.0
			for c := range odds {
				odds[c] = math.Exp(mean[c] + sd*random.NormFloat64())
				total += odds[c]
			}
			for c := range odds {
				want[c] += odds[c] / total / draws
			}
		}
		averageSoftmax(p, mean, covariance, lattice(classes-1))
		nearAll(t, "an average", mat.Column(p), mat.Column(want), 5e-3)
	}
}

// Two far points of different classes each have the posterior σ(f)·N(f; 0, v),
// whose mean is a one-dimensional integral.
func TestFitMovesTheMeanTowardsTheExactOne(t *testing.T) {
	x, labels, k := mat.Column([]float64{0, 100}), []int{0, 1}, parse("fixed(100)*rbf(fixed(1))")
	var exact, total float64
	for f := -80.0; f < 80; f += 0.125 {
		density := math.Exp(-f*f/200) / (1 + math.Exp(-f))
		exact, total = exact+f*density, total+density
	}
	exact /= total
	mode, atMode := must(New(x, labels, k)).latent(x)
	mean, variance := must(Fit(background, x, labels, gpr.WithKernel(k))).latent(x)
	near(t, "the mean", mean.At(1, 0), exact, math.Abs(mode.At(1, 0)-exact)/4)
	nearAll(t, "the variance", variance, atMode, 0)
}
