package bayesopt

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestWaitingForAnotherAskCanBeCancelled(t *testing.T) {
	o, err := New([]Dimension{Real("x", 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	o.turn <- struct{}{} // another Ask is at work
	if err := o.Tell([]float64{0.5}, 1, nil); err != nil {
		t.Error(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	if _, err := o.Ask(ctx); !errors.Is(err, context.DeadlineExceeded) || len(o.Trials()) != 1 {
		t.Errorf("error %v, with trials %v", err, o.Trials())
	}
}
