package gpr

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/likelihood"
)

// A Prediction is a model's belief about one point. Whatever the likelihood and the warp,
// Mean is E[y], Variance is Var E[y|f] and NoiseVariance is E Var[y|f], so the two add up.
//
// It is plain data: it survives encoding/json, and its methods follow any change to
// its fields. Variance that you add is that of an independent Gaussian error, but a count
// stays a count, and Student's t under a warp is stretched.
type Prediction struct {
	Mean          float64
	Variance      float64 // of the function
	NoiseVariance float64 // add it for a new observation

	// Shape holds any skew, tails or limits, and is zero for a plain Gaussian. Copy it whole.
	Shape likelihood.Shape `json:",omitzero"`
}

func (p Prediction) observation() likelihood.Distribution {
	return likelihood.Prediction(p).Distribution()
}

// LogDensity returns the log density of a new observation at y. For a count, and at the
// limit of a censored y, it is the log of a probability. With no variance at all it is +Inf at the mean, and -Inf elsewhere.
func (p Prediction) LogDensity(y float64) float64 { return p.observation().LogDensity(y) }

// CDF returns the probability that a new observation is y or less. So 1 - CDF is the chance
// of passing a threshold, and after WithoutNoise it is that of the function itself.
func (p Prediction) CDF(y float64) float64 { return p.observation().CDF(y) }

// Quantile returns the least y at which CDF reaches q, but none past a floor or a ceiling.
// It panics unless q is from 0 to 1.
func (p Prediction) Quantile(q float64) float64 {
	mustBeProbability("a quantile's level", q)
	return p.observation().Quantile(q)
}

// Interval returns the central interval that holds a new observation with
// probability level, such as 0.95. It panics unless level is from 0 to 1.
func (p Prediction) Interval(level float64) (low, high float64) {
	mustBeProbability("an interval's level", level)
	return p.observation().Interval(level)
}

func mustBeProbability(name string, v float64) {
	if !(v >= 0 && v <= 1) {
		panic(fmt.Sprintf("gpr: %s is a probability, such as 0.95, not %v", name, v))
	}
}

// WithoutNoise returns the prediction of the function alone, whose other methods
// then describe the function.
func (p Prediction) WithoutNoise() Prediction {
	return Prediction(likelihood.Prediction(p).WithoutNoise())
}

// String prints the mean, and a new observation's standard deviation.
func (p Prediction) String() string {
	return fmt.Sprintf("%.6g ± %.3g", p.Mean, math.Sqrt(p.Variance+p.NoiseVariance))
}

// Scores say how well some predictions did.
type Scores struct {
	RMSE       float64
	LogDensity float64 // the mean for a row; higher is better
	Coverage   float64 // the share of rows inside their 95% interval
}

// Score compares predictions of new observations, from [Model.Predict] or
// [Model.LeaveOneOut], with what was observed.
func Score(predictions []Prediction, y []float64) (Scores, error) {
	if len(predictions) != len(y) || len(y) == 0 {
		return Scores{}, failed(fmt.Errorf("there are %d predictions and %d values of y: Score needs as many, and at least one", len(predictions), len(y)))
	}
	if err := check.Values("y", y); err != nil {
		return Scores{}, failed(err)
	}
	scores, err := likelihood.Score(y, func(i int) likelihood.Prediction { return likelihood.Prediction(predictions[i]) })
	return Scores(scores), failed(err)
}
