package gpr

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/mat"
)

// Predict returns the posterior at each row of x. With the dense solver each
// takes n² operations, and no memory beyond its result.
func (m *Model) Predict(x *mat.Dense) ([]Prediction, error) { return predict(m.solved.Function, x) }

func predict(f *model.Function, x *mat.Dense) ([]Prediction, error) {
	predictions, err := model.Predict(f, x, func(p likelihood.Prediction) Prediction { return Prediction(p) })
	return predictions, failed(err)
}

// PredictAt is Predict for one point. It allocates nothing.
func (m *Model) PredictAt(x []float64) (Prediction, error) {
	p, err := m.solved.Function.PredictAt(x)
	return Prediction(p), failed(err)
}

// Mean sets dst to the posterior mean at each row of x, and returns it. A nil dst
// is allocated. It makes no solve, so each row takes O(n), unless the model
// warps, counts or censors y: that mean depends on the variance.
func (m *Model) Mean(dst []float64, x *mat.Dense) ([]float64, error) {
	dst, err := m.solved.Function.Mean(dst, x)
	return dst, failed(err)
}

// Covariance returns the posterior covariance of the function between the rows
// of x. It is exactly symmetric, and its diagonal holds Predict's variances.
func (m *Model) Covariance(x *mat.Dense) (*mat.Dense, error) {
	c, err := m.solved.Function.Covariance(x, false)
	return c, failed(err)
}

// ObservationCovariance is Covariance for new observations: the diagonal
// includes the noise.
func (m *Model) ObservationCovariance(x *mat.Dense) (*mat.Dense, error) {
	c, err := m.solved.Function.Covariance(x, true)
	return c, failed(err)
}

// Block returns the posterior of the function's weighted sum over the rows of x: block kriging.
// Nil weights give its mean over them, areas give a total, and weights of both signs a difference.
// It has no noise. It takes one solve, or with a warp, counts, a limit or neighbours, as much as Covariance.
//
// Its Mean and Variance are in the units of y, whatever the warp. Under a warp, its intervals and
// CDF are those of one point with the same two moments, or are Gaussian if a weight is negative.
func (m *Model) Block(x *mat.Dense, weights []float64) (Prediction, error) {
	p, err := m.solved.Function.Block(x, weights)
	return Prediction(p), failed(err)
}

// A Gradient holds the derivatives of a Prediction's Mean and Variance in each
// column of its input.
type Gradient struct{ Mean, Variance []float64 }

// GradientAt is PredictAt with its gradient. A cusp, as Matérn 1/2 has at each
// row of the data, counts as flat. The caller's own mean functions, and kernels
// that are no [kernel.InputGradientAdder], take central differences.
func (m *Model) GradientAt(x []float64) (Prediction, Gradient, error) {
	return gradientAt(m.solved.Function, x)
}

func gradientAt(f *model.Function, x []float64) (Prediction, Gradient, error) {
	p, byMean, byVariance, err := f.GradientAt(x)
	return Prediction(p), Gradient{byMean, byVariance}, failed(err)
}

// LeaveOneOut returns, for each observation, the prediction of a model with the
// same parameters that never saw it. The closed form costs about as much as New.
// Each NoiseVariance is that of its observation.
func (m *Model) LeaveOneOut() ([]Prediction, error) {
	predictions := make([]Prediction, m.solved.Rows.Len())
	err := m.solved.LeaveOneOut(context.Background(), func(i int, p likelihood.Prediction) { predictions[i] = Prediction(p) })
	if err != nil {
		return nil, failed(err)
	}
	return predictions, nil
}

// An Expansion is a posterior written out, to integrate or to export. Let b hold
// the kernel between each centre and x, and then a 1. The mean at x is Weights·b,
// and the variance is k(x, x) - bᵀ·Reduction·b. That loses as many digits as the
// condition number has, so Predict is the better way to a variance.
type Expansion struct {
	Centers   *mat.Dense // the rows, or the inducing points
	Weights   []float64
	Reduction *mat.Dense
}

// Expansion returns the model written out, in O(n³) for n centres. The mean
// function must be constant, and y must not be warped, counted or censored.
func (m *Model) Expansion() (*Expansion, error) {
	centers, weights, reduction, err := m.solved.WrittenOut()
	if err != nil {
		return nil, failed(err)
	}
	return &Expansion{centers, weights, reduction}, nil
}
