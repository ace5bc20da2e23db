package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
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
}

// scales returns those of the kernel, in the order of its text.
func (m *model) scales() (scales []scale) {
	inputOf := inputOfEachColumn(m.Inputs)
	adapted, roles := kernel.Adapt(m.single.Kernel(), mat.New(1, m.Width()))
	for i, p := range kernel.Params(adapted) {
		if p.Value == 0 || p.Fixed && strings.HasPrefix(p.Name, "cosine") || roles[i].Kind != anatomy.Length && roles[i].Kind != anatomy.Period {
			continue
		}
		var s scale
		s.name, _, _ = strings.Cut(p.Name, "[")
		for _, j := range roles[i].Columns {
			s.inputs = append(s.inputs, inputOf[j])
		}
		s.inputs = slices.Compact(s.inputs)
		last := len(scales) - 1
		if last < 0 || scales[last].name != s.name || !slices.Equal(scales[last].inputs, s.inputs) {
			scales = append(scales, s)
			last++
		}
		scales[last].values = append(scales[last].values, p.Value)
	}
	return scales
}

// describeScales names the columns of the kernel's lengths and periods, and gives times a unit.
func (m *model) describeScales() string {
	const maxNames = 4 // keeps a shared length to a line
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range m.scales() {
		var names []string
		for _, k := range s.inputs {
			names = append(names, m.Inputs[k].Name)
		}
		size := fmt.Sprintf("%.4g", slices.Min(s.values))
		if len(s.values) > 1 {
			size += fmt.Sprintf(" to %.4g", slices.Max(s.values))
		} else if len(s.inputs) == 1 {
			size = formatSpan(m.Inputs[s.inputs[0]], s.values[0])
		} else if len(s.inputs) == 2 && m.Inputs[s.inputs[0]].Coordinate != "" {
			size += " km"
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", s.name, table.List(names, maxNames), size)
	}
	w.Flush() // a Builder cannot fail
	if text.Len() == 0 {
		return ""
	}
	return "The kernel's lengths and periods\n" + text.String() + "\n"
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
