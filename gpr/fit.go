package gpr

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/mat"
)

// Fit learns a constant mean, the kernel's parameters and the noise from raw
// data. The default kernel is Matérn 5/2 with a length for each column. Shifting
// or rescaling a column, or y, changes only the units of the answer. The variances
// are widened to allow for the uncertainty of what was learned: see [Report].
// If ctx is cancelled, Fit returns its error.
func Fit(ctx context.Context, x *mat.Dense, y []float64, opts ...Option) (*Model, error) {
	request, err := newRequest("gpr.Fit", x, y, opts, option.Fitting)
	if err != nil {
		return nil, err
	}
	best, err := request.Learn(ctx, request.Distinct, request.Options.Effort)
	if err != nil {
		return nil, failed(err)
	}
	best, solved, err := request.Finish(ctx, best)
	return Model{history: newHistory(request, best)}.with(solved, err)
}

func newRequest(call string, x *mat.Dense, y []float64, opts []Option, allowed []string) (*fit.Request, error) {
	set, err := option.Collect(opts, allowed)
	if err != nil {
		return nil, check.From(call, err)
	}
	request, err := fit.NewRequest(x, y, set)
	return request, failed(err)
}

func newHistory(r *fit.Request, e fit.Estimate) *history {
	return &history{Stop: e.Stop, Evaluations: e.Evaluations, AtBound: e.AtBound, Allowance: e.Allowance, Copies: r.All.Rows.Len() - r.Distinct.Rows.Len()}
}
