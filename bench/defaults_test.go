package bench_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/krige-go/krige/bench/tables"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

var (
	firstSeed = flag.Uint64("first-seed", 1000, "of BenchmarkDefaults; the defaults were tuned on those under 100")
	restarts  = flag.Int("restarts", 0, "also compare each Fit of BenchmarkDefaults with the best of this many")
)

// A tally adds up how the defaults did on some tables.
type tally struct {
	tables, coverage, short, logError, logDensity float64
	catastrophes, nearby, missed                  float64
}

// errorOverTheMeans returns a model's RMSE on some rows, over that of the mean of y.
func errorOverTheMeans(m *gpr.Model, rows tables.Rows) (ratio float64, scores gpr.Scores) {
	_, y := m.Data()
	mean, squares := 0.0, 0.0
	for _, v := range y {
		mean += v / float64(len(y))
	}
	for _, v := range rows.Y {
		squares += (v - mean) * (v - mean) / float64(len(rows.Y))
	}
	scores = must(gpr.Score(must(m.Predict(rows.X)), rows.Y))
	if squares == 0 && scores.RMSE == 0 { // every y is the same
		return 1, scores
	}
	return scores.RMSE / math.Sqrt(squares), scores
}

func (t *tally) add(m *gpr.Model, table tables.Table) {
	inside, scores := errorOverTheMeans(m, table.Inside)
	near, _ := errorOverTheMeans(m, table.Near)
	low, high := slices.Min(table.Train.Y), slices.Max(table.Train.Y)
	absurd := false
	for _, rows := range []tables.Rows{table.Inside, table.Near, table.Beyond} {
		means := must(m.Mean(nil, rows.X))
		absurd = absurd || high > low && max(slices.Max(means)-low, high-slices.Min(means)) > 100*(high-low)
	}
	count := func(happened bool) float64 {
		if happened {
			return 1
		}
		return 0
	}
	t.tables++
	t.coverage += scores.Coverage
	t.short += count(scores.Coverage < 0.85)
	t.logError += math.Log(inside)
	t.logDensity += max(scores.LogDensity, -10) // so that one table cannot decide it
	t.catastrophes += count(inside > 2 || absurd)
	t.nearby += count(near > 2)
}

// BenchmarkDefaults learns 2016 generated tables of 24 kinds with no options; run it with
// -benchtime 1x. A catastrophe is an error among the inputs of over twice that of y's mean, or a
// mean of over 100 ranges of y within one range of them. Such errors just outside are counted apart.
func BenchmarkDefaults(b *testing.B) {
	for _, name := range []string{"Fit", "Search"} {
		learn := map[string]learnCall{"Fit": gpr.Fit, "Search": gpr.Search}[name]
		for _, size := range [][2]int{{10, 20}, {20, 20}, {50, 20}, {100, 16}, {300, 6}, {1000, 2}} {
			rows, seeds := size[0], uint64(size[1])
			b.Run(fmt.Sprintf("%s/n=%d", name, rows), func(b *testing.B) {
				var t tally
				var spent time.Duration
				for kind := range tables.Kinds() {
					for seed := range seeds {
						table := tables.New(kind, rows, *firstSeed+seed)
						start := time.Now()
						m := must(learn(context.Background(), table.Train.X, table.Train.Y))
						spent += time.Since(start)
						t.add(m, table)
						if *restarts > 0 && name == "Fit" {
							best := must(learn(context.Background(), table.Train.X, table.Train.Y, gpr.WithRestarts(*restarts, 1)))
							if best.LogLikelihood() > m.LogLikelihood()+3 {
								t.missed++
							}
						}
					}
				}
				b.ReportMetric(float64(spent)/t.tables, "ns/op")
				b.ReportMetric(t.tables, "tables")
				b.ReportMetric(100*t.coverage/t.tables, "%covered")
				b.ReportMetric(100*t.short/t.tables, "%under85")
				b.ReportMetric(math.Exp(t.logError/t.tables), "error/mean's")
				b.ReportMetric(t.logDensity/t.tables, "log-density")
				b.ReportMetric(t.catastrophes, "catastrophes")
				b.ReportMetric(t.nearby, "just-outside")
				b.ReportMetric(t.missed, "missed-optima")
			})
		}
	}
}

type learnCall = func(context.Context, *mat.Dense, []float64, ...gpr.Option) (*gpr.Model, error)
