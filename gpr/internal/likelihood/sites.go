package likelihood

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/par"
)

// A Site is a Gaussian observation of Target, whose variance is Scale times the shared
// noise, plus Extra.
type Site struct{ Target, Scale, Extra float64 }

// Variance returns the site's.
func (s Site) Variance(noise float64) float64 { return s.Scale*noise + s.Extra }

// Sites has a Site for each row. Nothing changes its slices.
type Sites struct {
	Targets []float64
	Scales  []float64 // nil if all are 1
	Extras  []float64 // nil if all are 0
	// LogRatio turns the log likelihood of the sites into that of the rows.
	LogRatio float64
}

// At returns the site of row i.
func (s *Sites) At(i int) Site {
	site := Site{Target: s.Targets[i], Scale: 1}
	if s.Scales != nil {
		site.Scale = s.Scales[i]
	}
	if s.Extras != nil {
		site.Extra = s.Extras[i]
	}
	return site
}

// MakeSites returns n sites, to be Set.
func MakeSites(n int) Sites {
	return Sites{Targets: make([]float64, n), Scales: make([]float64, n), Extras: make([]float64, n)}
}

// Set is for sites from MakeSites.
func (s *Sites) Set(i int, site Site) {
	s.Targets[i], s.Scales[i], s.Extras[i] = site.Target, site.Scale, site.Extra
}

// After returns s with some earlier sites in place of its first ones.
func (s Sites) After(earlier Sites) Sites {
	joined := MakeSites(len(s.Targets))
	for i := range s.Targets {
		if i < len(earlier.Targets) {
			joined.Set(i, earlier.At(i))
		} else {
			joined.Set(i, s.At(i))
		}
	}
	return joined
}

// Noises returns the variance that all sites share, and nil or what each has beside it.
func (s *Sites) Noises(noise float64) (shared float64, own []float64) {
	if s.Scales == nil {
		return noise, s.Extras
	}
	own = make([]float64, len(s.Targets))
	for i := range own {
		own[i] = s.At(i).Variance(noise)
	}
	return 0, own
}

// A Row is an observation, in the caller's units and in warped ones.
type Row struct {
	Y, Z  float64
	Noise float64 // its own known variance, in warped units
	Slope float64 // dz/dy
}

// Row warps an observation that has some noise of its own.
func (w Warp) Row(y, noise float64) Row {
	z, slope := w.Apply(y)
	return Row{Y: y, Z: z, Noise: noise * slope * slope, Slope: slope}
}

// RowAt is Row for one of some rows.
func (w Warp) RowAt(rows *data.Rows, i int) Row {
	if rows.Noise == nil {
		return w.Row(rows.Y[i], 0)
	}
	return w.Row(rows.Y[i], rows.Noise[i])
}

// Observed is rows, with a limit on the goroutines that may work on them.
type Observed struct {
	data.Rows
	Workers int
}

// A ValueError is an observation that a law cannot give.
type ValueError struct {
	Row    int
	Y      float64
	Reason string
}

func (e *ValueError) Error() string { return fmt.Sprintf("y[%d] is %v, %s", e.Row, e.Y, e.Reason) }

// Start returns the first sites of some rows. Unless l Refines, they are also the last.
func (l Likelihood) Start(rows Observed) (Sites, error) {
	s := Sites{Targets: rows.Y, Extras: rows.Noise}
	if !l.Warp.Identity() {
		s = Sites{Targets: make([]float64, rows.Len()), Extras: slices.Clone(rows.Noise)}
		for i := range s.Targets {
			r := l.Warp.RowAt(&rows.Rows, i)
			s.Targets[i] = r.Z
			s.LogRatio += math.Log(r.Slope)
			if s.Extras != nil {
				s.Extras[i] = r.Noise
			}
		}
	}
	if l.Law == nil {
		return s, nil
	}
	err := l.Law.Start(l, rows, &s)
	return s, err
}

func (o Observed) each(visit func(i int)) { Each(o.Len(), o.Workers, visit) }

// Each shares out n rows, for work that takes about a microsecond a row.
func Each(n, workers int, visit func(i int)) {
	const rowFlops, batch = 10_000, 256
	_ = par.For(context.Background(), par.Workers(workers, rowFlops*float64(n)), (n+batch-1)/batch, func(task int) {
		for i := task * batch; i < min((task+1)*batch, n); i++ {
			visit(i)
		}
	})
}

// Refine moves every site a share of the way to what a Refiner makes of its cavity. It also
// returns the whole way, as two moves for each row: see siteMoves.
func (l Likelihood) Refine(rows Observed, old Sites, cavities []Latent, share float64) (next Sites, moves []float64) {
	law, n := l.Law.(Refiner), rows.Len()
	typical := 0.0 // precision
	for i := range n {
		typical += 1 / old.At(i).Variance(l.Noise) / float64(n)
	}
	next = MakeSites(n)
	moves = make([]float64, 2*n)
	logRatios := make([]float64, n)
	rows.each(func(i int) {
		f, from := cavities[i], old.At(i)
		to, logProbability := law.Refine(l, l.Warp.RowAt(&rows.Rows, i), f)
		moves[2*i], moves[2*i+1] = siteMoves(from, to, f, l.Noise, typical)
		site := from.Towards(to, share, l.Noise)
		sd := math.Sqrt(f.Variance + site.Variance(l.Noise))
		logRatios[i] = logProbability - normalLogDensity((site.Target-f.Mean)/sd) + math.Log(sd)
		next.Set(i, site)
	})
	next.LogRatio = data.Sum(logRatios)
	return next, moves
}

// Towards returns s moved a share of the way to another, in their precisions, and in their
// targets times those.
func (s Site) Towards(to Site, share, noise float64) Site {
	if share == 1 || s == to {
		return to
	}
	pull := share * s.Variance(noise)
	weight := pull / (pull + (1-share)*to.Variance(noise))
	return Site{
		Target: (1-weight)*s.Target + weight*to.Target,
		Scale:  (1-weight)*s.Scale + weight*to.Scale,
		Extra:  (1-weight)*s.Extra + weight*to.Extra,
	}
}

// siteMoves returns the change from a to b in the pull on the function, in standard deviations,
// and the relative change in precision. Sites that are weak beside both their cavity and the
// typical one hardly count.
func siteMoves(a, b Site, cavity Latent, noise, typical float64) (inPull, inPrecision float64) {
	varianceA, varianceB := a.Variance(noise), b.Variance(noise)
	mean := cavity.Mean + (b.Target-cavity.Mean)*cavity.Variance/(cavity.Variance+varianceB)
	unit := 1/min(varianceA, varianceB) + min(typical, 1/cavity.Variance)
	inPull = (b.Target-mean)/varianceB - (a.Target-mean)/varianceA
	inPrecision = 1/varianceB - 1/varianceA
	return inPull / math.Sqrt(unit), inPrecision / unit
}

// Scores returns, for each of a Refiner's Params, the derivative in its log of each
// row's log probability. Once the sites have settled, their sums are those of the
// log likelihood.
func (l Likelihood) Scores(rows Observed, cavities []Latent) (scores [][]float64) {
	const step = 1e-4 // at which truncation and the quadrature's error are about equal
	params := l.Params()
	for j := range params {
		moved := func(by float64) Likelihood {
			values := make([]float64, len(params))
			for k, p := range params {
				values[k] = p.Value
			}
			values[j] *= math.Exp(by)
			return l.With(values)
		}
		below, above := moved(-step).LogProbabilities(rows, cavities), moved(step).LogProbabilities(rows, cavities)
		for i := range above {
			above[i] = (above[i] - below[i]) / (2 * step)
		}
		scores = append(scores, above)
	}
	return scores
}

// LogProbabilities returns that of each row under a Refiner, given its cavity.
func (l Likelihood) LogProbabilities(rows Observed, cavities []Latent) []float64 {
	law, values := l.Law.(Refiner), make([]float64, rows.Len())
	rows.each(func(i int) {
		_, values[i] = law.Refine(l, l.Warp.RowAt(&rows.Rows, i), cavities[i])
	})
	return values
}
