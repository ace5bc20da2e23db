package bayesopt_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/bayesopt"
)

func Example() {
	methods := []string{"sgd", "adam", "lion"}
	space := []bayesopt.Dimension{
		bayesopt.Log("rate", 1e-6, 1),
		bayesopt.Integer("layers", 1, 8),
		bayesopt.Categorical("method", len(methods)),
	}
	loss := func(x []float64) (float64, error) { // stands for a long training run
		return math.Pow(math.Log10(x[0])+3, 2) + math.Pow(x[1]-5, 2)/4 + []float64{1, 0, 2}[int(x[2])], nil
	}
	best, err := bayesopt.Minimize(context.Background(), loss, space, 35, bayesopt.WithSeed(1))
	if err != nil {
		panic(err)
	}
	fmt.Printf("rate %.3f, %v layers, %s\n", best.X[0], best.X[1], methods[int(best.X[2])])
	// Output: rate 0.001, 5 layers, adam
}

func ExampleOptimizer() {
	o, err := bayesopt.New([]bayesopt.Dimension{bayesopt.Real("temperature", 20, 90)})
	if err != nil {
		panic(err)
	}
	for range 5 {
		var batch [3][]float64 // three experiments run at once
		for i := range batch {
			if batch[i], err = o.Ask(context.Background()); err != nil {
				panic(err)
			}
		}
		for _, x := range batch {
			if err := o.Tell(x, math.Pow(x[0]-64, 2), nil); err != nil {
				panic(err)
			}
		}
	}
	best, _ := o.Best()
	fmt.Printf("%.0f degrees\n", best.X[0])
	// Output: 64 degrees
}

func ExampleWithTrials() {
	space := []bayesopt.Dimension{bayesopt.Integer("threads", 1, 3)}
	o, _ := bayesopt.New(space)
	o.Tell([]float64{1}, 8.5, nil)
	o.Tell([]float64{3}, 0, errors.New("out of memory"))
	saved, _ := json.Marshal(o.Trials())
	fmt.Println(string(saved))

	var trials []bayesopt.Trial
	json.Unmarshal(saved, &trials)
	o, _ = bayesopt.New(space, bayesopt.WithTrials(trials))
	fmt.Println(o.Ask(context.Background()))
	// Output:
	// [{"X":[1],"Value":8.5},{"X":[3],"Failure":"out of memory"}]
	// [2] <nil>
}

func ExampleWithConstraints() {
	space := []bayesopt.Dimension{bayesopt.LogInteger("timeout", 1, 1000)}
	o, _ := bayesopt.New(space, bayesopt.WithConstraints(0.01))
	for range 15 {
		x, _ := o.Ask(context.Background())
		latency, errorRate := 20+x[0]/10, math.Exp(-x[0]/12)
		o.Tell(x, latency, nil, errorRate)
	}
	best, _ := o.Best()
	fmt.Println(bayesopt.Named(space, best.X))
	// Output: map[timeout:56] <nil>
}

func ExampleOptimizer_Front() {
	o, _ := bayesopt.New([]bayesopt.Dimension{bayesopt.Integer("servers", 1, 9)}, bayesopt.WithObjectives(2))
	for range 8 {
		x, _ := o.Ask(context.Background())
		cost, latency := 5*x[0], 36/x[0]+4*x[0]
		o.Tell(x, cost, nil, latency)
	}
	front, _ := o.Front(context.Background())
	for _, t := range front {
		fmt.Println(t.X, t.Value, t.Others)
	}
	// Output:
	// [1] 5 [40]
	// [2] 10 [26]
	// [3] 15 [24]
}

func ExampleEstimate() {
	random := rand.New(rand.NewPCG(1, 1))
	latency := func(x []float64) (float64, error) {
		return 100 + 50*math.Pow(x[0]-0.3, 2) + 2*random.NormFloat64(), nil
	}
	best, _ := bayesopt.Minimize(context.Background(), latency, []bayesopt.Dimension{bayesopt.Real("share", 0, 1)}, 40)
	expected := best.Expected[0]
	fmt.Println("the interval holds 100:", expected.Low < 100 && 100 < expected.High)
	// Output: the interval holds 100: true
}
