// Package kernel provides covariance functions, their algebra and their text form.
//
// A kernel is built in Go or parsed from text. These two are the same:
//
//	kernel.Sum(kernel.Scale(2.5, kernel.RBF(0.3, 1.2)), kernel.Matern52())
//	kernel.Parse("2.5*rbf(0.3, 1.2) + matern52()")
//
// Parameters are positive and run left to right. Zero means left out: it
// evaluates as 1, and a fit takes it from the data. Gradients are in the logs
// of the parameters. The exceptions are angles and weights: see [Param.Signed].
//
// Constructors never fail; [Validate] reports what is wrong with their result.
// Everything that evaluates a kernel expects a valid one, and panics on a wrong
// shape, as slices do. Everything is safe for concurrent use.
package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/krige-go/krige/internal/anatomy"
)

// A Kernel is a symmetric, positive semi-definite function of two points. It
// never changes, and is called from many goroutines. Eval is all that a user's
// own needs; it must not keep x or y.
type Kernel interface {
	Eval(x, y []float64) float64
}

// A Tunable kernel has parameters that a fit can learn. Every built-in is one.
type Tunable interface {
	Kernel
	// Params lists the parameters, fixed ones included.
	Params() []Param
	// WithParams returns a new kernel, given one value for each of Params.
	WithParams(values []float64) Kernel
}

// A Param is one parameter of a kernel.
type Param struct {
	Name            string
	Value, Min, Max float64 // positive; zero means not given
	Fixed           bool
}

// Signed reports whether p is an angle of [Rotate] or a weight of [Coregion]. Such a
// parameter takes any finite value, 0 included. Its Min is -1e300, and it takes no other bounds.
// Its gradient is in the value itself, and not in its log.
func (p Param) Signed() bool { return p.Min == -largestParam }

func (p Param) bounded() bool { return p.Min != 0 && !p.Signed() || p.Max != 0 }

func (p Param) constrained() bool { return p.Fixed || p.bounded() }

func (p Param) leftOut() bool { return p.Value == 0 && !p.constrained() }

// effective returns the value that p evaluates as.
func (p Param) effective() float64 {
	if p.Value == 0 && !p.Signed() {
		return 1
	}
	return p.Value
}

// Params returns the parameters of k, or nil if it is not Tunable.
func Params(k Kernel) []Param {
	if t, ok := k.(Tunable); ok {
		return t.Params()
	}
	return nil
}

// A node is a built-in kernel, or a user's kernel inside one. Its parameters
// are those of its parts, then its own.
type node struct {
	family *family
	args   [][]Param // one list for each of the family's slots
	parts  []*node
	user   Kernel
	name   string // given by Named

	size   int     // kernels in it, itself included
	count  int     // of parameters, with those of the parts
	level  float64 // k(x, x) where that is the same for every x, else 0
	engine engine
	err    error // a fault that no number of columns can mend

	coregional bool     // it holds a coregion
	globes     [][2]int // the columns of each one that it holds
}

// newNode completes a node. Missing trailing args are left out.
func newNode(f *family, parts []*node, args ...[]Param) *node {
	n := &node{family: f, parts: parts, args: make([][]Param, len(f.slots))}
	copy(n.args, args)
	for _, part := range parts {
		n.count, n.size = n.count+part.count, n.size+part.size
	}
	if n.size++; n.size > 2*maxKernels { // a text's kernels, and the sums and products that join them
		return invalid("there are more than %d kernels, counting sums and products", 2*maxKernels)
	}
	for i, s := range f.slots {
		if s.use == learned && len(n.args[i]) == 0 {
			n.args[i] = []Param{{}}
		}
		if s.use != setting {
			n.count += len(n.args[i])
		}
		if s.signed {
			n.args[i] = slices.Clone(n.args[i])
			for j, p := range n.args[i] {
				n.args[i][j].Min = cmp.Or(p.Min, -largestParam)
			}
		}
	}
	if n.err = n.checkStructure(); n.err == nil {
		n.engine, n.level = f.build(n)
		n.noteParts()
	}
	return n
}

// noteParts passes on what n's parts hold.
func (n *node) noteParts() {
	for _, part := range n.parts {
		n.coregional = n.coregional || part.coregional
		n.globes = append(n.globes, part.globes...)
	}
	switch k := n.engine.(type) {
	case *coregion:
		n.coregional = true
	case *globe:
		n.globes = [][2]int{{0, 1}}
	case *selection:
		last := len(k.columns) - 1 // Validate refuses any past it
		for i, g := range n.globes {
			n.globes[i] = [2]int{k.columns[min(g[0], last)], k.columns[min(g[1], last)]}
		}
	}
}

// Coregional is for anatomy.Coregional.
func (n *node) Coregional() bool { return n.coregional }

// Globes is for anatomy.Globes.
func (n *node) Globes() [][2]int { return n.globes }

// invalid returns a kernel that only carries an error to Validate.
func invalid(format string, args ...any) *node {
	return &node{family: userFamily, args: [][]Param{nil}, err: fmt.Errorf(format, args...)}
}

// effective returns the values that a slot evaluates as.
func (n *node) effective(slot int) []float64 {
	s := n.family.slots[slot]
	if len(n.args[slot]) == 0 {
		return []float64{s.absent}
	}
	values := make([]float64, len(n.args[slot]))
	for i, p := range n.args[slot] {
		if values[i] = p.Value; s.use != setting {
			values[i] = p.effective()
		}
	}
	return values
}

// walk visits the parts of n, then n.
func (n *node) walk(visit func(*node)) {
	for _, part := range n.parts {
		part.walk(visit)
	}
	visit(n)
}

// Params names each parameter family.slot, with an index where the slot has
// several. The second kernel of a family is family#2, and so on.
func (n *node) Params() []Param {
	params := make([]Param, 0, n.count)
	seen := map[string]int{}
	n.walk(func(n *node) {
		label := n.label()
		if n.family == constantFamily {
			label = "variance"
		}
		if seen[label]++; seen[label] > 1 {
			label = fmt.Sprintf("%s#%d", label, seen[label])
		}
		for i, s := range n.family.slots {
			if s.use == setting {
				continue
			}
			for j, p := range n.args[i] {
				switch {
				case n.family == constantFamily:
					p.Name = label
				case n.family == userFamily && p.Name != "":
					p.Name = label + "." + p.Name
				case len(n.args[i]) > 1:
					p.Name = label + "." + s.name + "[" + strconv.Itoa(j) + "]"
				default:
					p.Name = label + "." + s.name
				}
				params = append(params, p)
			}
		}
	})
	return params
}

func (n *node) label() string {
	if n.name != "" {
		return n.name
	}
	return n.family.name
}

func (n *node) WithParams(values []float64) Kernel {
	if len(values) != n.count {
		return invalid("WithParams got %d values for %d parameters", len(values), n.count)
	}
	return n.edit(0, func(i int, p *Param) { p.Value = values[i] })
}

// edit returns a copy of n with change applied to each parameter. They are
// numbered from first.
func (n *node) edit(first int, change func(index int, p *Param)) *node {
	if n.count == 0 {
		return n
	}
	parts := make([]*node, len(n.parts))
	for i, part := range n.parts {
		parts[i] = part.edit(first, change)
		first += part.count
	}
	args := slices.Clone(n.args)
	for i, s := range n.family.slots {
		if s.use != setting {
			args[i] = slices.Clone(args[i])
			for j := range args[i] {
				change(first, &args[i][j])
				first++
			}
		}
	}
	if n.family == userFamily {
		return n.retuned(args[0])
	}
	return newNode(n.family, parts, args...)
}

// Fix returns k with the named parameters marked as not to be learned.
// The names are those of [Params].
func Fix(k Kernel, names ...string) Kernel {
	for _, name := range names {
		k = editNamed(k, name, func(p *Param) { p.Fixed = true })
	}
	return k
}

// Bound returns k with the named parameter confined to [low, high] when it is
// learned. Zero leaves that side open.
func Bound(k Kernel, name string, low, high float64) Kernel {
	if math.IsInf(high, 1) {
		high = 0
	}
	return editNamed(k, name, func(p *Param) { p.Min, p.Max = low, high })
}

func editNamed(k Kernel, name string, change func(*Param)) *node {
	n := asNode(k)
	if n.err != nil {
		return n
	}
	var names []string
	for _, p := range Params(k) {
		names = append(names, p.Name)
	}
	index := slices.Index(names, name)
	if index < 0 {
		return invalid("no parameter is named %q; there are %q", name, names)
	}
	return n.edit(0, func(i int, p *Param) {
		if i == index {
			change(p)
		}
	})
}

// Form returns the outermost level of n, for anatomy.Of.
func (n *node) Form() anatomy.Form {
	if n.family == userFamily {
		return anatomy.Form{}
	}
	form := anatomy.Form{Name: n.family.name}
	for _, part := range n.parts {
		if part.user != nil && part.name == "" {
			form.Parts = append(form.Parts, part.user)
		} else {
			form.Parts = append(form.Parts, part)
		}
	}
	if s, ok := n.engine.(*selection); ok {
		form.Columns = slices.Clone(s.columns)
	}
	if c, ok := n.engine.(*coregion); ok {
		form.First = int(c.first)
	}
	if w, ok := n.engine.(wrapping); ok {
		form.Pass = func(dst, x []float64) []float64 {
			atPoint(x, len(x), func(t tile) {
				inner := w.inner(t)
				dst = append(dst, inner.X[:inner.columns]...)
			})
			return dst
		}
	}
	for i, s := range n.family.slots {
		if s.use != setting && len(n.args[i]) > 0 {
			form.Values = append(form.Values, n.effective(i))
		}
	}
	return form
}
