package main

import (
	"math"
	"slices"
)

// An objective is a test problem, which objectives.py has under the same name.
type objective struct {
	name   string
	tuned  bool // bayesopt's constants were chosen with it in view
	calls  int
	inputs []input
	// f returns the true values of the objectives, and then of the constraints, which hold up to 0.
	f           func(x []float64) []float64
	constraints int
	// Noise has a standard deviation of noise + relativeNoise·value.
	noise, relativeNoise float64
	optimum              float64   // the lowest value, or the greatest hypervolume
	reference            []float64 // the corner of that volume, if there are two objectives
}

// An input is one dimension of a problem.
type input struct {
	Kind      string // "real", "log", "integer", "log integer" or "categorical"
	Low, High float64
}

func cube(dimensions int, low, high float64) []input {
	return slices.Repeat([]input{{"real", low, high}}, dimensions)
}

func single(f func([]float64) float64) func([]float64) []float64 {
	return func(x []float64) []float64 { return []float64{f(x)} }
}

const hartmannMinimum = -3.322368011415515

var braninInputs = []input{{"real", -5, 10}, {"real", 0, 15}}

// Each half has smooth, many-basined, noisy, mixed, constrained and two-objective problems.
var objectives = []objective{
	{name: "Branin", tuned: true, calls: 40, inputs: braninInputs, f: single(branin), optimum: 5 / (4 * math.Pi)},
	{name: "Hartmann-6", tuned: true, calls: 80, inputs: cube(6, 0, 1), f: single(hartmann), optimum: hartmannMinimum},
	{name: "Corner and dip", tuned: true, calls: 80, inputs: cube(3, 0, 1), f: single(cornerAndDip)},
	{name: "Levy-10", tuned: true, calls: 80, inputs: cube(10, -10, 10), f: single(levy)},
	{name: "Noisy Branin", tuned: true, calls: 50, inputs: braninInputs, f: single(branin), noise: 2, optimum: 5 / (4 * math.Pi)},
	{name: "Noisy service", tuned: true, calls: 60, inputs: serviceInputs, f: single(service), relativeNoise: 0.05, optimum: 17.4924477345},
	{name: "Gramacy", tuned: true, calls: 40, inputs: cube(2, 0, 1), f: gramacy, constraints: 2, optimum: 0.5997880520},
	{name: "Branin-Currin", tuned: true, calls: 40, inputs: cube(2, 0, 1), f: braninCurrin, optimum: 59.407, reference: []float64{18, 6}},

	{name: "Rosenbrock-4", calls: 60, inputs: cube(4, -5, 10), f: single(rosenbrock)},
	{name: "Ellipsoid-20", calls: 100, inputs: cube(20, -5, 5), f: single(ellipsoid)},
	{name: "Ackley-5", calls: 60, inputs: cube(5, -15, 30), f: single(ackley)},
	{name: "Styblinski-Tang-3", calls: 60, inputs: cube(3, -5, 5), f: single(styblinskiTang), optimum: 3 * -39.16616570377141},
	{name: "Noisy Hartmann-6", calls: 80, inputs: cube(6, 0, 1), f: single(hartmann), noise: 0.1, optimum: hartmannMinimum},
	{name: "Training", calls: 60, inputs: trainingInputs, f: single(training)},
	{name: "Pressure vessel", calls: 50, inputs: vesselInputs, f: vessel, constraints: 3, optimum: 5885.3327736},
	{name: "DTLZ2-5", calls: 50, inputs: cube(5, 0, 1), f: dtlz2, optimum: 1.1*1.1 - math.Pi/4, reference: []float64{1.1, 1.1}},
}

func sumOver[T any](values []T, term func(i int, v T) float64) (sum float64) {
	for i, v := range values {
		sum += term(i, v)
	}
	return sum
}

func squared(v float64) float64 { return v * v }

func branin(x []float64) float64 {
	return squared(x[1]-5.1*squared(x[0]/(2*math.Pi))+5*x[0]/math.Pi-6) + 10*(1-1/(8*math.Pi))*math.Cos(x[0]) + 10
}

// wells holds Hartmann's constants. Each row is a depth, six rates and a center.
var wells = [][]float64{
	{1, 10, 3, 17, 3.5, 1.7, 8, 0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886},
	{1.2, 0.05, 10, 17, 0.1, 8, 14, 0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
	{3, 3, 3.5, 1.7, 10, 17, 8, 0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650},
	{3.2, 17, 8, 0.05, 10, 0.1, 14, 0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381},
}

func hartmann(x []float64) float64 {
	return -sumOver(wells, func(_ int, w []float64) float64 {
		return w[0] * math.Exp(-sumOver(x, func(i int, v float64) float64 { return w[1+i] * squared(v-w[7+i]) }))
	})
}

// cornerAndDip slopes down to 0.5 in a corner. A narrow dip elsewhere reaches 0.
func cornerAndDip(x []float64) float64 {
	distance := squared(x[0]-0.7) + squared(x[1]-0.6) + squared(x[2]-0.75)
	return (0.5 + (x[0]+x[1]+x[2])/3) * (1 - math.Exp(-distance/(2*0.1*0.1)))
}

func levy(x []float64) float64 {
	return squared(math.Sin(math.Pi*(x[0]+3)/4)) + sumOver(x, func(i int, v float64) float64 {
		w := (v + 3) / 4
		if i == len(x)-1 {
			return squared(w-1) * (1 + squared(math.Sin(2*math.Pi*w)))
		}
		return squared(w-1) * (1 + 10*squared(math.Sin(math.Pi*w+1)))
	})
}

func rosenbrock(x []float64) float64 {
	return sumOver(x[1:], func(i int, next float64) float64 { return 100*squared(next-x[i]*x[i]) + squared(1-x[i]) })
}

// ellipsoid is off center and tilted, with weights that fall a hundredfold.
func ellipsoid(x []float64) float64 {
	offset := func(i int) float64 { return x[i] - 3*math.Sin(float64(i+1)) }
	return sumOver(x, func(i int, _ float64) float64 {
		return math.Pow(100, -float64(i)/float64(len(x)-1)) * squared(offset(i)+offset((i+1)%len(x))/2)
	})
}

func ackley(x []float64) float64 {
	n := float64(len(x))
	squares := sumOver(x, func(_ int, v float64) float64 { return v * v })
	waves := sumOver(x, func(_ int, v float64) float64 { return math.Cos(2 * math.Pi * v) })
	return 20 + math.E - 20*math.Exp(-math.Sqrt(squares/n)/5) - math.Exp(waves/n)
}

func styblinskiTang(x []float64) float64 {
	return sumOver(x, func(_ int, v float64) float64 { return squared(v*v) - 16*v*v + 5*v }) / 2
}

var serviceInputs = []input{
	{"integer", 1, 16}, {"log integer", 1, 256}, {"log integer", 1, 1024}, {"log", 16, 4096},
	{"real", 25, 400}, {"log", 1, 1000}, {"integer", 1, 16}, {"integer", 0, 8}, {"real", 0, 1},
	{"categorical", 0, 3}, {"categorical", 0, 2}, {"categorical", 0, 1},
}

// service is the latency of an invented server.
func service(x []float64) float64 {
	workers, pool, batch, cache, gc, timeout, queue, prefetch, tracing := x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]
	codec, scheduler, keepAlive := int(x[9]), int(x[10]), int(x[11])
	latency := 5 + 15/workers + workers*[]float64{0.3, 0.15, 0.45}[scheduler] + []float64{0, 1.5, 0.5}[scheduler]
	latency += 20/pool + 0.03*pool + 0.05*max(0, workers-pool)
	latency += []float64{6, 9, 12, 20}[codec]/math.Sqrt(batch) + batch*[]float64{0.08, 0.02, 0.012, 0.006}[codec]
	latency += 10/(1+cache/200) + squared(cache*(1+gc/100)/3000) + 150/gc
	latency += 8*math.Exp(-timeout/15) + 0.004*timeout + 3/queue + 0.05*queue
	return latency + 0.1*squared(prefetch-3) + 0.3*tracing + []float64{2, 0}[keepAlive]
}

var trainingInputs = []input{
	{"log", 1e-5, 1}, {"real", 0, 0.999}, {"log", 1e-7, 0.1}, {"real", 0, 0.8},
	{"integer", 1, 8}, {"log integer", 16, 1024}, {"categorical", 0, 2}, {"categorical", 0, 3},
}

// training is the loss of an invented network. Its best rate depends on the method and the momentum.
func training(x []float64) float64 {
	rate, momentum, decay, dropout, layers, width := x[0], x[1], x[2], x[3], x[4], x[5]
	method, activation := int(x[6]), int(x[7])
	step := math.Log10(rate/(1-momentum)) - []float64{-0.5, -2, -3}[method]
	loss := 0.1*math.Log1p(step*step) + 0.05*math.Pow(max(0, step), 3) + 0.02*squared(math.Log10(1-momentum)+1.3)
	loss += 0.01*squared(math.Log10(decay)+4) + 0.5*squared(dropout-0.25)
	loss += 0.02*squared(math.Log2(layers*width/1024)) + 0.004*squared(layers-4)
	return loss + []float64{0.06, 0, 0.02}[method] + []float64{0.03, 0, 0.05, 0.01}[activation]
}

func gramacy(x []float64) []float64 {
	a, b := x[0], x[1]
	return []float64{a + b, 1.5 - a - 2*b - math.Sin(2*math.Pi*(a*a-2*b))/2, a*a + b*b - 1.5}
}

var vesselInputs = []input{{"real", 0.0625, 6.1875}, {"real", 0.0625, 6.1875}, {"real", 10, 200}, {"real", 10, 200}}

func vessel(x []float64) []float64 {
	shell, head, radius, length := x[0], x[1], x[2], x[3]
	cost := 0.6224*shell*radius*length + 1.7781*head*radius*radius + shell*shell*(3.1661*length+19.84*radius)
	volume := math.Pi * radius * radius * (length + 4*radius/3)
	return []float64{cost, 0.0193*radius - shell, 0.00954*radius - head, 1296000 - volume}
}

func braninCurrin(x []float64) []float64 {
	a, b := x[0], x[1]
	currin := (1 - math.Exp(-0.5/b)) * (((2300*a+1900)*a+2092)*a + 60) / (((100*a+500)*a+4)*a + 20)
	return []float64{branin([]float64{15*a - 5, 15 * b}), currin}
}

func dtlz2(x []float64) []float64 {
	radius := 1 + sumOver(x[1:], func(_ int, v float64) float64 { return squared(v - 0.5) })
	sin, cos := math.Sincos(x[0] * math.Pi / 2)
	return []float64{radius * cos, radius * sin}
}
