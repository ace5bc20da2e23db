package multi

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func failed(err error) error { return check.From("multi", err) }

func (m *Model) checkPoints(x *mat.Dense) error {
	_, columns := m.x.Dims()
	return check.Matrix("x", x, columns)
}

func (m *Model) checkOutput(output int) error {
	if output < 0 || output >= len(m.outputs) {
		return fmt.Errorf("there is no output %d: the model's are 0 to %d", output, len(m.outputs)-1)
	}
	return nil
}

// Predict returns the posterior of one output at each row of x. Outputs may share most of that
// work, so ask for all of them at one x before going on to the next.
func (m *Model) Predict(x *mat.Dense, output int) ([]gpr.Prediction, error) {
	if err := cmp.Or(m.checkOutput(output), m.checkPoints(x)); err != nil {
		return nil, failed(err)
	}
	rows, _ := x.Dims()
	known := m.answersAt(x)
	predictions, err := m.outputs[output].combine(rows, func(s share) (_ []gpr.Prediction, err error) {
		if answer := known.of(s); answer != nil || rows == 0 {
			return answer, nil
		}
		p := m.parts[s.Part]
		answer, err := p.Predict(p.points(x, s.Factor))
		for i := range answer {
			answer[i].NoiseVariance = p.noise(s.Factor)
		}
		known.keep(s, answer)
		return answer, err
	})
	return m.finished(predictions, output, err)
}

// finished undoes an output's warp in some predictions, and checks them, unless there is an error.
func (m *Model) finished(predictions []gpr.Prediction, output int, err error) ([]gpr.Prediction, error) {
	if err != nil {
		return nil, failed(err)
	}
	l := &m.likelihoods[output]
	for i, p := range predictions {
		own := l.Observe(likelihood.Latent{Mean: p.Mean, Variance: p.Variance, Noise: p.NoiseVariance})
		if !own.Finite() {
			return nil, failed(fmt.Errorf("the prediction at x[%d] is %w", i, check.ErrNotFinite))
		}
		predictions[i] = gpr.Prediction(own)
	}
	return predictions, nil
}

// combine adds up the predictions of an output's factors, which are independent.
func (o output) combine(rows int, of func(share) ([]gpr.Prediction, error)) ([]gpr.Prediction, error) {
	sums := slices.Repeat([]gpr.Prediction{{Mean: o.Center}}, rows)
	for _, s := range o.Shares {
		predictions, err := of(s)
		if err != nil {
			return nil, err
		}
		for i := range predictions {
			sum, p := &sums[i], &predictions[i]
			sum.Mean += s.Weight * p.Mean
			sum.Variance += s.Weight * s.Weight * p.Variance
			sum.NoiseVariance += s.Weight * s.Weight * p.NoiseVariance
		}
	}
	return sums, nil
}

// LeaveOneOut returns a prediction for each value of an output that was observed, from a model
// with the same parameters that never saw it. That model may have seen the row's other outputs.
func (m *Model) LeaveOneOut(output int) ([]gpr.Prediction, error) {
	if err := m.checkOutput(output); err != nil {
		return nil, failed(err)
	}
	predictions, err := m.outputs[output].leaveOneOut(m.parts, len(data.Observed(m.y, output)))
	return m.finished(predictions, output, err)
}

func (o output) leaveOneOut(parts []part, rows int) ([]gpr.Prediction, error) {
	return o.combine(rows, func(s share) ([]gpr.Prediction, error) {
		p := parts[s.Part]
		all, err := p.leftOut()
		if len(p.noises) == 0 || err != nil {
			return all, err
		}
		return data.Pick(all, p.rowsOf(s.Factor)), nil
	})
}

// Sample returns count joint draws of all the outputs at the rows of x, with no noise in them.
// There is a matrix for each output, and row s of every one is of the same draw.
func (m *Model) Sample(source rand.Source, x *mat.Dense, count int) ([]*mat.Dense, error) {
	if err := cmp.Or(check.Filled("x", x), m.checkPoints(x)); err != nil {
		return nil, failed(err)
	}
	ofParts := make([]*mat.Dense, len(m.parts))
	for i, p := range m.parts {
		var err error
		if ofParts[i], err = p.Sample(source, p.points(x, nearest.Sequence[int](p.factors())...), count); err != nil {
			return nil, failed(err)
		}
	}
	rows, _ := x.Dims()
	draws := make([]*mat.Dense, len(m.outputs))
	for j := range draws {
		draws[j] = m.combineDraws(j, ofParts, count, rows)
	}
	return draws, nil
}

// combineDraws returns those of an output.
func (m *Model) combineDraws(output int, ofParts []*mat.Dense, count, rows int) *mat.Dense {
	o := m.outputs[output]
	values := slices.Repeat([]float64{o.Center}, count*rows)
	for _, s := range o.Shares {
		for i := range count {
			simd.AddScaled(values[i*rows:][:rows], ofParts[s.Part].Row(i)[s.Factor*rows:], s.Weight)
		}
	}
	l, noise := &m.likelihoods[output], m.noise(output)
	for i := 0; !l.Identity() && i < len(values); i++ {
		values[i] = l.Observe(likelihood.Latent{Mean: values[i], Noise: noise}).Mean
	}
	return mat.FromSlice(count, rows, values)
}

// Correlation returns the correlations that were learned between the outputs, without their
// noise: those of their variation over the region of the rows, after any warps.
func (m *Model) Correlation() *mat.Dense {
	const sites = 64 // spread over the rows, whose pairs give each to a few hundredths
	x := data.Gather(m.x, spread(m.x, sites))
	var covariances []*mat.Dense
	for _, p := range m.parts {
		covariances = append(covariances, p.dispersion(x))
	}
	c := mat.New(len(m.outputs), len(m.outputs))
	for i, a := range m.outputs {
		for j, b := range m.outputs[:i+1] {
			c.Set(i, j, covariance(a, b, covariances))
		}
	}
	sds := make([]float64, len(m.outputs))
	for i := range sds {
		sds[i] = cmp.Or(math.Sqrt(max(c.At(i, i), 0)), math.Inf(1))
		for j := range i {
			r := min(max(c.At(i, j)/sds[i]/sds[j], -1), 1)
			c.Set(i, j, r)
			c.Set(j, i, r)
		}
		c.Set(i, i, 1)
	}
	return c
}

// covariance returns that of two outputs, given those of each part's factors. Shares are in the order of their parts.
func covariance(a, b output, ofParts []*mat.Dense) (sum float64) {
	for _, s := range a.Shares {
		if i, found := slices.BinarySearchFunc(b.Shares, s.Part, func(t share, part int) int { return t.Part - part }); found {
			sum += s.Weight * b.Shares[i].Weight * ofParts[s.Part].At(s.Factor, b.Shares[i].Factor)
		}
	}
	return sum
}

// dispersion returns the prior covariance of the part's factors about their means over some
// points. Unlike the kernel's variance, data can pin that down.
func (p part) dispersion(x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	c, k := mat.New(p.factors(), p.factors()), mat.New(rows, rows)
	for a := range p.factors() {
		for b := range a + 1 {
			kernel.Matrix(k, p.Kernel(), p.points(x, a), p.points(x, b))
			sum := 0.0
			for i, row := range data.RowsOf(k) {
				sum += row[i] - data.Sum(row)/float64(rows)
			}
			c.Set(a, b, sum/float64(rows))
			c.Set(b, a, sum/float64(rows))
		}
	}
	return c
}

// spread returns up to count rows of x, the same ones every time, that follow no pattern in their order.
func spread(x *mat.Dense, count int) []int {
	rows, _ := x.Dims()
	chosen := rand.New(rand.NewPCG(1, 1)).Perm(rows)[:min(count, rows)]
	slices.Sort(chosen)
	return chosen
}
