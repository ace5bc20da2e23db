package multi

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Outputs that are observed at different rows are stacked into one regression. Each brings a
// term, which starts as the model that it would have alone, with a weight of 0 in the others.
// So learning begins at the separate models, and each weight has a slope there.

const (
	// mostStacked outputs keep the kernel's text within its limit.
	mostStacked = 256
	// mostShared terms have a weight in every output. Any others stay their output's own, and
	// cost only its pairs. Among many outputs, more would fit noise.
	mostShared = 4
	// Up to mostAdded further terms are common to all, for as long as each repays its parameters. One starts
	// at addedScale of the lengths and the variance, since from long lengths, detail looks like noise.
	mostAdded, addedScale = 3, 0.03
	// An output with under rowsPerColumn also gets a start with a noise of quietNoise.
	rowsPerColumn, quietNoise = 20, 1e-3
	// Neighbours learn from sampledRows, as in gpr.Fit.
	sampledRows = 1 << 15
)

// stacked fits some outputs, whatever their rows. It leaves them if they are as well off alone.
func (f *fitter) stacked(ctx context.Context, outputs []int) error {
	if len(outputs) > mostStacked {
		return fmt.Errorf("y has %d outputs, but there may be only %d unless all are observed at the same rows", len(outputs), mostStacked)
	}
	outputs = slices.DeleteFunc(slices.Clone(outputs), func(j int) bool { return !f.columns[j].varies() })
	if len(outputs) < 2 {
		return nil
	}
	plain, warped := make([]member, len(outputs)), make([]member, len(outputs))
	err := f.each(ctx, len(outputs), func(i int, set option.Set) (err error) {
		if plain[i], err = newMember(ctx, f.columns[outputs[i]], set); err == nil {
			warped[i], err = plain[i].warped(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	best, err := f.join(ctx, plain)
	if err == nil && slices.ContainsFunc(warped, func(m member) bool { return !m.warp.Identity() }) {
		var other joint
		other, err = f.join(ctx, warped)
		if other.posterior() > best.posterior()+clearly { // since warps may also bend a linear relation
			best = other
		}
	}
	if err != nil || !best.repays() {
		return err
	}
	if best, err = best.extended(ctx); err != nil {
		return err
	}
	p, err := f.solve(ctx, best.learned)
	if err != nil {
		return err
	}
	for i, j := range outputs {
		f.columns[j] = best.members[i].column
	}
	f.add(p, outputs...)
	return nil
}

// A joint is the model of some members together.
type joint struct {
	learned
	members []member
	judged  model.Spec    // the rows to learn from
	first   kernel.Kernel // which has the members apart, and by which any neighbours are found
	apart   float64       // its log posterior
}

// posterior returns the log posterior in the caller's units.
func (j joint) posterior() float64 {
	sum := j.LogPosterior - j.apart
	for _, m := range j.members {
		sum += m.posterior()
	}
	return sum
}

// repays reports whether the weights gain more than chance would give them.
func (j joint) repays() bool {
	return j.LogPosterior-j.apart > weightCost*float64(len(sharers(j.members))*(len(j.members)-1))
}

// meanOf gives each of some stacked factors its own constant.
func meanOf(factors int) data.Mean {
	return data.Mean{Name: "outputs", Basis: data.Custom, Size: factors, Custom: func(dst, x []float64) {
		if factor := x[len(x)-1]; factor >= 0 && factor < float64(len(dst)) {
			dst[int(factor)] = 1
		}
	}}
}

// term returns some weights of the outputs times a kernel of so many columns.
func term(weights, k kernel.Kernel, columns int) kernel.Kernel {
	return kernel.Product(kernel.Columns(weights, columns), kernel.Columns(anatomy.Unscaled(k), nearest.Sequence[int](columns)...))
}

// start returns a kernel that has the members apart, and their noises. If it is quiet, those with
// few rows have smooth terms and little noise: alone, they may have taken their signal for that.
func start(members []member, quiet bool) (kernel.Kernel, []float64) {
	var terms []kernel.Kernel
	var noises []float64
	shared := sharers(members)
	for i, m := range members {
		k, noise := m.unwidened()
		if quiet && m.hasFewRows() {
			k, noise = m.smoothKernel(), []float64{quietNoise}
		}
		_, columns := m.x.Dims()
		terms = append(terms, term(startWeights(i, len(members), slices.Contains(shared, i)), k, columns))
		noises = append(noises, noise[0])
	}
	return kernel.Sum(terms...), noises
}

func (m member) hasFewRows() bool {
	_, columns := m.x.Dims()
	return len(m.rows) < rowsPerColumn*columns
}

// smoothKernel returns m's, with each free length as long as its column's range and each free variance 1.
func (m member) smoothKernel() kernel.Kernel {
	return m.edited(func(_ float64, role anatomy.Role) float64 { return role.Scale })
}

// edited returns m's kernel with other values for the lengths and the variances that are free.
func (m member) edited(change func(value float64, role anatomy.Role) float64) kernel.Kernel {
	k, roles := kernel.Adapt(m.Kernel, m.x)
	var values []float64
	for i, p := range kernel.Params(k) {
		isFree := !p.Fixed && p.Min == 0 && p.Max == 0
		if isFree && (roles[i].Kind == anatomy.Length || roles[i].Kind == anatomy.Variance) {
			p.Value = change(p.Value, roles[i])
		}
		values = append(values, p.Value)
	}
	return k.(kernel.Tunable).WithParams(values)
}

// join learns some members together.
func (f *fitter) join(ctx context.Context, members []member) (j joint, err error) {
	var points []*mat.Dense
	var values, noises []float64
	_, columns := members[0].x.Dims()
	for _, m := range members {
		points = append(points, m.x)
		values = append(values, m.values...)
	}
	j.members = members
	j.first, noises = start(members, false)
	set, mean := f.optionsFor(len(members)), meanOf(len(members))
	set.Kernel, set.Mean = nil, &mean
	if j.request, err = fit.NewRequest(stack(points, nearest.Sequence[int](len(members))), values, &set); err != nil {
		return j, err
	}
	j.judged = j.request.Distinct
	if j.judged.Rows.Len() > sampledRows && columns > 1 {
		rows, err := nearest.SampleOutputs(ctx, j.first, j.judged.Rows.X, sampledRows, set.Workers)
		if err != nil {
			return j, err
		}
		j.judged = j.judged.Subset(rows)
	}
	atStart := j.config(j.first, noises)
	atStart.Budget = 1
	apart, err := fit.Learn(ctx, atStart)
	if err != nil {
		return j, err
	}
	j.apart = apart.LogPosterior
	j.Estimate, err = fit.Learn(ctx, j.config(j.first, noises))
	if err != nil || !slices.ContainsFunc(members, member.hasFewRows) {
		return j, err
	}
	other, err := fit.Learn(ctx, j.config(start(members, true)))
	if other.LogPosterior > j.LogPosterior {
		j.Estimate = other
	}
	return j, err
}

func (j joint) config(k kernel.Kernel, noises []float64) fit.Config {
	config := warmConfig(j.request, j.judged, k, j.first)
	config.Likelihood = likelihood.Likelihood{Outputs: &likelihood.Outputs{Noises: noises}}
	return config
}

// sharers returns the members whose terms are shared: those with the most rows, in that order.
func sharers(members []member) []int {
	order := nearest.Sequence[int](len(members))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(members[b].rows), len(members[a].rows)) })
	return order[:min(len(order), mostShared)]
}

// startWeights returns a fixed 1 for an output, and if its term is shared, a free 0 for each other.
func startWeights(output, outputs int, shared bool) kernel.Kernel {
	if !shared {
		return kernel.Fix(kernel.Coregion(output, 1), "coregion.weight")
	}
	weights := make([]float64, outputs)
	weights[output] = 1
	return kernel.Fix(kernel.Coregion(0, weights...), fmt.Sprintf("coregion.weight[%d]", output))
}

// extended returns j with any further terms that it repays.
func (j joint) extended(ctx context.Context) (joint, error) {
	for range mostAdded {
		k, noises := j.unwidened()
		next, err := fit.Learn(ctx, j.config(kernel.Sum(k, j.commonTerm()), noises))
		if err != nil || next.LogPosterior-j.LogPosterior < next.Parameters()-j.Parameters()+clearly {
			return j, err
		}
		j.Estimate = next
	}
	return j, nil
}

// commonTerm returns the start of one. It has the form of the first sharer's kernel, and each
// output has the sign of its correlation with that one.
func (j joint) commonTerm() kernel.Kernel {
	first := sharers(j.members)[0]
	m := j.members[first]
	k := m.edited(func(value float64, _ anatomy.Role) float64 { return addedScale * value })
	site := stack(slices.Repeat([]*mat.Dense{data.Slice(m.x, 0, 1)}, len(j.members)), nearest.Sequence[int](len(j.members)))
	signs := kernel.Matrix(nil, j.Kernel, data.Slice(site, first, 1), site).Row(0)
	for i, covariance := range signs {
		signs[i] = math.Copysign(1, covariance)
	}
	_, columns := m.x.Dims()
	return term(kernel.Coregion(0, signs...), k, columns)
}
