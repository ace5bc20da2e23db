package check

import (
	"fmt"
	"math"
)

// Spread returns an error if a target's standard deviation is too large or too small to fit.
// Its text follows the target's name.
func Spread(sd float64) error {
	const mostDigits = 100 // either side of the point, so that products of variances stay finite
	if !(math.Abs(math.Log10(sd)) < mostDigits) {
		return fmt.Errorf("varies by %.3g, and its variances would overflow or vanish: rescale it to between 1e-100 and 1e100", sd)
	}
	return nil
}
