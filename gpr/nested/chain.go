package nested

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/mat"
)

// Previous, among a stage's Inputs, stands for the output of the stage before.
const Previous = -1

// A Stage is the model of one code in a chain.
type Stage struct {
	Model *gpr.Model
	// Inputs says what each of the model's columns is: a column of the chain's x,
	// or Previous.
	Inputs []int
}

// A Chain feeds each stage's prediction to the next. It never changes, and is
// safe for concurrent use.
type Chain struct {
	stages  []Stage
	models  []*Uncertain
	columns int
}

var errNoStages = errors.New("nested: a chain needs at least one stage")

// NewChain joins models, each of which may come from its own runs. The chain's x
// has as many columns as the stages name. Each stage but the first takes Previous once.
func NewChain(stages ...Stage) (*Chain, error) {
	if len(stages) == 0 {
		return nil, errNoStages
	}
	c := new(Chain)
	for s, stage := range stages {
		model, err := NewUncertain(stage.Model)
		if err != nil {
			return nil, fmt.Errorf("%w in stage %d", err, s)
		}
		if _, columns := stage.Model.Dims(); columns != len(stage.Inputs) {
			return nil, fmt.Errorf("nested: stage %d has %d inputs, but its model has %d columns", s, len(stage.Inputs), columns)
		}
		links := 0
		for _, input := range stage.Inputs {
			if input < Previous || input == math.MaxInt {
				return nil, fmt.Errorf("nested: stage %d takes column %d", s, input)
			}
			if input == Previous {
				links++
			}
			c.columns = max(c.columns, input+1)
		}
		if links != min(s, 1) {
			return nil, fmt.Errorf("nested: stage %d takes Previous %d times, and must take it %d", s, links, min(s, 1))
		}
		c.stages = append(c.stages, Stage{stage.Model, slices.Clone(stage.Inputs)})
		c.models = append(c.models, model)
	}
	return c, nil
}

// Fit learns a chain from runs in which every code's output was recorded:
// outputs[s][i] is that of code s at row i of x. Each stage is a [gpr.Fit], with
// opts, on all of x and then the output before it, and learns which of those matter.
func Fit(ctx context.Context, x *mat.Dense, outputs [][]float64, opts ...gpr.Option) (*Chain, error) {
	if len(outputs) == 0 {
		return nil, errNoStages
	}
	for s, y := range outputs {
		if err := check.Table(x, y); err != nil { // as gpr.Fit would, but before any stage is learned
			return nil, fmt.Errorf("nested: stage %d: %w", s, check.From("gpr", err))
		}
	}
	rows, columns := x.Dims()
	wide, inputs := mat.New(rows, columns+1), make([]int, columns+1)
	mat.Copy(wide.View(0, 0, rows, columns), x)
	for c := range columns {
		inputs[c] = c
	}
	inputs[columns] = Previous
	var stages []Stage
	for s, y := range outputs {
		width := columns + min(s, 1)
		model, err := gpr.Fit(ctx, wide.View(0, 0, rows, width), y, opts...)
		if err != nil {
			return nil, fmt.Errorf("nested: stage %d: %w", s, err)
		}
		stages = append(stages, Stage{model, inputs[:width]})
		mat.Copy(wide.View(0, columns, rows, 1), mat.Column(y))
	}
	return NewChain(stages...)
}

// Stages returns the stages, whose models can be saved, and joined again by NewChain.
func (c *Chain) Stages() []Stage {
	stages := slices.Clone(c.stages)
	for s := range stages {
		stages[s].Inputs = slices.Clone(stages[s].Inputs)
	}
	return stages
}

// Predict returns the last stage's output at each row of x. A stage passes on the
// mean and variance of its function as a Gaussian; its noise counts as an error of
// measurement, which the next code never sees.
func (c *Chain) Predict(ctx context.Context, x *mat.Dense) ([]gpr.Prediction, error) {
	if err := check.Matrix("x", x, c.columns); err != nil {
		return nil, check.From("nested", err)
	}
	rows, _ := x.Dims()
	out := make([]gpr.Prediction, rows)
	for s, stage := range c.stages {
		mean, variance := make([]float64, len(stage.Inputs)), make([]float64, len(stage.Inputs))
		for i := range out {
			for j, input := range stage.Inputs {
				if input == Previous {
					mean[j], variance[j] = out[i].Mean, out[i].Variance
				} else {
					mean[j] = x.At(i, input)
				}
			}
			var err error
			if out[i], err = c.models[s].PredictAt(ctx, mean, variance); err != nil {
				return nil, fmt.Errorf("nested: stage %d at x[%d]: %w", s, i, err)
			}
		}
	}
	return out, nil
}
