package lbfgs

import (
	"errors"
	"math"
	"testing"
)

func rosenbrock(x, grad []float64) (float64, error) {
	a, b := 1-x[0], x[1]-x[0]*x[0]
	grad[0], grad[1] = -2*a-400*x[0]*b, 200*b
	return a*a + 100*b*b, nil
}

func box(high float64) Settings {
	return Settings{Low: []float64{-5, -5}, High: []float64{high, 5}, Tolerance: 1e-14, MaxStep: 2, Evaluations: 200}
}

func TestFindsTheMinimumInsideOrOnABound(t *testing.T) {
	for high, want := range map[float64]float64{5: 1, 0.5: 0.5} {
		r, err := Minimize(rosenbrock, []float64{-1.2, 1}, box(high))
		if err != nil || !(math.Hypot(r.X[0]-want, r.X[1]-want*want) < 1e-6) || r.Stop != Converged || r.Evaluations > 70 {
			t.Errorf("bound %v: %+v, %v", high, r, err)
		}
	}
}

func TestStepsBackFromWhereTheFunctionFails(t *testing.T) {
	r, err := Minimize(func(x, grad []float64) (float64, error) {
		grad[0], grad[1] = 1+1/(x[0]-0.1)/10, 0 // falls towards a cliff at 0.1
		return x[0] + math.Log(x[0]-0.1)/10, nil
	}, []float64{3, 0}, box(5))
	if err != nil || !(r.X[0] > 0.1 && r.X[0] < 0.101) || math.IsInf(r.Value, 0) {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestAStartThatIsNotFiniteIsAnError(t *testing.T) {
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if _, err := Minimize(func(_, _ []float64) (float64, error) { return v, nil }, []float64{0, 0}, box(5)); !errors.Is(err, ErrStart) {
			t.Errorf("%v: error %v", v, err)
		}
	}
}
