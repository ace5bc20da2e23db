package classify

import (
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// rarest is the least probability, so that every log is finite.
const rarest = 1e-30

func (l *laplace) average(p, mean []float64, covariance *mat.Dense) {
	averageSoftmax(p, mean, covariance, l.normals)
}

// averageLogistic returns the chance that a standard logistic draw is under a
// normal one, to about 1e-9. It integrates the wider one's distribution against
// the narrower one's density. Both are smooth, so equal steps converge geometrically.
func averageLogistic(mean, sd float64) float64 {
	var sum, total float64
	const asWide = 1.2 // the sd at which the two rules err alike
	if sd < asWide {
		for _, node := range normalRule {
			sum += node.weight / (1 + math.Exp(-mean-sd*node.at))
			total += node.weight
		}
	} else {
		for _, node := range logisticRule {
			sum += node.weight * math.Erfc((node.at-mean)/(sd*math.Sqrt2)) / 2
			total += node.weight
		}
	}
	return sum / total
}

type node struct{ at, weight float64 }

// Each rule reaches to where its density is under 1e-9.
var (
	normalRule   = trapezoid(0.6, 12, func(z float64) float64 { return math.Exp(-z * z / 2) })
	logisticRule = trapezoid(0.7, 32, func(z float64) float64 { return 1 / (1 + math.Cosh(z)) })
)

func trapezoid(step float64, reach int, density func(float64) float64) (rule []node) {
	for i := -reach; i <= reach; i++ {
		rule = append(rule, node{float64(i) * step, density(float64(i) * step)})
	}
	return rule
}

// A softmax is averaged on a Korobov lattice: coordinate j of node i is
// i·generatorʲ modulo nodes. Each coordinate takes every stratum once.
const nodes, generator = 2039, 1487

// lattice returns the nodes as standard normal draws, in a row for each dimension.
func lattice(dimensions int) *mat.Dense {
	normals := mat.New(dimensions, nodes)
	for j := range dimensions {
		for i := range nodes {
			if j == 0 {
				normals.Set(0, i, math.Sqrt2*math.Erfinv(float64(2*i+1)/nodes-1))
			} else {
				normals.Set(j, i, normals.At(j-1, i*generator%nodes))
			}
		}
	}
	return normals
}

// averageSoftmax draws each class less the last, since only differences matter.
func averageSoftmax(p, mean []float64, covariance, normals *mat.Dense) {
	last := len(p) - 1
	differences := mat.New(last, last)
	for c := range last {
		for d := range c + 1 {
			differences.Set(c, d, covariance.At(c, d)-covariance.At(c, last)-covariance.At(d, last)+covariance.At(last, last))
		}
		differences.Row(c)[c] += 1e-12 * (1 + covariance.At(c, c) + covariance.At(last, last)) // clears the rounding
	}
	factor, err := chol.Factorize(differences, chol.WithWorkers(1))
	if err != nil {
		p[0] = math.NaN()
		return
	}
	buffer := scratch.Get((len(p) + 2) * nodes)
	defer buffer.Release()
	work := mat.FromSlice(len(p)+2, nodes, buffer.Data)
	clear(work.Row(last))
	for c := range last {
		simd.Affine(work.Row(c), normals.Row(c), factor.At(c, c), mean[c]-mean[last])
		for d := range c {
			simd.AddScaled(work.Row(c), normals.Row(d), factor.At(c, d))
		}
	}
	softmax(buffer.Data[:len(p)*nodes], nodes, work.Row(len(p)), work.Row(len(p)+1))
	total := 0.0
	for c := range p {
		p[c] = 0
		for _, v := range work.Row(c) {
			p[c] += v
		}
		total += p[c]
	}
	for c := range p {
		p[c] = max(p[c]/total, rarest)
	}
}
