package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["agreement"] = agreement }

// agreement compares posteriors with scikit-learn's on random kernels and shapes.
func agreement() {
	sklearn := peer{"scikit-learn", "openblas", "agreement.posterior"}
	quantities := []string{"Means", "Variances", "Log likelihood", "Gradient"}
	worst := make([]float64, len(quantities))
	cases := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		n, points, cols := 1+random.IntN(300), 1+random.IntN(60), []int{1, 1, 2, 3, 8, 21}[random.IntN(6)]
		text, noise := randomKernel(random, cols), math.Pow(10, -3*random.Float64())
		name := fmt.Sprintf("agreement seed=%d n=%d columns=%d noise=%.3g %s", seed, n, cols, noise, text)
		if !wanted(name) {
			continue
		}
		cases++
		x, at := uniform(2*seed, n, cols), uniform(2*seed+1, points, cols)
		y := smooth(x)
		model := must(gpr.New(x, y, must(kernel.Parse(text)), noise))
		means, variances := moments(must(model.Predict(at))...)

		j := withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y), "at": at})
		j.Numbers, j.Text = map[string]float64{"noise": noise}, map[string]string{"kernel": text}
		answer := sklearn.once(j).answer
		theirs := [][]float64{answer[:points], answer[points : 2*points], {answer[2*points]}, answer[2*points+1:]}
		for i, ours := range [][]float64{means, variances, {model.LogLikelihood()}, must(model.LogLikelihoodGradient())} {
			worst[i] = max(worst[i], agree(quantities[i]+" of "+name, ours, theirs[i]))
		}
	}
	if cases == 0 {
		return
	}
	t := newTable(fmt.Sprintf("Agreement with scikit-learn on %d random kernels and shapes", cases),
		"Quantity", "Largest relative difference", "Limit")
	for i, quantity := range quantities {
		t.row(quantity, fmt.Sprintf("%.1e", worst[i]), fmt.Sprint(tolerance))
	}
}

// randomKernel returns a sum of scaled products, of the forms that scikit-learn
// also has: its rq takes one length, and its periodic matches only in one column.
func randomKernel(random *rand.Rand, cols int) string {
	draw := func(count int) string {
		numbers := make([]float64, count)
		for i := range numbers {
			numbers[i] = float64(200+random.IntN(2800)) / 1000
		}
		return commas(numbers)
	}
	factor := func() string {
		forms := []string{"rq(" + draw(1) + ", alpha=" + draw(1) + ")", "linear()"}
		for _, name := range []string{"rbf", "matern12", "matern32", "matern52"} {
			forms = append(forms, name+"("+draw([]int{1, cols}[random.IntN(2)])+")")
		}
		if cols == 1 {
			forms = append(forms, "periodic("+draw(1)+", period="+draw(1)+")")
		}
		return "*" + forms[random.IntN(len(forms))]
	}
	var terms []string
	for range 1 + random.IntN(3) {
		term := draw(1) + factor()
		if random.IntN(3) == 0 {
			term += factor()
		}
		terms = append(terms, term)
	}
	if random.IntN(4) == 0 {
		terms = append(terms, draw(1))
	}
	return strings.Join(terms, " + ")
}
