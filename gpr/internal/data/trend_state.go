package data

import (
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// This file carries a trend to another process, and reconciles it with one made there.

// Encode returns, for each term of the orthogonal basis, its index, offset and steps.
func (t *Trend) Encode() (numbers []float64) {
	for j, step := range t.steps {
		numbers = append(numbers, float64(t.kept[j]), t.offsets[j])
		numbers = append(numbers, step...)
	}
	return numbers
}

// EncodedSize returns how many numbers Encode makes of this many terms.
func EncodedSize(terms float64) float64 { return terms * (terms + 5) / 2 }

// DecodeTrend undoes Encode.
func DecodeTrend(mean Mean, columns int, numbers []float64) (*Trend, error) {
	t := &Trend{Mean: mean, Terms: mean.Terms(columns)}
	least := 0.0 // that the next index may be
	for j := 0; len(numbers) > 0; j++ {
		size := 2 + j + 1
		if len(numbers) < size || !check.Whole(numbers[0], least, float64(t.Terms-1)) || !(numbers[size-1] > 0) {
			return nil, format.Damaged("term %d of its trend is out of range", j)
		}
		t.kept = append(t.kept, int(numbers[0]))
		t.offsets = append(t.offsets, numbers[1])
		t.steps = append(t.steps, slices.Clone(numbers[2:size]))
		least = numbers[0] + 1
		numbers = numbers[size:]
	}
	return t, nil
}

// Matches reports whether two trends restate the same terms of the same mean.
func (t *Trend) Matches(other *Trend) bool {
	a, b := &t.Mean, &other.Mean
	return a.Name == b.Name && a.Basis == b.Basis && a.Value == b.Value && slices.Equal(a.Effects, b.Effects) && slices.Equal(t.kept, other.kept)
}

// From returns the matrix that turns the targets of a matching trend into those
// of t. Two CPUs, or two samples, restate one mean differently.
func (t *Trend) From(other *Trend) *mat.Dense {
	mix := mat.New(1+t.Size(), 1+t.Size())
	mix.Set(0, 0, 1)
	copy(mix.Row(0)[1:], other.offsets)
	for j, step := range t.steps {
		row := mix.Row(1 + j)
		copy(row[1:], other.steps[j]) // the caller's own term
		for i, share := range step[:j] {
			simd.AddScaled(row, mix.Row(1+i), -share)
		}
		for i := range row {
			row[i] /= step[j]
		}
		simd.AddScaled(mix.Row(0), row, -t.offsets[j])
	}
	return mix
}
