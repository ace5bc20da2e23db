package gpr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/sparse"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A Summary is all that the sparse solver needs of any number of rows, in 4m²
// bytes for m inducing points. Summaries of separate rows can be made on
// separate machines, and merged. A Summary is for one goroutine at a time, and a
// call that fails leaves it unchanged.
type Summary struct {
	frame Model // with no rows and no posterior; its constant is that of the rows summed
	basis *sparse.Basis
	sums  sparse.Sums
}

// NewSummary returns a summary of no rows. It takes the inducing points, kernel,
// noise, warp, kind of mean, limits and metadata of a sparse model, such as Fit
// makes from a sample of the rows. The model's own rows are not counted.
func NewSummary(m *Model) (*Summary, error) {
	if m == nil || m.basis() == nil {
		return nil, errors.New("gpr.NewSummary: it needs a model made with WithSolver(Sparse(m))")
	}
	s := &Summary{frame: *m, basis: m.basis(), sums: m.basis().Empty()}
	f := &s.frame
	f.y, f.posterior, f.constant = nil, nil, 0
	f.problem.X, f.problem.Targets, f.problem.PointNoise = mat.New(0, m.columns), make([][]float64, len(m.gls.mix)), nil
	return s, nil
}

var errZeroSummary = errors.New("gpr: the Summary is not from NewSummary or LoadSummary")

// Rows returns how many rows the summary stands for.
func (s *Summary) Rows() int64 {
	if s.basis == nil {
		return 0
	}
	return s.sums.Rows()
}

// Add counts a chunk of rows, and keeps none of them. Each call also costs O(m²),
// so chunks should have some thousands. WithPointNoise is the only option.
func (s *Summary) Add(ctx context.Context, x *mat.Dense, y []float64, opts ...Option) error {
	set, err := option.Collect("gpr.Summary.Add", opts, []string{"WithPointNoise"})
	if err != nil {
		return err
	} else if s.basis == nil {
		return errZeroSummary
	}
	if err := infer.CheckPoints(x, s.frame.columns); err != nil {
		return err
	} else if rows, _ := x.Dims(); rows == 0 && len(y) == 0 {
		return nil
	}
	if err := checkObservations(x, y, set.PointNoise); err != nil {
		return err
	}
	latent, logSlopes := s.frame.warp.applyAll(y)
	p := s.frame.problem
	p.X, p.PointNoise = x, set.PointNoise
	if p.Targets, err = s.frame.trend.targets(x, latent); err != nil {
		return err
	}
	sums, err := s.basis.Sum(ctx, &p)
	if err != nil {
		return err
	}
	return s.count(sums, logSlopes-float64(len(y))*math.Log(2*math.Pi)/2)
}

// targets returns the solver's targets for rows that t was not made on.
func (t *trend) targets(x *mat.Dense, y []float64) ([][]float64, error) {
	targets, work := [][]float64{slices.Clone(y)}, make([]float64, t.terms)
	for range t.kept {
		targets = append(targets, make([]float64, len(y)))
	}
	for i := range y {
		known, basis := t.at(work, x.Row(i))
		if !infer.Finite(known) {
			return nil, fmt.Errorf("gpr: the mean function %q is not finite at x[%d]", t.Name, i)
		}
		targets[0][i] -= known
		for j, v := range basis {
			targets[1+j][i] = v
		}
	}
	return targets, nil
}

// count takes over sums. The old ones are never written to, since models share them.
func (s *Summary) count(sums sparse.Sums, constant float64) error {
	simd.AddScaled(sums, s.sums, 1)
	if err := sums.Check(); err != nil {
		return err
	}
	s.sums, s.frame.constant = sums, s.frame.constant+constant
	return nil
}

// Merge counts the rows of another summary. Both must stem from the same model,
// or from saved copies of it. The order of chunks and merges changes only rounding.
func (s *Summary) Merge(other *Summary) error {
	if s.basis == nil || other == nil || other.basis == nil {
		return errZeroSummary
	}
	a, b := &s.frame, &other.frame
	if a.problem.Noise != b.problem.Noise || a.problem.Jitter != b.problem.Jitter || a.warp != b.warp ||
		a.trend.Name != b.trend.Name || a.trend.Trend != b.trend.Trend || a.trend.Value != b.trend.Value ||
		!slices.Equal(a.trend.kept, b.trend.kept) || !s.basis.Matches(other.basis) {
		return errors.New("gpr: the summaries stem from different models, so they cannot be merged")
	}
	return s.count(other.basis.Remix(other.sums, a.trend.from(b.trend)), b.constant)
}

// from returns the matrix that turns the targets of another restatement of the
// same mean into those of t. Two CPUs, or two samples, restate it differently.
func (t *trend) from(other *trend) *mat.Dense {
	size := 1 + len(t.kept)
	mix := mat.New(size, size)
	mix.Set(0, 0, 1)
	copy(mix.Row(0)[1:], other.offsets)
	for j, step := range t.steps {
		row := mix.Row(1 + j)
		copy(row[1:], other.steps[j]) // the caller's own term
		for i, share := range step[:j] {
			simd.AddScaled(row, mix.Row(1+i), -share)
		}
		for i := range row {
			row[i] /= step[j]
		}
		simd.AddScaled(mix.Row(0), row, -t.offsets[j])
	}
	return mix
}

// Model returns the posterior of the rows so far, in O(m³). It predicts and is
// saved like any other, but it holds no rows: Dims and Data show none, and
// LeaveOneOut, LogLikelihoodGradient and Append return an error.
func (s *Summary) Model() (*Model, error) {
	m, err := s.solve()
	if err != nil {
		return nil, err
	}
	if least := max(1, len(m.trend.kept)); s.Rows() < int64(least) {
		return nil, unsolved{fmt.Errorf("gpr: the summary has %d rows, but a model needs %d or more", s.Rows(), least), s}
	}
	if m, err = m.with(m.posterior); err != nil {
		return nil, unsolved{err, s}
	}
	return m, nil
}

// An unsolved is why a sound summary's rows do not yet determine a model.
type unsolved struct {
	error
	summary *Summary
}

// solve returns a model that has yet to estimate its mean.
func (s *Summary) solve() (*Model, error) {
	if s.basis == nil {
		return nil, errZeroSummary
	}
	m := s.frame
	posterior, err := s.basis.Posterior(context.Background(), m.problem, s.sums)
	m.posterior, m.gls = summarized{posterior, *s}, gls{mix: make([]float64, len(m.problem.Targets))}
	m.gls.mix[0] = 1
	return &m, err
}

// Save writes the summary for LoadSummary. Load opens the same file as its Model.
func (s *Summary) Save(w io.Writer) error {
	m, err := s.Model()
	if errors.As(err, new(unsolved)) {
		m, err = s.solve()
	}
	if err != nil {
		return err
	}
	return m.Save(w)
}

// LoadSummary reads a saved Summary, or a saved model that was made from one. It
// takes the options of [Load].
func LoadSummary(r io.Reader, opts ...Option) (*Summary, error) {
	return open("gpr.LoadSummary", r, opts, func(file *saved) (*Summary, error) {
		if file.Solver != sparse.Name || len(file.File["y"]) > 0 {
			return nil, errors.New("the file holds a model and its rows, not a summary: open it with Load")
		}
		m, err := file.model()
		if few := (unsolved{}); errors.As(err, &few) {
			return few.summary, nil
		} else if err != nil {
			return nil, err
		}
		s := m.posterior.(summarized).summary
		return &s, nil
	})
}

// A summarized is the posterior of a Summary.
type summarized struct {
	*sparse.Posterior
	summary Summary
}

// State holds all that other models get from their rows: the likelihood's
// constant and the trend. The basis and the sums follow.
func (p summarized) State() []float64 {
	t := p.summary.frame.trend
	state := t.encode([]float64{p.summary.frame.constant, float64(len(t.kept))}, t.offsets)
	return slices.Concat(state, p.Posterior.State(), p.summary.sums)
}

func restoreSummary(m *Model, mean infer.Mean, state []float64) (s *Summary, err error) {
	t := &trend{Mean: mean, terms: mean.Terms(m.columns)}
	if len(state) < 2 || infer.CheckValues("state", state) != nil || !sparse.Whole(state[1], 0, float64(t.terms)) {
		return nil, sparse.ErrState
	}
	rest := state[2:]
	for range int(state[1]) {
		if rest, err = t.decodeTerm(rest); err != nil {
			return nil, err
		}
	}
	m.trend, m.constant, m.problem.Targets = t, state[0], make([][]float64, 1+len(t.kept))
	s = &Summary{frame: *m}
	if s.basis, rest, err = sparse.Restore(m.problem, rest); err != nil {
		return nil, err
	}
	s.frame.solver = s.basis.Solver
	s.sums, err = s.basis.RestoreSums(rest)
	return s, err
}
