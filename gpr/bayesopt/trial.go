package bayesopt

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
)

// A Trial is a point and what came of it. It survives encoding/json.
type Trial struct {
	X       []float64 // a number for each dimension
	Value   float64   // as measured; NaN if the trial failed or is pending
	Others  []float64 // any further objectives, and then the constrained quantities
	Failure string    // why it failed, or empty
	Pending bool      // asked, and not yet told

	// Expected is [Optimizer.Predict] at X, which unlike Value owes little to luck.
	// Only Minimize, Best and Front set it, and it is not saved.
	Expected []Estimate
}

func newTrial(x []float64, value float64, failure error, others []float64) Trial {
	t := Trial{X: x, Value: value, Others: others}
	if failure != nil {
		t.Value = math.NaN()
		t.Failure = failure.Error()
	}
	return t.normalized()
}

// normalized returns a copy in which Value is finite just if the trial succeeded, and
// a failure has a reason.
func (t Trial) normalized() Trial {
	clean := Trial{X: slices.Clone(t.X), Value: math.NaN(), Failure: t.Failure, Pending: t.Pending}
	switch bad := check.FirstNotFinite(t.Others); {
	case t.Pending || t.Failure != "":
	case !check.Finite(t.Value):
		clean.Failure = fmt.Sprint("the value is ", t.Value)
	case bad >= 0:
		clean.Failure = fmt.Sprintf("others[%d] is %v", bad, t.Others[bad])
	default:
		clean.Value = t.Value
		clean.Others = slices.Clone(t.Others)
	}
	return clean
}

// succeeded is for a normalized trial.
func (t Trial) succeeded() bool { return !math.IsNaN(t.Value) }

// outcome numbers the objectives from 0, and then the constrained quantities.
func (t Trial) outcome(k int) float64 {
	if k == 0 {
		return t.Value
	}
	return t.Others[k-1]
}

// countAt returns how many of the trials are at x.
func countAt(trials []Trial, x []float64) (count int) {
	for _, t := range trials {
		if slices.Equal(t.X, x) {
			count++
		}
	}
	return count
}

// A savedTrial has no Value where a Trial has NaN, which JSON cannot hold.
type savedTrial struct {
	X       []float64
	Value   *float64  `json:",omitempty"`
	Others  []float64 `json:",omitempty"`
	Failure string    `json:",omitempty"`
	Pending bool      `json:",omitempty"`
}

// MarshalJSON leaves out the Value of a trial that failed or is pending.
func (t Trial) MarshalJSON() ([]byte, error) {
	t = t.normalized()
	saved := savedTrial{X: t.X, Others: t.Others, Failure: t.Failure, Pending: t.Pending}
	if t.succeeded() {
		saved.Value = &t.Value
	}
	return json.Marshal(saved)
}

// UnmarshalJSON undoes MarshalJSON. A missing Value is NaN.
func (t *Trial) UnmarshalJSON(text []byte) error {
	var saved savedTrial
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	*t = Trial{X: saved.X, Value: math.NaN(), Others: saved.Others, Failure: saved.Failure, Pending: saved.Pending}
	if saved.Value != nil {
		t.Value = *saved.Value
	}
	return nil
}
