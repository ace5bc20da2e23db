package main

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// TestMain turns the test binary into the command, when a test starts it again.
func TestMain(m *testing.M) {
	if os.Getenv("KRIGE_TEST_IS_COMMAND") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A shell runs the command in a folder of its own.
type shell struct {
	testing.TB
	folder string
}

func newShell(t testing.TB) shell {
	s := shell{t, t.TempDir()}
	if runtime.GOARCH == "wasm" {
		t.Skip("wasm cannot start a process")
	}
	probe := s.command("help")
	if err := probe.Run(); probe.Process == nil {
		t.Skip("this system cannot start the test binary:", err)
	}
	return s
}

func (s shell) command(args string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), strings.Fields(args)...)
	cmd.Dir, cmd.Env = s.folder, append(os.Environ(), "KRIGE_TEST_IS_COMMAND=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// run checks the exit code, and returns standard output and standard error.
func (s shell) run(code int, args, input string) (string, string) {
	s.Helper()
	var out, errs strings.Builder
	cmd := s.command(args)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.Fatalf("krige %s: %v, want exit code %d\n%s", args, err, code, &errs)
	}
	return out.String(), errs.String()
}

func (s shell) read(name string) []byte { return must(os.ReadFile(filepath.Join(s.folder, name))) }

func (s shell) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o666); err != nil {
		s.Fatal(err)
	}
}

func (s shell) contains(text string, wants ...string) {
	s.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			s.Errorf("%q is not in\n%s", want, text)
		}
	}
}

// words returns the text in a picture, which must be well-formed XML.
func (s shell) words(name string) (text string) {
	s.Helper()
	svg := s.read(name)
	if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
		s.Errorf("%s holds a number that is not finite", name)
	}
	var picture struct {
		Text []string `xml:"text"`
	}
	if err := xml.Unmarshal(svg, &picture); err != nil {
		s.Fatal(err)
	}
	return strings.Join(picture.Text, "\n")
}

func records(text string) [][]string { return must(csv.NewReader(strings.NewReader(text)).ReadAll()) }

func number(text string) float64 { return must(strconv.ParseFloat(text, 64)) }

var regions = []string{"<b>&west", "=north", "south"}

func latency(load float64, region int) float64 { return 3*math.Sin(load/2) + 2*float64(region) }

func latencies(rows int) string {
	rng, text := rand.New(rand.NewPCG(1, 2)), "load,latency,region,size\n"
	for i := range rows {
		load := math.Round(1000*rng.Float64()) / 100
		text += fmt.Sprintf("%v,%.3f,%s,%d\n", load, latency(load, i%3)+0.05*rng.NormFloat64(), regions[i%3], rng.IntN(100))
	}
	return text
}

func TestFitShowAndPredictAgreeWithTheLibrary(t *testing.T) {
	s := newShell(t)
	fitted, notes := s.run(0, "fit -target Latency - -o m.krige", latencies(45)+"1,,south,2\n")
	s.contains(fitted, `"region"`, "matern52", "search", "Leaving out 45 rows, a tenth at a time")
	s.contains(notes, "1 of 46 rows")
	if shown, _ := s.run(0, "show m.krige", ""); shown != fitted {
		t.Errorf("show printed\n%s\nbut fit printed\n%s", shown, fitted)
	}
	out, notes := s.run(0, "predict m.krige - -level 0.8", "size;region;load\n50;=north;4,5\n50;;1\n")
	s.contains(out, "load,region,size,mean,sd,low,high\n4.5,'=north,50,", "\n1,,50,")
	s.contains(notes, "1 of 2 rows")

	p := must(must(gpr.Load(bytes.NewReader(s.read("m.krige")))).PredictAt([]float64{4.5, 0, 1, 0, 50}))
	low, high := p.Interval(0.8)
	for i, want := range []float64{p.Mean, math.Sqrt(p.Variance + p.NoiseVariance), low, high} {
		if got := number(records(out)[1][3+i]); !(math.Abs(got-want) < 1e-6*want) {
			t.Errorf("result %d is %v, want %v", i, got, want)
		}
	}
	if !(math.Abs(p.Mean-latency(4.5, 1)) < 0.15) {
		t.Errorf("the mean is %v, want %v", p.Mean, latency(4.5, 1))
	}
	for _, rows := range []int{batch, batch + 1} {
		if out, _ := s.run(0, "predict m.krige -", strings.Repeat("1,south,2\n", rows)); len(records(out)) != rows+1 {
			t.Errorf("%d rows gave %d lines", rows, len(records(out)))
		}
	}
}

func TestDatedSeriesKeepTheirWeeklyCycle(t *testing.T) {
	sales := func(day, store int) float64 { return 20 + 5*float64(store) + 4*math.Sin(2*math.Pi*float64(day)/7) }
	for stores := 1; stores <= 2; stores++ {
		s, rng, text := newShell(t), rand.New(rand.NewPCG(3, 4)), "day,store,sales\n"
		for i := range 35 * stores {
			day := time.Date(2024, 1, 1+i/stores, 0, 0, 0, 0, time.UTC)
			text += fmt.Sprintf("%s,%c,%.2f\n", day.Format("02.01.2006"), 'A'+i%stores, sales(i/stores, i%stores)+0.1*rng.NormFloat64())
		}
		s.run(0, "fit - -o m.krige", text)
		out, _ := s.run(0, "predict m.krige -ahead 2w", "")
		rows := records(out)[1:]
		if len(rows) != 14*stores || rows[0][0] != "05.02.2024" {
			t.Fatalf("got\n%s", out)
		}
		for i, row := range rows {
			if want := sales(35+i/stores, i%stores); !(math.Abs(number(row[stores])-want) < 0.5) {
				t.Errorf("got %v, want a mean of %.2f", row, want)
			}
		}
		if stores == 1 {
			s.run(0, "predict m.krige -ahead 2w -plot f.svg", "")
			s.contains(s.words("f.svg"), "Feb 2024", "95% interval")
		}
	}
}

func TestASeriesIsBacktestedAndDrawnInParts(t *testing.T) {
	s, rng, text := newShell(t), rand.New(rand.NewPCG(3, 4)), "day,<sales>\n"
	var sales []float64
	for i := range 70 {
		sales = append(sales, math.Round((100+float64(i))*(1+0.3*float64(i%7/5))+2*rng.NormFloat64())+0.5)
		text += fmt.Sprintf("%s,%v\n", time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), sales[i])
	}
	squares := 0.0
	for i := 63; i < 70; i++ {
		squares += math.Pow(sales[i]-sales[i-7], 2) / 7
	}
	fitted, _ := s.run(0, "fit - -o m.krige", text)
	s.contains(fitted, "Forecasting the last 7 rows", fmt.Sprintf("Repeating the last season of 7 days: RMSE %.4g", math.Sqrt(squares)))
	if shown, _ := s.run(0, "show m.krige -parts p.svg", ""); shown != fitted {
		t.Errorf("show printed\n%s\nbut fit printed\n%s", shown, fitted)
	}
	s.contains(s.words("p.svg"), "<sales>: the trend", "season of 7 days")
	_, message := s.run(1, "fit - -target latency -parts p.svg", latencies(24))
	s.contains(message, "-parts needs a series")
}

func TestALongSeriesGetsItsDailyCycle(t *testing.T) {
	if testing.Short() {
		t.Skip("it learns from over 2000 rows")
	}
	s, rng, text := newShell(t), rand.New(rand.NewPCG(5, 6)), new(strings.Builder)
	const rows, perDay = 2016, 288
	heat := func(i int) float64 { return 5 * math.Sin(2*math.Pi*float64(i)/perDay) }
	for i := range rows {
		fmt.Fprintf(text, "%s,%.2f\n", time.Unix(300*int64(i), 0).UTC().Format(time.RFC3339), heat(i)+0.3*rng.NormFloat64())
	}
	s.run(0, "fit - -o m.krige", text.String())
	out, _ := s.run(0, "predict m.krige -ahead 30h -step 30h", "")
	if got, want := number(records(out)[1][1]), heat(rows-1+360); !(math.Abs(got-want) < 0.3) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCountsAreNamedAndGetWholeBounds(t *testing.T) {
	s, rng, text := newShell(t), rand.New(rand.NewPCG(7, 8)), "load,size,errors\n"
	for range 120 {
		load, count := rng.Float64(), 0
		for wait := rng.ExpFloat64(); wait < math.Exp(4*load-2); wait += rng.ExpFloat64() {
			count++
		}
		text += fmt.Sprintf("%.3f,%.3f,%d\n", load, rng.Float64(), count)
	}
	for flag, want := range map[string]string{"-likelihood student-t": "heavy tails", "-likelihood censored:0:": "piles up", "-likelihood heteroscedastic": "varies with x"} {
		out, _ := s.run(0, "fit - -search=false "+flag, text)
		s.contains(out, want)
	}
	_, message := s.run(1, "fit - -likelihood counts -target load", text)
	s.contains(message, "row 1 ", "whole numbers", "-likelihood")
	out, _ := s.run(0, "fit - -o m.krige", text+",0.5,1\n")
	s.contains(out, "likelihood      counts: ")
	out, _ = s.run(0, "predict m.krige -", "load,size\n0.1,0.5\n,0.5\n")
	for _, row := range records(out)[1:] {
		if high := number(row[5]); row[4] != "0" || high != math.Floor(high) {
			t.Errorf("got %v", row)
		}
	}
}

func TestEachPictureKeepsTextAsText(t *testing.T) {
	s := newShell(t)
	for inputs, want := range map[string]string{"region": "95% interval", "region,load": "standard deviation", "load,region,size": "observed latency"} {
		s.run(0, "fit - -target latency -plot p.svg -inputs "+inputs, latencies(24))
		s.contains(s.words("p.svg"), want, regions[0])
	}
}

func TestEachSolverIsUsedAndScored(t *testing.T) {
	s := newShell(t)
	for _, solver := range []string{"dense", "statespace", "sparse:8", "iterative"} {
		out, _ := s.run(0, "fit - -inputs 1 -target 2 -kernel matern32() -solver "+solver, latencies(30))
		s.contains(out, strings.TrimSuffix(solver, ":8")+" solver", "RMSE")
	}
}

func TestAModelSavedFromGoPredictsByPosition(t *testing.T) {
	var file strings.Builder
	if err := must(gpr.New(mat.Column([]float64{0}), []float64{2}, kernel.RBF(1), 1)).Save(&file); err != nil {
		t.Fatal(err)
	}
	s := newShell(t)
	s.write("rows.csv", "x\n0\n1.125\n")
	out, _ := s.run(0, "predict - rows.csv", file.String())
	s.contains(out, "\n0,1,1.224745,", "\n1.125,") // the variance is 1/2 + 1
}

func TestMistakesExitWithTheirCauseAndChangeNoFile(t *testing.T) {
	s := newShell(t)
	s.write("d.csv", latencies(30))
	s.write("old", "precious")
	s.write("late.csv", strings.Repeat("1,south,2\n", 2*batch)+"much,south,2\n")
	s.run(0, "fit d.csv -target latency -o m.krige", "")
	for _, c := range []struct {
		code       int
		args, want string
	}{
		{2, "", "krige fit data.csv"},
		{2, "learn", "not a command"},
		{2, "fit", "file name is missing"},
		{2, "fit d.csv -colour", "-colour"},
		{2, "fit d.csv -kernel rbf(", "position"},
		{2, "fit d.csv -solver sparse:0", "sparse:512"},
		{2, "fit d.csv -likelihood censored:1:0", "FLOOR:CEILING"},
		{2, "fit d.csv -dates serial", "name its column"},
		{2, "fit d.csv -dates load=%Q", "%Y"},
		{2, "fit d.csv -rows 9-3", "8-120"},
		{1, "fit d.csv -missing speed=0", `no column "speed"`},
		{1, "fit d.csv -header 99", "line 99"},
		{2, "fit d.csv -o ./d.csv", "both an input and an output"},
		{2, "fit d.csv -o old -plot ./old", "two outputs"},
		{2, "predict m.krige", "-ahead"},
		{2, "predict m.krige -ahead 3", "needs a series"},
		{2, "predict m.krige d.csv -level 95", "between 0 and 1"},
		{2, "predict m.krige d.csv -o m.krige", "both an input and an output"},
		{1, "fit absent.csv -o old", "absent.csv"},
		{1, "fit d.csv -o absent/m.krige", "folder"},
		{1, "fit d.csv -target speed -o old", `"load", "latency"`},
		{1, "fit d.csv -memory 1kB -o old", "-solver sparse"},
		{1, "fit d.csv -memory 1kB -o old", "-memory"},
		{1, "show d.csv", "d.csv"},
		{1, "predict m.krige late.csv -o old", "line 4097"},
	} {
		out, message := s.run(c.code, c.args, "")
		if s.contains(message, c.want); out != "" || strings.Contains(message, "With") {
			t.Errorf("krige %s printed %q and %q", c.args, out, message)
		}
	}
	if files := must(os.ReadDir(s.folder)); len(files) != 4 || string(s.read("old")) != "precious" || string(s.read("d.csv")) != latencies(30) {
		t.Errorf("the files changed: %v", files)
	}
	help, _ := s.run(0, "predict -h", "")
	s.contains(help, "Examples:", "-step")
}

func TestAdviceFitsTheSolver(t *testing.T) {
	s := newShell(t)
	for flags, want := range map[string]string{
		"-timeout 1ns": "try -solver sparse", "-timeout 1ns -solver sparse": "fewer inducing points", "-memory 1kB -solver sparse": "fewer inducing points",
	} {
		_, message := s.run(1, "fit - -target latency "+flags, latencies(30))
		s.contains(message, want)
	}
}

func TestWorkersLimitEveryCommand(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, name := range []string{"fit", "predict", "show"} {
		runtime.GOMAXPROCS(runtime.NumCPU())
		err := dispatch([]string{name, "-workers", "1"})
		if !strings.Contains(fmt.Sprint(err), "file name is missing") || runtime.GOMAXPROCS(0) != 1 {
			t.Errorf("%s: got %v, with %d CPUs", name, err, runtime.GOMAXPROCS(0))
		}
	}
}

func TestDemoForecastsTheRecord(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches on 401 rows")
	}
	s := newShell(t)
	out, _ := s.run(0, "demo -plot co2.svg", "")
	var rmse, coverage float64
	_, scores, _ := strings.Cut(out, "120 months to 2001: ")
	must(fmt.Sscanf(scores, "RMSE %f ppm, %f", &rmse, &coverage))
	if !(rmse < 1.3 && coverage >= 90) { // scikit-learn, with an expert's kernel, gets 1.22 and 72%
		t.Error(out)
	}
	s.contains(s.words("co2.svg"), "1990", "measured later")
}

// BenchmarkPredictMillionRows reads and writes through pipes, with a model small
// enough to leave those as the cost.
func BenchmarkPredictMillionRows(b *testing.B) {
	s := newShell(b)
	s.run(0, "fit - -target latency -o m.krige", latencies(12))
	header, rows, _ := strings.Cut(latencies(1000), "\n")
	text := header + "\n" + strings.Repeat(rows, 1000)
	b.SetBytes(int64(len(text)))
	b.ResetTimer()
	for range b.N {
		s.run(0, "predict m.krige -", text)
	}
}
