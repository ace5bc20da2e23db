package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func relief(x, y float64) float64 { return math.Sin(x) + math.Cos(y) }

// ores returns 60 sites and one that is empty. The targets are the relief, which is not observed
// where x is over 4, and 500 - 100 times the relief.
func ores() string {
	rng, text := rand.New(rand.NewPCG(1, 2)), "x,y,kind,=a,<b>\n1,1,p,,\n"
	for i := range 60 {
		x, y := float64(i%10)*0.7, 6*rng.Float64()
		a := fmt.Sprintf("%.3f", relief(x, y)+0.02*rng.NormFloat64())
		if x > 4 {
			a = ""
		}
		text += fmt.Sprintf("%.1f,%.3f,%c,%s,%.1f\n", x, y, 'p'+i%3, a, 500-100*relief(x, y)+2*rng.NormFloat64())
	}
	return text
}

func TestOneTargetFillsInForAnother(t *testing.T) {
	s := newShell(t)
	fitted, notes := s.run(0, "fit - -target =a,<b> -inputs x,y -o m.krige", ores())
	s.contains(notes, "1 of 61 rows")
	s.contains(fitted, `"=a", output 0. Leaving out each row in turn: RMSE 0.`, `"<b>", output 1. Leaving out each row`)
	if !regexp.MustCompile(`"=a" +1\.00 +-(0\.9\d|1\.00)\n`).MatchString(fitted) {
		t.Errorf("the correlation is not near -1 in\n%s", fitted)
	}
	if shown, _ := s.run(0, "show - -plot p.svg", string(s.read("m.krige"))); shown != fitted {
		t.Errorf("show printed\n%s\nbut fit printed\n%s", shown, fitted)
	}
	s.contains(s.words("p.svg"), "mean of =a", "mean of <b>")

	out, _ := s.run(0, "predict m.krige - -threshold 100", "x,y\n5.6,3\n5.6,\n")
	s.contains(out, "x,y,'=a_mean,'=a_sd,'=a_low,'=a_high,'=a_chance,<b>_mean,")
	row := records(out)[1]
	a, b := number(row[2]), number(row[7])
	if want := relief(5.6, 3); !(math.Abs(a-want) < 0.15 && math.Abs(b-(500-100*want)) < 15) || row[6] != "0" || row[11] != "1" {
		t.Errorf("got %v, where the relief is %v", row, want)
	}

	const oneCell = "predict m.krige -grid 2 -bounds 4.6,2,6.6,4 -o z.asc"
	_, message := s.run(2, oneCell, "")
	s.contains(message, "-target")
	s.run(0, oneCell+" -target <B>", "")
	if got := s.cells("z.asc", "ncols 1\nnrows 1\nxllcorner 4.6\nyllcorner 2\ncellsize 2\n")[0][0]; !(math.Abs(number(got)-b) < 1e-3) {
		t.Errorf("the raster has %s, want %v", got, b)
	}
}

func TestSeveralTargetsHaveEachPicture(t *testing.T) {
	s := newShell(t)
	s.run(0, "fit - -target 4,5 -plot p.svg", ores())
	s.contains(s.words("p.svg"), "observed =a", "observed <b>")
	s.run(0, "fit - -target 4 -target 5 -inputs x -o m.krige", ores())
	out, _ := s.run(0, "predict m.krige -ahead 0.7 -plot p.svg", "")
	s.contains(out, "<b>_high\n7,")
	s.contains(s.words("p.svg"), "\n=a\n", "\n<b>")
}

func TestWhatSeveralTargetsCannotTakeIsRefused(t *testing.T) {
	s := newShell(t)
	for _, flag := range []string{"-search", "-likelihood counts", "-parts p.svg"} {
		_, message := s.run(2, "fit - -target 4,5 "+flag, ores())
		s.contains(message, strings.Fields(flag)[0]+" needs")
	}
	_, message := s.run(1, "fit - -target a,b", "x,a,b\n1,1,\n2,3,\n,,7\n")
	s.contains(message, `the target "b"`)
	out, _ := s.run(0, "fit - -search=false -target a,b", "\"a,b\",x\n1,2\n2,5\n4,6\n")
	s.contains(out, `Predicts "a,b" from`)
}
