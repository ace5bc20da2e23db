// Package option holds the options that gpr shares with the models on top.
package option

import (
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/kernel"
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
	Kernel     kernel.Kernel
	Mean       *infer.Mean
	Noise      *float64
	PointNoise []float64
	Solver     infer.Solver
	Workers    int
	Memory     int64

	MaximumLikelihood bool
	Restarts          int
	Seed              uint64
	Progress          func(k kernel.Kernel, logLikelihood float64)
	Warm              *Warm

	Kernels map[string]kernel.Kernel // users' own, by name, for Load
}

// A Warm is what an earlier model learned.
type Warm struct {
	Kernel                kernel.Kernel
	Noise                 float64
	Columns               int
	WarpCenter, WarpWidth float64
}

// The names of the options that apply to each kind of call.
var (
	Resources = []string{"WithWorkers", "WithMemoryLimit"}
	Modelling = []string{"WithMean", "WithPointNoise", "WithSolver"}
	Learning  = []string{"WithKernel", "WithMaximumLikelihood", "WithRestarts", "WithProgress"}
)

// Collect applies opts for the named call, which takes only those allowed.
func Collect(call string, opts []Option, allowed ...[]string) (*Set, error) {
	s := &Set{Memory: 4 << 30}
	for i, opt := range opts {
		if opt.apply == nil {
			return nil, fmt.Errorf("%s: option %d is empty", call, i)
		}
		if !slices.ContainsFunc(allowed, func(names []string) bool { return slices.Contains(names, opt.name) }) {
			return nil, fmt.Errorf("%s: %s does not apply here", call, opt.name)
		}
		if err := opt.apply(s); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", call, opt.name, err)
		}
	}
	return s, nil
}
