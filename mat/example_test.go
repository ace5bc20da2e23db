package mat_test

import (
	"fmt"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

// One step of a Kalman filter, for a position and a velocity of which only the
// position is measured. In a loop, give destinations and use Refactorize, and
// nothing is allocated.
func Example_kalmanStep() {
	x := mat.Column([]float64{0, 1})                // the state's mean
	p := mat.Identity(nil, 2)                       // and its covariance
	f := mat.FromSlice(2, 2, []float64{1, 1, 0, 1}) // the transition
	q := mat.Scale(nil, 0.5, mat.Identity(nil, 2))  // and its noise
	h := mat.FromSlice(1, 2, []float64{1, 0})       // what is measured
	r := mat.FromSlice(1, 1, []float64{1.5})        // and its noise
	z := mat.Column([]float64{3})                   // the measurement

	// Predict: x = F·x, and P = F·P·Fᵀ + Q.
	mat.Mul(x, f, x)
	mat.Mul(p, f, p)
	mat.MulT(p, p, f)
	mat.Add(p, p, q)

	// The gain K is P·Hᵀ·S⁻¹, where S = H·P·Hᵀ + R.
	hp := mat.Mul(nil, h, p)
	s := mat.MulT(nil, hp, h)
	mat.Add(s, s, r)
	factor, err := chol.Factorize(s)
	if err != nil {
		panic(err)
	}
	gainT := factor.Solve(nil, hp)

	// Update: x += K·(z - H·x), and P -= K·H·P.
	innovation := mat.Sub(nil, z, mat.Mul(nil, h, x))
	mat.Add(x, x, mat.TMul(nil, gainT, innovation))
	mat.Sub(p, p, mat.TMul(nil, gainT, hp))

	fmt.Println(x)
	fmt.Println(p)
	// Output:
	// [2.25]
	// [1.5]
	// [0.9375 0.375]
	// [0.375 1.25]
}

// A straight line through four points, by the normal equations XᵀX·β = Xᵀy.
// They square the condition number of X, so centre columns that lie far from 0.
func Example_leastSquares() {
	x := mat.FromSlice(4, 2, []float64{
		1, 1,
		1, 2,
		1, 3,
		1, 4,
	})
	y := mat.Column([]float64{6, 5, 7, 10})

	factor, err := chol.Factorize(mat.TMul(nil, x, x))
	if err != nil {
		panic(err)
	}
	beta := factor.Solve(nil, mat.TMul(nil, x, y))
	residuals := mat.Sub(nil, y, mat.Mul(nil, x, beta))

	fmt.Printf("y = %.1f + %.1f·x\n", beta.At(0, 0), beta.At(1, 0))
	fmt.Printf("sum of squares %.1f\n", mat.TMul(nil, residuals, residuals).At(0, 0))
	// Output:
	// y = 3.5 + 1.4·x
	// sum of squares 4.2
}
