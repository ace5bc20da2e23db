package kernel_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
)

func wantError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.60s: got %v, want an error with %q", what, err, want)
	}
}

func TestCanonicalTextIsPrintedAsItWasWritten(t *testing.T) {
	for _, text := range slices.Concat(anyWidth, twoColumns, withUsers, []string{
		"_*rbf(_, 2)", "fixed(_)*rbf(fixed(bounded(_, 0.1, _)))", "periodic(period=[fixed(1), bounded(2, _, 3)])",
		"linear(_, center=-0)", "1e+21 + 0.30000000000000004", "cauchy(fixed(bounded(2, 1, 3)))", "columns(rbf(), 100000000)",
	}) {
		text = strings.Replace(text, "1e-8", "1e-08", 1)
		if got, err := kernel.Text(parse(t, text)); got != text {
			t.Errorf("got %s, %v; want %s", got, err, text)
		}
	}
}

func TestOtherSpellings(t *testing.T) {
	for text, want := range map[string]string{
		" ( (1+2)+3e+0 )\n*\t(.5*(rbf ( )))": "(1 + 2 + 3)*0.5*rbf()",
		"rq(alpha = +2, length=[1,2])":       "rq(1, 2, alpha=2)",
		"rbf(_)":                             "rbf()",
		"cauchy()":                           "cauchy(1)",
	} {
		if got := fmt.Sprint(parse(t, text)); got != want {
			t.Errorf("%q prints as %s, want %s", text, got, want)
		}
	}
}

func TestEditedKernelsRoundTripBitForBit(t *testing.T) {
	k := kernel.Sum(kernel.Scale(math.Pi, kernel.RBF(1.0/3, 0)), kernel.Periodic(1e-300), kernel.Named("cauchy", cauchy{math.Sqrt2}))
	k = kernel.Bound(kernel.Fix(k, "periodic.period", "cauchy.length"), "rbf.length[1]", math.Nextafter(1, 2), math.Inf(1))
	k = k.(kernel.Tunable).WithParams([]float64{math.E, 1.0 / 7, 0, 0, 1e-300, math.Ln2})
	want := []kernel.Param{
		{Name: "variance", Value: math.E}, {Name: "rbf.length[0]", Value: 1.0 / 7}, {Name: "rbf.length[1]", Min: math.Nextafter(1, 2)},
		{Name: "periodic.length"}, {Name: "periodic.period", Value: 1e-300, Fixed: true}, {Name: "cauchy.length", Value: math.Ln2, Fixed: true},
	}
	for _, k := range []kernel.Kernel{k, parse(t, fmt.Sprint(k))} {
		if got := kernel.Params(k); !slices.Equal(got, want) {
			t.Errorf("%v has %v", k, got)
		}
	}
}

func TestRepeatedKernelsAreNumbered(t *testing.T) {
	var names []string
	for _, p := range kernel.Params(kernel.Sum(parse(t, "2*rbf() + 3*warp(rbf())"), cauchy{1}, cauchy{2})) {
		names = append(names, p.Name)
	}
	if got := strings.Join(names, " "); got != "variance rbf.length variance#2 rbf#2.length warp.bend user.length user#2.length" {
		t.Error(got)
	}
}

func TestMalformedTextNamesTheCauseAndThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "position 1: expected a kernel or a variance, but the text ends",
		"rbf() +":              "position 8: expected a kernel",
		"rbf(1":                `position 6: expected "," or ")"`,
		"rbf(1,)":              "position 7: expected a number",
		"rbf":                  `position 4: expected "("`,
		"rbf() rbf()":          `position 7: expected "+", "*" or the end, found "rbf"`,
		"1 + mine(2)":          `position 5: unknown kernel "mine"`,
		"rbf(1, -2)":           "position 8: -2 is not positive",
		"0*rbf()":              "position 1: 0 is not positive",
		"rbf(NaN)":             "position 5: expected a number",
		"linear(center=inf)":   "position 15: expected a number",
		"rbf(1e999)":           "finite",
		"rbf(1e-310)":          "position 5: 1e-310 is not a positive number from",
		"rbf(alpha=1)":         `position 5: rbf has no argument "alpha"`,
		"rq(alpha=1, alpha=2)": "position 13: rq has its alpha twice",
		"rq(alpha=1, 2)":       "position 13: expected key=value",
		"rq(alpha=[1, 2])":     "position 1: rq takes one alpha",
		"cosine(2)":            "position 8: expected key=value",
		"bounded(1, 3, 2)":     "lower bound 3 is above",
		"bounded(5, 1, 2)":     "5 is above its upper bound",
		"relu(depth=1.5)":      "not a whole number",
		"columns(rbf())":       "at least one column",
		"columns(1, 0, 0)":     "column 0 twice",
		"warp(warp(rbf()))":    "another warp",
		"warp(1, low=2)":       "not 2 to 1",
		"cauchy(1, 2)":         "cauchy has 2 values",
		"2×rbf()":              `position 2: expected "+", "*" or the end, found "×"`,

		strings.Repeat("(", 100_000):     "position 34: kernels are nested more than 32 deep",
		strings.Repeat("globe(", 1000):   "nested more than 32",
		strings.Repeat("1+", 5000) + "1": "more than 4096 kernels",
		strings.Repeat(" ", 1<<20) + "1": "over the limit",
	} {
		_, err := kernel.ParseWith(text, users)
		wantError(t, text, err, want)
	}
	parse(t, strings.Repeat("(", 32)+"1"+strings.Repeat(")", 32))
}

func TestTextRefusesWhatCannotBeRestored(t *testing.T) {
	_, err := kernel.Text(kernel.Scale(2, cauchy{1}))
	wantError(t, "unnamed", err, "kernel_test.cauchy has no text form")
	_, err = kernel.Text(kernel.RBF(-1))
	wantError(t, "negative", err, "not positive")
}

type picky struct{ cauchy }

func (picky) Validate(columns int) error { return fmt.Errorf("picky refuses %d", columns) }

func TestValidateNamesTheFault(t *testing.T) {
	for want, k := range map[string]kernel.Kernel{
		"kernel is nil":                       nil,
		"the kernel is nil":                   kernel.Scale(2, kernel.Columns(function(nil), 0)),
		"at least one kernel":                 kernel.Sum(),
		"2 values of length for 4 columns":    kernel.RBF(1, 2),
		"4 values of length for 2 columns":    kernel.Columns(kernel.RBF(1, 2, 3, 4), 0, 1),
		"3 values of center":                  kernel.Linear(1, 2, 3),
		"linear.center is NaN":                kernel.Linear(math.NaN()),
		"matern52.length[2]: -1 is not":       kernel.Matern52(1, 1, -1, 1),
		"variance: NaN":                       kernel.Constant(math.NaN()),
		"rq.alpha: +Inf":                      kernel.RationalQuadratic(math.Inf(1)),
		"length: -2":                          cauchy{-2},
		"rbf.length: the lower bound 2":       kernel.Bound(kernel.RBF(), "rbf.length", 2, 1),
		"1 is below its lower bound":          kernel.Bound(kernel.RBF(1), "rbf.length", 2, 3),
		`no parameter is named "period"`:      kernel.Fix(kernel.Periodic(1), "period"),
		"column 4, but the last is 3":         kernel.Columns(kernel.RBF(), 4),
		"columns.index is -1":                 kernel.Columns(kernel.RBF(), -1),
		"up to 3 columns":                     kernel.Spherical(),
		"latitude and longitude":              kernel.Globe(kernel.RBF()),
		"polynomial.degree is 0":              kernel.Polynomial(0, 1),
		"picky refuses 1":                     kernel.Columns(picky{}, 2),
		`"rbf" cannot name`:                   kernel.Named("rbf", cauchy{1}),
		`"a b" cannot name`:                   kernel.Named("a b", cauchy{1}),
		"WithParams got 0 values for 1 param": kernel.RBF().(kernel.Tunable).WithParams(nil),
	} {
		wantError(t, fmt.Sprint(k), kernel.Validate(k, 4), want)
	}
	wantError(t, "no columns", kernel.Validate(kernel.RBF(), 0), "at least one column")
}

func TestFormShowsOneLevel(t *testing.T) {
	for text, want := range map[string]string{
		"1 + (2*rbf() + 3)":      "{sum [1 2*rbf() 3] [] []}",
		"_":                      "{constant [] [] [[1]]}",
		"periodic(period=7)":     "{periodic [] [] [[1] [7]]}",
		"columns(rbf(), 2, 0)":   "{columns [rbf()] [2 0] []}",
		"warp(rbf(), 2, high=9)": "{warp [rbf()] [] [[2]]}",
		"cauchy(2)":              "{ [] [] []}",
	} {
		form := anatomy.Of(parse(t, text))
		if got := fmt.Sprintf("{%s %v %v %v}", form.Name, form.Parts, form.Columns, form.Values); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if got := anatomy.Of(parse(t, "columns(rbf(), 2, 0)")).Pass([]float64{9}, []float64{4, 5, 6}); !slices.Equal(got, []float64{9, 6, 4}) {
		t.Errorf("the part sees %v", got)
	}
	if part := anatomy.Of(kernel.Scale(2, cauchy{3})).Parts[1]; part != (cauchy{3}) {
		t.Errorf("a user's kernel came back as %v", part)
	}
}
