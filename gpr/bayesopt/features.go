package bayesopt

import (
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	// longestCode is the most features that stand for a choice. Up to that many choices
	// are one-hot. More get random signs, which are about equally far apart.
	longestCode = 16

	// codeLength puts two choices 0.57 apart, a little over half of a range.
	codeLength = 0.4

	// slightWarp is where the formulas of a warp cancel, and their series take over.
	slightWarp = 1e-5
)

// The gradient of Matérn 5/2 in a is maternSlope(a, b)·(b - a).
var maternSlope = kernel.Scale(5.0/3, kernel.Matern32(math.Sqrt(3.0/5)))

// A featureMap turns an encoded point into features that hold every hyperparameter of
// the kernel, which is Matérn 5/2 on the scaled inputs plus a dot product of the effects.
//
// A scaled input is warped, and divided by its length scale. The effects are a constant
// and a main effect of each input: a parabola, or a level for each choice. They are learned
// from every trial however far away, which counts most when trials are few for the dimensions.
type featureMap struct {
	inputs          []input
	scaled, effects int // how many features of each kind
	kernel          kernel.Kernel
	amplitude       float64 // of the main effects
}

// An input is one dimension of a featureMap.
type input struct {
	Dimension
	scaled, effect int // where its features start
	codes          int // how many stand for a choice

	length float64
	warp   float64 // 0 for none; a positive one stretches the low end
	growth float64 // exp(warp) - 1
}

func newFeatureMap(s space) *featureMap {
	f := &featureMap{effects: 1}
	for _, d := range s {
		in := input{Dimension: d, scaled: f.scaled, effect: f.effects}
		if d.kind == categorical {
			in.codes = int(min(d.high+1, longestCode))
			f.scaled += in.codes
			f.effects += in.codes
		} else {
			f.scaled++
			f.effects += 2
		}
		f.inputs = append(f.inputs, in)
	}
	columns := indices(f.scaled + f.effects)
	f.kernel = kernel.Sum(
		kernel.Columns(kernel.Matern52(1), columns[:f.scaled]...),
		kernel.Columns(kernel.Linear(), columns[f.scaled:]...),
	)
	return f
}

func (f *featureMap) set(h hyperparameters) {
	f.amplitude = math.Exp(h[logAmplitude])
	for i := range f.inputs {
		in := &f.inputs[i]
		in.length = math.Exp(h[logLengthOf(i)])
		in.warp = h[warpOf(i)]
		in.growth = math.Expm1(in.warp)
	}
}

// features has a row for each point. It may also hold derivatives in the features.
type features struct {
	all             *mat.Dense
	scaled, effects *mat.Dense // views of its columns
}

func (f *featureMap) newFeatures(rows int) features {
	all := mat.New(rows, f.scaled+f.effects)
	return features{all, all.View(0, 0, rows, f.scaled), all.View(0, f.scaled, rows, f.effects)}
}

// view returns all the features of some rows.
func (f features) view(first, count int) *mat.Dense {
	_, columns := f.all.Dims()
	return f.all.View(first, 0, count, columns)
}

// embed sets dst to the features of the points.
func (f *featureMap) embed(dst features, points ...[]float64) {
	for row, u := range points {
		scaled, effects := dst.scaled.Row(row), dst.effects.Row(row)
		effects[0] = 1
		for i := range f.inputs {
			in := &f.inputs[i]
			if in.kind != categorical {
				v := in.warped(u[i])
				scaled[in.scaled] = v / in.length
				effects[in.effect] = f.amplitude * 2 * v // Legendre's polynomials in 2v
				effects[in.effect+1] = f.amplitude * (6*v*v - 0.5)
				continue
			}
			code := scaled[in.scaled:][:in.codes]
			in.setCode(code, in.decode(u[i]))
			for j := range code {
				effects[in.effect+j] = code[j] * f.amplitude
				code[j] *= codeLength / in.length
			}
		}
	}
}

// setCode sets code to the unit vector that stands for a choice.
func (in *input) setCode(code []float64, choice float64) {
	if in.high < longestCode {
		clear(code)
		code[int(choice)] = 1
		return
	}
	signs := rand.NewPCG(uint64(choice), 0).Uint64()
	for j := range code {
		code[j] = (2*float64(signs>>j&1) - 1) / math.Sqrt(longestCode)
	}
}

// warped maps [0, 1] to [-½, ½] by the curve of [kernel.Warp]: log(1 + (eᵃ - 1)u)/a for a warp of a.
func (in *input) warped(u float64) float64 {
	if math.Abs(in.warp) < slightWarp {
		return u + in.warp*u*(1-u)/2 - 0.5
	}
	return math.Log(1+in.growth*u)/in.warp - 0.5
}

// chain turns derivatives in a row's features into those in an ordered input u, and in its warp.
func (f *featureMap) chain(in *input, u float64, at, by features, row int) (byInput, byWarp float64) {
	v := at.scaled.Row(row)[in.scaled] * in.length
	byEffects := by.effects.Row(row)[in.effect:]
	byV := by.scaled.Row(row)[in.scaled]/in.length + f.amplitude*(2*byEffects[0]+12*v*byEffects[1])
	if math.Abs(in.warp) < slightWarp {
		return byV * (1 + in.warp*(0.5-u)), byV * u * (1 - u) / 2
	}
	inner := 1 + in.growth*u
	return byV * in.growth / (in.warp * inner), byV * ((1+in.growth)*u/inner - v - 0.5) / in.warp
}

// addPointGradient turns derivatives in the features of one point into those in the point.
func (f *featureMap) addPointGradient(grad, u []float64, at, by features) {
	for i := range f.inputs {
		if in := &f.inputs[i]; in.kind != categorical {
			byInput, _ := f.chain(in, u[i], at, by, 0)
			grad[i] += byInput
		}
	}
}

// addGradient turns derivatives in the features into those in the hyperparameters.
func (f *featureMap) addGradient(grad hyperparameters, points [][]float64, at, by features) {
	for row, u := range points {
		grad[logAmplitude] += simd.Dot(at.effects.Row(row)[1:], by.effects.Row(row)[1:])
		scaled, byScaled := at.scaled.Row(row), by.scaled.Row(row)
		for i := range f.inputs {
			in := &f.inputs[i]
			if in.kind == categorical {
				grad[logLengthOf(i)] -= simd.Dot(scaled[in.scaled:][:in.codes], byScaled[in.scaled:])
				continue
			}
			_, byWarp := f.chain(in, u[i], at, by, row)
			grad[warpOf(i)] += byWarp
			grad[logLengthOf(i)] -= scaled[in.scaled] * byScaled[in.scaled]
		}
	}
}
