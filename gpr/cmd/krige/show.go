package main

import (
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
	trials, verdicts := m.judge()
	targets := m.Targets()
	text := fmt.Sprintf("Predicts %s from\n%s\n%s\n\n%s%s", table.List(targets, len(targets)), m.describeInputs(), m.process, m.describeScales()+m.describeCorrelations(), verdicts)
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
	return m.draw(picture, trials)
}

// judge returns a trial of each target, which is empty if it failed, and says how they went.
func (m *model) judge() (trials []*trial, text string) {
	time := m.Inputs[max(slices.IndexFunc(m.Inputs, isDate), 0)]
	for target, name := range m.Targets() {
		if m.single == nil {
			text += fmt.Sprintf("%q, output %d. ", name, target) // as the model's own summary numbers them
		}
		t, err := m.leaveOut(target)
		if err == nil {
			_, y := m.observed(target)
			text += t.describe(len(y), time) + "\n"
		} else {
			t = new(trial)
			text += "No rows could be left out: " + inFlags(err).Error() + "\n"
		}
		trials = append(trials, t)
	}
	return trials, text
}

func (m *model) describeInputs() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	shares, values := m.shares(), m.sites()
	for k, c := range m.Inputs {
		fmt.Fprintf(w, "  %s\t", strconv.Quote(c.Name))
		if len(m.Inputs) > 1 && slices.Max(shares) > 0 {
			fmt.Fprintf(w, "%3.0f%% of the effect\t", 100*shares[k])
		}
		switch {
		case c.Kind == table.Category:
			fmt.Fprintf(w, "categories %s\n", table.List(c.Categories, 8))
		case values[k] == nil:
			fmt.Fprintf(w, "%ss\n", c.Kind)
		default:
			fmt.Fprintf(w, "%ss from %s to %s\n", c.Kind, c.Format(slices.Min(values[k])), c.Format(slices.Max(values[k])))
		}
	}
	w.Flush() // a Builder cannot fail
	return text.String()
}
