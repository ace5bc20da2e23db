// Package fill says what the missing cells of a row may hold, given its others.
//
// It is a Gaussian copula. Each encoded column becomes normal scores, by rank, and
// the scores are taken to be jointly Gaussian, with precision P. The missing scores
// m of a row, given the others o, then have covariance (P_mm)⁻¹ and mean
// -(P_mm)⁻¹·P_mo·z_o. A drawn score goes back through the column's own quantiles, so
// a fill is always a value that was seen.
package fill

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/mat"
)

const (
	// Draws is the number of fills for a row. They are stratified, so that these few
	// carry 94% of a normal variance, and nearly all of a uniform one.
	Draws = 20

	maxRows = 5000 // give a correlation to within 0.015
	passes  = 8    // of EM; each shrinks the error by about the share of cells that are missing
)

// A Filler never changes, and its fills depend on nothing but the row.
type Filler struct {
	inputs    []table.Column
	margins   []margin // for each encoded column
	precision *mat.Dense
	strata    [][]float64 // for each encoded column, Draws evenly spaced probabilities, shuffled
}

// IsNeeded reports whether an encoded row has a missing cell.
func IsNeeded(row []float64) bool { return slices.ContainsFunc(row, math.IsNaN) }

// New learns from encoded rows, in which a missing cell is NaN.
func New(inputs []table.Column, x *mat.Dense) (*Filler, error) {
	rows, width := x.Dims()
	rng := rand.New(rand.NewPCG(1, 1))
	sample := rng.Perm(rows)[:min(rows, maxRows)]
	f := &Filler{inputs: inputs, precision: mat.New(width, width)}
	for j := range width {
		f.margins = append(f.margins, newMargin(x, j))
		f.precision.Set(j, j, 1)
		strata := make([]float64, Draws)
		for d, stratum := range rng.Perm(Draws) {
			strata[d] = (float64(stratum) + 0.5) / Draws
		}
		f.strata = append(f.strata, strata)
	}
	for range passes {
		if err := f.improve(x, sample); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// improve takes one step of EM. The prior is a row of independent scores for each
// column, which keeps the covariance regular, and modest where rows are few.
func (f *Filler) improve(x *mat.Dense, sample []int) error {
	width := len(f.margins)
	scores, covariance := mat.New(len(sample), width), mat.New(width, width)
	for n, i := range sample {
		b, err := f.believe(x.Row(i))
		if err != nil {
			return err
		}
		copy(scores.Row(n), b.scores)
		for r, j := range b.missing {
			for c, k := range b.missing {
				covariance.Row(j)[k] += b.covariance.At(r, c)
			}
		}
	}
	products := mat.Mul(nil, mat.Transpose(nil, scores), scores)
	for j := range width {
		row := covariance.Row(j)
		row[j] += float64(width)
		for k := range row {
			row[k] = (row[k] + products.At(j, k)) / float64(len(sample)+width)
		}
	}
	factor, err := chol.Factorize(covariance)
	if err != nil {
		return err
	}
	f.precision = factor.Inverse(nil)
	return nil
}

// A belief is the distribution of a row's scores.
type belief struct {
	scores     []float64 // with their means for the missing ones
	missing    []int
	covariance *mat.Dense // of those
}

func (f *Filler) believe(row []float64) (belief, error) {
	b := belief{scores: make([]float64, len(row))}
	for j, v := range row {
		if math.IsNaN(v) {
			b.missing = append(b.missing, j)
		} else {
			b.scores[j] = f.margins[j].score(v)
		}
	}
	if b.missing == nil {
		return b, nil
	}
	block, pull := mat.New(len(b.missing), len(b.missing)), make([]float64, len(b.missing))
	for r, j := range b.missing {
		for c, k := range b.missing {
			block.Set(r, c, f.precision.At(j, k))
		}
		for k, score := range b.scores {
			pull[r] -= f.precision.At(j, k) * score
		}
	}
	factor, err := chol.Factorize(block)
	if err != nil {
		return b, err
	}
	for r, mean := range factor.SolveVec(nil, pull) {
		b.scores[b.missing[r]] = mean
	}
	b.covariance = factor.Inverse(nil)
	return b, nil
}

// Fill returns Draws copies of a row that IsNeeded, each with other values for its missing cells.
func (f *Filler) Fill(row []float64) (*mat.Dense, error) {
	b, err := f.believe(row)
	if err != nil {
		return nil, err
	}
	factor, err := chol.Factorize(b.covariance)
	if err != nil {
		return nil, err
	}
	root := factor.L()
	fills, normals := mat.New(Draws, len(row)), make([]float64, len(b.missing))
	for d := range Draws {
		filled := fills.Row(d)
		copy(filled, row)
		for r, j := range b.missing {
			normals[r] = normalQuantile(f.strata[j][d])
		}
		for r, deviation := range mat.MulVec(nil, root, normals) {
			j := b.missing[r]
			filled[j] = f.margins[j].value(b.scores[j] + deviation)
		}
		// The columns of a category are drawn again, together, so that just one is 1.
		j := 0
		for _, c := range f.inputs {
			if c.Kind == table.Category && math.IsNaN(row[j]) {
				c.Encode(filled[j:], f.category(b, j, c.Width(), f.strata[j][d]))
			}
			j += c.Width()
		}
	}
	return fills, nil
}

// category returns quantile q of the categories whose columns start at first. The
// chance of each is the mean of its column, whose score is linear in its 0 or 1.
func (f *Filler) category(b belief, first, width int, q float64) float64 {
	cumulative, total := make([]float64, width), 0.0
	for k := range cumulative {
		share := f.margins[first+k].mean
		total += max(0, share+math.Sqrt(share*(1-share))*b.scores[first+k])
		cumulative[k] = total
	}
	return float64(sort.SearchFloat64s(cumulative, q*total))
}
