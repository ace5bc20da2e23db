package search

import (
	"context"
	"slices"

	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
)

// A grain is a rotation of some columns. The zero value is none.
type grain struct {
	columns []int // in the order of its axes
	angles  int
}

// radial returns a family of kernels on all the columns, with a grain. It keeps any globe
// that the caller's kernel has.
func (s *search) radial(family kernel.Kernel, g grain) kernel.Kernel {
	turned := family
	if g.angles > 0 {
		turned = kernel.Rotate(family, make([]float64, g.angles)...)
	}
	switch {
	case s.globe != nil && s.offGlobe() != nil:
		return kernel.Product(s.on(kernel.Globe(turned), s.globe), s.on(family, s.offGlobe()))
	case s.globe != nil:
		return s.on(kernel.Globe(turned), s.globe)
	case g.angles > 0:
		return s.on(turned, g.columns)
	}
	return family
}

// on is kernel.Columns, unless that would change nothing.
func (s *search) on(k kernel.Kernel, columns []int) kernel.Kernel {
	if slices.Equal(columns, nearest.Sequence[int](s.All.Rows.Columns())) {
		return k
	}
	return kernel.Columns(k, columns...)
}

// offGlobe returns the columns that vary, but for a latitude and a longitude.
func (s *search) offGlobe() (columns []int) {
	for _, c := range s.columns {
		if !slices.Contains(s.globe, c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// warpColumns tries the leader with a monotone warp of each column, in place of any grain.
// Together they can fit exact data too well, and then fail at its edges.
func (s *search) warpColumns(ctx context.Context) {
	if s.isLongSeries() || s.globe != nil {
		return
	}
	lead := s.leader()
	if lead.form.grain.angles > 0 {
		isTurned := func(c *Candidate) bool { return c.form.grain.angles > 0 }
		lead = slices.MinFunc(slices.DeleteFunc(slices.Clone(s.candidates), isTurned), byMerit)
	}
	f := lead.form
	f.warpedColumns = true
	s.try(ctx, f, lead)
}

func (s *search) isMap() bool { return len(s.columns) <= mapColumns || s.globe != nil }

// turnMap tries the leader with a rotation of all of a map's axes.
func (s *search) turnMap(ctx context.Context) {
	g := grain{s.columns, anatomy.Angles(len(s.columns), len(s.columns))}
	if s.globe != nil {
		const space = 3 // the columns that a globe gives its part
		g = grain{angles: anatomy.Angles(space, space)}
	}
	if s.isMap() && g.angles > 0 {
		lead := s.leader()
		s.try(ctx, s.turned(lead.form, g), lead)
	}
}

// turnTable lets the strongest columns of any other table turn, as many as the rows can afford.
// Those angles are slow to learn, so it gives up unless their first steps gain much.
func (s *search) turnTable(ctx context.Context) {
	lead, rows := s.leader(), s.judged.Rows.Len()
	columns := lead.StrongColumns()
	if s.isMap() || len(columns) < 2 || len(columns) > min(anatomy.MostTurned, rows/rowsPerTurned) {
		return
	}
	directions := mostDirections
	for directions > 1 && rowsPerAngle*anatomy.Angles(len(columns), directions) > rows {
		directions--
	}
	f := s.turned(lead.form, grain{columns, anatomy.Angles(len(columns), directions)})
	glance := f
	glance.budget = glanceBudget
	begun, err := s.learn(ctx, s.judged, glance, &lead.Estimate)
	if err == nil && begun.LogPosterior-lead.LogPosterior > glanceGain*float64(rows) {
		s.try(ctx, f, &Candidate{Estimate: begun})
	}
}

// turned returns a form with a grain, in place of any kernel of the caller's and any warp of the columns.
func (s *search) turned(f form, g grain) form {
	if f.family == nil {
		f.name, f.family = "matern52", kernel.Matern52()
	}
	f.grain, f.warpedColumns = g, false
	f.kernel = s.radial(f.family, g)
	return f
}

// families tries smoother and rougher kernels in the leader's place.
func (s *search) families(ctx context.Context) {
	f := s.leader().form
	leads := func(name string, family kernel.Kernel) bool {
		before := s.leader()
		f.name, f.family = name, family
		f.kernel = s.radial(family, f.grain)
		s.try(ctx, f, before)
		return s.leader() != before
	}
	if f.grain.angles == 0 && (s.Options.Kernel != nil || s.Options.Warm != nil) {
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
	for _, c := range s.offGlobe() {
		effects = append(effects, kernel.Columns(kernel.Matern52(), c))
	}
	if !s.byNeighbors() && effects != nil { // which could not see the far rows that share a column's value
		add("additive", effects...)
	}
	var ofDetail grain
	if s.isMap() {
		ofDetail = s.leader().form.grain
	}
	add("detail", s.radial(kernel.Matern32(), ofDetail))
}
