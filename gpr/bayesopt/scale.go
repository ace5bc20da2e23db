package bayesopt

import (
	"math"
	"slices"
)

const (
	// widestStep caps the step from one value to the next on the log scale, so that a
	// penalty such as 1e300 is not a cliff that dwarfs all else.
	widestStep = 2

	// headroom divides every value, so that no sum of two gaps can overflow.
	headroom = 8

	// logWidest keeps a width and its reciprocal within the normal numbers, with room for a gap.
	logWidest = 707
)

// A scale is a rising function from an outcome to the target that a process models:
// ±log(1 + |gap|/width), for the gap from a center. A large width makes it straight,
// and a small one keeps a few huge values from flattening the rest.
type scale struct {
	center float64
	gaps   []float64 // of each value
	levels []float64 // 0 and each distinct |gap|, in order
	level  []int     // the index in levels of each value

	width   float64
	heights []float64 // the target of each level
	slopes  []float64 // its derivative in log width
}

func newScale(values []float64, center float64) *scale {
	s := &scale{center: center, levels: []float64{0}}
	for _, v := range values {
		gap := v/headroom - center/headroom
		s.gaps = append(s.gaps, gap)
		s.levels = append(s.levels, math.Abs(gap))
	}
	slices.Sort(s.levels)
	s.levels = slices.Compact(s.levels)
	for _, gap := range s.gaps {
		level, _ := slices.BinarySearch(s.levels, math.Abs(gap))
		s.level = append(s.level, level)
	}
	s.heights = make([]float64, len(s.levels))
	s.slopes = make([]float64, len(s.levels))
	return s
}

// flat reports whether all the values are equal.
func (s *scale) flat() bool { return slices.Min(s.gaps) == slices.Max(s.gaps) }

// logQuantile returns the log of a quantile of the levels above 0.
func (s *scale) logQuantile(share float64) float64 {
	above := s.levels[1:]
	if len(above) == 0 {
		return 0
	}
	level := above[int(share*float64(len(above)-1))]
	return min(max(math.Log(level), -logWidest), logWidest)
}

func (s *scale) setWidth(logWidth float64) {
	s.width = math.Exp(logWidth)
	for i := 1; i < len(s.levels); i++ {
		below, above := s.width+s.levels[i-1], s.width+s.levels[i]
		step := math.Log1p((s.levels[i] - s.levels[i-1]) / below)
		s.heights[i] = s.heights[i-1] + min(step, widestStep)
		s.slopes[i] = s.slopes[i-1]
		if step < widestStep {
			s.slopes[i] += s.width/above - s.width/below
		}
	}
}

// signed returns for each value that of its level, with the sign of its gap. The heights
// then give the targets, and the slopes their derivatives.
func (s *scale) signed(byLevel []float64) []float64 {
	all := make([]float64, len(s.gaps))
	for i, gap := range s.gaps {
		all[i] = math.Copysign(1, gap) * byLevel[s.level[i]]
	}
	return all
}

// logSlope returns log(∂gap/∂target), as if no step were capped.
func (s *scale) logSlope(target float64) float64 { return math.Log(s.width) + math.Abs(target) }

// logJacobian returns Σ log(∂target/∂gap), and its derivative in log width.
func (s *scale) logJacobian() (value, slope float64) {
	for _, gap := range s.gaps {
		distance := s.width + math.Abs(gap)
		value -= math.Log(distance)
		slope -= s.width / distance
	}
	return value, slope
}

// value returns the outcome that has this target. It works from the nearest level,
// since a capped step leaves a range of outcomes out.
func (s *scale) value(target float64) float64 {
	height := math.Abs(target)
	i, _ := slices.BinarySearch(s.heights, height)
	if i == len(s.heights) || i > 0 && height-s.heights[i-1] < s.heights[i]-height {
		i--
	}
	gap := s.levels[i] + (s.width+s.levels[i])*math.Expm1(height-s.heights[i])
	return headroom * (s.center/headroom + math.Copysign(gap, target))
}
