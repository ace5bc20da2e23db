package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
)

// advice matches a flag in a message, with its value.
var advice = regexp.MustCompile(`(-(?:header|rows|decimal|dates|missing)) (?:'([^']*)'|([\w-]+))`)

// repeat returns a line for each of 1 to n, which the format takes as its only argument.
func repeat(format string, n int) (text string) {
	for i := range n {
		text += fmt.Sprintf(format, i+1) + "\n"
	}
	return text
}

func TestTheFlagThatARefusalNamesWorks(t *testing.T) {
	s := newShell(t)
	// Each flag in the message is tried, and fit then prints what is wanted for it.
	for table, wants := range map[string]map[string]string{
		"0,1,2\n" + repeat("1%d,5%[1]d,7", 4):                 {"-header 1": `"0"`, "-header none": "from 0 to 14"},
		"400,450,protein\n" + repeat("0.%d,1%[1]d,7", 4):      {"-header 1": `"450"`},
		"3,9,y\n" + repeat("0.%d,1%[1]d,7", 4):                {"-header 1": `"9"`, "-rows 2": "from 0.1 to 0.4"},
		"x,y\n" + repeat("2%d,1%[1]d,7", 4):                   {"-header 1": `"x"  numbers from 11`, "-header none": "from 21 to 24"},
		"x;y\n950;1\n" + repeat("1.%d00;2", 3):                {"-decimal point": "from 1.1 to 950", "-decimal comma": "from 950 to 1300"},
		"x;y\n" + repeat("1,%d00;2", 3):                       {"-decimal point": "from 1100", "-decimal comma": "from 1.1 "},
		"x,y\n" + repeat("0%d.05.2024,2", 3):                  {"-dates x=dmy": "to 2024-05-03", "-dates x=mdy": "to 2024-03-05"},
		"x,y\n" + repeat("Jan-0%d,2", 3):                      {"-dates x=my": "to 2003-01-01", "-dates x=md": "to 01-03"},
		"x,y\n" + repeat("%d,2", 4) + "5,***\n":               {"-missing y=***": "from 1 to 4", "-rows 2-5": "from 1 to 4"},
		"x,y\n" + repeat("%d,2", 4) + "Total,8\n":             {"-rows 2-5": "from 1 to 4"},
		"x y\n" + repeat("%d 2", 6) + "From our own survey\n": {"-rows 2-7": "from 1 to 6"},
		"x,y\n,kg\n" + repeat("%d,2", 4):                      {"-rows 3": `"x"  numbers from 1 to 4`, "-missing y=kg": "from 1 to 4"},
		"x,y\n-9999.0,1\n-9999,1\n" + repeat("%d,2", 6):       {"-missing x=-9999": "from 1 to 6", "-missing x=none": "from -9999 to 6"},
		"x,y\n32767,1\n32767,1\n" + repeat("%d,2", 6):         {"-missing x=32767": "from 1 to 6", "-missing x=none": "to 32767"},
		"x,y\n" + repeat("2024 day %03d,2", 12):               {"-dates x=%Y day %j": "to 2024-01-12"},
	} {
		_, message := s.run(1, "fit -", table)
		tried := 0
		for _, match := range advice.FindAllStringSubmatch(message, -1) {
			flag, value := match[1], strings.Replace(match[2]+match[3], "LAYOUT", "%Y day %j", 1)
			want, ok := wants[flag+" "+value]
			if !ok {
				continue // it is for a case other than this one
			}
			cmd := s.command("fit - -search=false " + flag)
			cmd.Args = append(cmd.Args, value)
			cmd.Stdin = strings.NewReader(table)
			out, err := cmd.CombinedOutput()
			if err != nil {
				t.Errorf("%q with %s %s: %s", table, flag, value, out)
			}
			s.contains(string(out), want)
			tried++
		}
		if tried != len(wants) {
			t.Errorf("%q: got %q, want all of %q", table, message, wants)
		}
	}
}

func TestAGivenOrderIsNotOverruled(t *testing.T) {
	s := newShell(t)
	_, message := s.run(1, "fit - -dates mdy", "x,y\n12.01.2024,1\n13.01.2024,2\n")
	s.contains(message, "line 3", "mdy")
}

func TestPredictReadsAsFitWasTold(t *testing.T) {
	s := newShell(t)
	table := "date;area;y\n" + repeat("4530%d;1.%[1]d00;%[1]d", 6)
	_, notes := s.run(0, "fit - -search=false -decimal comma", table)
	s.contains(notes, "-dates 'date=serial'")
	out, _ := s.run(0, "fit - -search=false -decimal comma -dates date=serial -missing -1 -o m.krige", table)
	s.contains(out, "from 2024-01-10 to 2024-01-15")
	serial, _ := s.run(0, "predict m.krige -", "date;area\n45303;1.300\n45303;-1\n")
	s.contains(serial, "\n45303,1300,", "\n45303,,")
	spelled, _ := s.run(0, "predict m.krige -", "date,area\n2024-01-12,1300\n2024-01-12,\n")
	if strings.ReplaceAll(serial, "45303", "2024-01-12") != spelled {
		t.Errorf("got\n%s\nand\n%s", serial, spelled)
	}
}

func TestADateAndATimeMakeOneSeries(t *testing.T) {
	s := newShell(t)
	out, _ := s.run(0, "fit - -kernel periodic(period=fixed(0.5)) -o m.krige", "date,time,y\n"+repeat("2024-03-04,%02d:00,%[1]d", 23))
	s.contains(strings.Join(strings.Fields(out), " "), `periodic.period "date" 12 hours`)
	ahead, _ := s.run(0, "predict m.krige -ahead 2h", "")
	s.contains(ahead, "date,time,mean", "\n2024-03-05,00:00,", "\n2024-03-05,01:00,")
	if again, _ := s.run(0, "predict m.krige -", ahead); again != ahead {
		t.Errorf("the forecast is\n%s\nbut its rows give\n%s", ahead, again)
	}
}

// The model and the numbers are the first release's.
func TestAnOlderModelPredictsTheSame(t *testing.T) {
	s := newShell(t)
	s.write("m.krige", string(must(os.ReadFile("testdata/first_release.krige"))))
	out, _ := s.run(0, "predict m.krige -", "day,site,load\n05.02.2024,north,2.125\n01.02.2024,south,3\n01.02.2024,,3\n")
	for i, wants := range [][]float64{{11.67305, 0.5260606}, {15.09558, 0.5189664}} {
		for j, want := range wants {
			if got := number(records(out)[1+i][3+j]); !(math.Abs(got-want) < 1e-5*want) {
				t.Errorf("row %d: got %v, want %v", i, got, want)
			}
		}
	}
	if known, unknown := number(records(out)[2][4]), number(records(out)[3][4]); !(unknown > known) {
		t.Errorf("the deviation is %v with the site, and %v without", known, unknown)
	}
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "＝1+1": "'＝1+1", "＠a": "'＠a", "a;=1+1": "a;'=1+1", "a; -b\t+c": "a;' -b\t'+c", "a\n\"=1": "a\n'\"=1",
		"-1.5": "-1.5", "2024-01-05": "2024-01-05", "a=b": "a=b", "-": "-",
	} {
		if got := inert([]string{cell})[0]; got != want {
			t.Errorf("%q became %q, want %q", cell, got, want)
		}
	}
}
