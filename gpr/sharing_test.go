package gpr_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/gpr/functional"
	"github.com/krige-go/krige/gpr/latent"
	"github.com/krige-go/krige/gpr/nested"
	"github.com/krige-go/krige/gpr/robust"
	"github.com/krige-go/krige/kernel"
)

// Each model's first call is made by all the goroutines at once.
func TestGoroutinesShareAModelOfEveryPackage(t *testing.T) {
	const rows = 30
	x, y := table(1, rows, 2)
	labels, curves := make([]int, rows), make(functional.Curves, rows)
	for i := range rows {
		labels[i], curves[i] = i%3, x.Row(i)
	}
	k, in := kernel.RBF(0.5), functional.Inputs{Curves: []functional.Curves{curves}}
	m := must(gpr.New(x, y, k, 0.1))
	var file bytes.Buffer
	means, term := must(gpr.LoadMeans(must(&file, m.Save(&file)))), must(m.Term(0))
	classifier, embedding := must(classify.New(x, labels, k)), must(latent.New(x, x, k, 0.1))
	uncertain, trimmed := must(nested.NewUncertain(m)), must(robust.Fit(background, x, y))
	onCurves, path := must(functional.Fit(background, in, y)), must(m.SampleFunc(rand.NewPCG(1, 1)))
	ask := func() []any {
		return []any{
			must(means.Mean(nil, x)), must(term.Predict(x)), must(path(x.Row(0))), must(classifier.Probabilities(x)),
			must(embedding.Place(background, x.View(0, 0, 2, 2))), must(embedding.Reconstruct(x)),
			must(uncertain.PredictAt(background, x.Row(0), x.Row(1))), must(trimmed.Predict(x)), must(onCurves.Predict(in)),
		}
	}
	var wg sync.WaitGroup
	answers := make([][]any, 8)
	for i := range answers {
		wg.Add(1)
		go func() { defer wg.Done(); answers[i] = ask() }()
	}
	wg.Wait()
	for i, got := range answers {
		if !reflect.DeepEqual(got, ask()) {
			t.Errorf("goroutine %d got other answers than a lone caller", i)
		}
	}
}
