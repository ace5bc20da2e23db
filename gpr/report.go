package gpr

import "slices"

// A Report says how a model came about.
type Report struct {
	Solver string

	// Jitter is the variance that was added to the diagonal because the
	// covariance was singular to working precision: 0, or the least of 1e-10,
	// 1e-8 and 1e-6 times the kernel's mean variance that mended it.
	Jitter float64

	// The rest is empty for a model that learned nothing.
	Stop        string   // why the optimiser stopped
	Evaluations int      // of the likelihood and its gradient
	AtBound     []string // parameters that ended on a bound
}

// Report returns the model's report.
func (m *Model) Report() Report {
	r := m.report
	r.Solver, r.Jitter, r.AtBound = m.posterior.Name(), m.problem.Jitter, slices.Clone(r.AtBound)
	return r
}
