// Package kerneltest checks implementations of [kernel.Kernel].
package kerneltest

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	valueTolerance = 1e-9 // of the largest value
	slopeTolerance = 1e-4 // of the sum of the sizes of a gradient's terms
	step           = 1e-6 // of finite differences
)

// Check returns the first fault that k shows on the rows of x, or nil. A few
// dozen points from k's domain, some of them within a length scale of each
// other, are enough. It checks that
//
//   - Eval is finite, symmetric and positive semi-definite, and leaves its arguments alone;
//   - [kernel.Matrix] and [kernel.Diagonal] agree with Eval;
//   - parameters have distinct names, and WithParams sets them in a new kernel;
//   - [kernel.AddGradient] and [kernel.AddInputGradient] agree with finite differences of Eval.
func Check(k kernel.Kernel, x *mat.Dense) error {
	rows, columns := x.Dims()
	if rows < 2 {
		return errors.New("kerneltest: x needs at least two points")
	}
	if err := kernel.Validate(k, columns); err != nil {
		return err
	}
	c := checker{k: k, x: x, rows: rows, weights: mat.New(rows, rows)}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		for j := range rows {
			c.weights.Set(i, j, random.NormFloat64())
		}
	}
	for _, check := range []func() error{c.evaluate, c.agree, c.definite, c.parameters, c.inputGradient} {
		if err := check(); err != nil {
			return fmt.Errorf("kerneltest: %w", err)
		}
	}
	return nil
}

type checker struct {
	k                  kernel.Kernel
	x, weights, values *mat.Dense
	rows               int
	largest            float64
}

func (c *checker) evaluate() error {
	c.values = mat.New(c.rows, c.rows)
	for i := range c.rows {
		for j := range c.rows {
			a, b := slices.Clone(c.x.Row(i)), slices.Clone(c.x.Row(j))
			v := c.k.Eval(a, b)
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return fmt.Errorf("the value is %v for rows %d and %d", v, i, j)
			}
			if !slices.Equal(a, c.x.Row(i)) || !slices.Equal(b, c.x.Row(j)) {
				return fmt.Errorf("the kernel changes its arguments for rows %d and %d", i, j)
			}
			c.values.Set(i, j, v)
			c.largest = max(c.largest, math.Abs(v))
		}
	}
	return nil
}

// compare checks that other(i, j) gives the values of Eval.
func (c *checker) compare(fault string, other func(i, j int) float64) error {
	for i := range c.rows {
		for j := range c.rows {
			if got, want := other(i, j), c.values.At(i, j); !(math.Abs(got-want) <= valueTolerance*c.largest) {
				return fmt.Errorf("%s: %v against %v for rows %d and %d", fault, got, want, i, j)
			}
		}
	}
	return nil
}

func (c *checker) agree() error {
	diagonal := kernel.Diagonal(nil, c.k, c.x)
	return errors.Join(
		c.compare("Eval is not symmetric", func(i, j int) float64 { return c.values.At(j, i) }),
		c.compare("Matrix differs from Eval", kernel.Matrix(nil, c.k, c.x, c.x).At),
		c.compare("Diagonal differs from Eval", func(i, j int) float64 {
			if i == j {
				return diagonal[i]
			}
			return c.values.At(i, j)
		}))
}

// definite runs Gaussian elimination with the tolerance added to the diagonal.
func (c *checker) definite() error {
	a := c.values.Clone()
	for p := 0; p < c.rows && c.largest > 0; p++ {
		pivot := a.At(p, p) + valueTolerance*c.largest
		if !(pivot > 0) {
			return fmt.Errorf("the matrix of rows 0 to %d is not positive semi-definite: its last pivot is %.3g", p, pivot)
		}
		for i := p + 1; i < c.rows; i++ {
			for j := p + 1; j <= i; j++ {
				a.Set(i, j, a.At(i, j)-a.At(i, p)/pivot*a.At(j, p))
			}
		}
	}
	return nil
}

// A difference adds up weighted finite differences.
type difference struct{ sum, tolerance float64 }

func (d *difference) add(weight, above, below, width float64) {
	term := weight * (above - below) / width
	d.sum += term
	d.tolerance += slopeTolerance*math.Abs(term) + 1e-12*math.Abs(weight*above/width)
}

func (d *difference) check(what string, got float64) error {
	if !(math.Abs(got-d.sum) <= d.tolerance+tinyValue) {
		return fmt.Errorf("the gradient in %s is %v, but finite differences give %v", what, got, d.sum)
	}
	return nil
}

// tinyValue is above the kernel values that are flushed to 0.
const tinyValue = 1e-80

func (c *checker) parameters() error {
	k, ok := c.k.(kernel.Tunable)
	if !ok {
		return nil
	}
	params := slices.Clone(k.Params())
	values, grad := make([]float64, len(params)), make([]float64, len(params))
	for p, param := range params {
		if slices.IndexFunc(params, func(q kernel.Param) bool { return q.Name == param.Name }) < p {
			return fmt.Errorf("two parameters are named %q", param.Name)
		}
		values[p] = param.Value
		if param.Value == 0 && !param.Signed() {
			values[p] = 1
		}
	}
	kernel.AddGradient(grad, k, c.weights, c.x, c.x)
	for p, param := range params {
		low, high := max(values[p]*(1-step), param.Min), values[p]*(1+step)
		if param.Max > 0 {
			high = min(high, param.Max)
		}
		name, width := "log "+param.Name, math.Log(high/low)
		if param.Signed() {
			low, high = values[p]-step, values[p]+step
			name, width = param.Name, high-low
		}
		if param.Fixed || low >= high {
			continue
		}
		var ends [2]*mat.Dense
		for side, v := range []float64{low, high} {
			moved := slices.Clone(values)
			moved[p] = v
			next := k.WithParams(moved)
			if got := kernel.Params(next); len(got) != len(params) || got[p].Value != v {
				return fmt.Errorf("WithParams does not set %s", param.Name)
			}
			if !slices.Equal(k.Params(), params) {
				return errors.New("WithParams changes the kernel that it is called on")
			}
			ends[side] = kernel.Matrix(nil, next, c.x, c.x)
		}
		var want difference
		for i := range c.rows {
			for j, w := range c.weights.Row(i) {
				want.add(w, ends[1].At(i, j), ends[0].At(i, j), width)
			}
		}
		if err := want.check(name, grad[p]); err != nil {
			return err
		}
	}
	return c.compare("WithParams with the present values gives another function", kernel.Matrix(nil, k.WithParams(values), c.x, c.x).At)
}

func (c *checker) inputGradient() error {
	_, columns := c.x.Dims()
	grad := mat.New(c.rows, columns)
	kernel.AddInputGradient(grad, c.k, c.weights, c.x, c.x)
	for col := range columns {
		spread := 0.0
		for i := range c.rows {
			spread = max(spread, math.Abs(c.x.At(i, col)-c.x.At(0, col)))
		}
		for j := range c.rows {
			above, below := slices.Clone(c.x.Row(j)), slices.Clone(c.x.Row(j))
			above[col] += step * spread
			below[col] -= step * spread
			var want difference
			for i := range c.rows {
				want.add(c.weights.At(i, j), c.k.Eval(c.x.Row(i), above), c.k.Eval(c.x.Row(i), below), above[col]-below[col])
			}
			if math.IsNaN(want.sum) {
				continue // the column is constant, or the point is at the edge of k's domain
			}
			if err := want.check(fmt.Sprintf("x[%d][%d]", j, col), grad.At(j, col)); err != nil {
				return err
			}
		}
	}
	return nil
}
