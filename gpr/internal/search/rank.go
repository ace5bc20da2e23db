package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/likelihood"
)

// A Candidate is a form that has been learned and judged.
type Candidate struct {
	fit.Estimate
	Name        string
	LeaveOneOut likelihood.Scores
	Merit       float64

	form    form
	scanned bool // for a warp of y
	// These are of each row, when it is left out.
	squaredMisses, surprises []float64
	worse                    bool // in either, beyond chance

	// These are for a series.
	targets, weights, residuals []float64 // see model.Model.Weights
	backtest                    float64
}

// enter judges a candidate and lists it. It reports false if it cannot be judged.
func (s *search) enter(ctx context.Context, c *Candidate) bool {
	if s.leaveOut(ctx, c) != nil {
		return false
	}
	c.form.likelihood = c.Likelihood
	c.Name = c.form.name
	if c.isStructure() {
		c.Name = c.form.structure.name()
	}
	for _, e := range c.form.effects {
		if e.Step {
			c.Name += " + level shift"
		}
	}
	if c.form.grain.angles > 0 && !c.isStructure() {
		c.Name += " + rotation"
	}
	if c.form.warpedColumns {
		c.Name += " + warped columns"
	}
	if len(s.candidates) > 0 {
		if !c.Likelihood.Warp.Identity() {
			c.Name += " + warped y"
		}
		if c.Likelihood.Law != nil {
			c.Name += " + " + c.Likelihood.Name()
		}
		s.compare(c, s.candidates[0])
	}
	if !check.Finite(c.Merit + c.LeaveOneOut.LogDensity + c.LeaveOneOut.RMSE) {
		return false
	}
	s.candidates = append(s.candidates, c)
	return true
}

// leaveOut sets a candidate's scores and losses.
func (s *search) leaveOut(ctx context.Context, c *Candidate) error {
	m, err := c.Model(ctx, s.judged)
	if err != nil {
		return err
	}
	left := make([]likelihood.Prediction, m.Rows.Len())
	if err := m.LeaveOneOut(ctx, func(i int, p likelihood.Prediction) { left[i] = p }); err != nil {
		return err
	}
	for i, y := range m.Rows.Y {
		miss := y - left[i].Mean
		c.squaredMisses = append(c.squaredMisses, miss*miss)
		c.surprises = append(c.surprises, -s.values.logProbability(left[i].Distribution(), y))
	}
	c.LeaveOneOut, err = likelihood.Score(m.Rows.Y, func(i int) likelihood.Prediction { return left[i] })
	if err != nil || s.time == nil {
		return err
	}
	if c.isStructure() {
		c.targets = m.Targets[0]
		if c.weights, c.residuals, err = m.Weights(ctx); err != nil {
			return err
		}
	}
	if s.forecasts() && m.Rows.Len() >= leastForecast {
		c.backtest, err = s.backtest(ctx, c)
	}
	return err
}

// compare sets a candidate's merit over Fit's model: the mean of three gains in log
// probability, less the cost of its parameters.
func (s *search) compare(c, first *Candidate) {
	ours, theirs := c.LeaveOneOut, first.LeaveOneOut
	rows := float64(s.judged.Rows.Len())
	inDensity := data.Sum(first.surprises) - data.Sum(c.surprises)
	toCommonScale := inDensity - rows*(ours.LogDensity-theirs.LogDensity)
	inPosterior := c.LogPosterior - first.LogPosterior + toCommonScale
	inError := rows * math.Log(theirs.RMSE/ours.RMSE)
	c.Merit = (inPosterior+inDensity+inError)/3 - s.cost(c) + s.cost(first)
	c.worse = c.isWorseThan(first) || s.byNeighbors() && c.isWorseThan(s.leader())
	if s.forecasts() {
		inBacktest := backtestWeight * rows * (first.backtest - c.backtest)
		c.Merit = (2*inPosterior+inDensity)/3 + inBacktest - s.cost(c) + s.cost(first)
	}
	if c.isStructure() { // which may fill gaps a little worse, as a few rows at a shift can make it
		c.worse = c.worse && !s.forecasts() && c.LeaveOneOut.RMSE > worseRMSE*first.LeaveOneOut.RMSE
	}
}

// forecasts reports whether candidates are judged by theirs.
func (s *search) forecasts() bool {
	return s.time != nil && s.time.forecasts
}

func (c *Candidate) isWorseThan(other *Candidate) bool {
	tolerated := c.Likelihood.Name() != other.Likelihood.Name() && c.LeaveOneOut.RMSE < lawRMSE*other.LeaveOneOut.RMSE
	isClear := !tolerated && exceeds(c.squaredMisses, other.squaredMisses) || exceeds(c.surprises, other.surprises)
	return isClear || c.LeaveOneOut.RMSE > worseRMSE*other.LeaveOneOut.RMSE
}

// exceeds reports whether the mean of a is above that of b beyond chance, by a paired t-test.
func exceeds(a, b []float64) bool {
	rows, mean := float64(len(a)), 0.0
	for i := range a {
		mean += (a[i] - b[i]) / rows
	}
	gaps := make([]float64, len(a))
	for i := range a {
		gaps[i] = a[i] - b[i] - mean
	}
	return mean*math.Sqrt(rows-1) > beyondChance*data.RootMeanSquare(gaps)
}

// inflation is the factor by which few rows swell the parameters' gain from fitting
// noise, as in the corrected Akaike criterion.
func (s *search) inflation(c *Candidate) float64 {
	if c.isStructure() { // whose priors prevent that
		return 1
	}
	rows := float64(s.judged.Rows.Len())
	return rows / max(rows-c.Parameters()-1, 1)
}

func (s *search) cost(c *Candidate) float64 {
	cost := c.Parameters() * s.inflation(c)
	if c.isStructure() {
		cost = s.structureCost(c.form)
	}
	if c.Likelihood.Law != nil {
		cost += clearly + 2*c.NoiseCost()/3 // which both the posterior and the density leave out
	}
	if s.byNeighbors() {
		cost += partCost * float64(s.judged.Rows.Len()*c.form.parts())
	}
	return cost
}

// structureCost is for what a structure has beyond the usual terms, whose priors already pay for
// them. In a series of time, those are likelier than Fit's model to begin with, unless the rows
// look like a smooth curve's.
func (s *search) structureCost(f form) float64 {
	cost := s.cost(s.candidates[0]) + float64(len(f.structure.waves))
	if s.forecasts() && !s.isCurve() {
		cost -= preference
	}
	for _, c := range f.structure.seasons {
		cost += c.cost
	}
	for _, e := range f.effects {
		if e.Step {
			cost += s.costOfShift()
		} else {
			cost++
		}
	}
	if f.structure.smooth {
		cost += smoothCost
	}
	if !f.likelihood.Warp.Identity() {
		cost += logCost
	}
	if f.likelihood.Warp.Center != 0 {
		cost += originCost
	}
	if f.kernel != nil {
		cost += float64(len(s.columns))
	}
	return cost
}

// isCurve reports whether the rows have no trend, and their best plain kernel is the smoothest. They are
// then more likely those of a function than of a series.
func (s *search) isCurve() bool {
	plain := slices.DeleteFunc(slices.Clone(s.candidates), (*Candidate).isStructure)
	return !s.time.trends && slices.MinFunc(plain, byMerit).form.name == "rbf"
}

// parts counts the additions, a table's rotation, the warps, and any law that the values of y do not call for.
func (f form) parts() int {
	parts := f.additions
	if len(f.grain.columns) > mapColumns {
		parts++
	}
	if f.warpedColumns {
		parts++
	}
	if !f.likelihood.Warp.Identity() {
		parts++
	}
	if f.likelihood.Law != nil && f.likelihood.Linear() {
		parts++
	}
	return parts
}

func (c *Candidate) isStructure() bool { return c.form.structure != nil }

func byMerit(a, b *Candidate) int { return cmp.Compare(b.Merit, a.Merit) }

// leader returns the candidate to build on. With few rows, one that is worse may yet lead to
// one that is better.
func (s *search) leader() *Candidate {
	if s.byNeighbors() || s.forecasts() && slices.ContainsFunc(s.candidates, (*Candidate).isStructure) {
		return s.choice()
	}
	return slices.MinFunc(s.candidates, byMerit)
}

// choice returns the best candidate that is clearly better than Fit's model, and not
// clearly worse in either leave-one-out score; or else Fit's model.
func (s *search) choice() *Candidate {
	best := s.candidates[0]
	for _, c := range s.candidates {
		if c.Merit > max(best.Merit, clearly*s.inflation(c)) && !c.worse {
			best = c
		}
	}
	return best
}

func (s *search) ranking() []*Candidate {
	if len(s.candidates) == 0 {
		return nil
	}
	choice := s.choice()
	others := slices.DeleteFunc(slices.Clone(s.candidates), func(c *Candidate) bool { return c == choice })
	slices.SortStableFunc(others, byMerit)
	return append([]*Candidate{choice}, others...)
}
