package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// gappy returns rows of y = 2a + b + an effect of the kind + noise of sd 0.3, where b
// follows a. One input in eight is missing.
func gappy(rows int, seed uint64) string {
	rng := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	text.WriteString("a,b,kind,y\n")
	for range rows {
		a, kind := rng.NormFloat64(), rng.IntN(4)
		b := 0.8*a + 0.6*rng.NormFloat64()
		for _, cell := range []string{fmt.Sprintf("%.3f", a), fmt.Sprintf("%.3f", b), "pqrs"[kind : kind+1]} {
			if rng.IntN(8) > 0 {
				text.WriteString(cell)
			}
			text.WriteString(",")
		}
		fmt.Fprintf(&text, "%.3f\n", 2*a+b+float64(kind)+0.3*rng.NormFloat64())
	}
	return text.String()
}

func TestIntervalsAllowForWhatIsMissing(t *testing.T) {
	if testing.Short() {
		t.Skip("it learns twice from 400 rows")
	}
	s := newShell(t)
	s.run(0, "fit - -o m.krige", gappy(400, 1))
	rows := gappy(3000, 2)
	out, notes := s.run(0, "predict m.krige -", rows)
	type tally struct{ rows, covered, squares float64 }
	tallies, truth := map[string]tally{}, records(rows)
	for i, p := range records(out)[1:] {
		y := number(truth[1+i][3])
		groups := []string{"gaps"}
		if p[0] != "" && p[1] != "" && p[2] != "" {
			groups = []string{"whole"}
		} else if p[0] == "" && p[1] != "" && p[2] != "" {
			groups = append(groups, "only a")
		}
		for _, group := range groups {
			sum := tallies[group]
			sum.rows++
			sum.squares += math.Pow(y-number(p[3]), 2)
			if number(p[5]) <= y && y <= number(p[6]) {
				sum.covered++
			}
			tallies[group] = sum
		}
	}
	s.contains(notes, fmt.Sprint(tallies["gaps"].rows, " of 3000 rows"))
	for _, group := range []string{"whole", "gaps"} {
		if coverage := tallies[group].covered / tallies[group].rows; !(0.93 <= coverage && coverage <= 0.97) {
			t.Errorf("%s: the coverage is %.3f", group, coverage)
		}
	}
	// Given b, a has a deviation of 0.6.
	for group, best := range map[string]float64{"whole": 0.3, "only a": math.Hypot(2*0.6, 0.3)} {
		if rmse := math.Sqrt(tallies[group].squares / tallies[group].rows); !(rmse < 1.1*best) {
			t.Errorf("%s: the RMSE is %.3f, and the best possible is %.3f", group, rmse, best)
		}
	}
}

func TestEveryRowIsAnsweredOnItsOwn(t *testing.T) {
	s := newShell(t)
	fitted, notes := s.run(0, "fit - -o m.krige -plot m.svg", "a,b,kind,y\n"+repeat("%d,,p,%[1]d", 4)+repeat(",%d,q,1%[1]d", 4)+repeat("%d,%[1]d,,5", 2))
	s.contains(fitted, "10×4 inputs")
	s.contains(notes, "10 of 10 rows")
	s.words("m.svg")
	rows := []string{"2,3,mars", "2,3,", ",,", "2,3,p"}
	out, notes := s.run(0, "predict m.krige -", "a,b,kind\n"+strings.Join(rows, "\n"))
	s.contains(notes, `line 2, column 3 ("kind"): "mars"`, "3 of 4 rows")
	lines := strings.Split(out, "\n")[1:]
	if strings.Replace(lines[0], "mars", "", 1) != lines[1] {
		t.Errorf("an unknown category differs from a missing one:\n%s", out)
	}
	for i, row := range rows {
		alone, _ := s.run(0, "predict m.krige -", "a,b,kind\n"+row)
		if !(number(records(alone)[1][4]) > 0) || strings.Split(alone, "\n")[1] != lines[i] {
			t.Errorf("alone, %q gives\n%s\nand among others\n%s", row, alone, out)
		}
	}
}
