package kernel

import (
	"errors"
	"fmt"
	"math"
)

// A parameter and its reciprocal must both be normal numbers.
const smallestParam, largestParam = 1e-300, 1e300

// Validate reports why k cannot be used on points with this many columns.
func Validate(k Kernel, columns int) error {
	if err := asNode(k).checkColumns(columns); err != nil {
		return fmt.Errorf("kernel: %w", err)
	}
	for _, p := range Params(k) {
		if err := p.check(); err != nil {
			return fmt.Errorf("kernel: %s: %w", p.Name, err)
		}
	}
	return nil
}

func (p Param) check() error {
	const slack = 1 + 1e-9 // exp(log(bound)) may round to just outside the bound
	switch {
	case p.Signed() && !(math.Abs(p.Value) <= largestParam):
		return fmt.Errorf("%v is not a number from -%v to %v", p.Value, largestParam, largestParam)
	case p.Signed():
	case p.Value != 0 && !(p.Value >= smallestParam && p.Value <= largestParam):
		return fmt.Errorf("%v is not a positive number from %v to %v", p.Value, smallestParam, largestParam)
	case !(p.Min >= 0 && p.Min <= largestParam && p.Max >= 0):
		return fmt.Errorf("the bounds %v and %v are not positive numbers", p.Min, p.Max)
	case p.Max != 0 && p.Min > p.Max:
		return fmt.Errorf("the lower bound %v is above the upper bound %v", p.Min, p.Max)
	case p.Value != 0 && p.Value*slack < p.Min:
		return fmt.Errorf("%v is below its lower bound %v", p.Value, p.Min)
	case p.Max != 0 && p.Value > p.Max*slack:
		return fmt.Errorf("%v is above its upper bound %v", p.Value, p.Max)
	}
	return nil
}

// checkStructure finds the faults that do not depend on the number of columns.
func (n *node) checkStructure() error {
	for _, part := range n.parts {
		if part.err != nil {
			return part.err
		}
	}
	for i, s := range n.family.slots {
		if len(n.args[i]) > 1 && !s.perColumn && !s.positional && !s.several {
			return fmt.Errorf("%s takes one %s, not %d", n.label(), s.name, len(n.args[i]))
		}
		for _, p := range n.args[i] {
			switch v := p.Value; {
			case s.signed && p.bounded():
				return fmt.Errorf("%s.%s takes no bounds", n.label(), s.name)
			case s.use != setting:
			case math.IsNaN(v) || math.IsInf(v, 0):
				return fmt.Errorf("%s.%s is %v", n.label(), s.name, v)
			case s.most > 0 && (v != math.Trunc(v) || v < float64(s.least) || v > float64(s.most)):
				return fmt.Errorf("%s.%s is %v, not a whole number from %d to %d", n.label(), s.name, v, s.least, s.most)
			}
		}
	}
	switch n.family.name {
	case "columns":
		return checkIndices(n.args[0])
	case "warp":
		return checkWarp(n)
	case "rotate":
		return checkRotation(n)
	}
	return nil
}

func checkIndices(indices []Param) error {
	if len(indices) == 0 {
		return errors.New("columns needs at least one column")
	}
	seen := map[float64]bool{}
	for _, index := range indices {
		if seen[index.Value] {
			return fmt.Errorf("columns lists column %v twice", index.Value)
		}
		seen[index.Value] = true
	}
	return nil
}

func checkWarp(n *node) (err error) {
	n.parts[0].walk(func(inner *node) {
		if inner.family == n.family {
			err = errors.New("a warp cannot hold another warp")
		}
	})
	low, high := n.effective(1), n.effective(2)
	for c := range max(len(low), len(high)) {
		if span := at(high, c) - at(low, c); span < 0 || math.IsInf(span, 0) {
			return fmt.Errorf("warp needs a finite range from low to high, not %v to %v", at(low, c), at(high, c))
		}
	}
	return err
}

// checkColumns is cheap enough to run before every evaluation.
func (n *node) checkColumns(columns int) error {
	if n.err != nil {
		return n.err
	}
	if columns < 1 {
		return fmt.Errorf("points need at least one column, not %d", columns)
	}
	for i := range n.args {
		if s, count := &n.family.slots[i], len(n.args[i]); s.perColumn && count > 1 && count != columns {
			return fmt.Errorf("%s has %d values of %s for %d columns: give one, or one for each column", n.label(), count, s.name, columns)
		}
	}
	switch n.family.name {
	case "spherical":
		if columns > 3 {
			return fmt.Errorf("spherical is positive definite only up to 3 columns, not %d", columns)
		}
	case "coregion":
		if columns != 1 {
			return fmt.Errorf("coregion needs 1 column, the output's number, not %d: choose it with columns", columns)
		}
	case "rotate":
		if err := n.checkAngles(columns); err != nil {
			return err
		}
	case "globe":
		if columns != 2 {
			return fmt.Errorf("globe needs 2 columns, latitude and longitude, not %d", columns)
		}
		columns = 3
	case "columns":
		for _, index := range n.args[0] {
			if int(index.Value) >= columns {
				return fmt.Errorf("columns asks for column %v, but the last is %d", index.Value, columns-1)
			}
		}
		columns = len(n.args[0])
	case "user":
		if v, ok := n.user.(Validator); ok {
			return v.Validate(columns)
		}
	}
	for _, part := range n.parts {
		if err := part.checkColumns(columns); err != nil {
			return err
		}
	}
	return nil
}

// mustFit returns k as a node that can be evaluated on this many columns.
func mustFit(k Kernel, columns int) *node {
	n := asNode(k)
	if err := n.checkColumns(columns); err != nil {
		panic(fmt.Errorf("kernel: %w", err))
	}
	return n
}
