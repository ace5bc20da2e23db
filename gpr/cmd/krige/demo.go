package main

import (
	_ "embed"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/kernel"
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

// demoKernel is in years: a trend, a season that drifts, irregularities, and weather.
const demoKernel = "2500*rbf(50) + 4*rbf(100)*periodic(1, period=fixed(1)) + 0.25*rq(1, alpha=1) + 0.01*rbf(0.1)"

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
	years, ppm := decode(data.Inputs, data.X)[0], data.Y
	for i, days := range years {
		t := table.Time(days)
		years[i] = float64(t.Year()) + float64(t.Month()-1)/12
	}
	n, _ := slices.BinarySearch(years, 1992)
	k, err := kernel.Parse(demoKernel)
	if err != nil {
		return err
	}
	schema := table.Plain(1)
	schema.Inputs[0].Name, schema.Target = "year", "CO₂ (ppm)"
	m, err := lesson{kernel: k}.learn(&table.Data{Schema: schema, X: mat.Column(years[:n]), Y: ppm[:n]})
	if err != nil {
		return err
	}
	forecast, err := m.Predict(mat.Column(years[n:]))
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
`, n, m.Model, len(forecast), scores.RMSE, 100*scores.Coverage)
	if err != nil || picture == "" {
		return err
	}
	figure, panel, err := m.drawCurve("CO₂ at Mauna Loa: learned before 1992, forecast to 2001", 0.95, years, ppm)
	if err != nil {
		return err
	}
	panel.Draw(plot.LaterDots, "measured later", years[n:], ppm[n:])
	return savePicture(picture, figure)
}
