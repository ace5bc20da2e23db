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
	Value   float64   // NaN if the trial failed or is pending
	Failure string    // why it failed, or empty
	Pending bool      // asked, and not yet told
}

// normalized returns a copy in which Value is finite just if the trial succeeded, and
// a failure has a reason.
func (t Trial) normalized() Trial {
	if !t.Pending && t.Failure == "" && !check.Finite(t.Value) {
		t.Failure = fmt.Sprint("the value is ", t.Value)
	}
	if t.Pending || t.Failure != "" {
		t.Value = math.NaN()
	}
	t.X = slices.Clone(t.X)
	return t
}

// A savedTrial has no Value where a Trial has NaN, which JSON cannot hold.
type savedTrial struct {
	X       []float64
	Value   *float64 `json:",omitempty"`
	Failure string   `json:",omitempty"`
	Pending bool     `json:",omitempty"`
}

// MarshalJSON leaves out the Value of a trial that failed or is pending.
func (t Trial) MarshalJSON() ([]byte, error) {
	t = t.normalized()
	saved := savedTrial{X: t.X, Failure: t.Failure, Pending: t.Pending}
	if check.Finite(t.Value) {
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
	*t = Trial{saved.X, math.NaN(), saved.Failure, saved.Pending}
	if saved.Value != nil {
		t.Value = *saved.Value
	}
	return nil
}
