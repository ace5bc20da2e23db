package gpr_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var (
	shipKnown = gpr.WithMean(gpr.FuncMean("ramp", func(x []float64) float64 { return 3 * x[0] }))
	shipBasis = gpr.WithMean(gpr.BasisMean("bowl", 2, func(dst, x []float64) { dst[0], dst[1] = 1, x[0]*x[0] }))
)

// A shipKernel is a user's kernel with a parameter.
type shipKernel float64

func (k shipKernel) Eval(x, y []float64) float64 { return math.Exp(-math.Abs(x[0]-y[0]) / float64(k)) }
func (k shipKernel) Params() []kernel.Param {
	return []kernel.Param{{Name: "range", Value: float64(k)}}
}
func (shipKernel) WithParams(v []float64) kernel.Kernel { return shipKernel(v[0]) }

func shipSave(m *gpr.Model) []byte {
	var file bytes.Buffer
	must(0, m.Save(&file))
	return file.Bytes()
}

func shipLoad(file []byte, opts ...gpr.Option) (*gpr.Model, error) {
	return gpr.Load(bytes.NewReader(file), opts...)
}

// shipWarped returns a model that warps y.
func shipWarped(t *testing.T) *gpr.Model {
	x, y := table(3, 40, 1)
	for i := range y {
		y[i] = math.Exp(4 * y[i])
	}
	m := must(gpr.Search(background, x, y))
	if m.Report().WarpWidth == 0 {
		t.Fatal("Search chose no warp")
	}
	return m
}

func TestLoadedModelIsTheSameToTheBit(t *testing.T) {
	x, y := table(1, 30, 2)
	series, values := table(2, 700, 1)
	k, own := parse("7*matern52(0.3, fixed(0.7)) + bounded(0.1, _, 5)*linear(center=0.4)"), kernel.Named("own", shipKernel(0.37))
	noises := gpr.WithPointNoise(tabulate(30, func(i float64) float64 { return i / 300 }))
	summary := must(gpr.NewSummary(must(gpr.New(x, y, k, 0.03, gpr.WithSolver(gpr.Sparse(6)), gpr.WithMean(gpr.LinearMean())))))
	var unsolved bytes.Buffer
	must(0, summary.Save(&unsolved))
	wantError(t, failure(gpr.LoadMeans(&unsolved)), "too few rows")
	must(0, summary.Add(background, x, y))
	warpedX, warpedY := shipWarped(t).Data()
	for name, c := range map[string]struct {
		m    *gpr.Model
		opts []gpr.Option
	}{
		"New":              {m: must(gpr.New(x, y, k, 0.03))},
		"known mean":       {m: must(gpr.New(x, y, k, 0.03, gpr.WithMean(gpr.KnownMean(1.0/3)), noises))},
		"linear mean":      {m: must(gpr.New(x, y, k, 0.03, gpr.WithMean(gpr.LinearMean()), gpr.WithSolver(gpr.Dense())))},
		"function":         {must(gpr.New(x, y, k, 0.03, shipKnown)), []gpr.Option{shipKnown}},
		"basis":            {must(gpr.New(x, y, k, 0.03, shipBasis)), []gpr.Option{shipBasis}},
		"own kernel":       {must(gpr.New(x, y, kernel.Sum(k, own), 0.03)), []gpr.Option{gpr.WithNamedKernel("own", shipKernel(99))}},
		"named":            {must(gpr.Fit(background, x, y, gpr.WithKernel(own))), []gpr.Option{gpr.WithNamedKernel("own", own)}},
		"copied rows":      {m: must(gpr.Fit(background, column(1, 1, 2, 3, 3, 4, 6), []float64{1, 1, 3, 2, 2, 5, 4}))},
		"summary":          {m: must(summary.Model())},
		"jitter":           {m: must(gpr.New(column(1, 1, 0.5), []float64{2, 2, 1}, parse("rbf(1)"), 0))},
		"Fit":              {m: must(gpr.Fit(background, x, y))},
		"known noise":      {m: must(gpr.Fit(background, x, y, gpr.WithNoiseVariance(0.01)))},
		"Search":           {m: shipWarped(t)},
		"automatic":        {m: must(gpr.New(series, values, parse("matern32(0.2)"), 0.01))},
		"state space":      {m: must(gpr.New(series, values, parse("matern12(0.2)"), 0.01, gpr.WithSolver(gpr.StateSpace())))},
		"sparse":           {m: must(gpr.Fit(background, x, y, gpr.WithSolver(gpr.Sparse(6))))},
		"neighbors":        {m: must(gpr.Fit(background, x, y, withNeighbors(6), gpr.WithMean(gpr.LinearMean())))},
		"warped neighbors": {m: must(gpr.Fit(background, warpedX, warpedY, withNeighbors(6), gpr.WithWarmStart(shipWarped(t))))},
		"iterative":        {m: must(gpr.New(x, y, k, 0.03, gpr.WithSolver(gpr.Iterative())))},
	} {
		t.Run(name, func(t *testing.T) {
			_, columns := c.m.Dims()
			points, _ := table(9, 11, columns)
			m := c.m.WithMetadata([]byte("\xff\x00<any bytes>"))
			facts := func(m *gpr.Model) []any {
				x, y := m.Data()
				return []any{must(m.Predict(points)), m.LogLikelihood(), m.Params(), m.Report(), m.Metadata(), x, y, shipSave(m)}
			}
			file := shipSave(m)
			loaded, want := must(shipLoad(file, c.opts...)), facts(m)
			for i, got := range facts(loaded) {
				if !reflect.DeepEqual(got, want[i]) {
					t.Errorf("fact %d: got %v, want %v", i, got, want[i])
				}
			}
			means := must(gpr.LoadMeans(bytes.NewReader(file), c.opts...))
			for i, median := range must(means.Median(nil, points)) {
				want, _ := at(m, points.Row(i)...).Interval(0)
				near(t, "median", median, want, 1e-6*(1+math.Abs(want)))
			}
			if got, err := means.Mean(nil, points); m.Report().WarpWidth != 0 {
				wantError(t, err, "a warp of y")
			} else if !slices.Equal(got, must(means.Median(nil, points))) || !bytes.Equal(means.Metadata(), m.Metadata()) {
				t.Error("the mean is not the median, or the metadata changed")
			}
		})
	}
}

func TestVersion1FileStillLoads(t *testing.T) {
	// x = 0 and y = 1, with s = 7 and v = 0.03, about a known mean of 0.25.
	one := must(shipLoad(must(os.ReadFile("testdata/v1-point.krige"))))
	k := 7 * math.Exp(-0.125)
	samePrediction(t, "closed form", at(one, 1), gpr.Prediction{Mean: 0.25 + k*0.75/7.03, Variance: 7 - k*k/7.03, NoiseVariance: 0.03}, 1e-14)

	summary := must(gpr.LoadSummary(bytes.NewReader(must(os.ReadFile("testdata/v1-summary.krige")))))
	samePrediction(t, "summary", at(must(summary.Model()), 2.5), gpr.Prediction{Mean: 1.5296321339187673, Variance: 0.025737059488303654, NoiseVariance: 0.01}, 1e-9)

	// Each file's metadata holds what its writer predicted at 0.3 in every column.
	for _, name := range []string{"trend", "search", "sparse", "series"} {
		file := must(os.ReadFile("testdata/v1-" + name + ".krige"))
		m, means := must(shipLoad(file)), must(gpr.LoadMeans(bytes.NewReader(file)))
		var want gpr.Prediction
		var median float64
		must(fmt.Sscan(string(m.Metadata()), &want.Mean, &want.Variance, &want.NoiseVariance, &median))
		_, columns := m.Dims()
		point := slices.Repeat([]float64{0.3}, columns)
		samePrediction(t, name, at(m, point...), want, 1e-7*(1+math.Abs(want.Mean)))
		near(t, name+": median", must(means.Median(nil, mat.FromSlice(1, columns, point)))[0], median, 1e-7*(1+math.Abs(median)))
	}
}

func TestVersion2FilesStillLoad(t *testing.T) {
	for _, name := range []string{"heteroscedastic", "Student-t", "counts", "censored"} {
		m := must(shipLoad(must(os.ReadFile("testdata/v2-" + name + ".krige"))))
		var want gpr.Prediction // at 0.3, by the writer
		must(0, json.Unmarshal(m.Metadata(), &want))
		samePrediction(t, name, at(m, 0.3), want, 1e-7)
	}
}

func TestFileMovesBetweenBackEnds(t *testing.T) {
	x, y := table(1, 60, 2)
	m := must(gpr.New(x, y, parse("rbf(0.5)"), 1e-6, gpr.WithMean(gpr.LinearMean())))
	file, want := shipSave(m), at(m, 0.2, 0.4)
	defer simd.Use("go")()
	samePrediction(t, "Load", at(must(shipLoad(file)), 0.2, 0.4), want, 1e-7)
	near(t, "LoadMeans", must(must(gpr.LoadMeans(bytes.NewReader(file))).Mean(nil, mat.FromSlice(1, 2, []float64{0.2, 0.4})))[0], want.Mean, 1e-7)
}

func TestLoadKeepsNoStateAndSharesNoMemory(t *testing.T) {
	tag := []byte("a")
	short := must(gpr.New(column(0), []float64{1}, parse("rbf(1)"), 0))
	long := must(gpr.New(column(0), []float64{1}, parse("rbf(5)"), 0)).WithMetadata(tag)
	x, y := long.Data()
	tag[0], long.Metadata()[0], y[0], x.Row(0)[0] = 'b', 'c', 9, 9
	stream := iotest.OneByteReader(bytes.NewReader(append(shipSave(short), shipSave(long)...)))
	near(t, "first file", at(must(gpr.Load(stream)), 1).Mean, math.Exp(-0.5), 1e-15)
	second := must(gpr.Load(stream))
	near(t, "second file", at(second, 1).Mean, math.Exp(-0.02), 1e-15)
	if string(second.Metadata()) != "a" || short.Metadata() != nil {
		t.Errorf("the metadata is %q and %q", short.Metadata(), second.Metadata())
	}
}

func TestLoadNamesWhatItLacks(t *testing.T) {
	x, y := table(1, 9, 1)
	file := shipSave(must(gpr.New(x, y, kernel.Named("own", shipKernel(1)), 0.1, shipBasis)))
	own := gpr.WithNamedKernel("own", shipKernel(1))
	wantError(t, failure(shipLoad(file, shipBasis)), `"own"`)
	wantError(t, failure(shipLoad(file, own)), `"bowl"`)
	wantError(t, failure(shipLoad(file, own, shipKnown)), `"bowl"`)
	wantError(t, failure(shipLoad(file, own, gpr.WithMean(gpr.BasisMean("bowl", 1, func(_, _ []float64) {})))), "saved with 2")
	wantError(t, failure(shipLoad(file, own, gpr.WithMean(gpr.LinearMean()))), "only to supply")
	wantError(t, failure(shipLoad(file, gpr.WithSolver(gpr.Dense()))), "WithSolver does not apply")
	var out bytes.Buffer
	if wantError(t, must(gpr.New(x, y, shipKernel(1), 0.1)).Save(&out), "kernel.Named"); out.Len() > 0 {
		t.Error("a failed Save wrote something")
	}
}

func TestFileIsSmallAndMeansNeedNoFactor(t *testing.T) {
	x, y := table(1, 300, 3)
	file := shipSave(must(gpr.New(x, y, parse("rbf(0.5)"), 0.1)))
	if want := 8*300*(3+2) + 1000; len(file) > want {
		t.Errorf("the file has %d bytes, want at most %d", len(file), want)
	}
	limit := gpr.WithMemoryLimit(20_000)
	wantError(t, failure(shipLoad(file, limit)), "raise it with WithMemoryLimit")
	wantError(t, failure(shipLoad(file, gpr.WithMemoryLimit(100))), "raise it with WithMemoryLimit")
	means := must(gpr.LoadMeans(bytes.NewReader(file), limit))
	wantError(t, failure(means.Mean(nil, column(1))), "1 columns")
	wantError(t, failure(means.Mean(y[:1], x)), "room for 1")
}

func TestDamagedFileSaysSo(t *testing.T) {
	file := must(os.ReadFile("testdata/v1-point.krige"))
	for i := range file {
		wantError(t, failure(shipLoad(file[:i])), "cut short")
		flipped := slices.Clone(file)
		flipped[i] ^= 1 << (i % 8)
		wantError(t, failure(shipLoad(flipped)), "damaged")
	}
	withHeader := func(version uint32, size uint64) error {
		header := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(slices.Clone(file[:8]), version), size)
		return failure(shipLoad(append(binary.LittleEndian.AppendUint32(header, crc32.ChecksumIEEE(header)), file[24:]...)))
	}
	wantError(t, withHeader(format.Version+1, 0), "newer")
	wantError(t, withHeader(1, 1<<28), "cut short")
	wantError(t, withHeader(1, 1<<63), "over the limit")
	wantError(t, failure(shipLoad([]byte("x,y\n1,2\n"))), "not a krige model")
	if _, err := gpr.Load(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the reader's error became %v", err)
	}

	rewritten := func(kind, section, old, text string) error {
		f, out := must(format.Read(bytes.NewReader(file), "gpr.Load", 1<<20)), new(bytes.Buffer)
		f[section] = bytes.Replace(f[section], []byte(old), []byte(text), 1)
		must(0, f.Write(out, kind))
		return failure(gpr.Load(out))
	}
	wantError(t, rewritten("classify.Load", "", "", ""), `open it with "classify.Load"`)
	wantError(t, rewritten("gpr.Load", "model", `"Columns":1`, `"Columns":1000000000`), "damaged")
	wantError(t, rewritten("gpr.Load", "model", `"Noise":`, `"Noise":-`), "damaged")
	wantError(t, rewritten("gpr.Load", "model", `"Solver":"`, `"Solver":"future `), "newer")
	wantError(t, rewritten("gpr.Load", "y", "", "12345678"), "damaged")
	if err := rewritten("gpr.Load", "a later section", "", "text"); err != nil {
		t.Error(err)
	}
}

func ExampleModel_Save() {
	m, _ := gpr.New(mat.Column([]float64{0, 1, 2}), []float64{0, 0.8, 0.9}, kernel.RBF(1), 0.01)
	var file bytes.Buffer
	if err := m.WithMetadata([]byte("depth in metres")).Save(&file); err != nil {
		panic(err)
	}

	loaded, _ := gpr.Load(bytes.NewReader(file.Bytes()))
	p, _ := loaded.PredictAt([]float64{1.5})
	fmt.Printf("%s: %.3f, variance %.3f\n", loaded.Metadata(), p.Mean, p.Variance)

	small, _ := gpr.LoadMeans(&file) // no factor
	means, _ := small.Mean(nil, mat.Column([]float64{1.5}))
	fmt.Printf("%.3f\n", means)
	// Output:
	// depth in metres: 0.975, variance 0.025
	// [0.975]
}
