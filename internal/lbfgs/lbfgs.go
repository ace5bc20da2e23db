// Package lbfgs minimises a smooth function within bounds.
package lbfgs

import (
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/simd"
)

// A Func returns its value at x and sets grad. A value or gradient that is not
// finite makes the search step back; an error ends it.
type Func func(x, grad []float64) (float64, error)

// Settings bound a search.
type Settings struct {
	Low, High   []float64
	Tolerance   float64 // a fall in value that is too small to pursue
	MaxStep     float64 // in any coordinate
	Evaluations int
	Memory      Memory // nil, or that of a search of a similar function
}

// A Memory is what a search knows of the curvature: changes in x and in the
// gradient, oldest first.
type Memory [][2][]float64

// Times returns the memory for a multiple of the function.
func (m Memory) Times(factor float64) (scaled Memory) {
	for _, step := range m {
		change := slices.Clone(step[1])
		simd.Affine(change, change, factor, 0)
		scaled = append(scaled, [2][]float64{step[0], change})
	}
	return scaled
}

// A Stop is why a search ended.
type Stop string

const (
	Converged Stop = "converged"
	Stalled   Stop = "no step improves the result beyond rounding"
	Exhausted Stop = "reached the limit on evaluations"
)

// A Result is the best point found.
type Result struct {
	X           []float64
	Value       float64
	Evaluations int
	Stop        Stop
	Memory      Memory
}

// ErrStart means that the function is not finite at the start.
var ErrStart = errors.New("the objective is not finite at the start")

// remembered is generous, since a step here costs far less than an evaluation.
const remembered = 40

type point struct {
	x, grad []float64
	value   float64
}

type search struct {
	Settings
	f           Func
	evaluations int
}

// Minimize searches from start, which it first moves inside the bounds.
func Minimize(f Func, start []float64, settings Settings) (Result, error) {
	s := search{Settings: settings, f: f}
	s.Memory = slices.Clip(s.Memory)
	at, err := s.try(start, 0, start)
	if err != nil {
		return Result{}, err
	}
	if math.IsInf(at.value, 1) {
		return Result{}, ErrStart
	}
	stop, fall := Exhausted, math.Inf(1)
	for s.evaluations < s.Evaluations {
		direction := s.direction(at)
		if promised := -simd.Dot(direction, at.grad); promised == 0 || max(promised, fall) < s.Tolerance {
			stop = Converged
			break
		}
		next, err := s.advance(at, direction)
		if err != nil {
			return Result{}, err
		}
		if fall = at.value - next.value; fall > 0 {
			s.remember(at, next)
			at = next
		} else if len(s.Memory) > 0 {
			s.Memory = nil // try straight downhill
		} else {
			stop = Stalled
			break
		}
	}
	return Result{at.x, at.value, s.evaluations, stop, s.Memory}, nil
}

// try evaluates at x + step·direction, within the bounds. Failure is +Inf.
func (s *search) try(x []float64, step float64, direction []float64) (point, error) {
	p := point{x: make([]float64, len(x)), grad: make([]float64, len(x))}
	for i := range x {
		p.x[i] = min(max(x[i]+step*direction[i], s.Low[i]), s.High[i])
	}
	s.evaluations++
	var err error
	p.value, err = s.f(p.x, p.grad)
	if sum := p.value + simd.Dot(p.grad, p.grad); math.IsNaN(sum) || math.IsInf(sum, 0) {
		p.value = math.Inf(1)
	}
	return p, err
}

// direction is the two-loop recursion, on the coordinates that no bound holds.
func (s *search) direction(at point) []float64 {
	free := func(v []float64) []float64 {
		v = slices.Clone(v)
		for i, g := range at.grad {
			if g > 0 && at.x[i] <= s.Low[i] || g < 0 && at.x[i] >= s.High[i] {
				v[i] = 0
			}
		}
		return v
	}
	d := free(at.grad)
	scale := 1 / max(1, math.Sqrt(simd.Dot(d, d)))
	var undo []func()
	for _, step := range slices.Backward(s.Memory) {
		dx, dg := free(step[0]), free(step[1])
		curvature, size := simd.Dot(dx, dg), simd.Dot(dg, dg)
		if !(curvature > 1e-10*size) {
			continue
		}
		if undo == nil {
			scale = curvature / size
		}
		a := simd.Dot(dx, d) / curvature
		simd.AddScaled(d, dg, -a)
		undo = append(undo, func() { simd.AddScaled(d, dx, a-simd.Dot(dg, d)/curvature) })
	}
	simd.Affine(d, d, scale, 0)
	for _, f := range slices.Backward(undo) {
		f()
	}
	simd.Affine(d, d, -1, 0)
	return d
}

// advance looks along direction for a point that is lower and no longer steeply
// falling. It returns at if it finds none lower.
func (s *search) advance(at point, direction []float64) (point, error) {
	longest := s.MaxStep / max(slices.Max(direction), -slices.Min(direction))
	best, step, shrunk := at, min(1, longest), false
	for tries := 0; tries < 8 && s.evaluations < s.Evaluations; tries++ {
		p, err := s.try(at.x, step, direction)
		if err != nil {
			return at, err
		}
		moved := difference(p.x, at.x)
		slope := simd.Dot(at.grad, moved)
		switch {
		case p.value < best.value && p.value <= at.value+1e-4*slope:
			if shrunk || step == longest || simd.Dot(p.grad, moved) >= 0.9*slope {
				return p, nil
			}
			best, step = p, min(4*step, longest)
		case best.value < at.value || slope <= 0 && -slope < s.Tolerance:
			return best, nil
		default: // go to the foot of the parabola through what is known
			shrink := 0.1
			if foot := -slope / (2 * (p.value - at.value - slope)); foot > shrink {
				shrink = min(foot, 0.5)
			}
			step, shrunk = step*shrink, true
		}
	}
	return best, nil
}

func (s *search) remember(from, to point) {
	s.Memory = append(s.Memory[max(0, len(s.Memory)+1-remembered):], [2][]float64{difference(to.x, from.x), difference(to.grad, from.grad)})
}

func difference(a, b []float64) []float64 {
	d := slices.Clone(a)
	simd.AddScaled(d, b, -1)
	return d
}
