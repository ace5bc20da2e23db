package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
)

// slope returns exact rows of z = x + 10y, with north first. x runs from 1 to 7, and y from 2 to 5.
func slope() string {
	text := "y,x,z\n"
	for i := range 28 {
		x, y := 1+i%7, 2+i/7
		text += fmt.Sprintf("%d,%d,%d\n", y, x, x+10*y)
	}
	return text
}

// cells checks a raster's header, and returns its rows.
func (s shell) cells(name, header string) (rows [][]string) {
	s.Helper()
	body, ok := strings.CutPrefix(string(s.read(name)), header+"NODATA_value -3.4e+38\n")
	if !ok {
		s.Fatalf("%s starts with\n%.100s\nwant\n%s", name, body, header)
	}
	for _, line := range strings.Split(strings.TrimSuffix(body, "\n"), "\n") {
		rows = append(rows, strings.Split(line, " "))
	}
	return rows
}

func TestARasterRunsEastAndThenSouth(t *testing.T) {
	s := newShell(t)
	s.run(0, "fit - -kernel rbf() -o m.krige", slope())
	s.run(0, "predict m.krige -grid 0.05 -o z.ASC", "") // of several batches
	rows := s.cells("z.ASC", "ncols 120\nnrows 60\nxllcorner 1\nyllcorner 2\ncellsize 0.05\n")
	if len(rows) != 60 || len(rows[59]) != 120 {
		t.Fatalf("there are %d rows", len(rows))
	}
	for i, row := range rows {
		for j, cell := range row {
			x, y := 1.025+0.05*float64(j), 4.975-0.05*float64(i)
			if !(math.Abs(number(cell)-(x+10*y)) < 0.02) {
				t.Fatalf("at (%v, %v) there is %s", x, y, cell)
			}
		}
	}
	_, notes := s.run(0, "predict m.krige -grid auto -o auto.asc", "")
	s.contains(notes, "120 columns and 60 rows")
}

func TestEachLayerIsAColumnOfTheCSV(t *testing.T) {
	s := newShell(t)
	s.run(0, "fit - -kernel matern12() -o m.krige", slope())
	const predict = "predict m.krige -grid 0.2 -bounds -0.3,2,0.2,2.4 -threshold 24 "
	out, _ := s.run(0, predict, "")
	s.contains(out, "y,x,mean,sd,low,high,chance\n2.3,-0.2,", "\n2.3,0,", "\n2.1,0.2,")
	table := records(out)
	for j, layer := range []string{"-layer mean", "-layer sd", "-layer low", "-layer high", ""} {
		s.run(0, predict+"-o z.asc "+layer, "")
		rows := s.cells("z.asc", "ncols 3\nnrows 2\nxllcorner -0.3\nyllcorner 2\ncellsize 0.2\n")
		for i, record := range table[1:] {
			if got := rows[i/3][i%3]; got != record[2+j] {
				t.Errorf("%q has %s for %v", layer, got, record)
			}
		}
	}
}

func TestAGridCrossesTheDateLine(t *testing.T) {
	s := newShell(t)
	s.run(0, "fit - -search=false -o m.krige", dateline("train"))
	s.run(0, "predict m.krige -grid 5 -o z.asc", "")
	rows := s.cells("z.asc", "ncols 4\nnrows 4\nxllcorner 170\nyllcorner -30\ncellsize 5\n")
	out, _ := s.run(0, "predict m.krige -grid 5 -bounds 170,-30,-170,-10", "")
	s.contains(out, "\n-12.5,177.5,"+rows[0][1], "\n-27.5,-172.5,"+rows[3][3])
	want := must(must(gpr.Load(bytes.NewReader(s.read("m.krige")))).PredictAt([]float64{-27.5, -172.5})).Mean
	if !(math.Abs(number(rows[3][3])-want) < 1e-6) {
		t.Errorf("got %s, want %v", rows[3][3], want)
	}
	s.run(0, "predict m.krige -grid 55 -bounds 0,-90,55,90 -o z.asc", "") // a fourth row would be past the pole
	s.cells("z.asc", "ncols 1\nnrows 3\nxllcorner 0\nyllcorner -90\ncellsize 55\n")
	for flags, want := range map[string]string{"-grid 1 -bounds -30,170,-10,190": "swapped", "-grid 1000": "degrees"} {
		_, message := s.run(2, "predict m.krige "+flags, "")
		s.contains(message, want)
	}
}

func TestTheChanceOfPassingAnIntervalsEndIsItsTail(t *testing.T) {
	s, text := newShell(t), "x,y\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%.4g\n", i, math.Exp(3*math.Sin(float64(i)/5)+0.4*math.Sin(float64(i*i))))
	}
	out, _ := s.run(0, "fit - -o m.krige", text)
	s.contains(out, "warp of y")
	for _, mode := range []string{"-", "-ahead 1"} {
		out, _ = s.run(0, "predict m.krige -level 0.8 "+mode, "x\n7.5\n")
		out, _ = s.run(0, "predict m.krige -threshold "+records(out)[1][4]+" "+mode, "x\n7.5\n")
		if got := number(records(out)[1][5]); !(math.Abs(got-0.1) < 1e-5) {
			t.Errorf("%s: the chance is %v", mode, got)
		}
	}
}

func TestAGridThatCannotBeMadeIsRefused(t *testing.T) {
	s := newShell(t)
	s.write("old.asc", "precious")
	s.run(0, "fit - -kernel rbf() -o m.krige", slope())
	s.run(0, "fit - -search=false -target latency -inputs load,region -o kinds.krige", latencies(9))
	s.run(0, "fit - -search=false -target latency -inputs load,size -o units.krige", latencies(9))
	for args, want := range map[string]string{
		"m.krige -grid 0":                   "above 0",
		"m.krige -grid 1e-4":                "larger size",
		"m.krige -grid 1e-320":              "larger size",
		"m.krige -grid 1 -bounds 0,0,1":     "four numbers",
		"m.krige -grid 1 -bounds 0,0,1,NaN": "not a number",
		"m.krige -grid 1 -bounds 1,7,2,5":   "encloses nothing",
		"m.krige -grid 1 -layer chance":     "-threshold",
		"m.krige -grid 1 -layer sd -o -":    "-layer goes with a raster",
		"m.krige -grid 1 -target depth":     `no target "depth"`,
		"m.krige -grid 1 -ahead 3":          "just one",
		"m.krige -":                         "go with -grid",
		"kinds.krige -grid 1":               `"region" (a category)`,
		"units.krige -grid auto":            "give a size",
	} {
		_, message := s.run(2, "predict -o old.asc "+args, "")
		s.contains(message, want)
	}
	if string(s.read("old.asc")) != "precious" {
		t.Error("the old raster changed")
	}
}
