package robust

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/mat"
)

const (
	// falseShare is the expected share of sound rows among those set aside.
	falseShare = 0.1
	// These degrees of freedom set the tails that sound rows may have, as those of Student's t.
	// Real errors are not quite Gaussian, and a Gaussian test eats into them. A gross outlier
	// is beyond even heavyTails.
	usualTails, heavyTails = 10, 6
	// rounds caps the refits of one call of keepPlausible. Two to four are usual.
	rounds = 10
	// spareRows, beyond its parameters, are what a fit needs to judge other rows.
	spareRows = 3
)

// A trimmer holds what Fit was given.
type trimmer struct {
	x     *mat.Dense
	y     []float64
	opts  []gpr.Option
	set   *option.Set
	least int // rows to keep

	rounding float64 // the least variance by which a row is judged

	last     *gpr.Model // that refit made, or nil
	lastKept []int
}

// A subset is some rows, and what their model makes of every row when it has not
// seen that one.
type subset struct {
	kept   []int     // ascending
	misses []float64 // absolute errors
	scores []float64 // squared errors over their variances
	ranked []int     // the rows, by rising score
}

// trim returns the subsets that might be the answer. The last is the favourite:
// what is left of all the rows after dropping the implausible ones. That stalls
// when there are enough to pass for noise, so the others come from trimming on to
// a half, and keeping the plausible ones from there.
func (d *trimmer) trim(ctx context.Context, s *subset) ([]*subset, error) {
	down, err := d.keepPlausible(ctx, s, 1)
	if err != nil {
		return nil, err
	}
	down = append([]*subset{s}, down...)
	s = down[len(down)-1]
	n := len(d.y)
	for _, count := range []int{5 * n / 6, 2 * n / 3, n / 2, n / 2} {
		count = max(count, d.least)
		if count <= len(s.kept) {
			if s, err = d.keep(ctx, s, count); err != nil {
				return nil, err
			}
		}
	}
	inflation := 1.0 // a noise that was given is not understated
	if d.set.Noise == nil {
		inflation = consistency(float64(len(s.kept)) / float64(n))
	}
	up, err := d.keepPlausible(ctx, s, inflation)
	return append(up, down...), err
}

// keepPlausible keeps the plausible rows and refits, until they repeat, and returns each
// subset on the way. The variances of s are too small by the factor inflation.
func (d *trimmer) keepPlausible(ctx context.Context, s *subset, inflation float64) (path []*subset, err error) {
	for range rounds {
		if s, err = d.keep(ctx, s, d.plausible(s, inflation, usualTails)); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(path, func(seen *subset) bool { return slices.Equal(seen.kept, s.kept) }) {
			break
		}
		path = append(path, s)
		inflation = 1
	}
	return path, nil
}

// plausible returns how many rows pass Benjamini and Hochberg's test. It drops the k worst,
// for the largest k at which each has a tail probability under falseShare·k/n.
func (d *trimmer) plausible(s *subset, inflation, freedom float64) int {
	n, count := len(d.y), d.least
	for count < n && tail(s.scores[s.ranked[count]]/inflation, freedom) >= falseShare*float64(n-count)/float64(n) {
		count++
	}
	return count
}

// best returns the count rows that s predicts best, ascending.
func (s *subset) best(count int) []int { return slices.Sorted(slices.Values(s.ranked[:count])) }

// rounding returns the square of half the least gap between values of y that repeat, if most rows
// have one. Rows at the commonest values can then agree exactly, and all the others would seem wrong.
func rounding(y []float64) float64 {
	sorted := slices.Sorted(slices.Values(y))
	var levels []float64
	for i := range sorted[1:] {
		if sorted[i] == sorted[i+1] {
			levels = append(levels, sorted[i])
		}
	}
	repeats := len(levels)
	levels = slices.Compact(levels)
	if 2*repeats < len(y) || len(levels) < 3 { // of two, one may be that of the outliers
		return 0
	}
	gap := math.Inf(1)
	for i := range levels[1:] {
		gap = min(gap, levels[i+1]-levels[i])
	}
	return gap * gap / 4
}

// tail returns the probability that the square of Student's t exceeds score. For
// an even freedom, it is 1 - sin θ·(1 + cos²θ/2 + 3cos⁴θ/8 + …), with tan²θ = score/freedom.
func tail(score, freedom float64) float64 {
	cosSquared, term, sum := freedom/(freedom+score), 1.0, 0.0
	for k := 2.0; k <= freedom; k += 2 {
		sum += term
		term *= cosSquared * (k - 1) / k
	}
	return 1 - math.Sqrt(1-cosSquared)*sum
}

// consistency returns the factor by which the central share α < 1 of a Gaussian
// understates its variance: α/(α - 2zφ(z)), for z = √2 erfinv α.
func consistency(share float64) float64 {
	e := math.Erfinv(share)
	return share / (share - 2*e*math.Exp(-e*e)/math.SqrtPi)
}

// keep returns the subset of the count rows that s predicts best.
func (d *trimmer) keep(ctx context.Context, s *subset, count int) (*subset, error) {
	kept := s.best(count)
	if slices.Equal(kept, s.kept) {
		return s, nil
	}
	model, err := d.refit(ctx, kept)
	if err == nil {
		s, err = d.judge(model, kept)
	}
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("robust: with %d of %d rows kept: %w", count, len(d.y), err)
	}
	return s, err
}

// refit goes on from the last model if few rows have changed, and they hardly move the noise. Otherwise
// it starts afresh: a fit that took gross outliers for noise is a start from which the signal is not found.
func (d *trimmer) refit(ctx context.Context, kept []int) (*gpr.Model, error) {
	const fewShare, hardly = 0.05, 2 // of the rows; a factor
	either := slices.Compact(slices.Sorted(slices.Values(slices.Concat(kept, d.lastKept))))
	changed := 2*len(either) - len(kept) - len(d.lastKept)
	last := d.last
	d.lastKept = kept
	var err error
	if last != nil && float64(changed) <= fewShare*float64(len(kept)) {
		d.last, err = d.fit(ctx, kept, gpr.WithWarmStart(last))
		if err != nil || hardly*d.last.NoiseVariance() >= last.NoiseVariance() {
			return d.last, err
		}
	}
	d.last, err = d.fit(ctx, kept)
	return d.last, err
}

func (d *trimmer) fit(ctx context.Context, kept []int, more ...gpr.Option) (*gpr.Model, error) {
	opts := slices.Concat(d.opts, more)
	if d.set.PointNoise != nil {
		opts = append(opts, gpr.WithPointNoise(data.Pick(d.set.PointNoise, kept)))
	}
	return gpr.Fit(ctx, data.Gather(d.x, kept), data.Pick(d.y, kept), opts...)
}

// judge scores every row by a model of the kept ones.
func (d *trimmer) judge(model *gpr.Model, kept []int) (*subset, error) {
	inside, err := model.LeaveOneOut()
	if err != nil {
		return nil, err
	}
	aside := d.aside(kept)
	outside, err := model.Predict(data.Gather(d.x, aside))
	if err != nil {
		return nil, err
	}
	if d.set.PointNoise != nil {
		for j, row := range aside {
			outside[j].NoiseVariance += d.set.PointNoise[row]
		}
	}
	s := &subset{kept: kept, ranked: slices.Concat(kept, aside)}
	s.misses, s.scores = make([]float64, len(d.y)), make([]float64, len(d.y))
	for j, p := range append(inside, outside...) {
		row := s.ranked[j]
		miss := math.Abs(d.y[row] - p.Mean)
		s.misses[row] = miss
		s.scores[row] = miss * miss / max(p.Variance+p.NoiseVariance, d.rounding, math.SmallestNonzeroFloat64)
	}
	slices.SortStableFunc(s.ranked, func(a, b int) int { return cmp.Compare(s.scores[a], s.scores[b]) })
	return s, nil
}

// aside returns the rows that are not kept.
func (d *trimmer) aside(kept []int) (rows []int) {
	for i := range d.y {
		if _, found := slices.BinarySearch(kept, i); !found {
			rows = append(rows, i)
		}
	}
	return rows
}
