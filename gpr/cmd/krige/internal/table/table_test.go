package table

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func ignore(string) {}

func learn(text string, hints Hints, choice Choice) (*Data, error) {
	return Learn(strings.NewReader(text), hints, choice, ignore)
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
	x := make([]float64, s.Width())
	for {
		text, err := rows(x)
		if err == io.EOF {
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
	"clean":                     clean,
	"semicolons":                edit(",", ";"),
	"tabs":                      edit(",", "\t"),
	"bars":                      edit(",", "|"),
	"aligned":                   edit(",", "   ", "\n2", " \n 2"),
	"single spaces":             edit(",", " ", "load time", `"load time"`, "south east", `"south east"`),
	"decimal commas":            edit(",", ";", ".", ","),
	"aligned commas":            edit(",", "  ", ".", ","),
	"thousands":                 edit("1234.5", `"1,234.5"`),
	"thousands, points":         edit("1234.5", "1.234,5", ",", ";", ".", ","),
	"thousands, spaces":         edit("1234.5", "1\u00a0234,5", ",", ";", ".", ","),
	"accounts":                  edit("-3.25", "($3.25)", "1234.5", "$1234.5"),
	"minus sign":                edit("-3.25", "−3.25"),
	"trailing minus":            edit("-3.25", "3.25-"),
	"byte order mark":           "\ufeff" + clean,
	"CRLF":                      edit("\n", "\r\n"),
	"CR":                        edit("\n", "\r"),
	"no last newline":           strings.TrimSpace(clean),
	"quotes":                    `"` + strings.TrimSuffix(edit(",", `","`, "\n", "\"\n\""), `"`),
	"padding":                   edit(",", " , "),
	"comments":                  "# it's 5\" wide, or so\n#note\n" + edit(",7\n", ",7\n#2024-03-01,1,west,2\n"),
	"header in comment":         "# " + clean,
	"title":                     "Loads, by site\n\n" + clean,
	"spreadsheet title":         "Report,,,\nExported,2024-11-21,,\n,,,\n" + clean,
	"two-row header":            "Details,Values,,\n" + clean,
	"units":                     edit(",y\n", ",y\n-,(s),-,[kg]\n"),
	"separator line":            "sep=;\n" + edit(",", ";"),
	"code fence":                "```csv\n" + clean + "```\n",
	"empty rows":                edit("\n", "\n\n  \n,,,\n"),
	"trailing separator":        edit("\n", ",\n"),
	"row numbers":               "," + edit("\n2024-01-05", "\n0,2024-01-05", "\n2024-01-16", "\n1,2024-01-16", "\n2024-02", "\n2,2024-02"),
	"constant column":           "note," + edit("\n2", "\nok,2"),
	"no header":                 clean[strings.Index(clean, "\n"):],
	"letter case":               edit("3.75,north", "3.75,NORTH"),
	"missing targets":           clean + "2024-03-01,1,north,NA\n#N/A,1,north,\n2024-03-01,1\n",
	"row names":                 edit("\n2024-01-05", "\n\"3\",2024-01-05", "\n2024-01-16", "\n\"7\",2024-01-16", "\n2024-02", "\n\"8\",2024-02"),
	"row names, aligned":        edit("\n2024-01-05", "\n1  2024-01-05", "\n2024-01-16", "\n2  2024-01-16", "\n2024-02", "\n3  2024-02", ",", "  "),
	"separator after rows only": edit("5\n", "5,\n", "7\n", "7,\n"),
	"units in words":            edit(",y\n", ",y\nYYYY-MM-DD,sec,name,sq km\n"),
	"formats":                   edit(",y\n", ",y\n10d,8n,15s,14n\n"),
	"rule":                      edit(",y\n", "  y\n------------------\n", ",", "  "),
	"rules in cells":            edit(",y\n", "|y\n---|---:|:--|---\n", ",", "|"),
	"comment below header":      edit(",y\n", ",y\n#checked\n"),
	"details above a gap":       "Station,Berlin,Source,Agency\n\n" + clean,
	"stray quote in title":      "Pipes of 5\"\n" + clean,
	"end of the day":            edit("-05,", "-04 24:00,", "-16,", "-15T24:00:00Z,", "-25,", "-25 00:00,"),
	"zone names":                edit("-05,", "-04 19:00 EST,", "-16,", "-15 20:00 EDT,", "-25,", "-25 01:00 CET,"),
	"basic times":               edit("2024-01-05", "20240105T000000Z", "2024-01-16", "20240116T010000+0100", "2024-02-25", "20240225T000000Z"),
	"weekdays":                  edit("2024-01-05", `"Friday, January 5, 2024"`, "2024-01-16", "Tue 16 Jan 2024", "2024-02-25", "25FEB2024"),
	"date and time":             edit("day,", "day,at,", "-05,", "-04,24:00,", "-16,", "-16,0:00,", "-25,", "-25,12:00 AM,"),
	"day first":                 edit("2024-01-05", "05/01/2024", "2024-01-16", "16/01/2024", "2024-02-25", "25/02/2024"),
	"month first":               edit("2024-01-05", "1/5/24", "2024-01-16", "1/16/24", "2024-02-25", "2/25/24"),
	"compact dates":             edit("2024-01-", "202401", "2024-02-", "202402"),
	"spelled dates":             edit("2024-01-05", "5 Jan 2024", "2024-01-16", `"January 16, 2024"`, "2024-02-25", "25.02.2024"),
	"times":                     edit("-05,", "-05T02:00:00+02:00,", "-16,", "-16 12:00 AM,", "-25,", "-25 00:00:00.000 UTC,"),
}

func TestEveryWayOfSavingGivesTheSameNumbers(t *testing.T) {
	want := []float64{19727, 1.25, 1, 0, 19738, 2.5, 0, 1, 19778, 3.75, 1, 0}
	for name, text := range saved {
		t.Run(name, func(t *testing.T) {
			d := mustLearn(t, text)
			x, _ := d.X.Data()
			y, _ := d.Y.Data()
			if !slices.Equal(x, want) || !slices.Equal(y, []float64{1234.5, -3.25, 7}) {
				t.Errorf("x is %v and y is %v", x, y)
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
		"x,y\n03/04/2025,1\n04/04/2025,2\n":    "-dates 'x=dmy'",
		"x,y\n13/04/2025,1\n04/14/2025,2\n":    "line 3, column 1",
		"x\ty\n1,234\t1\n2,345\t2\n":           "-decimal",
		"x,y\n1,2\ncaf\xe9,3\n":                "line 3 is not UTF-8",
		"x\x00,\x00y\x00":                      "not UTF-8",
		"x,y\n1,2\n3,4,5\n6,7\n":               "line 3 has 3 cells",
		"x  y\n1  2\n3\n6  7\n":                "line 3 has 1 cells",
		"x,y\n1,2\n2,3\n\"3,4\n5,6\n":          "line 4 has a stray or unclosed quote",
		"x,y\na,2\nb,3\nTotal,5\n":             "line 4 is a row of totals",
		"x,y\n" + strings.Repeat("20240101,1\n", bodyRows) + "20240230,1\n": `"20240230" is not a date`,
		"x,y\n1,a\n2,b\n":       "-target",
		"x,x,y\n1,2,3\n2,3,4\n": `2 columns are named "x"`,
		"x,y\n1,\n3,\n,2\n":     "no row has both",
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
		{"x,y\n02/01/1970,1\n03/01/1970,2\n", Hints{Dates: Settings{"": {"dmy"}}}, 1},
		{"x,y\n02/01/1970,1\n03/01/1970,2\n", Hints{Dates: Settings{"": {"mdy"}}}, 31},
		{"x,y\n" + strings.Repeat("02/01/1970,1\n", 2*headLines) + "13/01/1970,2\n", Hints{}, 1},
		{"x\ty\n1,234\t1\n2,345\t2\n", Hints{Decimal: Point}, 1234},
		{"x\ty\n1,234\t1\n2,345\t2\n", Hints{Decimal: Comma}, 1.234},
		{"x\ty\n1,234\t1.5\n2,345\t2\n", Hints{}, 1234},
		{"x;y\n1.234;1,5\n2.345;2\n", Hints{}, 1234},
		{"x;y\n1.234;1,5\n0.345;2\n", Hints{}, 1.234},
		{"x,y\n02.01.1970,1\n03.01.1970,2\n", Hints{Dates: Settings{"": {"mdy"}}}, 31},
		{"x;y\n25570,5;1\n25571;2\n", Hints{Dates: Settings{"x": {"serial"}}}, 1.5},
		{"x,y\n1970-032 12h,1\n1970-033 06h,2\n", Hints{Dates: Settings{"1": {"%Y-%j %Hh"}}}, 31.5},
		{"x,y\n2 1 1970 6h,1\n3 1 1970 6h,2\n", Hints{Dates: Settings{"x": {"%d %m %Y %Hh"}}}, 1.25},
		{"x,y\n1970-W02,1\n1970-W53,2\n", Hints{}, 4},
		{"x,y\n100912,1\n101104,2\n", Hints{}, 100912},
		{"x,y\n201801,1\n201802,2\n", Hints{Dates: Settings{"X": {"number"}}}, 201801},
		{"x,y\n1.234,1\n2.345,2\n", Hints{}, 1.234},
	} {
		if d, err := learn(c.text, c.hints, Choice{}); err != nil || d.X.At(0, 0) != c.want {
			t.Errorf("%.40q: got %+v, %v, want %v", c.text, d, err, c.want)
		}
	}
}

func TestCategoriesKeepOddNames(t *testing.T) {
	var notes []string
	text := "x,y\n#ff0000,1\nNA,2\n\"two\n# lines\",3\n"
	d, err := Learn(strings.NewReader(text), Hints{}, Choice{}, func(note string) { notes = append(notes, note) })
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"#ff0000", "NA", "two\n# lines"}; !slices.Equal(d.Inputs[0].Categories, want) || len(notes) != 2 {
		t.Errorf("got %q with notes %q", d.Inputs[0].Categories, notes)
	}
	d, err = learn("x,y\n10,1\n3+,2\n", Hints{}, Choice{Categories: []string{"X"}})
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
		{clean, "day,load time,site\n2024-03-07,1,mars\n", "2024-03-07|1|mars"},
		{clean, "day,load time,site\n,,\n\n2024-03-07,1,north\n,,\n", "|| 2024-03-07|1|north ||"},
		{clean, "day,load time,site\n", ""},
		{"x,y\n1,2\n3,4\n", "x\n1\n\n2\n", "1  2"},
		{"x,y\n1,2\n3,4\n", "\"x\"\n\"1\",5\n\"2\",6\n", "5 6"},
		{"x;y\n900;2,5\n1.000;4\n", "name;x\nA;1.200\nB;900\n", "1200 900"},
		{"x;y\n900;2,5\n1.000;4\n", "x\n1.200\n", "1200"},
		{"x;y\n900;2,5\n1.000;4\n", "x\n1.200\n0.5\n", "1.2 0.5"},
		{"x;y\n900;2,5\n1.000;4\n", "name,x\nA,1.200\n", "say -decimal point for 1.2, or -decimal comma for 1200"},
		{"x,y\n900,2\n1000,4\n", "name;x\nA;1.200\n", "say -decimal point"},
		{"x,y\n900,2\n1000,4\n", "name,x\nA,1.200\n", "1.2"},
		{"day,at,y\n2024-01-01,10:00,1\n2024-01-02,11:00,2\n", "at,day\n9:30,2024-01-03\n", "2024-01-03|9:30"},
		{clean, "day,site\n2024-03-07,north\n", `no column "load time": the columns are "day", "site"`},
		{saved["day first"], "day,load time,site\n03/04/2025,1,north\n", "03/04/2025|1|north"},
		{"x,y\n1,2\n3,4\n", "x\n1,5\n\"\"\nNA\n2,25\n", "1.5   2.25"},
		{"x,y\n2024-01-01,2\n2024-01-02,4\n", "x\n5 Jan 2024\n6 Jan 2024\n", "5 Jan 2024 6 Jan 2024"},
		{"x,y\nPlant 1,2\n=1+1,4\n", "x\nPlant 1\n=1+1\n", "Plant 1 =1+1"},
	} {
		s := mustLearn(t, c.learned).Schema
		var lines []string
		rows, err := s.Source(strings.NewReader(c.rows), Hints{}, ignore)
		if err == nil {
			lines, err = drain(s, rows)
		}
		if got := strings.Join(lines, " "); err == nil && got != c.want || err != nil && (c.want == "" || !strings.Contains(err.Error(), c.want)) {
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
		{"Nov-60;Dec-60", "2mo", "", "Jan-61;Feb-61"},
		{"202211;202212", "1mo", "", "202301"},
		{"2010-11;2011-12", "1y", "", "2012"},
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

// series returns a table whose first column has n times.
func series(layout string, n int, at func(i int) time.Time) string {
	text := "when;y\n"
	for i := range n {
		text += fmt.Sprintf("%s;%d\n", at(i).Format(layout), i)
	}
	return text
}

func TestARunOfTimesIsReadAsThatRun(t *testing.T) {
	months := func(year int) func(int) time.Time {
		return func(i int) time.Time { return time.Date(year, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC) }
	}
	hours := func(year, step int) func(int) time.Time {
		return func(i int) time.Time { return time.Date(year, 1, 1, i*step, 0, 0, 0, time.UTC) }
	}
	for _, c := range []struct {
		layout string
		n      int
		at     func(int) time.Time
	}{
		{"Jan-06", 180, months(1960)}, {"Jan-06", 144, months(1949)}, {"Jan-06", 1000, months(1931)}, {"Jan-06", 48, months(2020)},
		{"02.01.2006", 24, months(2020)}, {"01.02.2006", 24, months(2020)}, {"2-Jan-06", 300, months(1990)}, {"1/2/06", 200, months(1958)},
		{"200601", 60, months(2008)}, {"01.2006", 30, months(2018)}, {"2006.01", 30, months(2018)},
		{"Jan-02", 60, hours(0, 24)}, {"2-Jan", 60, hours(0, 24)}, {"06/01/02", 60, hours(2024, 24)}, {"02/01/06", 60, hours(2024, 24)},
		{"060102", 60, hours(2024, 24)}, {"2006010215", 60, hours(2024, 1)}, {"15.04.05", 24, hours(0, 1)},
	} {
		d, err := learn(series(c.layout, c.n, c.at), Hints{}, Choice{})
		if err != nil {
			t.Errorf("%s: %v", c.layout, err)
			continue
		}
		for _, i := range []int{0, 1, c.n - 1} {
			// A row alone settles nothing, so it is read as the schema says.
			x := make([]float64, 1)
			rows, err := d.Source(strings.NewReader("when\n"+c.at(i).Format(c.layout)), Hints{}, ignore)
			if err == nil {
				_, err = rows(x)
			}
			if want := Days(c.at(i)); err != nil || d.X.At(i, 0) != want || x[0] != want {
				t.Errorf("%s: %v was learned as %v, and read again as %v, %v", c.layout, c.at(i), Time(d.X.At(i, 0)), Time(x[0]), err)
			}
		}
	}
}

func TestRealValuesAreNotTakenForCodes(t *testing.T) {
	for _, values := range []string{"1 10 100 1000 10000 100000 100000", "0 0 0 3 4 5 6 7", "0 0 1 1 2 500 500", "90 91 92 95 97 99 99", "1 2 3 4 5 -999"} {
		mustLearn(t, "x,y\n"+strings.ReplaceAll(values, " ", ",1\n")+",2\n")
	}
}

// FuzzLearn checks that any text gives an error or usable numbers, and that
// streaming the same text through the schema finds those rows again.
func FuzzLearn(f *testing.F) {
	for _, text := range saved {
		f.Add(text, int8(0), uint8(0))
	}
	f.Add(clean, int8(1), uint8(3))
	f.Add("0 ,\nA 0", int8(0), uint8(0)) // cut at its comma, the header holds the input's name too
	f.Fuzz(func(t *testing.T, text string, header int8, first uint8) {
		hints := Hints{Header: max(int(header), NoHeader), First: int(first)}
		d, err := learn(text, hints, Choice{})
		if err != nil {
			return
		}
		all, _ := d.X.Data()
		y, _ := d.Y.Data()
		isInf := func(v float64) bool { return math.IsInf(v, 0) }
		if !d.Valid(d.Width()) || slices.ContainsFunc(slices.Concat(all, y), isInf) || slices.ContainsFunc(y, math.IsNaN) {
			t.Fatalf("got %+v with x = %v", d, all)
		}
		rows, err := d.Source(strings.NewReader(text), hints, ignore)
		x := make([]float64, d.Width())
		same := func(a, b float64) bool { return cmp.Compare(a, b) == 0 } // NaN equals NaN
		found := 0
		for err == nil {
			_, err = rows(x)
			if err == nil && found < len(y) && slices.EqualFunc(x, d.X.Row(found), same) {
				found++
			}
		}
		if err != io.EOF || found < len(y) {
			t.Fatalf("streaming ended with %v, after %d of %d rows", err, found, len(y))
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
