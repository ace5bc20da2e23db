package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestTheScoreOnWideNoiseIsWhatNewRowsGet(t *testing.T) {
	const rows, columns = 40, 12
	random, text := rand.New(rand.NewPCG(1, 2)), ""
	for range rows {
		for range columns {
			text += fmt.Sprintf("%.3f,", random.Float64())
		}
		text += fmt.Sprintf("%.3f\n", random.NormFloat64())
	}
	out, _ := newShell(t).run(0, "fit -", text)
	rmse := number(regexp.MustCompile(`learning again: RMSE ([\d.]+)`).FindStringSubmatch(out)[1])
	if !(0.8 < rmse && rmse < 1.25) {
		t.Errorf("the RMSE is %v in\n%s", rmse, out)
	}
}

func TestAModelWithNeighborsIsScoredSavedAndUsed(t *testing.T) {
	s := newShell(t)
	out, _ := s.run(0, "fit - -target latency -solver neighbors:24 -o m.krige", latencies(300))
	s.contains(out, "neighbors solver", "Leaving out each row in turn")
	out, _ = s.run(0, "predict m.krige -", "load,region,size\n4.5,south,50\n")
	if got := number(records(out)[1][3]); !(math.Abs(got-latency(4.5, 2)) < 0.1) {
		t.Errorf("got %v, want %v", got, latency(4.5, 2))
	}
}
