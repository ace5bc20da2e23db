package likelihood

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
)

// Scores is gpr.Scores.
type Scores struct{ RMSE, LogDensity, Coverage float64 }

// Score compares the prediction of each row with what was observed there.
func Score(y []float64, prediction func(i int) Prediction) (Scores, error) {
	const level = 0.95
	misses := make([]float64, len(y))
	var density, covered float64
	for i, observed := range y {
		p := prediction(i)
		if variance := p.Variance + p.NoiseVariance; !p.Finite() || variance < 0 {
			return Scores{}, fmt.Errorf("prediction %d has mean %v and variance %v", i, p.Mean, variance)
		}
		d := p.Distribution()
		misses[i] = observed - p.Mean
		density += d.LogDensity(observed)
		if d.Covers(observed, level) || observed == p.Mean { // which counts even with no variance
			covered++
		}
	}
	if math.IsNaN(density) { // an impossible row outweighs a certain one
		density = math.Inf(-1)
	}
	rows := float64(len(y))
	return Scores{data.RootMeanSquare(misses), density / rows, covered / rows}, nil
}
