package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// dateline returns sites on both sides of 180°, in the named part: train or test.
func dateline(part string) string {
	return string(must(os.ReadFile("testdata/dateline." + part + ".csv")))
}

// swapped exchanges the first two columns of some CSV.
func swapped(text string) (result string) {
	for _, row := range records(text) {
		row[0], row[1] = row[1], row[0]
		result += strings.Join(row, ",") + "\n"
	}
	return result
}

func TestOnlyPlainNamesMakeAGlobe(t *testing.T) {
	for names, want := range map[string]string{
		"lat,lon": "0 1", "LONG,depth,LAT": "2 0", "decimalLongitude,decimalLatitude": "1 0", "decimallatitude,lng": "0 1",
		"site_lat_deg,Longitude (°E)": "0 1", "lat_wgs84,lat_error,lon_wgs84": "0 2", "GPSLatitude,GPSLongitude": "0 1",
		"lat_ms,long": "", "lat,long_term": "", "flat,along": "", "lat_rad,lon_rad": "", "lat1,lon1,lat2,lon2": "",
	} {
		var s table.Schema
		for _, name := range strings.Split(names, ",") {
			s.Inputs = append(s.Inputs, table.Column{Name: name, Kind: table.Number})
		}
		lat, lon, ok := s.NamedGlobe()
		if ok != (want != "") || ok && fmt.Sprint(lat, lon) != want {
			t.Errorf("%s: got %d, %d, %v", names, lat, lon, ok)
		}
	}
}

func TestTheGlobeIsWholeAcrossTheDateLine(t *testing.T) {
	s := newShell(t)
	for _, text := range []string{dateline("train"), swapped(dateline("train"))} {
		out, notes := s.run(0, "fit - -search=false -o m.krige", text)
		s.contains(notes, `took "latitude" and "longitude" for latitude and longitude`)
		s.contains(out, "globe(", " km\n")
		out, _ = s.run(0, "predict m.krige -", dateline("test"))
		truth, squares := records(dateline("test"))[1:], 0.0
		for i, row := range records(out)[1:] {
			squares += math.Pow(number(row[2])-number(truth[i][2]), 2)
		}
		if rmse := math.Sqrt(squares / float64(len(truth))); !(rmse < 0.12) { // a plane gives 0.47
			t.Errorf("the RMSE is %v", rmse)
		}
	}
	_, message := s.run(1, "predict m.krige -", "latitude,longitude\n-20,175\n175,-20\n")
	s.contains(message, `line 3, column 1 ("latitude")`, "swapped")
}

func TestOtherInputsMultiplyTheGlobe(t *testing.T) {
	out, _ := newShell(t).run(0, "fit - -search=false", "kind,lon,lat,z\na,100,1,1\nb,101,3,2\na,104,2,4\nb,102,5,3\n")
	if !strings.Contains(out, "), 3, 2)*columns(matern52(") {
		t.Error(out)
	}
}

func TestSwappedCoordinatesAreRefused(t *testing.T) {
	s := newShell(t)
	const text = "lat,lon,z\n80,10,1\n85,12,\n95,11,2\n70,14,3\n"
	for flags, want := range map[string]string{
		"":                                     `line 4, column 1 ("lat"): 95 is beyond ±90`,
		"-kernel globe(rbf())":                 "swapped",
		"-kernel globe(rbf()) -inputs lon,lat": `takes column "lon" for the latitude`,
	} {
		_, message := s.run(1, "fit - "+flags, text)
		s.contains(message, want)
	}
	s.run(0, "fit - -kernel matern52()", text)
}
