package main

import (
	"math"
	"strconv"

	"github.com/krige-go/krige/gpr"
)

// A statistic is one number about a new observation: a column of CSV, or the layer of a raster.
type statistic struct {
	name string
	of   func(gpr.Prediction) float64
}

// statistics returns all that there are, for an interval of this level. The threshold may be nil.
func statistics(level float64, threshold *float64) []statistic {
	all := []statistic{
		{"mean", func(p gpr.Prediction) float64 { return p.Mean }},
		{"sd", deviation},
		{"low", func(p gpr.Prediction) float64 { return p.Quantile((1 - level) / 2) }},
		{"high", func(p gpr.Prediction) float64 { return p.Quantile((1 + level) / 2) }},
	}
	if threshold != nil {
		all = append(all, statistic{"chance", func(p gpr.Prediction) float64 { return 1 - p.CDF(*threshold) }})
	}
	return all
}

// format keeps seven digits, or more to resolve a thousandth of the deviation.
func (s statistic) format(p gpr.Prediction) string {
	v, digits := s.of(p), 7
	ratio := math.Abs(v) / deviation(p)
	if ratio > 1e3 {
		digits = int(min(17, 5+math.Log10(ratio)))
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

// deviation returns the standard deviation of a new observation.
func deviation(p gpr.Prediction) float64 { return math.Sqrt(p.Variance + p.NoiseVariance) }
