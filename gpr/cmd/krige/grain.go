package main

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/anatomy"
)

// A rotation is a part of the kernel whose lengths are along turned axes.
type rotation struct {
	anatomy.Form
	inputs []int // for each of its columns, or nil if those are a globe's axes
}

// rotations returns those in k, in the order of its text. The columns of k come from these inputs.
func rotations(k anatomy.Kernel, inputs []int) (all []rotation) {
	form := anatomy.Of(k)
	switch {
	case form.Name == "rotate":
		return []rotation{{form, inputs}}
	case form.Name == "globe":
		inputs = nil
	case form.Name == "columns" && inputs != nil:
		inputs = data.Pick(inputs, form.Columns)
	}
	for _, part := range form.Parts {
		all = append(all, rotations(part, inputs)...)
	}
	return all
}

func (r rotation) lengths() []float64 { return anatomy.Of(r.Parts[0]).Values[0] }

// isTurned reports whether the angles matter, and are among the inputs.
func (r rotation) isTurned() bool { return r.inputs != nil && r.Pass != nil }

// step returns how far a unit step in a column goes along each turned axis.
func (r rotation) step(column int) []float64 {
	unit := make([]float64, len(r.inputs))
	unit[column] = 1
	return r.Pass(nil, unit)
}

// lengthAlong returns the length in a column's own unit, while the other columns are held.
func (r rotation) lengthAlong(column int) float64 {
	lengths, norm := r.lengths(), 0.0
	for axis, v := range r.step(column) {
		norm = math.Hypot(norm, v/lengths[min(axis, len(lengths)-1)])
	}
	return 1 / norm
}

// isGrain reports whether it turns two inputs in their own unit, so that its angle is one on a map.
func (r rotation) isGrain() bool {
	const rounding = 1e-9
	keepsUnit := func(column int) bool { return math.Abs(distance(r.step(column), []float64{0, 0})-1) < rounding }
	return len(r.inputs) == 2 && r.inputs[0] != r.inputs[1] && keepsUnit(0) && keepsUnit(1)
}

// describeGrain gives the direction of the longer length, from 0° to 180°.
func (m *model) describeGrain(r rotation) string {
	along, across, angle := r.lengths()[0], r.lengths()[len(r.lengths())-1], r.Values[0][0]
	if along < across {
		along, across = across, along
		angle += 90
	}
	angle -= 180 * math.Floor(angle/180)
	return fmt.Sprintf("%.4g along the grain and %.4g across it; the grain runs at %.0f° from %q towards %q",
		along, across, angle, m.Inputs[r.inputs[0]].Name, m.Inputs[r.inputs[1]].Name)
}
