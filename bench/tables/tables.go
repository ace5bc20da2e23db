// Package tables generates regression problems of many kinds, on which to measure the defaults.
package tables

import (
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/mat"
)

// A Table is rows to learn from, and new rows at three distances from them.
type Table struct {
	Kind                 string
	Train                Rows
	Inside, Near, Beyond Rows // among the inputs; up to a tenth of a range outside; up to a whole one
}

// Rows are inputs and what was observed there.
type Rows struct {
	X *mat.Dense
	Y []float64
}

// A law is one draw of a kind. It works on a unit cube.
type law struct {
	*rand.Rand
	rows, columns int
	noise         float64 // a usual sd, beside a signal of about 1

	place   func(u []float64)         // draws a point
	observe func(u []float64) float64 // draws a value there
	show    func(u float64) float64   // turns a coordinate into the table's number
	spoil   func(x *mat.Dense)        // changes the inputs of the rows to learn from
}

func (l *law) between(low, high float64) float64 { return low + (high-low)*l.Float64() }

func (l *law) noisy(f func([]float64) float64) {
	l.observe = func(u []float64) float64 { return f(u) + l.noise*l.NormFloat64() }
}

// smooth returns a random function of the first few columns, with an sd of about 1.
func (l *law) smooth(columns int) func([]float64) float64 {
	const waves = 6
	var frequencies [waves][]float64
	var phases [waves]float64
	speed := l.between(2, 6) / math.Sqrt(float64(columns))
	for w := range waves {
		for range columns {
			frequencies[w] = append(frequencies[w], speed*l.NormFloat64())
		}
		phases[w] = l.between(0, 2*math.Pi)
	}
	return func(u []float64) (sum float64) {
		for w, angle := range phases {
			for c, frequency := range frequencies[w] {
				angle += frequency * u[c]
			}
			sum += math.Sin(angle) / math.Sqrt(waves/2)
		}
		return sum
	}
}

// poisson counts the arrivals in one unit of time.
func (l *law) poisson(rate float64) (count float64) {
	for time := l.ExpFloat64(); time < rate; time += l.ExpFloat64() {
		count++
	}
	return count
}

// cycles returns as many as the rows can resolve along one column, up to about a dozen.
func (l *law) cycles() float64 { return min(l.between(6, 14), float64(l.rows)/l.between(8, 14)) }

// kinds each change a law that starts as a smooth function f of 1 to 5 columns, with noise.
var kinds = []struct {
	name string
	make func(l *law, f func([]float64) float64)
}{
	{"smooth", func(*law, func([]float64) float64) {}},
	{"no noise", func(l *law, f func([]float64) float64) { l.observe = f }},
	{"mostly noise", func(l *law, _ func([]float64) float64) { l.noise = l.between(1, 2) }},
	{"pure noise", func(l *law, _ func([]float64) float64) {
		l.columns = 1 + l.IntN(20)
		l.noisy(func([]float64) float64 { return 0 })
	}},
	{"linear", func(l *law, _ func([]float64) float64) {
		l.columns = 1 + l.IntN(12)
		l.noisy(func(u []float64) (sum float64) {
			for c, v := range u {
				sum += 3 * math.Cos(float64(c)) * v / math.Sqrt(float64(len(u)))
			}
			return sum
		})
	}},
	{"useless columns", func(l *law, _ func([]float64) float64) { l.columns += 3 + l.IntN(12) }},
	{"simulator", func(l *law, _ func([]float64) float64) { // a product of powers, some of them faint
		l.columns = 4 + l.IntN(7)
		powers := make([]float64, l.columns)
		for c := range powers {
			powers[c] = 2 * l.NormFloat64() * math.Pow(l.Float64(), 2)
		}
		l.observe = func(u []float64) float64 {
			product := 1.0
			for c, power := range powers {
				product *= math.Pow(1.5+u[c], power)
			}
			return product
		}
	}},
	{"kinks, no noise", func(l *law, f func([]float64) float64) {
		l.observe = func(u []float64) float64 { return math.Abs(f(u)) + math.Abs(u[0]-0.4) }
	}},
	{"steps", func(l *law, f func([]float64) float64) {
		l.noisy(func(u []float64) float64 { return math.Round(1.5 * f(u)) })
	}},
	{"peak", func(l *law, _ func([]float64) float64) {
		center, width := l.between(0.2, 0.8), l.between(0.03, 0.15)
		l.noisy(func(u []float64) float64 { return 4 * math.Exp(-math.Pow((u[0]-center)/width, 2)/2) })
	}},
	{"trend and ripple", func(l *law, _ func([]float64) float64) {
		cycles, slope := l.cycles(), l.between(3, 20)
		l.noisy(func(u []float64) float64 { return slope*u[0] + math.Sin(2*math.Pi*cycles*u[0]) })
	}},
	{"chirp", func(l *law, _ func([]float64) float64) {
		cycles := l.cycles() / 2
		l.noisy(func(u []float64) float64 { return math.Sin(2*math.Pi*cycles*u[0]*u[0]) + u[len(u)-1] })
	}},
	{"skewed", func(l *law, f func([]float64) float64) {
		l.observe = func(u []float64) float64 { return math.Exp(f(u) + l.noise*l.NormFloat64()) }
	}},
	{"heavy tails", func(l *law, f func([]float64) float64) { // Student's t with 3 degrees of freedom
		l.observe = func(u []float64) float64 {
			return f(u) + l.noise*l.NormFloat64()/math.Sqrt((2*l.ExpFloat64()+math.Pow(l.NormFloat64(), 2))/3)
		}
	}},
	{"uneven noise", func(l *law, f func([]float64) float64) {
		l.observe = func(u []float64) float64 { return f(u) + 3*l.noise*u[0]*l.NormFloat64() }
	}},
	{"zero-inflated", func(l *law, f func([]float64) float64) {
		l.observe = func(u []float64) float64 { return math.Pow(max(0, 0.3+f(u)+2*l.noise*l.NormFloat64()), 2) }
	}},
	{"zero, then rising", func(l *law, _ func([]float64) float64) {
		knee, power := l.between(0.3, 0.7), l.between(1, 3)
		l.columns = 1 + l.IntN(2)
		l.observe = func(u []float64) float64 { return math.Pow(max(0, u[0]-knee), power) * (1 + l.noise/3*l.NormFloat64()) }
	}},
	{"counts", func(l *law, f func([]float64) float64) {
		level := l.between(0, 3)
		l.observe = func(u []float64) float64 { return l.poisson(math.Exp(level + 0.7*f(u))) }
	}},
	{"proportions", func(l *law, f func([]float64) float64) {
		l.observe = func(u []float64) float64 { return 1 / (1 + math.Exp(-2.5*(f(u)+l.noise*l.NormFloat64()))) }
	}},
	{"skewed inputs", func(l *law, _ func([]float64) float64) {
		l.show = func(u float64) float64 { return math.Exp(5 * u) }
	}},
	{"gridded inputs", func(l *law, _ func([]float64) float64) {
		levels := float64(2 + l.IntN(6))
		l.place = func(u []float64) {
			for c := range u {
				u[c] = math.Round(levels*l.Float64()) / levels
			}
		}
	}},
	{"clustered inputs", func(l *law, _ func([]float64) float64) {
		clusters, seed := 3+l.IntN(6), l.Uint64()
		l.place = func(u []float64) {
			centers := rand.New(rand.NewPCG(seed, uint64(l.IntN(clusters))))
			for c := range u {
				u[c] = centers.Float64() + 0.03*l.NormFloat64()
			}
		}
	}},
	{"gap", func(l *law, _ func([]float64) float64) { // two recordings, far apart in the first column
		gap := math.Pow(10, l.between(1, 5))
		l.columns = 1 + l.IntN(2)
		f, cycles := l.smooth(l.columns), l.cycles()/2
		l.noisy(func(u []float64) float64 { return f(u) + math.Sin(2*math.Pi*cycles*u[0]) })
		l.show = func(u float64) float64 { return u + gap*math.Round(min(max(u, 0), 1)) }
	}},
	{"outlying input", func(l *law, _ func([]float64) float64) {
		l.spoil = func(x *mat.Dense) { x.Set(l.IntN(l.rows), 0, -math.Pow(10, l.between(1.5, 6))) }
	}},
}

// Kinds returns their names.
func Kinds() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// newRows is how many a table has at each distance.
const newRows = 200

// New returns a table of the kind at this index.
func New(kind, rows int, seed uint64) Table {
	l := &law{Rand: rand.New(rand.NewPCG(seed, uint64(rows*len(kinds)+kind))), rows: rows}
	l.columns = 1 + l.IntN(5)
	l.noise = math.Exp(l.between(math.Log(0.03), math.Log(0.4)))
	l.place = func(u []float64) {
		for c := range u {
			u[c] = l.Float64()
		}
	}
	l.show = func(u float64) float64 { return u }
	l.spoil = func(*mat.Dense) {}
	f := l.smooth(l.columns)
	l.noisy(f)
	kinds[kind].make(l, f)
	t := Table{kinds[kind].name, l.draw(rows, 0), l.draw(newRows, 0), l.draw(newRows, 0.1), l.draw(newRows, 1)}
	l.spoil(t.Train.X)
	return t
}

// draw returns rows that each lie outside the cube in one column, by up to reach.
func (l *law) draw(rows int, reach float64) Rows {
	r := Rows{X: mat.New(rows, l.columns)}
	for i := range rows {
		u := r.X.Row(i)
		l.place(u)
		if reach > 0 {
			u[l.IntN(l.columns)] = 0.5 + math.Copysign(0.5+reach*l.Float64(), l.NormFloat64())
		}
		r.Y = append(r.Y, l.observe(u))
		u[0] = l.show(u[0])
	}
	return r
}
