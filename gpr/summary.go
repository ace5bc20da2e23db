package gpr

import (
	"context"
	"errors"
	"io"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/mat"
)

// A Summary is all that the sparse solver needs of any number of rows, in 4m²
// bytes for m inducing points. Summaries of separate rows can be made on
// separate machines, and merged. A Summary is for one goroutine at a time, and a
// call that fails leaves it unchanged.
type Summary struct {
	sums   *model.Summary
	origin Model // only its history and metadata
}

// NewSummary returns a summary of no rows. It takes the inducing points, kernel,
// noise, warp, kind of mean, limits and metadata of a sparse model, such as Fit
// makes from a sample of the rows. The model's own rows are not counted.
func NewSummary(m *Model) (*Summary, error) {
	if m.empty() {
		return nil, errors.New("gpr.NewSummary: it needs a model made with WithSolver(Sparse(m))")
	}
	sums, err := m.solved.Summarize()
	if err != nil {
		return nil, check.From("gpr.NewSummary", err)
	}
	return &Summary{sums, m.origin()}, nil
}

var errZeroSummary = failed(errors.New("the Summary is not from NewSummary or LoadSummary"))

// Rows returns how many rows the summary stands for.
func (s *Summary) Rows() int64 {
	if s.sums == nil {
		return 0
	}
	return s.sums.Len()
}

// Add counts a chunk of rows, and keeps none of them. Each call also costs O(m²),
// so chunks should have some thousands. WithPointNoise is the only option.
func (s *Summary) Add(ctx context.Context, x *mat.Dense, y []float64, opts ...Option) error {
	set, err := option.Collect(opts, []string{"WithPointNoise"})
	if err != nil {
		return check.From("gpr.Summary.Add", err)
	}
	if s.sums == nil {
		return errZeroSummary
	}
	return s.replace(s.sums.Add(ctx, x, y, set.PointNoise))
}

// Merge counts the rows of another summary. Both must stem from the same model,
// or from saved copies of it. The order of chunks and merges changes only rounding.
func (s *Summary) Merge(other *Summary) error {
	if s.sums == nil || other == nil || other.sums == nil {
		return errZeroSummary
	}
	return s.replace(s.sums.Merge(other.sums))
}

func (s *Summary) replace(sums *model.Summary, err error) error {
	if err == nil {
		s.sums = sums
	}
	return failed(err)
}

// Model returns the posterior of the rows so far, in O(m³). It predicts and is
// saved like any other, but it holds no rows: Dims and Data show none, and
// LeaveOneOut, LogLikelihoodGradient and Append return an error.
func (s *Summary) Model() (*Model, error) {
	if s.sums == nil {
		return nil, errZeroSummary
	}
	return s.origin.with(s.sums.Model(context.Background()))
}

// Save writes the summary for LoadSummary. Load opens the same file as its Model.
func (s *Summary) Save(w io.Writer) error {
	if s.sums == nil {
		return errZeroSummary
	}
	if m, err := s.Model(); err == nil {
		return m.Save(w)
	}
	f, err := s.origin.file(model.Task{Spec: s.sums.Spec}, s.sums.Hyper, s.sums.State()) // with no means, as yet
	if err == nil {
		centers, _ := s.sums.Points().Data()
		f.SetNumbers("centers", centers...)
		err = f.Write(w, fileKind)
	}
	return check.From("gpr.Save", err)
}

// LoadSummary reads a saved Summary, or a saved model that was made from one. It
// takes the options of [Load].
func LoadSummary(r io.Reader, opts ...Option) (*Summary, error) {
	return open("gpr.LoadSummary", r, opts, func(file *saved) (*Summary, error) {
		c, err := file.contents()
		if err != nil {
			return nil, err
		}
		if c.spec.Rows.Len() > 0 {
			return nil, errors.New("the file holds a model and its rows, not a summary: open it with Load")
		}
		sums, err := model.RestoreSummary(context.Background(), c.spec, c.hyper, c.state)
		return &Summary{sums, c.origin}, err
	})
}
