package gpr

import (
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Sample returns count joint draws of the function at the rows of x, one in each
// row of the result, with no noise in them. Their covariance is that of
// [Model.Covariance], which may be singular; equal points get equal values. For r
// points it takes r³/3 operations more than that. At many points, the state-space and
// neighbours solvers need no covariance, and their time grows only in step with r.
func (m *Model) Sample(source rand.Source, x *mat.Dense, count int) (*mat.Dense, error) {
	draws, err := m.solved.Function.Sample(source, x, count)
	return draws, failed(err)
}

// SamplePrior is [Model.Sample] for a process of mean zero that has seen no data.
// It takes WithWorkers and WithMemoryLimit.
func SamplePrior(source rand.Source, k kernel.Kernel, x *mat.Dense, count int, opts ...Option) (*mat.Dense, error) {
	set, err := option.Collect(opts, option.Resources)
	if err != nil {
		return nil, check.From("gpr.SamplePrior", err)
	}
	draws, err := model.SamplePrior(set.Limits, source, k, x, count)
	return draws, failed(err)
}

// SampleFunc returns one draw of the function, which can be called anywhere and
// from many goroutines, and always gives one point the same value. It does not
// keep the source.
//
// It is a draw of the prior, corrected by the data. Where [kernel.Draw] serves, it
// takes O(n²) to make and O(n) to call. For any other kernel it conditions each new
// value on the r before it, the n rows among them, in O(r²); the function then
// depends on the order of the calls as well as on the source.
func (m *Model) SampleFunc(source rand.Source) (func(x []float64) (float64, error), error) {
	path, err := m.solved.SamplePath(source)
	if err != nil {
		return nil, failed(err)
	}
	return func(x []float64) (float64, error) {
		value, err := path(x)
		return value, failed(err)
	}, nil
}
