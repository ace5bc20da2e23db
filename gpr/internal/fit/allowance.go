package fit

// Hyperparameters that were tuned on some rows understate the error on new ones, and the
// variance itself is only an estimate. The allowance is a factor on every variance for both.

const (
	// A hyperparameter counts as this many linear coefficients, since the optimiser also
	// chooses among optima. On generated tables, that makes 95% intervals hold 95 to 96%.
	coefficientsEach = 1.5
	// mostShare holds Akaike's factor to 3.4: the priors restrain any more parameters.
	mostShare = 0.55
	// leastFreedom is where Student's t has no variance left to speak of.
	leastFreedom = 4
)

// allowance returns Akaike's final prediction error, (rows + p)/(rows - p) for p coefficients,
// times the square of the factor by which Student's 95% interval is wider than the normal.
func allowance(rows int, hyperparameters float64) float64 {
	share := min(coefficientsEach*hyperparameters/float64(rows), mostShare)
	widening := studentOverNormal(float64(max(rows-1, leastFreedom)))
	return (1 + share) / (1 - share) * widening * widening
}

// studentOverNormal is the ratio of the two 97.5% points, by Fisher's series in 1/freedom.
func studentOverNormal(freedom float64) float64 {
	const z2 = 1.959964 * 1.959964
	return 1 + (z2+1)/(4*freedom) + (5*z2*z2+16*z2+3)/(96*freedom*freedom)
}

// Parameters returns how many hyperparameters were learned, with one for a warp of y.
func (e Estimate) Parameters() (count float64) {
	for _, v := range e.Variables {
		if !v.Dropped() {
			count++
		}
	}
	if !e.Likelihood.Warp().Identity() {
		count++
	}
	return count
}
