package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/bayesopt"
	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/gpr/multi"
	"github.com/krige-go/krige/mat"
)

// resealed returns a file with its length and both checksums made right.
func resealed(file []byte) []byte {
	file, order := slices.Clone(file), binary.LittleEndian
	if end := len(file) - 4; end >= 24 {
		order.PutUint64(file[12:], uint64(end-24))
		order.PutUint32(file[20:], crc32.ChecksumIEEE(file[:20]))
		order.PutUint32(file[end:], crc32.ChecksumIEEE(file[24:end]))
	}
	return file
}

// fuzzFiles shows check any file, and the same with its checksums made right. It starts
// from the saved files that match a pattern.
func fuzzFiles(f *testing.F, pattern string, check func(t *testing.T, file io.Reader)) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		f.Fatal("there are no saved files to start from")
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		check(t, bytes.NewReader(data))
		check(t, bytes.NewReader(resealed(data)))
	})
}

const models = "../gpr/testdata/*.krige"

var limit = gpr.WithMemoryLimit(1 << 20)

// FuzzLoad checks that any file gives an error or a sound model: one whose
// predictions are finite or refused, and which a second trip does not change.
func FuzzLoad(f *testing.F) {
	fuzzFiles(f, models, func(t *testing.T, file io.Reader) {
		if m, err := gpr.Load(file, limit); err == nil {
			checkLoaded(t, m)
		}
	})
}

func FuzzLoadMeans(f *testing.F) {
	fuzzFiles(f, models, func(t *testing.T, file io.Reader) {
		means, err := gpr.LoadMeans(file, limit)
		for columns := 1; err == nil && columns <= 2; columns++ {
			if got, err := means.Median(nil, mat.New(1, columns)); err == nil {
				within(t, "a median", math.Abs(got[0]), math.MaxFloat64)
			}
		}
	})
}

// FuzzLoadSummary also merges the summary with itself, which must double its rows.
func FuzzLoadSummary(f *testing.F) {
	fuzzFiles(f, models, func(t *testing.T, file io.Reader) {
		s, err := gpr.LoadSummary(file, limit)
		if err != nil {
			return
		}
		if m, err := s.Model(); err == nil {
			checkLoaded(t, m)
		}
		if rows := s.Rows(); s.Merge(s) == nil && s.Rows() != 2*rows {
			t.Errorf("%d rows merged into %d", rows, s.Rows())
		}
	})
}

func FuzzLoadClassifier(f *testing.F) {
	fuzzFiles(f, "../gpr/classify/testdata/*.krige", func(t *testing.T, file io.Reader) {
		m, err := classify.Load(file, limit)
		if err != nil {
			return
		}
		_, columns := m.Dims()
		if p, err := m.Probabilities(mat.New(1, columns)); err == nil {
			within(t, "the probabilities' sum less 1", math.Abs(norm1(transposed(p))-1), 1e-12)
		}
	})
}

func FuzzLoadSeveralOutputs(f *testing.F) {
	fuzzFiles(f, "../gpr/multi/testdata/*.krige", func(t *testing.T, file io.Reader) {
		m, err := multi.Load(file, limit)
		if err != nil {
			return
		}
		_, columns, outputs := m.Dims()
		for j := range outputs {
			if p, err := m.Predict(mat.New(1, columns), j); err == nil {
				within(t, "a mean", math.Abs(p[0].Mean), math.MaxFloat64)
			}
			_, _ = m.LeaveOneOut(j) // which must not panic
		}
	})
}

// FuzzLoadTrials checks that any trials which an optimiser takes survive a second trip.
func FuzzLoadTrials(f *testing.F) {
	f.Add([]byte(`[{"X":[0.5,2],"Value":1},{"X":[1,0],"Failure":"crashed"},{"X":[0,3],"Pending":true}]`))
	space := []bayesopt.Dimension{bayesopt.Real("a", 0, 1), bayesopt.Integer("b", 0, 3)}
	trip := func(text []byte) ([]byte, error) {
		var trials []bayesopt.Trial
		if err := json.Unmarshal(text, &trials); err != nil {
			return nil, err
		}
		o, err := bayesopt.New(space, bayesopt.WithTrials(trials))
		if err != nil {
			return nil, err
		}
		return json.Marshal(o.Trials())
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		once, err := trip(text)
		if err != nil {
			return
		}
		if twice, err := trip(once); !bytes.Equal(once, twice) {
			t.Errorf("%s became %s (%v)", once, twice, err)
		}
	})
}

func checkLoaded(t *testing.T, m *gpr.Model) {
	_, columns := m.Dims()
	p, err := m.PredictAt(make([]float64, columns))
	if err != nil {
		return
	}
	within(t, "a prediction", max(math.Abs(p.Mean), p.Variance, p.NoiseVariance), math.MaxFloat64)
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	again, err := gpr.Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	if q, err := again.PredictAt(make([]float64, columns)); q != p {
		t.Fatalf("a second trip turned %v into %v (%v)", p, q, err)
	}
}
