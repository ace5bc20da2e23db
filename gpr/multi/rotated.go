package multi

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/exact"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/pca"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Where every output is observed at every row, the outputs can be turned into uncorrelated
// factors, each of which is an ordinary regression. These are Switzer and Green's min/max
// autocorrelation factors: both they and their errors of prediction are uncorrelated. So they
// part signal from noise, and smooth from rough, where principal components would blend them.

const (
	// pilotRows show which outputs go together, in a few hundredths of a second.
	pilotRows = 512
	// Two outputs go together if their errors are correlated by beyondChance standard errors,
	// or their signals by strongCorrelation.
	beyondChance, strongCorrelation = 4, 0.7
	// One leading component for every rowsPerFactor is turned. Among more, some blend of pure
	// noise would look smooth by chance.
	rowsPerFactor = 20
	// Components are taken with each output in units of its error, or of leastError times its sd.
	leastError = 1e-4
	// After ownFits, a run has one more factor for every factorsPerRun before it. A hundred take 26 fits.
	ownFits, factorsPerRun = 12, 3
	// A group that its factors do not suit is stacked if it is small and related, or if it has
	// fewValues, which take a second or two.
	fewValues = 1000
	// At least leastProbes of a group are also fitted alone, or as many as have probedValues. Its factors
	// may have toleratedError times their error.
	leastProbes, probedValues, toleratedError = 6, 3000, 1.02
)

// rotated fits outputs that have the same rows.
func (f *fitter) rotated(ctx context.Context) error {
	p, err := f.newPilot(ctx)
	if err != nil {
		return err
	}
	for _, group := range p.groups() {
		if len(group) > 1 {
			if err := f.rotateGroup(ctx, group, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// A pilot is one model's predictions of every output, at some rows that it leaves out in turn.
// Both matrices have a row for each output.
type pilot struct{ signals, errors *mat.Dense }

// newPilot takes the hyperparameters of the leading principal component.
func (f *fitter) newPilot(ctx context.Context) (pilot, error) {
	rows := spread(f.columns[0].x, pilotRows)
	p := pilot{signals: mat.New(len(f.columns), len(rows)), errors: mat.New(len(f.columns), len(rows))}
	for j, c := range f.columns {
		copy(p.signals.Row(j), data.Pick(c.values, rows))
	}
	_, scores, err := components(ctx, p.signals, f.options.Workers)
	if count, _ := scores.Dims(); err != nil || count == 0 || len(f.columns) == 1 {
		return p, err
	}
	set := f.options
	set.Solver = nil
	l, err := learnAlone(ctx, column{x: data.Gather(f.columns[0].x, rows), values: scores.Row(0)}, set)
	if err != nil {
		return p, err
	}
	problem := solve.Problem{X: l.request.All.Rows.X, Targets: data.RowsOf(p.signals), Kernel: l.Kernel, Noise: l.Hyper().Likelihood.Noise, Limits: set.Limits}
	posterior, err := solve.Condition(ctx, exact.New(), &problem)
	if err != nil {
		return p, err
	}
	weights, precisions, err := solve.Invert(ctx, posterior)
	for j := range weights {
		simd.Div(p.errors.Row(j), weights[j], precisions)
		simd.AddScaled(p.signals.Row(j), p.errors.Row(j), -1)
	}
	return p, err
}

// components returns the principal components of some rows with a mean of 0: the weights that
// make each, and its values, which have a variance of 1.
func components(ctx context.Context, values *mat.Dense, workers int) (weights, scores *mat.Dense, err error) {
	found, err := pca.Of(ctx, data.RowsOf(mat.Transpose(nil, values)), workers)
	if err != nil {
		return nil, new(mat.Dense), err
	}
	weights = found.Directions
	scores = mat.Workers(workers).Mul(nil, weights, values)
	for i, row := range data.RowsOf(scores) {
		sd := data.RootMeanSquare(row)
		simd.Affine(row, row, 1/sd, 0)
		simd.Affine(weights.Row(i), weights.Row(i), 1/sd, 0)
	}
	return weights, scores, nil
}

func correlation(a, b []float64) float64 {
	return simd.Dot(a, b) / math.Sqrt(simd.Dot(a, a)*simd.Dot(b, b))
}

// groups returns the outputs that go together, directly or through others.
func (p pilot) groups() (groups [][]int) {
	outputs, rows := p.errors.Dims()
	together := func(a, b int) bool {
		return math.Abs(correlation(p.errors.Row(a), p.errors.Row(b))) > beyondChance/math.Sqrt(float64(rows)) ||
			math.Abs(correlation(p.signals.Row(a), p.signals.Row(b))) > strongCorrelation
	}
	placed := make([]bool, outputs)
	for first := range outputs {
		if placed[first] {
			continue
		}
		group := []int{first}
		for next := 0; next < len(group); next++ {
			for other := first + 1; other < outputs; other++ {
				if !placed[other] && together(group[next], other) {
					placed[other] = true
					group = append(group, other)
				}
			}
		}
		slices.Sort(group)
		groups = append(groups, group)
	}
	return groups
}

// factors returns those of a group, and a row of their weights for each of its outputs.
func (f *fitter) factors(ctx context.Context, group []int, p pilot) (factors []column, weights *mat.Dense, err error) {
	x, multiply := f.columns[0].x, mat.Workers(f.options.Workers)
	rows, _ := x.Dims()
	values := mat.New(len(group), rows)
	for i, j := range group {
		copy(values.Row(i), f.columns[j].values)
	}
	inErrors, scaled := values.Clone(), data.Gather(p.errors, group)
	for i, row := range data.RowsOf(scaled) {
		unit := 1 / max(data.RootMeanSquare(row), leastError)
		simd.Affine(row, row, unit, 0)
		simd.Affine(inErrors.Row(i), inErrors.Row(i), unit, 0)
	}
	ofComponents, scores, err := components(ctx, inErrors, f.options.Workers)
	if err != nil {
		return nil, nil, err
	}
	count, _ := scores.Dims()
	turned := min(count, max(2, min(rows, pilotRows)/rowsPerFactor))
	misses := multiply.Mul(nil, data.Slice(ofComponents, 0, turned), scaled)
	_, turn, err := mat.SymmetricEigen(ctx, multiply.MulT(nil, misses, misses))
	if err != nil {
		return nil, nil, err
	}
	leading := data.Slice(scores, 0, turned)
	multiply.Mul(leading, mat.Transpose(nil, turn), leading)
	order := nearest.Sequence[int](count)
	slices.Reverse(order[:turned]) // so that the best predicted comes first
	scores = data.Gather(scores, order)
	for _, row := range data.RowsOf(scores) {
		factors = append(factors, column{x: x, values: row})
	}
	weights = multiply.MulT(nil, values, scores)
	all, _ := weights.Data()
	simd.Affine(all, all, 1/float64(rows), 0)
	return factors, weights, nil
}

// rotateGroup models a group by its factors, unless its outputs do better alone.
func (f *fitter) rotateGroup(ctx context.Context, group []int, p pilot) error {
	factors, weights, err := f.factors(ctx, group, p)
	if err != nil {
		return err
	}
	parts, err := f.solveInRuns(ctx, factors)
	if err != nil {
		return err
	}
	earlier := len(f.parts)
	f.parts = append(f.parts, parts...)
	for i, j := range group {
		f.outputs[j].Center = f.columns[j].center
		for k, weight := range weights.Row(i) {
			f.outputs[j].Shares = append(f.outputs[j].Shares, share{Part: earlier + k, Weight: f.columns[j].scale * weight})
		}
	}
	v, err := f.judge(ctx, group, parts, weights)
	if v == suits || err != nil {
		return err
	}
	f.parts = f.parts[:earlier]
	for _, j := range group {
		f.outputs[j] = output{}
	}
	if v == related && len(group) <= leastProbes || len(group)*len(factors[0].values) <= fewValues {
		return f.stacked(ctx, group)
	}
	return nil
}

// A verdict is what some factors show of their outputs.
type verdict int

const (
	unproven verdict = iota
	related          // although the factors predict them worse than their own models do
	suits
)

// judge compares a group's factors with models of some of its outputs alone. If that is all of them,
// the likelihoods can be compared too. Leaving rows out flatters factors that were found from few.
func (f *fitter) judge(ctx context.Context, group []int, factors []part, weights *mat.Dense) (v verdict, err error) {
	rows := len(f.columns[0].values)
	count := min(len(group), max(leastProbes, probedValues/rows))
	var probes []int
	for i := range count {
		probes = append(probes, group[i*len(group)/count])
	}
	alone, err := f.solveAlone(ctx, data.Pick(f.columns, probes))
	if err != nil {
		return unproven, err
	}
	if len(factors) == count && count == len(group) {
		gain := -float64(rows) * logDeterminant(weights)
		for i := range factors {
			gain += factors[i].LogLikelihood() - alone[i].LogLikelihood()
		}
		if gain < weightCost*float64(count*(count-1)) {
			return unproven, nil
		}
		v = related
	}
	ratio, err := f.errorRatio(probes, alone)
	if errors.Is(err, errors.ErrUnsupported) || err == nil && !(ratio > toleratedError) {
		return suits, nil
	}
	return v, err
}

// logDeterminant returns that of a square matrix, or -Inf if rounding makes it singular.
func logDeterminant(a *mat.Dense) float64 {
	square, err := chol.Factorize(mat.Workers(1).MulT(nil, a, a), chol.WithWorkers(1))
	if err != nil {
		return math.Inf(-1)
	}
	return square.LogDet() / 2
}

// solveInRuns is solveAlone for factors in order. The later ones are much like their neighbours, so
// each run of those has the hyperparameters of its first.
func (f *fitter) solveInRuns(ctx context.Context, factors []column) ([]part, error) {
	starts := []int{0}
	for end := 0; end < len(factors); {
		end = min(end+1+max(end-ownFits, 0)/factorsPerRun, len(factors))
		starts = append(starts, end)
	}
	parts := make([]part, len(factors))
	return parts, f.each(ctx, len(starts)-1, func(run int, set option.Set) error {
		l, err := learnAlone(ctx, factors[starts[run]], set)
		for i := starts[run]; i < starts[run+1] && err == nil; i++ {
			if l.request, err = fit.NewRequest(factors[i].x, factors[i].values, &set); err == nil {
				parts[i], err = f.solve(ctx, l)
			}
		}
		return err
	})
}

// errorRatio returns the mean ratio of some outputs' leave-one-out errors to those of their own parts.
func (f *fitter) errorRatio(probes []int, alone []part) (mean float64, err error) {
	for i, j := range probes {
		c := f.columns[j]
		joint, err := f.outputs[j].leaveOneOut(f.parts, len(c.values))
		if err != nil {
			return 0, err
		}
		own, err := alone[i].leftOut()
		if err != nil {
			return 0, err
		}
		var ofJoint, ofOwn float64
		for row, v := range c.values {
			ofJoint = math.Hypot(ofJoint, v-(joint[row].Mean-c.center)/c.scale)
			ofOwn = math.Hypot(ofOwn, v-own[row].Mean)
		}
		mean += ofJoint / ofOwn / float64(len(probes))
	}
	return mean, nil
}
