package search

import (
	"context"
	"slices"

	"github.com/krige-go/krige/kernel"
)

// warpColumns tries the leader with a monotone warp of each column.
func (s *search) warpColumns(ctx context.Context) {
	if s.isLongSeries() {
		return
	}
	lead := s.leader()
	f := lead.form
	f.warpedColumns = true
	s.try(ctx, f, lead)
}

// families tries smoother and rougher kernels in the leader's place.
func (s *search) families(ctx context.Context) {
	f := s.leader().form
	leads := func(name string, k kernel.Kernel) bool {
		before := s.leader()
		f.name, f.kernel = name, k
		s.try(ctx, f, before)
		return s.leader() != before
	}
	if s.Options.Kernel != nil || s.Options.Warm != nil {
		leads("matern52", kernel.Matern52())
	}
	if leads("matern32", kernel.Matern32()) {
		leads("matern12", kernel.Matern12())
	} else if !s.isLongSeries() {
		leads("rbf", kernel.RBF())
	}
}

// sums tries the leader plus a second term: first a function of each column
// alone, and then rougher detail in them all.
func (s *search) sums(ctx context.Context) {
	add := func(name string, terms ...kernel.Kernel) {
		lead := s.leader()
		f := lead.form
		f.name += " + " + name
		f.additions++
		f.kernel = kernel.Sum(slices.Insert(terms, 0, s.plainKernel(f))...)
		s.try(ctx, f, lead)
	}
	var effects []kernel.Kernel
	for _, c := range s.columns {
		effects = append(effects, kernel.Columns(kernel.Matern52(), c))
	}
	if !s.byNeighbors() { // which could not see the far rows that share a column's value
		add("additive", effects...)
	}
	add("detail", kernel.Matern32())
}
