package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

var (
	retime     = flag.Bool("retime", false, "accuracy: run scikit-learn again, even if it is in the cache")
	splitCount = flag.Int("splits", 3, "accuracy: the `number` of random splits of each table")
)

func init() { suites["accuracy"] = accuracy }

// A dataset has its target in the last column. A split trains on a share of its rows.
type dataset struct {
	name  string
	rows  [][]float64
	share float64
}

// An outcome is how a method did on one split. Its time includes predicting.
type outcome struct {
	gpr.Scores
	seconds float64
}

// A contest holds the outcomes of these methods on one split.
type contest struct {
	sklearn, botorch, fit, search outcome
	tested                        float64 // rows
}

// accuracy scores Fit, Search and two peers on the same random splits.
func accuracy() {
	var given, distinct []dataset
	if *tableFolder != "" {
		for _, path := range must(filepath.Glob(filepath.Join(*tableFolder, "*.train.csv"))) {
			d := readDataset(path[:len(path)-len(".train.csv")])
			given, distinct = append(given, d), append(distinct, d.withoutRepeats())
		}
	}
	done := map[string][]contest{}
	compareOn("Tables as given", given, done)
	compareOn("Tables without repeated rows", distinct, done)
	compareOn("Generated tables", generatedDatasets(), done)
}

func compareOn(title string, datasets []dataset, done map[string][]contest) {
	t := newTable(title+": RMSE / mean log density / seconds", "Table", "scikit-learn", "BoTorch", "Fit", "Search")
	var all [][]contest
	for _, d := range datasets {
		if !wanted("accuracy " + d.name) {
			continue
		}
		for seed := len(done[d.name]); seed < *splitCount; seed++ {
			done[d.name] = append(done[d.name], d.split(uint64(seed)).contest())
		}
		all = append(all, done[d.name])
		m := averaged(done[d.name])
		t.row(d.name, m.sklearn.String(), m.botorch.String(), m.fit.String(), m.search.String())
	}
	if len(all) == 0 {
		return
	}
	t = newTable(title+": against the better peer on each", "Call", "RMSE ratio, geometric mean", "Worst",
		"Log density gained", "95% coverage", "Speed against scikit-learn")
	t.row(summary("Fit", all, func(c contest) outcome { return c.fit })...)
	t.row(summary("Search", all, func(c contest) outcome { return c.search })...)
}

func summary(name string, all [][]contest, ours func(contest) outcome) []string {
	var logRatio, worst, gain, logSpeed, covered, tested float64
	count := float64(len(all))
	for _, splits := range all {
		c := averaged(splits)
		ratio := ours(c).RMSE / min(c.sklearn.RMSE, c.botorch.RMSE)
		logRatio, worst = logRatio+math.Log(ratio)/count, max(worst, ratio)
		gain += (ours(c).LogDensity - max(c.sklearn.LogDensity, c.botorch.LogDensity)) / count
		logSpeed += math.Log(c.sklearn.seconds/ours(c).seconds) / count
		covered, tested = covered+ours(c).Coverage*c.tested, tested+c.tested
	}
	return []string{name, fmt.Sprintf("%.3f", math.Exp(logRatio)), fmt.Sprintf("%.2f", worst), fmt.Sprintf("%+.3f", gain),
		fmt.Sprintf("%.1f%%", 100*covered/tested), times(math.Exp(logSpeed))}
}

// averaged returns the mean over one table's splits.
func averaged(splits []contest) contest {
	mean, count := contest{tested: splits[0].tested}, float64(len(splits))
	add := func(sum *outcome, o outcome) {
		sum.RMSE += o.RMSE / count
		sum.LogDensity += o.LogDensity / count
		sum.Coverage += o.Coverage / count
		sum.seconds += o.seconds / count
	}
	for _, c := range splits {
		add(&mean.sklearn, c.sklearn)
		add(&mean.botorch, c.botorch)
		add(&mean.fit, c.fit)
		add(&mean.search, c.search)
	}
	return mean
}

func (o outcome) String() string {
	return fmt.Sprintf("%s / %.2f / %s", digits(o.RMSE), o.LogDensity, digits(o.seconds))
}

// A split is rows to learn from, and rows to predict.
type split struct {
	x, at    *mat.Dense
	y, truth []float64
}

func newSplit(train, test [][]float64) (s split) {
	s.x, s.y = partTarget(train)
	s.at, s.truth = partTarget(test)
	return s
}

// partTarget parts the last column from the others.
func partTarget(rows [][]float64) (*mat.Dense, []float64) {
	x, y := mat.New(len(rows), len(rows[0])-1), make([]float64, len(rows))
	for i, row := range rows {
		y[i] = row[copy(x.Row(i), row)]
	}
	return x, y
}

func (d dataset) split(seed uint64) split {
	var rows [][]float64
	for _, i := range rand.New(rand.NewPCG(seed, 4)).Perm(len(d.rows)) {
		rows = append(rows, d.rows[i])
	}
	train := int(math.Round(d.share * float64(len(rows))))
	return newSplit(rows[:train], rows[train:])
}

func (s split) job() job {
	return withArrays(map[string]*mat.Dense{"x": s.x, "y": mat.Column(s.y), "at": s.at})
}

func (s split) contest() contest {
	return contest{
		sklearn: s.byPeer(peer{"scikit-learn", "openblas", "accuracy.tuned_sklearn"}, *retime),
		botorch: s.byPeer(peer{"BoTorch", "mkl", "accuracy.botorch"}, false),
		fit:     s.byKrige(gpr.Fit),
		search:  s.byKrige(gpr.Search),
		tested:  float64(len(s.truth)),
	}
}

func (s split) byKrige(learn func(context.Context, *mat.Dense, []float64, ...gpr.Option) (*gpr.Model, error)) outcome {
	start := time.Now()
	predictions := must(must(learn(context.Background(), s.x, s.y)).Predict(s.at))
	seconds := time.Since(start).Seconds()
	return outcome{must(gpr.Score(predictions, s.truth)), seconds}
}

func (s split) byPeer(p peer, again bool) outcome {
	seconds, answer := s.answerOf(p, again)
	predictions := make([]gpr.Prediction, len(s.truth))
	for i := range predictions {
		predictions[i] = gpr.Prediction{Mean: answer[i], Variance: answer[len(predictions)+i]}
	}
	return outcome{must(gpr.Score(predictions, s.truth)), seconds}
}

// answerOf runs the peer, unless the cache has its answer for exactly this data.
func (s split) answerOf(p peer, again bool) (seconds float64, answer []float64) {
	var kept struct {
		Seconds float64
		Answer  []float64
	}
	sum := sha256.Sum256(fmt.Append(nil, values(s.x), s.y, values(s.at)))
	path := filepath.Join(*cacheFolder, fmt.Sprintf("%s-%x.json", p.name, sum[:8]))
	if text, err := os.ReadFile(path); err == nil && *cacheFolder != "" && !again {
		check(json.Unmarshal(text, &kept))
		return kept.Seconds, kept.Answer
	}
	r := p.once(s.job())
	if kept.Seconds, kept.Answer = r.seconds, r.answer; *cacheFolder != "" {
		check(os.MkdirAll(*cacheFolder, 0o777))
		check(os.WriteFile(path, must(json.Marshal(kept)), 0o666))
	}
	return r.seconds, r.answer
}

// readDataset pools a table's two files, and keeps the share that the first had.
func readDataset(stem string) dataset {
	train, test := readRows(stem+".train.csv"), readRows(stem+".test.csv")
	return dataset{filepath.Base(stem), slices.Concat(train, test), float64(len(train)) / float64(len(train)+len(test))}
}

func (d dataset) withoutRepeats() dataset {
	rows := slices.CompactFunc(slices.SortedFunc(slices.Values(d.rows), slices.Compare), slices.Equal)
	if len(rows) < len(d.rows) {
		d.name, d.rows = d.name+", distinct", rows
	}
	return d
}

// generatedDatasets returns tables with 500 rows to test on. A formula takes a
// uniform point, which it may restate in raw units, and a normal draw.
func generatedDatasets() []dataset {
	generate := func(name string, train, cols int, formula func(u []float64, e float64) float64) dataset {
		random, points := rand.New(rand.NewPCG(uint64(train), 5)), uniform(uint64(train), train+500, cols)
		d := dataset{name: name, share: float64(train) / float64(train+500)}
		for i := range train + 500 {
			u := slices.Clone(points.Row(i))
			y := formula(u, random.NormFloat64())
			d.rows = append(d.rows, append(u, y))
		}
		return d
	}
	return []dataset{
		generate("irrelevant columns", 250, 15, func(u []float64, e float64) float64 { // Friedman's first
			return 10*math.Sin(math.Pi*u[0]*u[1]) + 20*(u[2]-0.5)*(u[2]-0.5) + 10*u[3] + 5*u[4] + e
		}),
		generate("skewed target", 300, 4, func(u []float64, e float64) float64 {
			return 1000 * math.Exp(2*u[0]+math.Sin(5*u[1])+2*u[2]*u[3]+0.15*e)
		}),
		generate("skewed columns", 200, 4, func(u []float64, e float64) float64 {
			y := math.Sin(4*u[0]) + 2*u[1]*u[2] + 0.05*e
			u[0], u[1] = math.Exp(5*u[0]), 1e6*math.Exp(4*u[1])
			return y
		}),
		generate("few rows", 25, 3, func(u []float64, e float64) float64 {
			return 50 + 8*math.Sin(3*u[0]) + 5*u[1]*u[1] + 0.5*e
		}),
		generate("no noise", 120, 4, func(u []float64, _ float64) float64 { // Friedman's second: an impedance
			u[0], u[1], u[3] = 100*u[0], 2*math.Pi*(20+260*u[1]), 1+10*u[3]
			return math.Hypot(u[0], u[1]*u[2]-1/(u[1]*u[3]))
		}),
		generate("kinks", 350, 5, func(u []float64, e float64) float64 {
			return 4*math.Abs(u[0]-0.4) + 3*max(u[1], u[2]) + math.Tanh(30*(u[3]-0.5)) + 0.1*e
		}),
	}
}
