package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

func init() { suites["forecast"] = forecasts }

// A history is one series: what is learned from, and what follows.
type history struct{ past, future []float64 }

// readHistories takes rows of series, t, test and y, in the order of time.
func readHistories(path string) (all []history) {
	name := ""
	for _, row := range must(csv.NewReader(bytes.NewReader(must(os.ReadFile(path)))).ReadAll())[1:] {
		if row[0] != name {
			name = row[0]
			all = append(all, history{})
		}
		h, y := &all[len(all)-1], must(strconv.ParseFloat(row[3], 64))
		if row[2] == "0" {
			h.past = append(h.past, y)
		} else {
			h.future = append(h.future, y)
		}
	}
	return all
}

// forecasts scores every method on both halves of each file. Search's priors were set on the
// series in odd places alone. Each method has one thread.
func forecasts() {
	if *tableFolder == "" {
		fmt.Fprintln(os.Stderr, "peers: forecast needs -data")
		return
	}
	for _, set := range []struct {
		name   string
		season int
		peers  []string
	}{
		{"m3_monthly", 12, []string{"AutoETS", "AutoTheta"}},
		{"m3_quarterly", 4, []string{"AutoETS", "AutoTheta"}},
		{"tourism_monthly", 12, []string{"AutoETS", "AutoTheta"}},
		{"m4_hourly", 24, []string{"MSTL", "MSTL with a week"}},
	} {
		if !wanted("forecast " + set.name) {
			continue
		}
		all := readHistories(filepath.Join(*tableFolder, "series", set.name+".csv"))
		t := newTable("Forecasts of "+set.name, "Method", "MASE", "Odd series", "Even series", "MSIS", "In the 95% interval", "Milliseconds a series")
		report := func(method string, r result) {
			mase, msis, coverage := scoreForecasts(all, set.season, r.answer)
			odd, even := float64((len(all)+1)/2), float64(len(all)/2)
			t.row(method, fmt.Sprintf("%.3f", (mase[0]+mase[1])/(odd+even)), fmt.Sprintf("%.3f", mase[0]/odd), fmt.Sprintf("%.3f", mase[1]/even),
				digits(msis), percent(coverage), millis(r.seconds/(odd+even)))
		}
		report("Search", searchForecasts(all, gpr.WithSeasons(float64(set.season))))
		report("Search, with no season given", searchForecasts(all))
		var y, lengths []float64
		for _, h := range all {
			y = append(y, h.past...)
			lengths = append(lengths, float64(len(h.past)))
		}
		for _, model := range set.peers {
			j := withArrays(map[string]*mat.Dense{"y": mat.Column(y), "lengths": mat.Column(lengths)})
			j.Numbers = map[string]float64{"season": float64(set.season), "horizon": float64(len(all[0].future))}
			j.Text = map[string]string{"model": model}
			report(model, peer{model, "forecast", "forecast.in_statsforecast"}.once(j))
		}
	}
}

// searchForecasts answers as forecast.py does.
func searchForecasts(all []history, opts ...gpr.Option) (r result) {
	start := time.Now()
	for _, h := range all {
		times := make([]float64, len(h.past)+len(h.future))
		for i := range times {
			times[i] = float64(i)
		}
		m := must(gpr.Search(context.Background(), mat.Column(times[:len(h.past)]), h.past, append(opts, gpr.WithWorkers(1))...))
		for _, p := range must(m.Predict(mat.Column(times[len(h.past):]))) {
			low, high := p.Interval(0.95)
			r.answer = append(r.answer, p.Mean, low, high)
		}
	}
	r.seconds = time.Since(start).Seconds()
	return r
}

// scoreForecasts returns the sum of the MASE over the series in odd places and in even ones, and
// the means of the MSIS and of the coverage. Both errors are over that of repeating the last season.
func scoreForecasts(all []history, season int, answer []float64) (mase [2]float64, msis, coverage float64) {
	const penalty = 2 / 0.05 // for missing a 95% interval
	for i, h := range all {
		scale := 0.0
		for t, y := range h.past[season:] {
			scale += math.Abs(y-h.past[t]) / float64(len(h.past)-season)
		}
		steps := float64(len(h.future))
		for _, y := range h.future {
			mean, low, high := answer[0], answer[1], answer[2]
			answer = answer[3:]
			outside := max(low-y, y-high, 0)
			mase[i%2] += math.Abs(y-mean) / scale / steps
			msis += (high - low + penalty*outside) / scale / steps / float64(len(all))
			if outside == 0 {
				coverage += 1 / steps / float64(len(all))
			}
		}
	}
	return mase, msis, coverage
}
