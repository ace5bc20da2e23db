package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

const showHelp = `Usage: krige show MODEL [flags]

Show prints what fit printed when it learned the model.

Examples:
  krige show model.krige
  krige show model.krige -plot model.svg
`

func showCommand(flags *flag.FlagSet) func(files []string) error {
	picture, parts, memory := plotFlag(flags), partsFlag(flags), memoryFlag(flags)
	return func(files []string) error {
		if err := checkOutputs(files, "-", *picture, *parts); err != nil {
			return err
		}
		m, err := loadModel(files[0], *memory)
		if err != nil {
			return err
		}
		return m.present(os.Stdout, *picture, *parts)
	}
}

// present describes the model, and draws it, or its parts, if those name a file.
func (m *model) present(w io.Writer, picture, parts string) error {
	status.set("leaving rows out")
	var verdict string
	t, err := m.leaveOut()
	if rows, _ := m.Dims(); err == nil {
		verdict = t.describe(rows, m.Inputs[max(slices.IndexFunc(m.Inputs, isDate), 0)])
	} else {
		verdict = "No rows could be left out: " + inFlags(err).Error()
		t = new(trial)
	}
	text := fmt.Sprintf("Predicts %q from\n%s\n%s\n\n%s%s\n", m.Target, m.describeInputs(), m.Model, m.describeScales(), verdict)
	status.set("")
	if _, err := io.WriteString(w, text); err != nil {
		return err
	}
	if parts != "" {
		figure, err := m.drawParts()
		if err == nil {
			err = savePicture(parts, figure)
		}
		if err != nil {
			return err
		}
	}
	if picture == "" {
		return nil
	}
	if len(t.Observed) == 0 && len(m.Inputs) > 2 {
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
