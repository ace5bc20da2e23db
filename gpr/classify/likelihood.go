package classify

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// flattest is the least curvature, so that it can be divided by, and its
// products are not subnormal.
const flattest = 1e-30

// evaluate sets the objective, the slope and the curvature at the mode at hand. A
// row of sharpness κ counts as log p(y|κf)/κ.
func (l *laplace) evaluate() {
	l.objective = -simd.Dot(l.weights, l.mode) / 2
	p := l.curvature
	for c := range l.factors {
		simd.Mul(l.part(p, c)[:l.rows], l.part(l.mode, c), l.sharpness)
	}
	peaks, totals := make([]float64, l.rows), make([]float64, l.rows)
	softmax(p, l.stride, peaks, totals)
	simd.Affine(l.slope, p, -1, 0)
	for i, class := range l.classes {
		own := class*l.stride + i
		l.objective += l.mode[own] - (peaks[i]+math.Log(totals[i]))/l.sharpness[i]
		l.slope[own]++
		for j := i; j < len(p); j += l.stride {
			p[j] = max(l.sharpness[i]*p[j], flattest)
		}
	}
}

// softmax turns f into probabilities exp(f - peak)/total, for each of len(peaks)
// points. A point's values for the classes are stride apart.
func softmax(f []float64, stride int, peaks, totals []float64) {
	n := len(peaks)
	copy(peaks, f)
	for at := stride; at < len(f); at += stride {
		for i, v := range f[at:][:n] {
			peaks[i] = max(peaks[i], v)
		}
	}
	clear(totals)
	for at := 0; at < len(f); at += stride {
		class := f[at:][:n]
		simd.AddScaled(class, peaks, -1)
		simd.Exp(class, class, 1)
		simd.AddScaled(totals, class, 1)
	}
	for at := 0; at < len(f); at += stride {
		simd.Div(f[at:][:n], f[at:][:n], totals)
	}
}

// center takes from each class of v its probability times the sum over the classes.
func (l *laplace) center(v []float64) {
	total := make([]float64, l.stride)
	for c := range l.factors {
		simd.AddScaled(total, l.part(v, c), -1)
	}
	for c := range l.factors {
		simd.AddMul(l.part(v, c), l.part(l.curvature, c), total)
	}
}
