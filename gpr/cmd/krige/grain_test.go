package main

import (
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func TestTurnedLengthsAreNotCalledThoseOfTheInputs(t *testing.T) {
	for text, want := range map[string]string{
		"columns(rotate(rbf(3, 1), angle=30), 0, 1)":  `3 along the grain and 1 across it; the grain runs at 30° from "column1" towards "column2"`,
		"columns(rotate(rq(1, 3), angle=-100), 2, 0)": `3 along the grain and 1 across it; the grain runs at 170° from "column3" towards "column1"`,
		// A quarter turn exchanges two lengths, which are then in units of the scales.
		"rbf(7) + rotate(rbf(1, 2, 3), angle=90, scale=[10, 100, 1])": `"column3" 7 rbf#2.length "column1" 20 rbf#2.length "column2" 100 rbf#2.length "column3" 3 rotate`,
		"rotate(rbf(2), angle=30)":                                    `"column1", "column2", "column3" 2`,
		"columns(globe(rotate(rbf(1, 2, 3), angle=30)), 0, 1)":        `"column1", "column2" 1 to 3`,
		"rotate(rbf())": "",
	} {
		learned := must(gpr.New(mat.New(1, 3), []float64{0}, must(kernel.Parse(text)), 1))
		m := must(newModel(learned, metadata{Schema: table.Plain(3, 1)}, nil))
		if got := strings.Join(strings.Fields(m.describeScales()), " "); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
