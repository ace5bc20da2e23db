package statespace

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/mat"
)

// By Matheron's rule, a draw of the posterior less its mean is a draw of the prior, less what
// the model would predict from that draw's own noisy rows. Both take O(n + r) for r points.

const (
	// mostTogether draws share the passes, if the state is as wide. Each takes a number a row.
	mostTogether = 16
	// nugget is the noise at a point of a draw, as a share of the prior variance. It keeps
	// the filter's pivots clear of rounding where points coincide.
	nugget = 1e-12
)

// Repays weighs the passes over the rows: a covariance takes two for each point, and a
// draw about eight.
func (s *posterior) Repays(q solve.Query, count int) bool {
	const passesEach, fewPoints = 4, 64 // whose covariance costs little at any size
	points, _ := q.X.Dims()
	return q.Term == nil && s.covers(q.X) && (points > solve.JointPoints || points > max(passesEach*count, fewPoints))
}

func (s *posterior) Draw(ctx context.Context, q solve.Query, rng *rand.Rand, draws *mat.Dense) error {
	points, count := draws.Dims()
	n := s.Rows()
	both := s.withPoints(q.X)
	batch := min(both.widthFor(0), mostTogether)
	for first := 0; first < count; first += batch {
		prior := data.RowsOf(mat.New(min(batch, count-first), n+points))
		if err := both.drawPrior(ctx, rng, prior); err != nil {
			return err
		}
		p := s.Problem
		p.Targets = nil
		for _, values := range prior {
			p.Targets = append(p.Targets, values[:n])
		}
		corrector, err := (&run{times: s.times, order: s.order, spacing: n / points}).Condition(ctx, p)
		if err != nil {
			return err
		}
		means := make([]float64, points*len(prior))
		if err := corrector.Predict(ctx, solve.Query{X: q.X, Means: means}); err != nil {
			return err
		}
		for i := range points {
			for t, values := range prior {
				draws.Set(i, first+t, values[n+i]-means[i*len(prior)+t])
			}
		}
	}
	return nil
}

// withPoints returns an unsolved series of the rows and then some points. Its segments
// have their transitions written out.
func (s *posterior) withPoints(x *mat.Dense) *posterior {
	points, columns := x.Dims()
	all, noise := mat.New(s.Rows()+points, columns), make([]float64, s.Rows()+points)
	mat.Copy(data.Slice(all, 0, s.Rows()), s.X)
	mat.Copy(data.Slice(all, s.Rows(), points), x)
	for i := range noise {
		if i < s.Rows() {
			noise[i] = s.NoiseAt(i)
		} else {
			noise[i] = nugget * cmp.Or(s.variance(s.outputOf(all, i)), 1)
		}
	}
	both := &posterior{Problem: solve.Problem{X: all, RowNoise: noise}, process: s.unpadded()}
	both.times, both.order = sorted(all, s.column)
	return both
}

// drawPrior sets each of some draws to noisy values of the process. It runs the filter the
// other way about: each row gets a random innovation, which then moves the state's mean.
func (s *posterior) drawPrior(ctx context.Context, rng *rand.Rand, draws [][]float64) error {
	width := s.widthFor(0)
	means, moved := make([]float64, s.states*width), make([]float64, s.states*width)
	_, err := s.filter(ctx, nil, segmentRows, func(w *segment, first int) error {
		for i := range w.rows {
			pivot := w.variances[i] + w.noise[i]
			if err := solve.CheckPivot(s.rowOf(first+i), s.states, pivot, s.variance(w.outputs[i])); err != nil {
				return err
			}
			w.step.Mul(moved, w.a[i:], means)
			w.look(i)
			for t, values := range draws {
				value := math.Sqrt(pivot) * rng.NormFloat64()
				gain := value / pivot
				for j, u := range w.cross[i*s.states:][:s.states] {
					value += w.h[j] * moved[j*width+t]
					means[j*width+t] = moved[j*width+t] + u*gain
				}
				values[s.rowOf(first+i)] = value
			}
		}
		return nil
	})
	return err
}
