package table

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func learn(text string, hints Hints, choice Choice) (*Data, error) {
	r, err := NewReader(strings.NewReader(text), hints)
	if err != nil {
		return nil, err
	}
	return Learn(r, choice)
}

func mustLearn(t *testing.T, text string) *Data {
	t.Helper()
	d, err := learn(text, Hints{}, Choice{})
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return d
}

// drain returns the text of each row.
func drain(s Schema, rows Source) (lines []string, err error) {
	x, text := make([]float64, s.Width()), make([]string, len(s.Inputs))
	for {
		if _, err := rows(x, text); err == io.EOF {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		lines = append(lines, strings.Join(text, "|"))
	}
}

const clean = "day,load time,site,y\n2024-01-05,1.25,north,1234.5\n2024-01-16,2.5,south east,-3.25\n2024-02-25,3.75,north,7\n"

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

var saved = map[string]string{
	"clean":              clean,
	"semicolons":         edit(",", ";"),
	"tabs":               edit(",", "\t"),
	"bars":               edit(",", "|"),
	"aligned":            edit(",", "   ", "\n2", " \n 2"),
	"single spaces":      edit(",", " ", "load time", `"load time"`, "south east", `"south east"`),
	"decimal commas":     edit(",", ";", ".", ","),
	"aligned commas":     edit(",", "  ", ".", ","),
	"thousands":          edit("1234.5", `"1,234.5"`),
	"thousands, points":  edit("1234.5", "1.234,5", ",", ";", ".", ","),
	"thousands, spaces":  edit("1234.5", "1\u00a0234,5", ",", ";", ".", ","),
	"accounts":           edit("-3.25", "($3.25)", "1234.5", "$1234.5"),
	"minus sign":         edit("-3.25", "−3.25"),
	"trailing minus":     edit("-3.25", "3.25-"),
	"byte order mark":    "\ufeff" + clean,
	"CRLF":               edit("\n", "\r\n"),
	"CR":                 edit("\n", "\r"),
	"no last newline":    strings.TrimSpace(clean),
	"quotes":             `"` + strings.TrimSuffix(edit(",", `","`, "\n", "\"\n\""), `"`),
	"padding":            edit(",", " , "),
	"comments":           "# it's 5\" wide, or so\n#note\n" + edit(",7\n", ",7\n#2024-03-01,1,west,2\n"),
	"header in comment":  "# " + clean,
	"title":              "Loads, by site\n\n" + clean,
	"spreadsheet title":  "Report,,,\nExported,2024-11-21,,\n,,,\n" + clean,
	"two-row header":     "Details,Values,,\n" + clean,
	"units":              edit(",y\n", ",y\n-,(s),-,[kg]\n"),
	"separator line":     "sep=;\n" + edit(",", ";"),
	"code fence":         "```csv\n" + clean + "```\n",
	"empty rows":         edit("\n", "\n\n  \n,,,\n"),
	"trailing separator": edit("\n", ",\n"),
	"row numbers":        "," + edit("\n2024-01-05", "\n0,2024-01-05", "\n2024-01-16", "\n1,2024-01-16", "\n2024-02", "\n2,2024-02"),
	"constant column":    "note," + edit("\n2", "\nok,2"),
	"no header":          clean[strings.Index(clean, "\n"):],
	"letter case":        edit("3.75,north", "3.75,NORTH"),
	"missing cells":      clean + "2024-03-01,NA,north,1\n#N/A,1,north,1\n2024-03-01,1,,1\n2024-03-01,1\n",
	"day first":          edit("2024-01-05", "05/01/2024", "2024-01-16", "16/01/2024", "2024-02-25", "25/02/2024"),
	"month first":        edit("2024-01-05", "1/5/24", "2024-01-16", "1/16/24", "2024-02-25", "2/25/24"),
	"compact dates":      edit("2024-01-", "202401", "2024-02-", "202402"),
	"spelled dates":      edit("2024-01-05", "5 Jan 2024", "2024-01-16", `"January 16, 2024"`, "2024-02-25", "25.02.2024"),
	"times":              edit("-05,", "-05T02:00:00+02:00,", "-16,", "-16 12:00 AM,", "-25,", "-25 00:00:00.000 UTC,"),
}

func TestEveryWayOfSavingGivesTheSameNumbers(t *testing.T) {
	want := []float64{19727, 1.25, 1, 0, 19738, 2.5, 0, 1, 19778, 3.75, 1, 0}
	for name, text := range saved {
		t.Run(name, func(t *testing.T) {
			d := mustLearn(t, text)
			if x, _ := d.X.Data(); !slices.Equal(x, want) || !slices.Equal(d.Y, []float64{1234.5, -3.25, 7}) {
				t.Errorf("x is %v and y is %v", x, d.Y)
			}
			if name != "no header" && (d.Target != "y" || d.Inputs[1].Name != "load time") {
				t.Errorf("the schema is %+v", d.Schema)
			}
		})
	}
}

func TestBadTablesNameTheCauseAndThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "no table",
		"x,y\n":                                "no rows",
		"x,y\n1,2\n\n# note\nabout 3,4\n5,6\n": `line 5, column 1 ("x"): "about 3" is not a number`,
		"x,y\n1,2\nlow,4\nlow,5\nlow,6\n":      `line 3, column 1 ("x"): "low" is not a number`,
		"abc,2\n3,4\n5,6\n":                    `line 1, column 1`,
		"x,y\n1,2\n3,inf\n4,5\n":               `line 3, column 2 ("y")`,
		"x,y\n03/04/2025,1\n04/04/2025,2\n":    "-dates dmy",
		"x,y\n13/04/2025,1\n04/14/2025,2\n":    "line 3, column 1",
		"x\ty\n1,234\t1\n2,345\t2\n":           "-decimal",
		"x,y\n1,2\ncaf\xe9,3\n":                "line 3 is not UTF-8",
		"x\x00,\x00y\x00":                      "not UTF-8",
		"x,y\n1,2\n3,4,5\n6,7\n":               "line 3 has 3 cells",
		"x  y\n1  2\n3\n6  7\n":                "line 3 has 1 cells",
		"x,y\n1,2\n2,3\n\"3,4\n5,6\n":          "line 4 has a stray or unclosed quote",
		"x,y\na,2\nb,3\nTotal,5\n":             "line 4 is a row of totals",
		"x,y\n1,a\n2,b\n":                      "-target",
		"x,x,y\n1,2,3\n2,3,4\n":                `2 columns are named "x"`,
		"x,y\n1,\n,2\n":                        "every row has a missing cell",
	} {
		if _, err := learn(text, Hints{}, Choice{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAmbiguityIsSettledByHintsOrByOtherCells(t *testing.T) {
	for _, c := range []struct {
		text  string
		hints Hints
		want  float64
	}{
		{"x,y\n02/01/1970,1\n03/01/1970,2\n", Hints{Order: DayFirst}, 1},
		{"x,y\n02/01/1970,1\n03/01/1970,2\n", Hints{Order: MonthFirst}, 31},
		{"x,y\n" + strings.Repeat("02/01/1970,1\n", 2*headLines) + "13/01/1970,2\n", Hints{}, 1},
		{"x\ty\n1,234\t1\n2,345\t2\n", Hints{Decimal: '.'}, 1234},
		{"x\ty\n1,234\t1\n2,345\t2\n", Hints{Decimal: ','}, 1.234},
		{"x\ty\n1,234\t1.5\n2,345\t2\n", Hints{}, 1234},
		{"x;y\n1.234;1,5\n2.345;2\n", Hints{}, 1234},
		{"x;y\n1.234;1,5\n0.345;2\n", Hints{}, 1.234},
		{"x;y\n1,234;1\n2,345;2\n", Hints{}, 1.234},
		{"x,y\n1.234,1\n2.345,2\n", Hints{}, 1.234},
	} {
		if d, err := learn(c.text, c.hints, Choice{}); err != nil || d.X.At(0, 0) != c.want {
			t.Errorf("%.40q: got %+v, %v, want %v", c.text, d, err, c.want)
		}
	}
}

func TestCategoriesKeepOddNames(t *testing.T) {
	d := mustLearn(t, "x,y\n#ff0000,1\nNA,2\n\"two\n# lines\",3\n")
	if want := []string{"#ff0000", "NA", "two\n# lines"}; !slices.Equal(d.Inputs[0].Categories, want) || len(d.Notes) != 2 {
		t.Errorf("got %q with notes %q", d.Inputs[0].Categories, d.Notes)
	}
	d, err := learn("x,y\n10,1\n3+,2\n", Hints{}, Choice{Categories: []string{"X"}})
	if err != nil || d.Width() != 2 {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestNewRowsAreMatchedByNameOrPosition(t *testing.T) {
	for _, c := range []struct{ learned, rows, want string }{
		{clean, "SITE;extra;Load_Time;Day\nNorth;x;1,5;7 Mar 2024\n", "7 Mar 2024|1.5|North"},
		{clean, "2024-03-07,1.5,north\n", "2024-03-07|1.5|north"},
		{clean, "2024-03-07,NA,north,9\n", "2024-03-07||north"},
		{clean, "day,load time,site,y\n2024-03-07,1,north\n", "2024-03-07|1|north"},
		{clean, "day,load time,site\n2024-03-07,1,mars\n", `those are "north", "south east"`},
		{clean, "day,site\n2024-03-07,north\n", `no column "load time": the columns are "day", "site"`},
		{saved["day first"], "day,load time,site\n03/04/2025,1,north\n", "03/04/2025|1|north"},
		{"x,y\n1,2\n3,4\n", "x\n1,5\n\"\"\nNA\n2,25\n", "1.5   2.25"},
		{"x,y\n2024-01-01,2\n2024-01-02,4\n", "x\n5 Jan 2024\n6 Jan 2024\n", "5 Jan 2024 6 Jan 2024"},
		{"x,y\nPlant 1,2\n=1+1,4\n", "x\nPlant 1\n=1+1\n", "Plant 1 '=1+1"},
	} {
		s := mustLearn(t, c.learned).Schema
		r, err := NewReader(strings.NewReader(c.rows), Hints{})
		if err != nil {
			t.Fatal(err)
		}
		var lines []string
		rows, err := s.Source(r)
		if err == nil {
			lines, err = drain(s, rows)
		}
		if got := strings.Join(lines, " "); got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %q, %v, want %q", c.rows, got, err, c.want)
		}
	}
}

func TestASeriesContinuesAsItWasWritten(t *testing.T) {
	for _, c := range [][4]string{ // the column, the span, the step, the forecast
		{"2023-11;2023-12", "2mo", "", "2024-01;2024-02"},
		{"2023-11-30;2023-12-31", "1q", "", "2024-01-31;2024-02-29;2024-03-31"},
		{"2023-01-28;2023-02-28", "1mo", "", "2023-03-28"},
		{"2023-01-01;2023-01-29;2023-02-26", "4w", "", "2023-03-26"},
		{"2023Q2;2023Q3", "6 months", "", "2023Q4;2024Q1"},
		{"9/28/2023;9/29/2023", "2d", "", "9/30/2023;10/1/2023"},
		{"2024-03-01T22:00+01:00;2024-03-01T23:00+01:00", "90min", "45min", "2024-03-01T23:45+01:00;2024-03-02T00:30+01:00"},
		{"2024-03-01;2024-03-02", "12h", "12h", "2024-03-02 12:00:00"},
		{"0.1;0.2", "0.2", "", "0.3;0.4"},
		{"2024-03-01;2024-03-02", "5", "", "not a span of time"},
		{"1;2", "1e12", "", "steps"},
	} {
		d := mustLearn(t, "x,y\n"+strings.ReplaceAll(c[0], ";", ",1\n")+",2\n")
		values, _ := d.X.Data()
		var lines []string
		rows, err := d.Ahead([][]float64{values}, c[1], c[2])
		if err == nil {
			lines, err = drain(d.Schema, rows)
		}
		if got := strings.Join(lines, ";"); got != c[3] && !strings.Contains(fmt.Sprint(err), c[3]) {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

// FuzzLearn checks that any text gives an error or finite numbers, and that
// streaming the same text through the schema finds those rows again.
func FuzzLearn(f *testing.F) {
	for _, text := range saved {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := learn(text, Hints{}, Choice{})
		if err != nil {
			return
		}
		all, _ := d.X.Data()
		if !d.Valid(d.Width()) || slices.ContainsFunc(slices.Concat(all, d.Y), func(v float64) bool { return math.IsNaN(v - v) }) {
			t.Fatalf("got %+v with x = %v", d, all)
		}
		r, _ := NewReader(strings.NewReader(text), Hints{})
		rows, err := d.Source(r)
		x, cells := make([]float64, d.Width()), make([]string, len(d.Inputs))
		for whole := false; err == nil; {
			if whole, err = rows(x, cells); whole && len(all) > 0 && slices.Equal(x, all[:len(x)]) {
				all = all[len(x):]
			}
		}
		if err != io.EOF || len(all) > 0 {
			t.Fatalf("streaming ended with %v, and missed %v", err, all)
		}
	})
}

func BenchmarkLearnMillionRows(b *testing.B) {
	var text strings.Builder
	text.WriteString("when,load,site,y\n")
	for i := range 1_000_000 {
		fmt.Fprintf(&text, "%s,%.3f,site %d,%d\n", Time(19000+float64(i)/1440).Format(time.DateTime), math.Sin(float64(i)), i%3, i%1000)
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		if _, err := learn(text.String(), Hints{}, Choice{}); err != nil {
			b.Fatal(err)
		}
	}
}
