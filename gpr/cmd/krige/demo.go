package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/mat"
)

const demoHelp = `Usage: krige demo [flags]

Demo learns the monthly Mauna Loa CO2 record before 1992, forecasts the ten years
after, and scores the forecast against what was measured.

Examples:
  krige demo -plot co2.svg
  krige demo -data > co2.csv
`

//go:embed co2.csv
var maunaLoa string

func demoCommand(flags *flag.FlagSet) func([]string) error {
	picture := plotFlag(flags)
	dump := flags.Bool("data", false, "only print the record as CSV, to try the other commands on")
	return func([]string) error {
		if *dump {
			_, err := fmt.Print(maunaLoa)
			return err
		}
		if err := checkOutputs(nil, "-", *picture); err != nil {
			return err
		}
		return demo(*picture)
	}
}

func demo(picture string) error {
	data, err := table.Learn(strings.NewReader(maunaLoa), table.Hints{}, table.Choice{}, note)
	if err != nil {
		return err
	}
	days := decode(data.Inputs, data.X)[0]
	ppm, _ := data.Y.Data()
	n, _ := slices.BinarySearch(days, table.Days(time.Date(1992, time.January, 1, 0, 0, 0, 0, time.UTC)))
	data.Target = "CO₂ (ppm)"
	status.set("learning")
	learned, err := lesson{}.learner(context.Background(), data, nil)(mat.Column(days[:n]), ppm[:n])
	if err != nil {
		return err
	}
	forecast, err := learned.Predict(mat.Column(days[n:]))
	if err != nil {
		return err
	}
	scores, err := gpr.Score(forecast, ppm[n:])
	if err != nil {
		return err
	}
	status.set("")
	_, err = fmt.Printf(`Monthly CO2 at Mauna Loa (Keeling and Whorf, Scripps Institution of Oceanography)

Learned from the %d months before 1992:
%v

Forecast of the %d months to 2001: RMSE %.2f ppm, %.0f%% inside the 95%% band
`, n, learned, len(forecast), scores.RMSE, 100*scores.Coverage)
	if err != nil || picture == "" {
		return err
	}
	m := &model{process: oneTarget{learned}, metadata: metadata{Schema: data.Schema}}
	figure := plot.New("CO₂ at Mauna Loa: learned before 1992, forecast to 2001", curveLayout)
	panel, err := m.drawCurve(figure, 0, usualLevel, days, ppm)
	if err != nil {
		return err
	}
	panel.Draw(plot.LaterDots, "measured later", days[n:], ppm[n:])
	return savePicture(picture, figure)
}
