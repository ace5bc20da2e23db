package gpr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/solve"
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
		if s.Kernels == nil {
			s.Kernels = map[string]kernel.Kernel{}
		}
		s.Kernels[name] = k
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
	return LoadContext(context.Background(), r, opts...)
}

// LoadContext is Load, but returns the error of ctx if that ends while the model is
// conditioned. It does not interrupt a read.
func LoadContext(ctx context.Context, r io.Reader, opts ...Option) (*Model, error) {
	return open("gpr.Load", r, opts, func(file *saved) (*Model, error) {
		c, err := file.contents()
		if err != nil {
			return nil, err
		}
		solved, err := c.solve(ctx)
		if err != nil {
			return nil, err
		}
		return c.origin.with(solved, nil)
	})
}

// A saved is a file whose settings have been checked, and its names looked up.
type saved struct {
	format.File
	settings
	limits check.Limits
	kernel kernel.Kernel
	mean   data.Mean

	law        lawSettings
	likelihood likelihood.Likelihood
}

// open reads a file for the named call, and has finish make the result.
func open[T any](call string, r io.Reader, opts []Option, finish func(*saved) (*T, error)) (*T, error) {
	file, err := read(r, opts)
	if err != nil {
		return nil, check.From(call, err)
	}
	result, err := finish(file)
	if err != nil {
		return nil, check.From(call, err)
	}
	return result, nil
}

func read(r io.Reader, opts []Option) (*saved, error) {
	set, err := option.Collect(opts, option.Resources, []string{"WithNamedKernel", "WithMean"})
	if err != nil {
		return nil, err
	}
	s := &saved{limits: set.Limits}
	if s.File, err = format.ReadModel(r, fileKind, set.Memory, &s.settings); err != nil {
		return nil, err
	}
	room := max(len(s.File["x"]), len(s.File["centers"])) / 8 // any model has one point or more
	if s.Columns < 1 || s.Columns > room || min(s.Noise, s.Jitter, s.WarpWidth) < 0 || s.Trend > data.Custom {
		return nil, format.Damaged("a setting is out of range")
	}
	if s.kernel, err = set.ParseKernel(s.Kernel); err != nil {
		return nil, err
	}
	if err := kernel.Validate(s.kernel, s.Columns); err != nil {
		return nil, err
	}
	if err := s.readLikelihood(); err != nil {
		return nil, err
	}
	if s.mean, err = s.findMean(set.Mean); err != nil {
		return nil, err
	}
	return s, s.readEffects()
}

func (s *saved) readEffects() error {
	section := s.File[format.EffectsSection]
	if len(section) == 0 {
		return nil
	}
	err := json.Unmarshal(section, &s.mean.Effects)
	isOutside := func(e data.Effect) bool { return e.Column < 0 || e.Column >= s.Columns }
	const mostSteps = 64 // far more than Search adds
	if err != nil || s.mean.Basis != data.Constant || len(s.mean.Effects) > s.Columns+mostSteps || slices.ContainsFunc(s.mean.Effects, isOutside) {
		return format.Damaged("the effects in its mean are malformed")
	}
	return nil
}

// findMean returns the mean that the settings describe, given any that the caller supplied.
func (s settings) findMean(given *data.Mean) (mean data.Mean, err error) {
	switch {
	case given != nil && given.Name == "":
		return mean, errors.New("WithMean applies here only to supply a FuncMean or a BasisMean")
	case s.MeanName == "" && s.Trend == data.Custom:
		return mean, format.Damaged("its basis has no name")
	case s.MeanName == "":
		return data.Mean{Value: s.MeanValue, Basis: s.Trend}, nil
	case given == nil || given.Name != s.MeanName:
		return mean, fmt.Errorf("the model needs the mean function %q: supply it with WithMean", s.MeanName)
	case given.Basis != s.Trend || given.Size != s.TrendSize:
		return mean, fmt.Errorf("the mean %q was saved with %d basis functions, but the one supplied has %d", s.MeanName, s.TrendSize, given.Size)
	}
	return *given, nil
}

// finite is Numbers for a section that holds no NaN or Inf.
func (s *saved) finite(name string, count int) ([]float64, error) {
	numbers, err := s.Numbers(name, count)
	if i := check.FirstNotFinite(numbers); i >= 0 {
		return nil, format.Damaged("number %d of section %q is %v", i, name, numbers[i])
	}
	return numbers, err
}

// points returns a section of points, and the section with a number for each.
func (s *saved) points(name, valuesName string) (*mat.Dense, []float64, error) {
	rows := len(s.File[name]) / 8 / s.Columns
	x, errX := s.finite(name, rows*s.Columns)
	values, errValues := s.finite(valuesName, rows)
	if err := cmp.Or(errX, errValues); err != nil {
		return nil, nil, err
	}
	return mat.FromSlice(rows, s.Columns, x), values, nil
}

// contents are all that a file says of a model or a summary.
type contents struct {
	spec   model.Spec
	sites  likelihood.Sites
	hyper  model.Hyper
	state  []float64 // unchecked
	origin Model     // only its history and metadata
}

func (s *saved) contents() (c contents, err error) {
	solver := slices.IndexFunc(solvers, func(listed solve.Solver) bool { return listed.Name() == s.Solver })
	if solver < 0 {
		return c, fmt.Errorf("the file needs the solver %.40q, so it is newer than this library: update krige", s.Solver)
	}
	x, y, errRows := s.points("x", "y")
	noise, errNoise := s.finite("point noise", -1)
	state, errState := s.Numbers("state", -1)
	if err := cmp.Or(errRows, errNoise, errState); err != nil {
		return c, err
	}
	if noise != nil && (len(noise) != len(y) || slices.Min(noise) < 0) {
		return c, format.Damaged("its point noise does not suit its rows")
	}
	if len(y) == 0 && s.likelihood.Law != nil {
		return c, format.Damaged("it has no rows for its likelihood")
	}
	c = contents{
		spec:   model.Spec{Rows: data.Rows{X: x, Y: y, Noise: noise}, Mean: s.mean, Solver: solvers[solver], Limits: s.limits},
		hyper:  model.Hyper{Kernel: s.kernel, Likelihood: s.likelihood, Jitter: s.Jitter},
		state:  state,
		origin: Model{metadata: slices.Clone(s.File["metadata"])},
	}
	if c.sites, err = s.sites(c.spec); err != nil {
		return c, err
	}
	c.origin.history, err = readHistory(s.File["report"])
	return c, err
}

// readHistory returns nil for a model that learned nothing. A file shows that by
// having no evaluations.
func readHistory(section []byte) (*history, error) {
	var h history
	if err := json.Unmarshal(section, &h); err != nil {
		return nil, format.Damaged("its report: %w", err)
	}
	if h.Evaluations == 0 {
		return nil, nil
	}
	return &h, nil
}

func (c contents) solve(ctx context.Context) (*model.Model, error) {
	if c.spec.Rows.Len() > 0 {
		t, err := c.spec.OnSites(c.sites)
		if err != nil {
			return nil, err
		}
		return t.Restore(ctx, c.hyper, c.state)
	}
	summary, err := model.RestoreSummary(ctx, c.spec, c.hyper, c.state)
	if err != nil {
		return nil, err
	}
	return summary.Model(ctx)
}
