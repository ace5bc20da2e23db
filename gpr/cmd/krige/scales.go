package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A scale is a length or a period of the kernel, along some of the inputs. One
// along a category has a value for each of its columns.
type scale struct {
	name   string
	inputs []int
	values []float64
	words  string // in place of the values
}

// withScale adds s to the last scale if that has the same name and inputs, and else after it.
func withScale(scales []scale, s scale) []scale {
	last := len(scales) - 1
	if last < 0 || scales[last].name != s.name || !slices.Equal(scales[last].inputs, s.inputs) {
		return append(scales, s)
	}
	scales[last].values = append(scales[last].values, s.values...)
	return scales
}

// scales returns those of the kernel, in the order of its text.
func (m *model) scales() (scales []scale) {
	inputOf := inputOfEachColumn(m.Inputs)
	adapted, roles := kernel.Adapt(m.single.Kernel(), mat.New(1, m.Width()))
	turns := rotations(m.single.Kernel(), inputOf)
	lengthName := "" // of the latest, which a rotation's angles follow
	for i, p := range kernel.Params(adapted) {
		name, _, _ := strings.Cut(p.Name, "[")
		kind := roles[i].Kind
		if kind == anatomy.Length {
			lengthName = name
		}
		if kind == anatomy.Angle && roles[i-1].Kind != anatomy.Angle {
			scales = m.turnScales(scales, lengthName, turns[0])
			turns = turns[1:]
		}
		if p.Value == 0 || p.Fixed && strings.HasPrefix(name, "cosine") || kind != anatomy.Length && kind != anatomy.Period {
			continue
		}
		inputs := slices.Compact(data.Pick(inputOf, roles[i].Columns))
		scales = withScale(scales, scale{name: name, inputs: inputs, values: []float64{p.Value}})
	}
	return scales
}

// turnScales replaces the lengths of this name, which are along the axes of r and so along no input.
func (m *model) turnScales(scales []scale, name string, r rotation) []scale {
	if !r.isTurned() {
		return scales
	}
	scales = slices.DeleteFunc(scales, func(s scale) bool { return s.name == name })
	if r.isGrain() {
		return append(scales, scale{name: name, inputs: r.inputs, words: m.describeGrain(r)})
	}
	for column, input := range r.inputs {
		scales = withScale(scales, scale{name: name, inputs: []int{input}, values: []float64{r.lengthAlong(column)}})
	}
	return append(scales, scale{name: "rotate", words: "the axes are turned, so each of those is with the other inputs held"})
}

// describeScales names the columns of the kernel's lengths and periods, and gives their units.
func (m *model) describeScales() string {
	const maxNames = 4 // keeps a shared length to a line
	if m.single == nil {
		return ""
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range m.scales() {
		var names []string
		for _, k := range s.inputs {
			names = append(names, m.Inputs[k].Name)
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", s.name, table.List(names, maxNames), m.formatScale(s))
	}
	w.Flush() // a Builder cannot fail
	if text.Len() == 0 {
		return ""
	}
	return "The kernel's lengths and periods\n" + text.String() + "\n"
}

func (m *model) formatScale(s scale) string {
	if s.words != "" {
		return s.words
	}
	size := fmt.Sprintf("%.4g", slices.Min(s.values))
	if len(s.values) > 1 {
		size += fmt.Sprintf(" to %.4g", slices.Max(s.values))
	} else if len(s.inputs) == 1 {
		size = formatSpan(m.Inputs[s.inputs[0]], s.values[0])
	}
	if len(s.inputs) == 2 && m.Inputs[s.inputs[0]].Coordinate != "" {
		size += " km"
	}
	return size
}

// formatDays uses the largest unit of which there are two.
func formatDays(days float64) string {
	hours := 24 * days
	switch {
	case days >= 1000: // where %g would soon take an exponent
		return fmt.Sprintf("%.0f days", days)
	case days >= 2:
		return fmt.Sprintf("%.4g days", days)
	case hours >= 2:
		return fmt.Sprintf("%.4g hours", hours)
	case 60*hours >= 2:
		return fmt.Sprintf("%.4g minutes", 60*hours)
	}
	return fmt.Sprintf("%.4g seconds", 60*60*hours)
}
