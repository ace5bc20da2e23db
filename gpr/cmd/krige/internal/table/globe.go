package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A Coordinate is a column's part in a place on the globe.
type Coordinate string

const (
	Latitude  Coordinate = "latitude"
	Longitude Coordinate = "longitude"
)

// Pole is the greatest latitude, in degrees.
const Pole = 90

// These match a name's words. Any may come first, but only a unit or a datum may follow, so
// that "site_lat" and "lat_deg" count, and "lat_ms" and "long_term" do not.
var coordinateNames = map[Coordinate]*regexp.Regexp{
	Latitude:  regexp.MustCompile(`(^| |decimal)(lat|latitude)( (deg|degrees?|dd|dec|decimal|wgs|n|north))*$`),
	Longitude: regexp.MustCompile(`(^| |decimal)(lon|long|lng|longitude)( (deg|degrees?|dd|dec|decimal|wgs|e|east))*$`),
}

var (
	capitalized = regexp.MustCompile(`\p{Lu}\p{Ll}`) // the start of a word, even with no space before it
	letters     = regexp.MustCompile(`\pL+`)
)

// Words returns those of the column's name, in lower case and with a space between.
func (c Column) Words() string {
	spaced := capitalized.ReplaceAllString(c.Name, " $0")
	return strings.ToLower(strings.Join(letters.FindAllString(spaced, -1), " "))
}

// IsNamed reports whether the column holds numbers, and its name says that they are a coordinate.
func (c Column) IsNamed(as Coordinate) bool {
	return c.Kind == Number && coordinateNames[as].MatchString(c.Words())
}

// NamedGlobe returns the inputs that are named as latitude and longitude, if there is one of each.
func (s Schema) NamedGlobe() (lat, lon int, ok bool) {
	return s.findGlobe(Column.IsNamed)
}

// Globe returns the inputs that the model takes for latitude and longitude, if it has them.
func (s Schema) Globe() (lat, lon int, ok bool) {
	return s.findGlobe(func(c Column, as Coordinate) bool { return c.Coordinate == as })
}

func (s Schema) findGlobe(is func(Column, Coordinate) bool) (lat, lon int, ok bool) {
	isLatitude := func(c Column) bool { return is(c, Latitude) }
	isLongitude := func(c Column) bool { return is(c, Longitude) }
	lat = slices.IndexFunc(s.Inputs, isLatitude)
	lon = slices.IndexFunc(s.Inputs, isLongitude)
	return lat, lon, count(s.Inputs, isLatitude) == 1 && count(s.Inputs, isLongitude) == 1
}

// isPastPole reports whether v is too large for the column, as a latitude.
func (c Column) isPastPole(v float64) bool { return c.Coordinate == Latitude && math.Abs(v) > Pole }

const pastPole = "is beyond ±90, so it is no latitude: are the columns of latitude and longitude swapped?"

// CheckLatitudes returns an error for the first that is beyond a pole.
func (d *Data) CheckLatitudes() error {
	for i, line := range d.Lines {
		row := d.X.Row(i)
		for _, c := range d.Inputs {
			if c.isPastPole(row[0]) {
				return fmt.Errorf("line %d, column %d (%q): %s %s", line, c.Position+1, c.Name, FormatNumber(row[0]), pastPole)
			}
			row = row[c.Width():]
		}
	}
	return nil
}
