package kernel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const (
	// freeDirections is how many axes Adapt lets point anywhere. That is all of them up to four columns.
	freeDirections = 3
	degree         = math.Pi / 180
)

// rotation is a radial kernel of u = axes·x.
type rotation struct {
	*radial
	axes *mat.Dense

	// With C for Σ slope·Δu_p·Δu_q·reach², over each pair of axes, the gradient in the
	// angles is byPair·C. The pairs are listed by q - p, and then by p.
	reach  []float64
	byPair *mat.Dense

	forward, backward []float64 // the rows of axes, and of its transpose, in panels
}

// A plane is two axes, of which an angle turns the first towards the second.
type plane struct{ from, to int }

// planesOf lists them in the order of the angles.
func planesOf(columns int) (planes []plane) {
	for from := range columns {
		for to := from + 1; to < columns; to++ {
			planes = append(planes, plane{from, to})
		}
	}
	return planes
}

// turn mixes two rows of m.
func (p plane) turn(m *mat.Dense, degrees float64) {
	sin, cos := math.Sincos(math.Mod(degrees, 360) * degree)
	from, to := m.Row(p.from), m.Row(p.to)
	for c := range from {
		from[c], to[c] = cos*from[c]+sin*to[c], cos*to[c]-sin*from[c]
	}
}

func diagonalMatrix(values []float64, size int) *mat.Dense {
	m := mat.New(size, size)
	for i := range size {
		m.Set(i, i, at(values, i))
	}
	return m
}

// turnedColumns returns how many columns a rotation is written for. It is 1 if all are
// alike, so that turning them changes nothing.
func (n *node) turnedColumns() int { return max(len(n.parts[0].args[0]), len(n.args[1])) }

func checkRotation(n *node) error {
	if _, isRadial := n.parts[0].engine.(*radial); !isRadial || n.parts[0].family.wraps {
		return errors.New("rotate takes one radial kernel, such as matern52(): put any variance outside it, and rotate each term of a sum")
	}
	if slices.Min(n.effective(1)) < smallestParam {
		return errors.New("rotate.scale must be positive")
	}
	if len(n.args[1]) == 1 {
		return errors.New("rotate takes a scale for each column, or none")
	}
	if columns := n.turnedColumns(); columns > 1 {
		return n.checkAngles(columns)
	}
	return nil
}

func (n *node) checkAngles(columns int) error {
	if columns < 2 || columns > anatomy.MostTurned {
		return fmt.Errorf("rotate takes from 2 to %d columns, not %d", anatomy.MostTurned, columns)
	}
	if most := anatomy.Angles(columns, columns); len(n.args[0]) > most {
		return fmt.Errorf("rotate has %d angles, but %d columns take at most %d", len(n.args[0]), columns, most)
	}
	return nil
}

func buildRotation(n *node) (engine, float64) {
	part, columns := n.parts[0].engine.(*radial), n.turnedColumns()
	if columns == 1 {
		return part, 1
	}
	angles, planes := n.effective(0), planesOf(columns)
	k := &rotation{radial: part, axes: diagonalMatrix(reciprocals(1, n.effective(1)), columns)}
	for i, angle := range angles {
		planes[i].turn(k.axes, angle)
	}
	k.forward = inPanels(k.axes)
	k.backward = inPanels(mat.Transpose(nil, k.axes))
	k.setByPair(angles, planes)
	return k, 1
}

// setByPair goes back through the turns. With a and b for where the later ones take a
// plane's two axes, its angle moves u at the rate (a·bᵀ - b·aᵀ)·u.
func (k *rotation) setByPair(angles []float64, planes []plane) {
	columns, _ := k.axes.Dims()
	k.reach = make([]float64, len(planes))
	k.byPair = mat.New(len(angles), len(planes))
	later := mat.Identity(nil, columns)
	for i, angle := range slices.Backward(angles) {
		a, b := later.Row(planes[i].from), later.Row(planes[i].to)
		pair := 0
		for shift := 1; shift < columns; shift++ {
			for p := range columns - shift {
				q := p + shift
				k.reach[pair] = max(at(k.scale, p), at(k.scale, q))
				ofP, ofQ := at(k.scale, p)/k.reach[pair], at(k.scale, q)/k.reach[pair]
				k.byPair.Set(i, pair, degree*(ofQ*ofQ-ofP*ofP)*(a[p]*b[q]-b[p]*a[q]))
				pair++
			}
		}
		planes[i].turn(later, -angle)
	}
}

// inPanels returns the rows of a square matrix as the lanes of some panels.
func inPanels(m *mat.Dense) []float64 {
	size, _ := m.Dims()
	panels := make([]float64, simd.Panels(size)*size*lanes)
	for i := range size {
		for c, v := range m.Row(i) {
			panels[(i/lanes*size+c)*lanes+i%lanes] = v
		}
	}
	return panels
}

// mapped returns the tile's points times a matrix, in scratch. A point gets the same bits
// in a row as in a lane.
func (t tile) mapped(panels []float64) simd.Pairs {
	size, origin := t.columns, t.zeros(t.columns)
	count := simd.Panels(size)
	p := simd.Pairs{X: t.take(t.rows * count * lanes), Stride: count * lanes, Y: t.take(count * lanes * lanes)}
	points, block := t.take(lanes*size), p.X
	simd.Transpose(points, size, t.Y, lanes, size, lanes)
	if count > 1 {
		block = t.take(t.rows * lanes)
	}
	ofLanes := t.take(lanes * lanes)
	for j := range count {
		panel := panels[j*size*lanes:][:size*lanes]
		simd.Products(block, simd.Pairs{X: t.X, Stride: t.Stride, Y: panel}, origin)
		if count > 1 {
			simd.CopyMatrix(p.X[j*lanes:], p.Stride, block, lanes, t.rows, lanes)
		}
		simd.Products(ofLanes, simd.Pairs{X: points, Stride: size, Y: panel}, origin)
		simd.Transpose(p.Y[j*lanes*lanes:], lanes, ofLanes, lanes, lanes, lanes)
	}
	p.Y = p.Y[:size*lanes]
	return p
}

func (k *rotation) inner(t tile) tile { return t.with(t.mapped(k.forward)) }

func (k *rotation) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	k.radial.values(dst, k.inner(t), factor)
}

func (k *rotation) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	turned := k.inner(t)
	sum, slope := k.slopes(derivatives{params: out.params}, w, turned, factor)
	if out.params != nil {
		angles, _ := k.byPair.Dims()
		k.addByAngle(out.params[len(out.params)-angles:], slope, turned, factor)
	}
	if out.along != nil { // ∂k/∂x is -slope times the difference of axesᵀ·(scale²·u)
		for c := range t.columns {
			turned.scaleColumn(c, at(k.scale, c))
			turned.scaleColumn(c, at(k.scale, c))
		}
		t.addMoments(out.along, -factor, slope, turned.mapped(k.backward), out.motion, ones[:t.columns])
	}
	return sum
}

func (t tile) scaleColumn(c int, factor float64) {
	multiply(t.Y[c*lanes:][:lanes], factor)
	for i := range t.rows {
		t.X[i*t.Stride+c] *= factor
	}
}

func (k *rotation) addByAngle(grad, slope []float64, t tile, factor float64) {
	byLane, moments := t.zeros(len(k.reach)*lanes), t.zeros(len(k.reach))
	pair := 0
	for shift := 1; shift < t.columns; shift++ {
		count := t.columns - shift
		p, q := columnRun(t.Pairs, 0, count), columnRun(t.Pairs, shift, count)
		t.addMoments(byLane[pair*lanes:][:count*lanes], factor, slope, p, q, k.reach[pair:][:count])
		pair += count
	}
	addLanes(moments, byLane)
	for i := range grad {
		grad[i] += simd.Dot(k.byPair.Row(i), moments)
	}
}

// adaptedRotation returns the arguments of a rotation for a fit. If nothing in it is stated in
// the columns' units, each counts in its own range.
func (n *node) adaptedRotation(data sample) [][]Param {
	angles, scale := n.args[0], n.args[1]
	if len(angles) == 1 && angles[0].leftOut() {
		angles = slices.Repeat(angles, anatomy.Angles(len(data.origins), freeDirections))
	}
	isStated := func(p Param) bool { return !p.leftOut() }
	if scale == nil && !data.isotropic && !slices.ContainsFunc(slices.Concat(angles, n.parts[0].args[0]), isStated) {
		for _, r := range data.ranges() {
			scale = append(scale, Param{Value: typical([]float64{r})})
		}
	}
	return [][]Param{angles, scale}
}

// alikeScales is the largest ratio of two columns' ranges at which they may share a unit.
const alikeScales = 1000

// Unscaled returns the same function, for anatomy.Unscaled. Each rotation of two columns that
// may share a unit has its angle and lengths in that unit, with the longer length first.
func (n *node) Unscaled() anatomy.Kernel {
	if len(n.parts) == 0 {
		return n
	}
	if k, turns := n.engine.(*rotation); turns {
		return n.unscaledRotation(k)
	}
	parts := make([]*node, len(n.parts))
	for i, part := range n.parts {
		parts[i] = part.Unscaled().(*node)
	}
	if slices.Equal(parts, n.parts) {
		return n
	}
	return newNode(n.family, parts, n.args...)
}

func (n *node) unscaledRotation(k *rotation) *node {
	part, scale := n.parts[0], n.effective(1)
	if len(scale) != 2 || len(part.args[0]) != 2 || slices.Max(scale) > alikeScales*slices.Min(scale) {
		return n
	}
	if slices.ContainsFunc(slices.Concat(n.args[0], part.args[0]), Param.constrained) {
		return n
	}
	// The squared distance is [a b; b c] in the columns, times unit⁻².
	lengths := part.effective(0)
	shortest := slices.Min(lengths)
	unit := shortest * scale[0]
	var a, b, c float64
	for i, length := range lengths {
		x := k.axes.At(i, 0) * scale[0] * (shortest / length)
		y := k.axes.At(i, 1) * scale[0] * (shortest / length)
		a, b, c = a+x*x, b+x*y, c+y*y
	}
	steepest := math.Sqrt((a+c)/2 + math.Hypot((a-c)/2, b))
	across := unit / steepest
	along := min(slices.Max(lengths)*scale[1]*steepest, largestParam) // the ellipse keeps its area
	angle := math.Atan2(-2*b, c-a) / 2 / degree

	args := slices.Clone(part.args)
	args[0] = numbers(along, across)
	return newNode(n.family, []*node{newNode(part.family, nil, args...)}, numbers(angle))
}
