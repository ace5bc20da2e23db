package bayesopt_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/bayesopt"
)

func countRepeats(trials []bayesopt.Trial) (repeats int) {
	for i, trial := range trials {
		if slices.ContainsFunc(trials[:i], func(old bayesopt.Trial) bool { return slices.Equal(old.X, trial.X) }) {
			repeats++
		}
	}
	return repeats
}

func TestTheRecommendationOwesLittleToLuck(t *testing.T) {
	const runs, noise = 20, 1.0
	var bias, missed, width, regret, luckyRegret float64
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 99))
		o := drive(must(bayesopt.New(plane, bayesopt.WithSeed(seed))), 40, 1, func(x []float64) []float64 {
			return []float64{bowl(x) + noise*random.NormFloat64()}
		})
		best, _ := o.Best()
		truth, expected := bowl(best.X), best.Expected[0]
		bias += (expected.Mean - truth) / runs
		width += (expected.High - expected.Low) / runs
		if !(expected.Low < truth && truth < expected.High) {
			missed++
		}
		luckiest := slices.MinFunc(o.Trials(), func(a, b bayesopt.Trial) int { return int(math.Copysign(1, a.Value-b.Value)) })
		regret += truth
		luckyRegret += bowl(luckiest.X)
		if predicted := must(o.Predict(background, best.X))[0]; predicted != expected {
			t.Errorf("Predict gives %v, and Best %v", predicted, expected)
		}
	}
	below(t, "the bias", math.Abs(bias), noise/4) // that of the lowest value is about twice the noise
	below(t, "the count of intervals that miss", missed, 4)
	below(t, "the mean width of an interval", width, 2*noise)
	below(t, "the regret over that of the lowest value", regret/luckyRegret, 0.5)
}

func TestRepeatsGoToTheClosestRivals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	means := []float64{3, 0.1, 2, 0, 4}
	o := must(bayesopt.New(space{bayesopt.Categorical("choice", len(means))}))
	measure := func(x []float64) { must(0, o.Tell(x, means[int(x[0])]+random.NormFloat64()/4, nil)) }
	measure([]float64{0})
	measure([]float64{0}) // that shows the noise
	calls := make([]int, len(means))
	for range 200 {
		x, err := o.Ask(background)
		if errors.Is(err, bayesopt.ErrExhausted) {
			break
		}
		measure(must(x, err))
		calls[int(x[0])]++
	}
	lead := 0.0 // of choice 3 over choice 1, in the means of their measurements
	for _, trial := range o.Trials() {
		switch trial.X[0] {
		case 1:
			lead += trial.Value / float64(calls[1])
		case 3:
			lead -= trial.Value / float64(calls[3])
		}
	}
	best, _ := o.Best()
	if len(o.Trials()) > 200 || min(calls[1], calls[3]) < 3 || max(calls[0], calls[2], calls[4]) > 2 || best.X[0] != 2+math.Copysign(1, lead) {
		t.Errorf("chose %v after %v calls of each", best.X, calls)
	}
}

func TestARuggedFunctionIsNotTakenForNoise(t *testing.T) {
	o := drive(must(bayesopt.New(plane)), 50, 1, func(x []float64) []float64 {
		return []float64{bowl(x) + math.Sin(1e6*x[0]*x[1])}
	})
	best, _ := o.Best()
	if slices.ContainsFunc(o.Trials(), func(other bayesopt.Trial) bool { return other.Value < best.Value }) {
		t.Errorf("%+v is not the lowest", best)
	}
	if repeats := countRepeats(o.Trials()); repeats != 2 {
		t.Errorf("%d repeats, want 2", repeats)
	}
}

func TestEstimatesAreUnboundedUntilValuesDiffer(t *testing.T) {
	o := must(bayesopt.New(plane))
	must(0, o.Tell([]float64{1, 1}, 7, nil))
	want := bayesopt.Estimate{Mean: 7, Low: math.Inf(-1), High: math.Inf(1)}
	if got := must(o.Predict(background, []float64{2, 2}))[0]; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBestOutlastsTheMemoryLimit(t *testing.T) {
	o := must(bayesopt.New(plane, bayesopt.WithMemoryLimit(1), bayesopt.WithConstraints(0)))
	must(0, o.Tell([]float64{1, 1}, 7, nil, -1))
	must(0, o.Tell([]float64{2, 2}, 3, nil, 1))
	_, err := o.Front(background)
	if best, _ := o.Best(); best.Value != 7 || err == nil {
		t.Errorf("got %+v, and from Front %v", best, err)
	}
}
