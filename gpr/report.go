package gpr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
)

// A Report says how a model came about. Its numbers are finite.
type Report struct {
	Solver string

	// Likelihood is "Gaussian", "heteroscedastic", "Student-t", "counts" or "censored".
	// Doubted lists the rows that a Student-t model counts for under a tenth of a typical one.
	Likelihood string
	Doubted    []int

	// Jitter is the variance that was added to the diagonal because the
	// covariance was singular to working precision: 0, or the least of 1e-10,
	// 1e-8 and 1e-6 times the kernel's mean variance that mended it. A learned
	// noise near 0 also has a floor here, of the size of rounding.
	Jitter float64

	// Gap is how far the sparse solver's LogLikelihood may be below the exact one.
	Gap float64

	// Mean holds the estimated coefficients of the mean: the constant, then for
	// LinearMean a slope for each column; or one for each function of a BasisMean.
	// For a series, Search may add a slope for each other column, and then the size of each
	// shift of the level. LevelShifts has their times.
	// The constant is in the units of y: it is the median far from the data.
	Mean        []float64
	LevelShifts []float64

	// If WarpWidth is not 0, the process models asinh((y - WarpCenter)/WarpWidth).
	// Then the kernel's variances, the noise and the jitter are of that number.
	WarpCenter, WarpWidth float64

	// The rest is empty for a model that learned nothing.
	Stop        string   // why the optimiser stopped
	Evaluations int      // of the likelihood and its gradient
	AtBound     []string // parameters that ended on a bound
	Copies      int      // rows that repeat another exactly, and had no say in the parameters

	// Allowance is the factor by which the kernel's variances and the noise were widened,
	// since the hyperparameters are uncertain. It falls towards 1 as the rows grow. Where they
	// were learned from neighbours it is also calibrated, and can be as low as 0.5.
	Allowance float64

	// Relevance is each column's share in the variation of the predictions, from
	// a sample of 256 rows. The shares add up to 1, unless the model is flat.
	Relevance []float64

	// These are from Search.
	Ranking  []Candidate // the chosen one first, and then by merit
	CutShort bool        // the context ended before the search did
}

// A history is the part of a Report that cannot be worked out from the model.
type history struct {
	Stop        string
	Evaluations int
	AtBound     []string
	Copies      int
	Allowance   float64
	Ranking     []Candidate
	CutShort    bool
}

// Report returns the model's report. For a learned model, the first call works out
// Relevance, from up to some 8000 predictions of the mean.
func (m *Model) Report() Report {
	r := m.quickReport()
	if m.history != nil {
		r.Relevance = slices.Clone(m.relevance())
	}
	return r
}

// quickReport is Report without Relevance.
func (m *Model) quickReport() Report {
	warp := m.solved.Likelihood.Warp
	h := cmp.Or(m.history, new(history))
	r := Report{
		Solver: m.solved.Posterior.Name(), Jitter: m.solved.Jitter, Likelihood: m.solved.Likelihood.Name(),
		Gap:        min(solve.Gap(m.solved.Posterior), math.MaxFloat64),
		Mean:       m.solved.SettledTrend().Coefficients(),
		WarpCenter: warp.Center, WarpWidth: warp.Width,
		Stop: h.Stop, Evaluations: h.Evaluations, AtBound: slices.Clone(h.AtBound), Copies: h.Copies, Allowance: h.Allowance,
		Ranking: slices.Clone(h.Ranking), CutShort: h.CutShort,
	}
	if law, doubts := m.solved.Likelihood.Law.(likelihood.StudentT); doubts {
		r.Doubted = law.Doubted(m.solved.Sites)
	}
	for _, e := range m.solved.Mean.Effects {
		if e.Step {
			r.LevelShifts = append(r.LevelShifts, e.At)
		}
	}
	if r.Mean != nil {
		r.Mean[0] = m.solved.Function.Likelihood().Median(r.Mean[0])
	}
	return r
}

// String returns a short summary, with a line for each fact that applies. It makes
// no prediction, and so leaves out Report's Relevance.
func (m *Model) String() string {
	if m.empty() {
		return "empty model"
	}
	r := m.quickReport()
	rows, columns := m.Dims()
	inputs := fmt.Sprintf("%d×%d inputs", rows, columns)
	if rows == 0 {
		inputs = fmt.Sprintf("a summary of %d-column inputs", columns)
	}
	lines := []string{fmt.Sprintf("Gaussian process on %s, %s solver", inputs, r.Solver)}
	add := func(applies bool, name, text string) {
		if applies {
			lines = append(lines, fmt.Sprintf("%-15s %s", name, text))
		}
	}
	units := ""
	if r.WarpWidth != 0 {
		units = ", in warped units"
	}
	add(r.WarpWidth != 0, "warp of y", fmt.Sprintf("asinh((y %+.4g)/%.4g)", -r.WarpCenter, r.WarpWidth))
	add(true, "kernel", brief(m.Kernel()))
	add(r.Mean != nil, "mean", fmt.Sprintf("%.6g", r.Mean))
	add(r.LevelShifts != nil, "level shifts", fmt.Sprintf("at %.10g", r.LevelShifts))
	l := m.solved.Likelihood
	add(l.Law != nil, "likelihood", m.describeLaw(len(r.Doubted)))
	add(l.Range.HasFloor, "floor", fmt.Sprint(l.Range.Floor))
	add(l.Range.HasCeiling, "ceiling", fmt.Sprint(l.Range.Ceiling))
	add(r.Likelihood != likelihood.Counts{}.Name(), "noise variance", fmt.Sprintf("%.3g (sd %.3g)%s", m.NoiseVariance(), math.Sqrt(m.NoiseVariance()), units))
	add(r.Allowance != 0 && r.Allowance != 1, "allowance", fmt.Sprintf("variances × %.4g, for uncertain hyperparameters", r.Allowance))
	add(r.Jitter > 0, "jitter", fmt.Sprintf("%.3g%s", r.Jitter, units))
	add(true, "log likelihood", fmt.Sprintf("%.2f", m.LogLikelihood()))
	add(r.Gap > 0, "gap to exact", fmt.Sprintf("at most %.3g", r.Gap))
	add(r.Copies > 0, "copied rows", fmt.Sprintf("%d, which had no say in the parameters", r.Copies))
	add(len(r.AtBound) > 0, "at a bound", strings.Join(r.AtBound, ", "))
	add(m.history != nil, "optimiser", fmt.Sprintf("%s, after %d evaluations", r.Stop, r.Evaluations))
	if len(r.Ranking) > 0 {
		add(true, "search", fmt.Sprintf("chose %s, of %d candidates", r.Ranking[0].Name, len(r.Ranking)))
	}
	add(r.CutShort, "search", "was cut short")
	return strings.Join(lines, "\n")
}

// describeLaw says in words how y scatters.
func (m *Model) describeLaw(doubted int) string {
	const negligible = 0.05 // a share of Poisson's variance
	switch law := m.solved.Likelihood.Law.(type) {
	case likelihood.StudentT:
		return fmt.Sprintf("Student-t: heavy tails, with %.3g degrees of freedom and %d rows in doubt", law.Freedom, doubted)
	case likelihood.Counts:
		if law.Dispersion*data.Sum(m.solved.Rows.Y) < negligible*float64(m.solved.Rows.Len()) {
			return "counts: Poisson, with the kernel on the log of the mean"
		}
		return fmt.Sprintf("counts: negative binomial of dispersion %.3g, with the kernel on the log of the mean", law.Dispersion)
	case *likelihood.Uneven:
		scales := m.solved.Sites.Scales
		return fmt.Sprintf("heteroscedastic: the noise's sd varies with x, from %.2g to %.2g times that below", math.Sqrt(slices.Min(scales)), math.Sqrt(slices.Max(scales)))
	}
	return "censored: y piles up at a limit, which it never passes"
}

// brief returns a kernel's text, with its parameters rounded to four digits.
func brief(k kernel.Kernel) string {
	var values []float64
	for _, p := range kernel.Params(k) {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(p.Value, 'g', 4, 64), 64)
		values = append(values, min(max(rounded, p.Min), cmp.Or(p.Max, rounded)))
	}
	if tunable, ok := k.(kernel.Tunable); ok {
		k = tunable.WithParams(values)
	}
	if text, ok := k.(fmt.Stringer); ok {
		return text.String()
	}
	return fmt.Sprintf("%T", k)
}
