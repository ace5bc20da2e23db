package gpr

import (
	"context"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/search"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/mat"
)

// A Candidate is a model that Search tried. Its figures leave out any copied
// rows, and for a long series they are of a sample.
type Candidate struct {
	Name         string
	Kernel       string // as text, to four digits
	LogPosterior float64
	LeaveOneOut  Scores

	// Merit is the gain over Fit's model, in units of log probability: the mean of
	// the gains in the posterior, in the total leave-one-out log density and in
	// rows × -log RMSE, less one for each added parameter, or more if rows are few. A
	// series has a backtest in place of the last.
	Merit float64
}

// WithSeasons gives Search the known periods of a series, in the unit of x, such as 12 for months
// that are numbered. It looks for others too. Among several columns, the time is the first whose
// values rise from row to row. In one series, a period of under two steps, or over the whole span,
// is ignored.
func WithSeasons(periods ...float64) Option {
	periods = slices.Clone(periods)
	return option.New("WithSeasons", func(s *option.Set) error {
		for i, period := range periods {
			if !(period > 0 && check.Finite(period)) {
				return fmt.Errorf("period %d is %v, and must be a positive number", i, period)
			}
		}
		s.Seasons = slices.Compact(slices.Sorted(slices.Values(periods)))
		return nil
	})
}

// Search is Fit, and then tries other kernels, a monotone warp of each column and
// a warp of y, and each [Likelihood] that the data allow. For a series, it
// builds a trend, seasons and level shifts, and judges them by forecasts.
// It keeps Fit's model unless another is clearly better: see [Report].
//
// It takes the options of Fit. Those that state something in the units of y (a
// noise, a kernel's fixed variance, any mean but the constant) rule out a warp of y
// and counts.
//
// If ctx ends, Search returns the best model so far, and sets Report.CutShort. That
// can take one more solve. It returns the context's error if it has no model, or if
// ctx was cancelled and that solve would keep the caller waiting for a second.
func Search(ctx context.Context, x *mat.Dense, y []float64, opts ...Option) (*Model, error) {
	request, err := newRequest("gpr.Search", x, y, opts, option.Searching)
	if err != nil {
		return nil, err
	}
	found, err := search.Run(ctx, request)
	h := newHistory(request, found.Estimate)
	h.CutShort = found.Interrupted
	for _, c := range found.Ranking {
		h.Ranking = append(h.Ranking, Candidate{c.Name, brief(anatomy.Unscaled(c.Kernel)), c.LogPosterior, Scores(c.LeaveOneOut), c.Merit})
	}
	return Model{history: h}.with(found.Model, err)
}
