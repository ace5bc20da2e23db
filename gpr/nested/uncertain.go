// Package nested predicts at an input that is itself Gaussian, and chains models
// so that each one's prediction, with its uncertainty, is an input of the next.
package nested

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// An Uncertain is a model that takes Gaussian inputs. It is safe for concurrent use.
type Uncertain struct {
	model      *gpr.Model
	closedForm func() *closedForm // nil if the model has none
}

// NewUncertain returns m as a model of Gaussian inputs.
func NewUncertain(m *gpr.Model) (*Uncertain, error) {
	if m == nil || m.Kernel() == nil {
		return nil, errors.New("nested: the model is nil or empty")
	}
	return &Uncertain{m, sync.OnceValue(func() *closedForm { return newClosedForm(m) })}, nil
}

// PredictAt returns the mean and variance of the function at an input whose
// columns are independent and normal. A variance of 0 marks a column that is known.
// The result holds the model's uncertainty and the input's together; its Interval
// is that of a Gaussian with those moments.
//
// It is exact for a scaled RBF kernel with a constant mean, unless rounding would
// spoil the closed form. Otherwise it averages up to some 50,000 predictions: on
// grids that are refined until they agree, or, past four uncertain columns, at
// quasi-random points, which give two or three digits.
func (u *Uncertain) PredictAt(ctx context.Context, mean, variance []float64) (gpr.Prediction, error) {
	_, columns := u.model.Dims()
	if err := cmp.Or(par.Err(ctx), check.Matrix("x", mat.FromSlice(1, len(mean), mean), columns)); err != nil {
		return gpr.Prediction{}, check.From("nested", err)
	}
	if len(variance) != columns {
		return gpr.Prediction{}, fmt.Errorf("nested: there are %d variances, but the model has %d columns", len(variance), columns)
	}
	if c := slices.IndexFunc(variance, func(v float64) bool { return v < 0 || !check.Finite(v) }); c >= 0 {
		return gpr.Prediction{}, fmt.Errorf("nested: the variance of column %d is %v", c, variance[c])
	}
	input := gaussian{mean: mean}
	for c, v := range variance {
		if v > 0 {
			input.columns = append(input.columns, c)
			input.deviations = append(input.deviations, math.Sqrt(v))
		}
	}
	if len(input.columns) == 0 {
		return u.model.PredictAt(mean)
	}
	if form := u.closedForm(); form != nil {
		if p, ok := form.predict(mean, variance); ok {
			p.NoiseVariance = u.model.NoiseVariance()
			return p, nil
		}
	}
	return input.integrate(ctx, u.model)
}
