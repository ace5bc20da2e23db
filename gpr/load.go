package gpr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// WithNamedKernel supplies Load with a user's kernel, under the name that
// [kernel.Named] gave it. Its parameters come from the file. Repeat it for each.
func WithNamedKernel(name string, k kernel.Kernel) Option {
	return option.New("WithNamedKernel", func(s *option.Set) error {
		if name == "" || k == nil {
			return errors.New("it needs a name and a kernel")
		}
		kernels := map[string]kernel.Kernel{}
		maps.Copy(kernels, s.Kernels)
		kernels[name], s.Kernels = k, kernels
		return nil
	})
}

// Load reads one saved model, and conditions it again. On the build and CPU that
// made it, it predicts the same bits; elsewhere, or if it came from Append, a
// Window or WithTargets, it agrees within conditioning.
//
// Supply users' kernels with [WithNamedKernel], and a FuncMean or BasisMean with
// [WithMean]. WithWorkers and WithMemoryLimit apply too: a file holds neither.
func Load(r io.Reader, opts ...Option) (*Model, error) {
	return open("gpr.Load", r, opts, (*saved).model)
}

// A saved is a file whose settings have been checked, and its names looked up.
type saved struct {
	format.File
	settings
	set    *option.Set
	kernel kernel.Kernel
	mean   infer.Mean
	warp   warp
}

// open reads a file for the named call, and has finish make the result.
func open[T any](call string, r io.Reader, opts []Option, finish func(*saved) (*T, error)) (result *T, err error) {
	s := new(saved)
	if s.set, err = option.Collect(call, opts, option.Resources, []string{"WithNamedKernel", "WithMean"}); err != nil {
		return nil, err
	}
	if err = s.read(r); err == nil {
		result, err = finish(s)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", call, err)
	}
	return result, nil
}

func (s *saved) read(r io.Reader) (err error) {
	if s.File, err = format.Read(r, fileKind, s.set.Memory); err != nil {
		return err
	}
	if err := json.Unmarshal(s.File["model"], &s.settings); err != nil {
		return format.Damaged("its settings: %w", err)
	}
	room := max(len(s.File["x"]), len(s.File["centers"])) / 8 // any model has one point or more
	if s.Columns < 1 || s.Columns > room || min(s.Noise, s.Jitter, s.WarpWidth) < 0 || s.Trend > infer.Custom {
		return format.Damaged("a setting is out of range")
	}
	s.warp = warp{center: s.WarpCenter, width: s.WarpWidth}
	if s.kernel, err = kernel.ParseWith(s.Kernel, s.set.Kernels); err != nil {
		return fmt.Errorf("%w (supply a kernel of your own with WithNamedKernel)", err)
	}
	return cmp.Or(kernel.Validate(s.kernel, s.Columns), s.findMean())
}

func (s *saved) findMean() error {
	given := s.set.Mean
	switch {
	case given != nil && given.Name == "":
		return errors.New("WithMean applies here only to supply a FuncMean or a BasisMean")
	case s.MeanName == "" && s.Trend == infer.Custom:
		return format.Damaged("its basis has no name")
	case s.MeanName == "":
		s.mean = infer.Mean{Value: s.MeanValue, Trend: s.Trend}
	case given == nil || given.Name != s.MeanName:
		return fmt.Errorf("the model needs the mean function %q: supply it with WithMean", s.MeanName)
	case given.Trend != s.Trend || given.Size != s.TrendSize:
		return fmt.Errorf("the mean %q was saved with %d basis functions, but the one supplied has %d", s.MeanName, s.TrendSize, given.Size)
	default:
		s.mean = *given
	}
	return nil
}

// finite is Numbers for a section that holds no NaN or Inf.
func (s *saved) finite(name string, count int) ([]float64, error) {
	numbers, err := s.Numbers(name, count)
	if i := slices.IndexFunc(numbers, func(v float64) bool { return !infer.Finite(v) }); i >= 0 {
		return nil, format.Damaged("number %d of section %q is %v", i, name, numbers[i])
	}
	return numbers, err
}

// points returns a section of points, and the section with a number for each.
func (s *saved) points(name, valuesName string) (*mat.Dense, []float64, error) {
	rows := len(s.File[name]) / 8 / s.Columns
	x, errX := s.finite(name, rows*s.Columns)
	values, err := s.finite(valuesName, rows)
	if err = cmp.Or(errX, err); err != nil {
		return nil, nil, err
	}
	return mat.FromSlice(rows, s.Columns, x), values, nil
}

func (s *saved) model() (*Model, error) {
	restore := restorers[s.Solver]
	if restore == nil {
		return nil, fmt.Errorf("the file needs the solver %.40q, so it is newer than this library: update krige", s.Solver)
	}
	x, y, errData := s.points("x", "y")
	noises, errNoises := s.finite("point noise", -1)
	state, errState := s.Numbers("state", -1)
	if err := cmp.Or(errData, errNoises, errState); err != nil {
		return nil, err
	}
	if noises != nil && (len(noises) != len(y) || slices.Min(noises) < 0) {
		return nil, format.Damaged("its point noise does not suit its rows")
	}
	m := &Model{
		problem: infer.Problem{
			X: x, Kernel: s.kernel, Noise: s.Noise, PointNoise: noises, Jitter: s.Jitter,
			Workers: s.set.Workers, Memory: s.set.Memory,
		},
		columns: s.Columns, warp: s.warp, noiseKnown: s.NoiseKnown, metadata: slices.Clone(s.File["metadata"]),
	}
	if err := json.Unmarshal(s.File["report"], &m.report); err != nil {
		return nil, format.Damaged("its report: %w", err)
	}
	if len(y) > 0 {
		if err := m.observe(y, s.mean); err != nil {
			return nil, err
		}
	}
	return restore(m, s.mean, state)
}
