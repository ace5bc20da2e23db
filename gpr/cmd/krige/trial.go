package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// A trial is how a model predicted rows that were left out.
type trial struct {
	Relearned bool       `json:"relearned,omitempty"` // without those rows
	Scores    gpr.Scores `json:"scores"`
	Observed  []float64  `json:"observed"`
	Predicted []float64  `json:"predicted"`

	// A backtest forecasts the last rows of a series. So does repeating the last Season, or if that is 0 the last value.
	Backtest   bool    `json:"backtest,omitempty"`
	Season     float64 `json:"season,omitempty"`
	RepeatRMSE float64 `json:"repeatRMSE,omitempty"`
}

func newTrial(predictions []gpr.Prediction, observed []float64) (*trial, error) {
	scores, err := gpr.Score(predictions, observed)
	t := &trial{Scores: scores, Observed: observed}
	for _, p := range predictions {
		t.Predicted = append(t.Predicted, p.Mean)
	}
	return t, err
}

// describe says how it went, for a model of so many rows, with this column for any time.
func (t *trial) describe(rows int, time table.Column) string {
	how, rival := "Leaving out each row in turn", ""
	if t.Backtest {
		how = fmt.Sprintf("Forecasting the last %d rows, after learning again without them", len(t.Observed))
		repeated := "value"
		if t.Season > 0 {
			repeated = "season of " + formatSpan(time, t.Season)
		}
		rival = fmt.Sprintf("\nRepeating the last %s: RMSE %.4g", repeated, t.RepeatRMSE)
	} else if t.Relearned {
		how = fmt.Sprintf("Leaving out %d rows, a tenth at a time, and learning again", len(t.Observed))
	} else if len(t.Observed) < rows {
		how = fmt.Sprintf("Leaving out %d rows", len(t.Observed))
	}
	return fmt.Sprintf("%s: RMSE %.4g, %.0f%% inside the 95%% interval, mean log density %.3f", how, t.Scores.RMSE, 100*t.Scores.Coverage, t.Scores.LogDensity) + rival
}

// shuffled returns the numbers of n rows in an order that never changes.
func shuffled(n int) []int { return rand.New(rand.NewPCG(1, 1)).Perm(n) }

// leaveOut tests the model on each row in turn, or where the solver cannot do
// that, on a sample of them together. A trial that the model holds comes first.
func (m *model) leaveOut(target int) (*trial, error) {
	const sample, foldShare = 96, 5 // two of the iterative solver's blocks, but one row in five at most
	if m.Trial != nil && len(m.Trial.Observed) > 0 && len(m.Trial.Observed) == len(m.Trial.Predicted) {
		return m.Trial, nil
	}
	x, y := m.observed(target)
	each, err := m.LeaveOneOut(target)
	if err == nil {
		return newTrial(each, y)
	}
	if !errors.Is(err, errors.ErrUnsupported) || m.single == nil {
		return nil, err
	}
	report := m.single.Report()
	if report.WarpWidth != 0 || report.Likelihood != "Gaussian" || len(y) < 2*foldShare {
		return nil, err
	}
	solver, err := parseSolver(report.Solver)
	if err != nil {
		return nil, err
	}
	order, n := shuffled(len(y)), min(sample, len(y)/foldShare)
	left, kept := order[:n], order[n:]
	opts := append(slices.Clip(m.opts), solver, gpr.WithMean(gpr.ConstantMean()))
	rest, err := gpr.New(data.Gather(x, kept), data.Pick(y, kept), m.single.Kernel(), m.single.NoiseVariance(), opts...)
	if err != nil {
		return nil, err
	}
	predictions, err := rest.Predict(data.Gather(x, left))
	if err != nil {
		return nil, err
	}
	return newTrial(predictions, data.Pick(y, left))
}

// A learner makes a model of some rows.
type learner func(x *mat.Dense, y []float64) (*gpr.Model, error)

const (
	// With under rowsEach for a hyperparameter, those were tuned to the rows so closely that
	// leaving one out flatters the error by a tenth or more.
	rowsEach = 10
	// Then each of some folds is left out of the learning too, until enoughRows have been.
	folds, enoughRows = 10, 200
)

// crossValidate returns a trial for a model that leaveOut would flatter, and otherwise nil.
func crossValidate(m *gpr.Model, learn learner) (*trial, error) {
	x, y := m.Data()
	if len(y) < folds || len(y) >= rowsEach*len(m.Params()) {
		return nil, nil
	}
	var predictions []gpr.Prediction
	order := shuffled(len(y))
	for fold := 0; fold < folds && len(predictions) < enoughRows; fold++ {
		first, end := par.Share(len(y), folds, fold)
		kept := slices.Concat(order[:first], order[end:])
		rest, err := learn(data.Gather(x, kept), data.Pick(y, kept))
		if err != nil {
			return nil, err
		}
		some, err := rest.Predict(data.Gather(x, order[first:end]))
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, some...)
	}
	t, err := newTrial(predictions, data.Pick(y, order[:len(predictions)]))
	t.Relearned = true
	return t, err
}
