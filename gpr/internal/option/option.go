// Package option holds the options that gpr shares with the models on top.
package option

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/exact"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// An Option changes a Set.
type Option struct {
	name  string
	apply func(*Set) error
}

// New returns an option, named for the function that users call.
func New(name string, apply func(*Set) error) Option { return Option{name, apply} }

// A Set is what the options ask for. A nil field was not given.
type Set struct {
	check.Limits
	learn.Effort

	Kernel     kernel.Kernel
	Likelihood *likelihood.Likelihood
	Mean       *data.Mean
	Noise      *float64
	PointNoise []float64
	Solver     solve.Solver
	Warm       *model.Model
	// WarmAllowance is the factor by which that model was widened.
	WarmAllowance float64

	Seasons    []float64
	TimeColumn *int

	Kernels map[string]kernel.Kernel // users' own, by name, for Load

	EstimatedNoise bool // see the option
}

// Asked returns the likelihood that the caller chose, or the Gaussian.
func (s *Set) Asked() likelihood.Likelihood {
	return *cmp.Or(s.Likelihood, new(likelihood.Likelihood))
}

// EstimatedNoise says that the point noise came from an earlier model. It then rules out
// neither that model's warp nor the allowance.
var EstimatedNoise = New("EstimatedNoise", func(s *Set) error {
	s.EstimatedNoise = true
	return nil
})

// TimeColumn says which column the seasons are in.
func TimeColumn(column int) Option {
	return New("TimeColumn", func(s *Set) error {
		s.TimeColumn = &column
		return nil
	})
}

// The names of the options that apply to each kind of call.
var (
	Resources = []string{"WithWorkers", "WithMemoryLimit"}
	Modelling = []string{"WithMean", "WithPointNoise", "WithSolver"}
	Learning  = []string{"WithKernel", "WithMaximumLikelihood", "WithRestarts", "WithProgress"}
	Fitting   = slices.Concat(Resources, Modelling, Learning, []string{"WithLikelihood", "WithNoiseVariance", "WithWarmStart", "EstimatedNoise"})
	Searching = slices.Concat(Fitting, []string{"WithSeasons", "TimeColumn"})
)

// Collect applies the options of a call, which takes only those allowed.
func Collect(opts []Option, allowed ...[]string) (*Set, error) {
	s := new(Set)
	for i, opt := range opts {
		if opt.apply == nil {
			return nil, fmt.Errorf("option %d is empty", i)
		}
		if !slices.ContainsFunc(allowed, func(names []string) bool { return slices.Contains(names, opt.name) }) {
			return nil, fmt.Errorf("%s does not apply here", opt.name)
		}
		if err := opt.apply(s); err != nil {
			return nil, fmt.Errorf("%s: %w", opt.name, err)
		}
	}
	if s.Memory == 0 {
		s.Memory = check.DefaultMemory()
	}
	return s, nil
}

// Spec checks and copies some data, to be modelled as the options say.
func (s *Set) Spec(x *mat.Dense, y []float64, defaultMean data.Mean) (model.Spec, error) {
	rows, err := data.New(x, y, s.PointNoise)
	return model.Spec{Rows: rows, Mean: *cmp.Or(s.Mean, &defaultMean), Solver: cmp.Or(s.Solver, exact.New()), Limits: s.Limits}, err
}

// ParseKernel reads a saved kernel, with any of the user's own that were supplied.
func (s *Set) ParseKernel(text string) (kernel.Kernel, error) {
	k, err := kernel.ParseWith(text, s.Kernels)
	if err != nil {
		return nil, fmt.Errorf("%w (supply a kernel of your own with WithNamedKernel)", err)
	}
	return k, nil
}
