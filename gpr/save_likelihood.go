package gpr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// laws are all that a file can name.
var laws = []likelihood.Law{likelihood.StudentT{}, likelihood.Counts{}, likelihood.Censored{}, new(likelihood.Uneven)}

// lawSettings is a file's "likelihood" section, which even, normal noise with no range goes without.
type lawSettings struct {
	Law         string     `json:",omitzero"`
	Value       float64    `json:",omitzero"` // of its parameter
	NoiseKernel string     `json:",omitzero"`
	NoiseRange  [2]float64 `json:",omitzero"`
	LogRatio    float64    `json:",omitzero"`
	likelihood.Range
}

// addLaw adds what a likelihood has beside its noise and its warp. Sites that were refined
// are kept, so that a loaded model has the same bits and takes one solve.
func addLaw(f format.File, l likelihood.Likelihood, sites likelihood.Sites) (err error) {
	s := lawSettings{Range: l.Range}
	if l.Law != nil {
		s.Law = l.Name()
	}
	if law, tunable := l.Law.(likelihood.Tunable); tunable {
		s.Value = law.Param().Value
	}
	if law, uneven := l.Law.(*likelihood.Uneven); uneven && law.Kernel != nil {
		if s.NoiseKernel, err = kernel.Text(law.Kernel); err != nil {
			return err
		}
		s.NoiseRange = [2]float64{law.Least, law.Most}
		centers, _ := law.Centers.Data()
		reduction, _ := law.Reduction.Data()
		f.SetNumbers("noise centers", centers...)
		f.SetNumbers("noise weights", law.Weights...)
		f.SetNumbers("noise reduction", reduction...)
	}
	if l.Refines() {
		s.LogRatio = sites.LogRatio
		f.SetNumbers("sites", slices.Concat(sites.Targets, sites.Scales, sites.Extras)...)
	}
	if s != (lawSettings{}) {
		f[format.LikelihoodSection], err = json.Marshal(s)
	}
	return err
}

// readLikelihood undoes addLaw, but for the sites.
func (s *saved) readLikelihood() error {
	s.likelihood = likelihood.Likelihood{Noise: s.Noise, Known: s.NoiseKnown, Warp: likelihood.Warp{Center: s.WarpCenter, Width: s.WarpWidth}}
	if len(s.File[format.LikelihoodSection]) == 0 {
		return nil
	}
	if err := json.Unmarshal(s.File[format.LikelihoodSection], &s.law); err != nil {
		return format.Damaged("its likelihood: %w", err)
	}
	l := &s.likelihood
	l.Range = s.law.Range
	if s.law.Law != "" {
		i := slices.IndexFunc(laws, func(listed likelihood.Law) bool { return listed.Name() == s.law.Law })
		if i < 0 {
			return fmt.Errorf("the file needs the likelihood %.40q, so it is newer than this library: update krige", s.law.Law)
		}
		l.Law = laws[i]
	}
	floor, ceiling := l.Range.Limits()
	valid := floor < ceiling && l.Range.Censors == (l.Law == likelihood.Censored{})
	switch law := l.Law.(type) {
	case likelihood.Tunable:
		l.Law = law.With(s.law.Value)
		valid = valid && law.Param().Min <= s.law.Value && s.law.Value <= law.Param().Max && (l.Warps() || l.Warp.Identity())
	case *likelihood.Uneven:
		if valid && s.law.NoiseKernel != "" {
			return s.readNoiseFunction()
		}
	}
	if !valid {
		return format.Damaged("a setting of its likelihood is out of range")
	}
	return nil
}

func (s *saved) readNoiseFunction() error {
	k, errKernel := kernel.Parse(s.law.NoiseKernel)
	count := len(s.File["noise centers"]) / 8 / s.Columns
	side := count + 1
	centers, errCenters := s.finite("noise centers", count*s.Columns)
	weights, errWeights := s.finite("noise weights", side)
	reduction, errReduction := s.finite("noise reduction", side*side)
	if err := cmp.Or(errKernel, errCenters, errWeights, errReduction); err != nil {
		return err
	}
	s.likelihood.Law = &likelihood.Uneven{
		Kernel: k, Centers: mat.FromSlice(count, s.Columns, centers), Weights: weights, Reduction: mat.FromSlice(side, side, reduction),
		Least: s.law.NoiseRange[0], Most: s.law.NoiseRange[1],
	}
	return kernel.Validate(k, s.Columns)
}

// sites returns those of some rows: the file's own, if they were refined.
func (s *saved) sites(spec model.Spec) (likelihood.Sites, error) {
	first, err := s.likelihood.Start(spec.Observed())
	if err != nil || !s.likelihood.Refines() {
		return first, err
	}
	n := spec.Rows.Len()
	numbers, err := s.finite("sites", 3*n)
	if err != nil {
		return first, err
	}
	if slices.Min(numbers[n:]) < 0 {
		return first, format.Damaged("a site has a negative variance")
	}
	return likelihood.Sites{Targets: numbers[:n], Scales: numbers[n : 2*n], Extras: numbers[2*n:], LogRatio: s.law.LogRatio}, nil
}
