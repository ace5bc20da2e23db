// Package anatomy is what package kernel tells the rest of krige about a built-in
// kernel: how it is put together, and what each parameter measures.
package anatomy

// A Kernel is a kernel.Kernel.
type Kernel interface {
	Eval(x, y []float64) float64
}

// A Form is one level of a kernel's structure.
type Form struct {
	// Name is "sum", "product", "constant", the name in the text form, or ""
	// for a user's kernel.
	Name string
	// Parts are the terms, the factors or the wrapped kernel. A sum holds no
	// sum, and a product no product.
	Parts []Kernel
	// Columns are those that a "columns" kernel passes to its part.
	Columns []int
	// First is the output that has a coregion's first weight.
	First int
	// Values are the parameters of this level, with 1 for those left out. Each
	// argument has a list: of one value, or of one for each column.
	Values [][]float64
	// Pass appends to dst the point that a wrapper gives its part for x. It is nil for
	// any other kernel.
	Pass func(dst, x []float64) []float64
}

// Of returns the outermost level of k.
func Of(k Kernel) Form {
	if builtIn, ok := k.(interface{ Form() Form }); ok {
		return builtIn.Form()
	}
	return Form{}
}

// Globes returns the columns of the latitude and the longitude of each globe in k. It
// allocates nothing.
func Globes(k Kernel) [][2]int {
	if builtIn, ok := k.(interface{ Globes() [][2]int }); ok {
		return builtIn.Globes()
	}
	return nil
}

// Coregional reports whether k holds a coregion, and so is of several outputs.
func Coregional(k Kernel) bool {
	builtIn, ok := k.(interface{ Coregional() bool })
	return ok && builtIn.Coregional()
}

// Unscaled returns the same function as k, with the rotation of a map in the map's own unit.
func Unscaled(k Kernel) Kernel {
	if builtIn, ok := k.(interface{ Unscaled() Kernel }); ok {
		return builtIn.Unscaled()
	}
	return k
}

// MostTurned is the most columns of a rotation, whose gradient takes every pair of them.
const MostTurned = 32

// Angles returns how many it takes for some directions to point anywhere among some columns.
func Angles(columns, directions int) int {
	directions = min(directions, columns-1)
	return directions*columns - directions*(directions+1)/2
}

// A Kind says what a parameter measures.
type Kind int

const (
	Variance Kind = iota // the size of a term, in the squared unit of the target
	Length               // a distance, in the unit of its columns
	Period               // likewise
	Shape                // a number with no unit, or a user's parameter
	Warp                 // the bend of a column; 1 is straight
	Angle                // of a rotation, in degrees; it is signed
	Weight               // of an output in a coregion; it is signed too
)

// A Role tells a fit how to start, bound and weigh one parameter.
type Role struct {
	Kind Kind
	// Columns are the columns of x that the parameter concerns.
	Columns []int
	// Scale is its natural size, from x alone. For a length or a period that is
	// the range of its column, the root mean square of several, or 1 if they are
	// constant. For a variance it makes the term's mean diagonal 1, and is to be
	// multiplied by the variance of the target. For a user's parameter it is its value.
	Scale float64
}
