package main

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/krige-go/krige/mat"
)

// uniform returns a matrix of seeded draws from [0, 1).
func uniform(seed uint64, rows, cols int) *mat.Dense {
	random := rand.New(rand.NewPCG(seed, 0))
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = random.Float64()
	}
	return mat.FromSlice(rows, cols, data)
}

// definite returns a dense symmetric matrix that its diagonal makes positive definite.
func definite(n int) *mat.Dense {
	a := uniform(1, n, n)
	for i := range n {
		for j, v := range a.Row(i)[:i] {
			a.Set(j, i, v)
		}
		a.Set(i, i, float64(n))
	}
	return a
}

// values returns the elements of a matrix that is not a view, row by row.
func values(m *mat.Dense) []float64 {
	data, _ := m.Data()
	return data
}

// readRows returns the numbers in a CSV file, after its header.
func readRows(path string) (rows [][]float64) {
	for _, record := range must(csv.NewReader(bytes.NewReader(must(os.ReadFile(path)))).ReadAll())[1:] {
		row := make([]float64, len(record))
		for j, text := range record {
			row[j] = must(strconv.ParseFloat(text, 64))
		}
		rows = append(rows, row)
	}
	return rows
}
