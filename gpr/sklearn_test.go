package gpr_test

import (
	"math"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// scikitLearnRecords are from scikit-learn 1.9.1, through bench/peers/agreement.py.
// The gradient is in the logs of the kernel's parameters, left to right, then of the noise.
var scikitLearnRecords = []struct {
	kernel                     string
	rows, cols                 int
	noise, likelihood          float64
	means, variances, gradient []float64
}{
	{
		kernel: "2.5*rbf(0.7)",
		rows:   1, cols: 1, noise: 0.5,
		means:      []float64{0.2988231868223, 0.08380618213423, 0.0132896084781},
		variances:  []float64{2.121669329713, 2.470242593567, 2.499251714488},
		likelihood: -1.586256913918,
		gradient:   []float64{-0.3183231363509, 0, -0.06366462727018},
	},
	{
		kernel: "1.5*rbf(0.6, 1.2, 2)",
		rows:   40, cols: 3, noise: 0.01,
		means:      []float64{-0.4168040268251, -0.2034207524464, -0.2543610036921},
		variances:  []float64{0.007451034526069, 0.008117814984174, 0.007157476757044},
		likelihood: -283.6038842327,
		gradient:   []float64{94.76211318637, -4.473689700081, -129.4526000827, -329.1719279289, 162.2182394645},
	},
	{
		kernel: "0.8*matern12(1.5)",
		rows:   25, cols: 2, noise: 0.1,
		means:      []float64{-0.2046599782912, -0.6134033231579, -0.008881983757585},
		variances:  []float64{0.1961563934364, 0.2678728161265, 0.1963068772893},
		likelihood: -35.03361690927,
		gradient:   []float64{7.826110212688, -6.919473724175, 0.8129767786009},
	},
	{
		kernel: "2*matern32(0.9, 1.7)",
		rows:   97, cols: 2, noise: 0.001,
		means:      []float64{-0.2603289702981, -0.458719273083, -0.1344879359658},
		variances:  []float64{0.001180507517656, 0.001264760007308, 0.001180503845326},
		likelihood: 75.31432278806,
		gradient:   []float64{-2.929832208334, 16.19916624489, 0.2272083611695, -15.37271340505},
	},
	{
		kernel: "1.3*matern52(1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5)",
		rows:   130, cols: 8, noise: 0.05,
		means:      []float64{-0.7996740636045, -0.7586447606043, -0.5367847580533},
		variances:  []float64{0.0817502210969, 0.3712841293328, 0.2742842890484},
		likelihood: -756.2776151635,
		gradient: []float64{
			357.2821322471, -140.0751251321, -117.5069509281, -121.6736902437, -111.567342972,
			-138.3349435406, -111.289147414, -93.19494157206, -129.6443979071, 276.9137015648,
		},
	},
	{
		kernel: "0.7*rq(0.9, alpha=2)",
		rows:   49, cols: 4, noise: 0.02,
		means:      []float64{-1.776846481494, 0.1035554680871, -1.267673126893},
		variances:  []float64{0.08691249099089, 0.1121192969665, 0.1059271028961},
		likelihood: -140.0636293295,
		gradient:   []float64{86.9073999525, -165.4600565045, 8.168869581084, 6.937818821153},
	},
	{
		kernel: "3*rbf(4)*periodic(1.3, period=0.8) + 0.2*matern52(0.3)",
		rows:   60, cols: 1, noise: 0.03,
		means:      []float64{-0.5499457652855, -0.8081104941104, 0.5868867539093},
		variances:  []float64{0.009998628856566, 0.01009739204893, 0.009934623748679},
		likelihood: 2.309690935508,
		gradient: []float64{
			-6.229509246875, 4.189428802588, 16.85740597455, 9.848814086051, 3.90691419564,
			7.615395654353, -19.20609990126,
		},
	},
	{
		kernel: "0.5 + 2*linear() + 0.4*linear()*matern32(2)",
		rows:   23, cols: 5, noise: 0.2,
		means:      []float64{-0.5339768902715, -1.383016394747, 0.4396274481413},
		variances:  []float64{1.219215271132, 2.481853233971, 1.758831948712},
		likelihood: -43.91366767376,
		gradient:   []float64{-0.3337106455807, -1.963560338998, -4.210067115119, 4.788960594075, -0.492324029978},
	},
}

func TestPosteriorMatchesScikitLearn(t *testing.T) {
	lattice := func(first, rows, cols int) *mat.Dense {
		x := mat.New(rows, cols)
		for i := range rows {
			for d := range cols {
				x.Set(i, d, float64((first+i)*(37+26*d)%211)/70)
			}
		}
		return x
	}
	for _, record := range scikitLearnRecords {
		t.Run(record.kernel, func(t *testing.T) {
			x, y := lattice(0, record.rows, record.cols), make([]float64, record.rows)
			for i := range y {
				for d, v := range x.Row(i) {
					y[i] += math.Sin(3*v + float64(d+1))
				}
			}
			k, err := kernel.Parse(record.kernel)
			if err != nil {
				t.Fatal(err)
			}
			model, err := gpr.New(x, y, k, record.noise)
			if err != nil {
				t.Fatal(err)
			}
			matches := func(what string, got, want float64) {
				t.Helper()
				if !(math.Abs(got-want) < 1e-8*math.Abs(want)+1e-14) {
					t.Errorf("%s = %.13g, want %.13g", what, got, want)
				}
			}
			matches("likelihood", model.LogLikelihood(), record.likelihood)

			predictions, err := model.Predict(lattice(150, len(record.means), record.cols))
			if err != nil {
				t.Fatal(err)
			}
			for i, mean := range record.means {
				matches("mean", predictions[i].Mean, mean)
				matches("variance", predictions[i].Variance, record.variances[i])
			}

			gradient, err := model.LogLikelihoodGradient()
			if err != nil || len(gradient) != len(record.gradient) {
				t.Fatalf("gradient = %v, %v, want %v", gradient, err, record.gradient)
			}
			for i, param := range model.Params() {
				matches("gradient in "+param.Name, gradient[i], record.gradient[i])
			}
		})
	}
}
