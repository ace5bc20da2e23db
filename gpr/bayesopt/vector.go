package bayesopt

import (
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// indices returns 0, 1, …, count-1.
func indices(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}

// center subtracts the mean, and returns it.
func center(values []float64) float64 {
	mean := data.Sum(values) / float64(len(values))
	simd.Affine(values, values, 1, -mean)
	return mean
}

// elements returns a matrix's memory.
func elements(m *mat.Dense) []float64 {
	values, _ := m.Data()
	return values
}
