// Package chol factorises a symmetric positive definite matrix as A = L·Lᵀ, and
// solves with the factor.
//
// Destinations follow package mat: one comes first, nil allocates it, it may
// share memory with an input, and a wrong shape panics. Methods that do not
// change the factor are safe for concurrent use. On one build and CPU, results
// have the same bits for any number of workers.
//
// # Triangles
//
// A symmetric matrix is taken from its lower triangle, so the upper one need not
// be filled. Gonum's SymDense keeps the upper one instead: convert it with
// [mat.FromMatrix]. A matrix with only zeros below its diagonal, but numbers
// above it, is an error rather than a diagonal matrix.
//
// # Panels
//
// Only L's triangle is stored, in panels of 8 rows with each column's values
// adjacent. A panel is therefore also a k×8 matrix: the transpose of those rows.
// [Factor.Fill], [Factor.ForwardPanels] and [Factor.InversePanels] hand panels
// straight to the caller, who need never hold a whole matrix.
package chol

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const (
	width = simd.Width
	tile  = simd.TileSize
)

// A Factor is L. Its zero value is the factor of a 0×0 matrix.
type Factor struct {
	n       int
	workers int

	// Panel p has p+1 tiles. Above the diagonal is 0, and past row n the identity.
	panels [][]float64
	rows   []panelRows

	job *job // kept, so that a factor of the same size is made again with no allocation
}

// panelRows is what the solves need to know of a panel's rows.
type panelRows struct {
	inv   simd.Lanes // reciprocals of the diagonal
	floor float64    // entries below this are stored as 0
}

// An Option configures a Factor.
type Option func(*Factor)

// WithWorkers limits the goroutines that work on the factor and its solves.
// The default, and the meaning of n < 1, is one for each CPU. There are never
// more than GOMAXPROCS.
func WithWorkers(n int) Option { return func(f *Factor) { f.workers = n } }

// New returns an empty factor, ready for Fill or Refactorize.
func New(opts ...Option) *Factor {
	f := new(Factor)
	for _, opt := range opts {
		opt(f)
	}
	return f
}

// A PivotError says where a matrix proved not to be positive definite.
type PivotError struct {
	Index int     // the row and column, from 0
	Value float64 // what was left of the diagonal there
}

func (e *PivotError) Error() string {
	if math.IsNaN(e.Value) || math.IsInf(e.Value, 0) {
		return fmt.Sprintf("chol: pivot %d is %v: row %[1]d holds NaN or Inf, or overflows", e.Index, e.Value)
	}
	return fmt.Sprintf("chol: pivot %d is %.3g: the matrix is not positive definite", e.Index, e.Value)
}

// Size returns the number of rows.
func (f *Factor) Size() int { return f.n }

// At returns the element of L in row i and column j.
func (f *Factor) At(i, j int) float64 {
	if uint(i) >= uint(f.n) || uint(j) >= uint(f.n) {
		panic(fmt.Sprintf("chol: (%d, %d) is outside a factor of %d rows", i, j, f.n))
	}
	if j > i {
		return 0
	}
	return f.panels[i/width][j*width+i%width]
}

// L returns a copy of the factor as a lower triangular matrix.
func (f *Factor) L() *mat.Dense {
	l := mat.New(f.n, f.n)
	data, stride := l.Data()
	for p, panel := range f.panels {
		row, rows := span(p, f.n)
		simd.Transpose(data[row*stride:], stride, panel, width, row+rows, rows)
	}
	return l
}

// LogDet returns log|A|. It multiplies the pivots with their exponents apart,
// since the plain product underflows for a few hundred rows.
func (f *Factor) LogDet() float64 {
	product, exponent := 1.0, 0
	for i := range f.n {
		fraction, e := math.Frexp(product * f.At(i, i))
		product, exponent = fraction, exponent+e
	}
	return 2 * (math.Log(2*product) + float64(exponent-1)*math.Ln2)
}

// span returns the first row of panel p, and how many of n rows it holds.
func span(p, n int) (row, rows int) { return p * width, min(width, n-p*width) }

// asMatrix points m at the first rows×cols numbers of a panel, and returns it.
func asMatrix(m *mat.Dense, panel []float64, rows, cols int) *mat.Dense {
	*m = *mat.FromSlice(len(panel)/width, width, panel).View(0, 0, rows, cols)
	return m
}
