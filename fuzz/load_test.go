package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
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

// FuzzLoad checks that any file gives an error or a sound model: one whose
// predictions are finite or refused, and which a second trip does not change.
func FuzzLoad(f *testing.F) {
	paths, _ := filepath.Glob("../gpr/testdata/*.krige")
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
	limit := gpr.WithMemoryLimit(1 << 20)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, resealed(data)} {
			if means, err := gpr.LoadMeans(bytes.NewReader(file), limit); err == nil {
				for columns := 1; columns <= 2; columns++ {
					if got, err := means.Median(nil, mat.New(1, columns)); err == nil {
						within(t, "a median", math.Abs(got[0]), math.MaxFloat64)
					}
				}
			}
			if m, err := gpr.Load(bytes.NewReader(file), limit); err == nil {
				checkLoaded(t, m)
			}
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
