package classify

import (
	"bytes"
	_ "embed"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func saved(m interface{ Save(io.Writer) error }) *bytes.Buffer {
	var file bytes.Buffer
	must(0, m.Save(&file))
	return &file
}

func TestALoadedModelHasTheSameBits(t *testing.T) {
	for _, classes := range []int{2, 3} {
		x, labels := sectors(10, 30, 2, classes, 0.2)
		for i := range labels {
			labels[i] += math.MaxInt - 2
		}
		own := evalOnly(func(x, y []float64) float64 { return x[0]*y[0] + x[1]*y[1] })
		for _, m := range []*Model{must(Fit(background, x, labels)), must(New(x, labels, kernel.Named("own", own)))} {
			loaded := must(Load(saved(m), gpr.WithNamedKernel("own", own)))
			nearAll(t, "a probability", must(loaded.Probabilities(x)), must(m.Probabilities(x)), 0)
			if !slices.Equal(loaded.Classes(), m.Classes()) || !reflect.DeepEqual(loaded.Report(), m.Report()) {
				t.Errorf("got %v and %+v, want %v and %+v", loaded.Classes(), loaded.Report(), m.Classes(), m.Report())
			}
		}
	}
}

// firstFile was saved by the first version. It must always load.
//
//go:embed testdata/v1.krige
var firstFile []byte

func TestTheFirstFileStillLoads(t *testing.T) {
	m := must(Load(bytes.NewReader(firstFile)))
	got := must(m.Probabilities(mat.FromSlice(1, 2, []float64{0.3, -0.2})))
	nearAll(t, "a probability", got, mat.FromSlice(1, 3, []float64{0.27462133, 0.01820600, 0.70717267}), 1e-6)
	if !slices.Equal(m.Classes(), []int{-5, 0, 5}) {
		t.Errorf("the classes are %v", m.Classes())
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for i := range firstFile {
		flipped := slices.Clone(firstFile)
		flipped[i] ^= 0x10
		if failure(Load(bytes.NewReader(flipped))) == nil || failure(Load(bytes.NewReader(firstFile[:i]))) == nil {
			t.Fatalf("damage at byte %d went unseen", i)
		}
	}
	load := func(model string, x ...float64) error { // with sound checksums
		var file bytes.Buffer
		f := format.File{"model": []byte(model)}
		f.SetNumbers("x", x...)
		must(0, f.Write(&file, fileKind))
		return failure(Load(&file))
	}
	regression := must(gpr.New(mat.New(1, 1), []float64{1}, kernel.RBF(), 1))
	wantErrors(t, map[string]error{
		"its settings":                   load(`{"Labels":[0.5]}`, 1),
		"0 labels":                       load(`{}`, 1),
		"2 labels for 3 numbers":         load(`{"Kernel":"rbf()","Labels":[0,1]}`, 1, 2, 3),
		"x[1][0] is NaN":                 load(`{"Kernel":"rbf()","Labels":[0,1]}`, 1, math.NaN()),
		"only one class":                 load(`{"Kernel":"rbf()","Labels":[1,1]}`, 1, 2),
		"WithNamedKernel":                load(`{"Kernel":"own()","Labels":[0,1]}`, 1, 2),
		"columns":                        load(`{"Kernel":"rbf(1, 2, 3)","Labels":[0,1]}`, 1, 2, 3, 4),
		"30001 points in 2 classes need": load(`{"Kernel":"rbf()","Labels":[`+strings.Repeat("0,", 30000)+`1]}`, make([]float64, 30001)...),
		`open it with "gpr.Load"`:        failure(Load(saved(regression))),
		`with "classify.Load"`:           failure(gpr.Load(bytes.NewReader(firstFile))),
	})
}
