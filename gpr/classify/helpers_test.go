package classify

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var background = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

func parse(text string) kernel.Kernel { return must(kernel.Parse(text)) }

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s: got %v, want %v ± %.3g", what, got, want, tol)
	}
}

func nearAll(t *testing.T, what string, got, want *mat.Dense, tol float64) {
	t.Helper()
	rows, _ := want.Dims()
	for i := range rows {
		for j, v := range want.Row(i) {
			near(t, what, got.At(i, j), v, tol)
		}
	}
}

func wantErrors(t *testing.T, errs map[string]error) {
	t.Helper()
	for want, err := range errs {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

// sectors returns points about the origin, labelled by their angle in the first
// two columns plus noise of this sd.
func sectors(seed uint64, rows, cols, classes int, noise float64) (*mat.Dense, []int) {
	random, x, labels := rand.New(rand.NewPCG(seed, 0)), mat.New(rows, cols), make([]int, rows)
	for i := range rows {
		for j := range cols {
			x.Set(i, j, 2*random.Float64()-1)
		}
		angle := math.Atan2(x.At(i, 1), x.At(i, 0)) + noise*random.NormFloat64()
		labels[i] = int((angle/(2*math.Pi)+4)*float64(classes)) % classes
	}
	return x, labels
}

func logLoss(m *Model, x *mat.Dense, labels []int) (loss float64) {
	p := must(m.Probabilities(x))
	for i, label := range labels {
		loss -= math.Log(p.At(i, label)) / float64(len(labels))
	}
	return loss
}
