package toeplitz

import (
	"math"

	"github.com/krige-go/krige/mat"
)

// A Solver takes the rows that it was made for, or the first of them. The kernel must be
// stationary, and read only their column of time.
type Solver struct {
	Step   float64
	grid   *mat.Dense // every step from 0, in that column
	places []int      // of each row on it
}

// New returns the solver for rows in the order of time, if those lie on a grid of about some step,
// with few places empty. It takes them to be exactly on it, which lets months count as even.
func New(x *mat.Dense, column int, usualStep float64) (s Solver, even bool) {
	const (
		offStep = 0.1 // is how far a row may be from its place; a month's first day is within 0.08
		// Each empty place costs two passes over the pairs of rows. At mostPairs those take about
		// 50 ms, and with one for every fewestRows the dense solver is as quick.
		mostPairs, fewestRows = 2e8, 5
	)
	n, columns := x.Dims()
	s.places = make([]int, n)
	for i := 1; i < n; i++ {
		steps := math.Round((x.At(i, column) - x.At(i-1, column)) / usualStep)
		if !(1 <= steps && steps <= float64(n)) {
			return Solver{}, false
		}
		s.places[i] = s.places[i-1] + int(steps)
	}
	size := s.places[n-1] + 1
	if empty := size - n; empty*fewestRows > n || float64(empty)*float64(size)*float64(size) > mostPairs {
		return Solver{}, false
	}
	s.Step = (x.At(n-1, column) - x.At(0, column)) / float64(size-1)
	s.grid = mat.New(size, columns)
	for place := range size {
		s.grid.Set(place, column, float64(place)*s.Step)
	}
	for i, place := range s.places {
		if !(math.Abs(x.At(i, column)-x.At(0, column)-s.grid.At(place, column)) < offStep*s.Step) {
			return Solver{}, false
		}
	}
	return s, true
}

// Spread returns a value for each of the first rows at its place on the grid, with 0 in the empty ones.
func (s Solver) Spread(values []float64) []float64 {
	spread := make([]float64, s.places[len(values)-1]+1)
	for i, v := range values {
		spread[s.places[i]] = v
	}
	return spread
}

// empty lists the places that the first rows pass over.
func (s Solver) empty(rows int) (places []int) {
	for i := 1; i < rows; i++ {
		for place := s.places[i-1] + 1; place < s.places[i]; place++ {
			places = append(places, place)
		}
	}
	return places
}
