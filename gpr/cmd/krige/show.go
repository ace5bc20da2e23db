package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/data"
)

const showHelp = `Usage: krige show MODEL [flags]

Show prints what fit printed when it learned the model.

Examples:
  krige show model.krige
  krige show model.krige -plot model.svg
`

func showCommand(flags *flag.FlagSet) func(files []string) error {
	picture, memory := plotFlag(flags), memoryFlag(flags)
	return func(files []string) error {
		if err := checkOutputs(files, "-", *picture); err != nil {
			return err
		}
		m, err := loadModel(files[0], *memory)
		if err != nil {
			return err
		}
		return m.present(os.Stdout, *picture)
	}
}

// A trial is predictions of rows that were left out, and what was observed there.
type trial struct {
	how         string
	predictions []gpr.Prediction
	observed    []float64
}

// leaveOut tests the model on each row in turn, or where the solver cannot do
// that, on a sample of them together.
func (m *model) leaveOut() (trial, error) {
	const sample, foldShare = 96, 5 // two of the iterative solver's blocks, but one row in five at most
	x, y := m.Data()
	each, err := m.LeaveOneOut()
	if !errors.Is(err, errors.ErrUnsupported) || m.Report().WarpWidth != 0 || len(y) < 2*foldShare {
		return trial{"Leaving out each row in turn", each, y}, err
	}
	solver, err := parseSolver(m.Report().Solver)
	if err != nil {
		return trial{}, err
	}
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(y))
	n := min(sample, len(y)/foldShare)
	left, kept := order[:n], order[n:]
	opts := append(slices.Clip(m.opts), solver, gpr.WithMean(gpr.ConstantMean()))
	rest, err := gpr.New(data.Gather(x, kept), data.Pick(y, kept), m.Kernel(), m.NoiseVariance(), opts...)
	if err != nil {
		return trial{}, err
	}
	predictions, err := rest.Predict(data.Gather(x, left))
	return trial{fmt.Sprintf("Leaving out %d rows", n), predictions, data.Pick(y, left)}, err
}

// present describes the model, and draws it if picture names a file.
func (m *model) present(w io.Writer, picture string) error {
	status.set("leaving rows out")
	t, err := m.leaveOut()
	var scores gpr.Scores
	if err == nil {
		scores, err = gpr.Score(t.predictions, t.observed)
	}
	verdict := fmt.Sprintf("%s: RMSE %.4g, %.0f%% inside the 95%% interval, mean log density %.3f", t.how, scores.RMSE, 100*scores.Coverage, scores.LogDensity)
	if err != nil {
		verdict = "No rows could be left out: " + inFlags(err).Error()
		t = trial{}
	}
	text := fmt.Sprintf("Predicts %q from\n%s\n%s\n\n%s%s\n", m.Target, m.describeInputs(), m.Model, m.describeScales(), verdict)
	status.set("")
	if _, err := io.WriteString(w, text); err != nil || picture == "" {
		return err
	}
	if len(t.observed) == 0 && len(m.Inputs) > 2 {
		return errors.New("the picture needs rows that were left out")
	}
	return m.draw(picture, t)
}

func (m *model) describeInputs() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	x, y := m.Data()
	shares := m.shares()
	var values [][]float64
	if len(y) > 0 {
		values = decode(m.Inputs, x)
	}
	for k, c := range m.Inputs {
		fmt.Fprintf(w, "  %s\t", strconv.Quote(c.Name))
		if len(m.Inputs) > 1 && slices.Max(shares) > 0 {
			fmt.Fprintf(w, "%3.0f%% of the effect\t", 100*shares[k])
		}
		switch {
		case c.Kind == table.Category:
			fmt.Fprintf(w, "categories %s\n", table.List(c.Categories, 8))
		case values == nil:
			fmt.Fprintf(w, "%ss\n", c.Kind)
		default:
			fmt.Fprintf(w, "%ss from %s to %s\n", c.Kind, c.Format(slices.Min(values[k])), c.Format(slices.Max(values[k])))
		}
	}
	w.Flush() // a Builder cannot fail
	return text.String()
}
