package plot

import (
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

func TestTicksAreRoundAndDistinct(t *testing.T) {
	for _, c := range []struct {
		kind      table.Kind
		low, high float64
		want      string
	}{
		{table.Number, -0.23, 0.21, "-0.2|-0.1|0|0.1|0.2"},
		{table.Number, 1e-9, 4.5e-9, "1e-09|2e-09|3e-09|4e-09"},
		{table.Number, 7, 7, "6.6|6.8|7.0|7.2|7.4"},
		{table.Date, -4000, 11000, "1960|1970|1980|1990|2000"},
		{table.Date, 20, 130, "Feb 1970|Mar 1970|Apr 1970|May 1970"},
		{table.Date, 0.4, 1.3, "12:00|18:00|2 Jan 1970|06:00"},
	} {
		var texts []string
		for _, tick := range NewAxis(table.Column{Kind: c.kind}, 0, []float64{c.low, c.high}).ticks(5) {
			texts = append(texts, tick.text)
		}
		if got := strings.Join(texts, "|"); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
