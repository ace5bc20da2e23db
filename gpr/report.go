package gpr

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Report says how a model came about. Its numbers are finite.
type Report struct {
	Solver string

	// Jitter is the variance that was added to the diagonal because the
	// covariance was singular to working precision: 0, or the least of 1e-10,
	// 1e-8 and 1e-6 times the kernel's mean variance that mended it.
	Jitter float64

	// Gap is how far the sparse solver's LogLikelihood may be below the exact one.
	Gap float64

	// Mean holds the estimated coefficients of the mean: the constant, then for
	// LinearMean a slope for each column; or one for each function of a BasisMean.
	// With a warp of y, the constant is the median of y far from the data.
	Mean []float64

	// If WarpWidth is not 0, the process models asinh((y - WarpCenter)/WarpWidth).
	// Then the kernel's variances, the noise and the jitter are of that number.
	WarpCenter, WarpWidth float64

	// The rest is empty for a model that learned nothing.
	Stop        string   // why the optimiser stopped
	Evaluations int      // of the likelihood and its gradient
	AtBound     []string // parameters that ended on a bound
	Copies      int      // rows that repeat another exactly, and had no say in the parameters

	// Relevance is each column's share in the variation of the predictions, from
	// a sample of 256 rows. The shares add up to 1, unless the model is flat.
	Relevance []float64

	// These are from Search.
	Ranking  []Candidate // the chosen one first, and then by merit
	CutShort bool        // the context ended before the search did
}

// Report returns the model's report. For a learned model, that takes 256
// predictions of the mean for each column.
func (m *Model) Report() Report {
	r := m.report
	r.AtBound, r.Ranking = slices.Clone(r.AtBound), slices.Clone(r.Ranking)
	r.Solver, r.Jitter = m.posterior.Name(), m.problem.Jitter
	r.Mean, r.WarpCenter, r.WarpWidth = m.coefficients(), m.warp.center, m.warp.width
	if bound, ok := m.posterior.(interface{ Gap() float64 }); ok {
		r.Gap = min(bound.Gap(), math.MaxFloat64)
	}
	if r.Stop != "" {
		r.Relevance = m.relevance()
	}
	return r
}

// coefficients undoes the trend's orthogonalisation, by back substitution.
func (m *Model) coefficients() []float64 {
	t := m.trend
	if t.terms == 0 {
		return nil
	}
	out, beta := make([]float64, t.terms), slices.Clone(t.offsets)
	simd.AddScaled(beta, m.gls.mix[1:], -1)
	for j, step := range slices.Backward(t.steps) {
		out[t.kept[j]] = beta[j] / step[j]
		simd.AddScaled(beta[:j], step[:j], -out[t.kept[j]])
	}
	out[0] = m.warp.undo(out[0])
	return out
}

// relevance estimates each column's total Sobol index: the mean squared change in
// the latent mean when that column alone is taken from another row. It returns
// nil if the model has no rows, or no finite prediction at such a mixed one.
func (m *Model) relevance() []float64 {
	const size = 256
	if len(m.y) == 0 {
		return nil
	}
	random, x, sample := rand.New(rand.NewPCG(1, 1)), mat.New(size, m.columns), mat.New(size, m.columns)
	for i := range size {
		copy(sample.Row(i), m.problem.X.Row(int(random.Uint64N(uint64(len(m.y))))))
	}
	base, shares, total := make([]float64, size), make([]float64, m.columns), 0.0
	err := m.each(sample, false, func(i int, z latent, _ []float64) { base[i] = z.mean })
	for c := 0; c < m.columns && err == nil; c++ {
		mat.Copy(x, sample)
		for i := range size {
			x.Set(i, c, sample.At((i+1)%size, c))
		}
		err = m.each(x, false, func(i int, z latent, _ []float64) { shares[c] += (z.mean - base[i]) * (z.mean - base[i]) })
		total += shares[c]
	}
	if err != nil || !infer.Finite(total) {
		return nil
	}
	for c := range shares {
		if total > 0 {
			shares[c] /= total
		}
	}
	return shares
}

// String returns a short summary, with a line for each fact that applies.
func (m *Model) String() string {
	if m == nil || m.posterior == nil {
		return "empty model"
	}
	r, text := m.Report(), new(strings.Builder)
	inputs := fmt.Sprintf("%d×%d inputs", len(m.y), m.columns)
	if len(m.y) == 0 {
		inputs = fmt.Sprintf("a summary of %d-column inputs", m.columns)
	}
	fmt.Fprintf(text, "Gaussian process on %s, %s solver", inputs, r.Solver)
	line := func(applies bool, name, format string, values ...any) {
		if applies {
			fmt.Fprintf(text, "\n%-15s %s", name, fmt.Sprintf(format, values...))
		}
	}
	units := ""
	if r.WarpWidth != 0 {
		line(true, "warp of y", "asinh((y %+.4g)/%.4g)", -r.WarpCenter, r.WarpWidth)
		units = ", in warped units"
	}
	line(true, "kernel", "%s", brief(m.Kernel()))
	line(r.Mean != nil, "mean", "%.6g", r.Mean)
	line(true, "noise variance", "%.3g (sd %.3g)%s", m.NoiseVariance(), math.Sqrt(m.NoiseVariance()), units)
	line(r.Jitter > 0, "jitter", "%.3g%s", r.Jitter, units)
	line(true, "log likelihood", "%.2f", m.LogLikelihood())
	line(r.Gap > 0, "gap to exact", "at most %.3g", r.Gap)
	line(len(r.Relevance) > 1, "relevance", "%.2f", r.Relevance)
	line(r.Copies > 0, "copied rows", "%d, which had no say in the parameters", r.Copies)
	line(len(r.AtBound) > 0, "at a bound", "%s", strings.Join(r.AtBound, ", "))
	line(r.Stop != "", "optimiser", "%s, after %d evaluations", r.Stop, r.Evaluations)
	if len(r.Ranking) > 0 {
		line(true, "search", "chose %s, of %d candidates", r.Ranking[0].Name, len(r.Ranking))
	}
	line(r.CutShort, "search", "was cut short")
	return text.String()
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
