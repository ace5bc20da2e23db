// Package classify is Gaussian process classification by the Laplace
// approximation. Two classes share one latent function, through the logistic
// function. More have one each, through a single softmax.
//
//	model, err := classify.Fit(ctx, x, labels)
//	probabilities, err := model.Probabilities(points)
package classify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Model is a classifier conditioned on data. It never changes, and is safe for
// concurrent use.
type Model struct {
	table
	kernel kernel.Kernel
	approximation
	logLikelihood float64
	recentered    bool
	report        gpr.Report
}

// An approximation is Laplace's, for one kernel after another.
type approximation interface {
	// solve finds the mode, and returns the approximate log marginal likelihood.
	solve(ctx context.Context, k kernel.Kernel, how effort) (float64, error)
	// gradient differentiates the last of those in the logs of the kernel's parameters.
	gradient(ctx context.Context) ([]float64, error)
	// recenter moves the posterior's mean off the mode: see kappa. No solve may follow.
	recenter(ctx context.Context) error

	// latent returns, in a row for each row of x, the functions' means and their covariance.
	latent(x *mat.Dense) (means, covariances *mat.Dense)
	// average sets p to the classes' probabilities, averaged over one such row. If that is not
	// finite, nor is p.
	average(p, mean []float64, covariance *mat.Dense)
}

// An effort says how a mode is found.
type effort int

const (
	roughly effort = iota // from the last
	exactly               // from the last
	afresh                // so that the result depends on the kernel alone
)

// New returns the textbook Laplace approximation with this kernel as given, and
// learns nothing. It takes WithWorkers and WithMemoryLimit.
func New(x *mat.Dense, labels []int, k kernel.Kernel, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect(opts, option.Resources)
	if err != nil {
		return nil, check.From("classify.New", err)
	}
	t, err := newTable(x, labels, set.Limits, false)
	if err != nil {
		return nil, failed(err)
	}
	m, err := t.restore(k, false)
	return m, failed(err)
}

// failed names this package in an error, unless that is nil or a context's.
func failed(err error) error { return check.From("classify", err) }

// A table is checked data.
type table struct {
	x       *mat.Dense
	classes []int // the distinct labels, ascending
	indices []int // each row's place among them
	limits  check.Limits
}

// newTable checks and copies the data.
func newTable(x *mat.Dense, labels []int, limits check.Limits, learning bool) (table, error) {
	if err := cmp.Or(check.Count(x, len(labels)), check.Filled("x", x)); err != nil {
		return table{}, err
	}
	classes := slices.Clone(slices.Compact(slices.Sorted(slices.Values(labels))))
	if len(classes) == 1 {
		return table{}, fmt.Errorf("there is only one class: every label is %d", classes[0])
	}
	t := table{classes: classes, indices: make([]int, len(labels)), limits: limits}
	for i, label := range labels {
		t.indices[i], _ = slices.BinarySearch(classes, label)
	}
	if err := t.claim(footprint(len(labels), len(classes), learning), "use fewer rows or classes"); err != nil {
		return table{}, err
	}
	t.x = x.Clone()
	return t, nil
}

// footprint returns the bytes that it takes to find the posterior and to predict.
func footprint(rows, classes int, learning bool) float64 {
	n, count := float64(rows), float64(functions(classes))
	triangles, forGradient := 2.0, 2.0 // the factor at the mode, and K or the factor off it; an inverse and its work
	if classes > 2 {
		triangles, forGradient = count+4, 3 // K, the factors, an inverse, S and its factor; an E and G
	}
	if learning {
		triangles += forGradient
	}
	return 4*n*n*triangles + 8*batch*(count+1)*(n+count)
}

func (t table) claim(bytes float64, advice string) error {
	return t.limits.Claim(bytes, fmt.Sprintf("%d points in %d classes", len(t.indices), len(t.classes)), advice)
}

func (t table) approximate() approximation {
	if len(t.classes) == 2 {
		return t.newBinary()
	}
	return newLaplace(t.x, t.indices, len(t.classes), t.limits.Workers)
}

// functions returns how many latent functions this many classes take.
func functions(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

// restore is condition for a kernel that is not yet checked.
func (t table) restore(k kernel.Kernel, recenter bool) (*Model, error) {
	_, cols := t.x.Dims()
	if err := kernel.Validate(k, cols); err != nil {
		return nil, err
	}
	return t.condition(context.Background(), t.approximate(), k, recenter)
}

// condition returns a model, which takes over a. It starts afresh, so that a loaded model
// has the same bits.
func (t table) condition(ctx context.Context, a approximation, k kernel.Kernel, recenter bool) (*Model, error) {
	logLikelihood, err := a.solve(ctx, k, afresh)
	if err == nil && recenter {
		err = a.recenter(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &Model{table: t, kernel: k, approximation: a, logLikelihood: logLikelihood, recentered: recenter}, nil
}

// Classes returns the distinct labels, ascending: the columns of Probabilities.
func (m *Model) Classes() []int { return slices.Clone(m.classes) }

// Dims returns the numbers of rows and columns of the model's inputs.
func (m *Model) Dims() (rows, cols int) { return m.x.Dims() }

// Kernel returns the kernel of each latent function, with any learned parameters in it.
func (m *Model) Kernel() kernel.Kernel { return m.kernel }

// LogLikelihood returns the Laplace approximation to the log marginal likelihood
// of the labels, with no prior in it.
func (m *Model) LogLikelihood() float64 { return m.logLikelihood }

// Report says how Fit ended.
func (m *Model) Report() gpr.Report {
	r := m.report
	r.Solver = "Laplace"
	r.AtBound = slices.Clone(r.AtBound)
	return r
}
