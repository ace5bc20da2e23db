// Package plot draws charts as SVG.
package plot

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// A Mark is a way to draw a series.
type Mark struct{ shape, colour string }

// The marks. Their colours stay apart for colour-blind readers.
var (
	Line      = Mark{"line", "#0b62a4"}
	Guide     = Mark{"line", "#888"}
	Band      = Mark{"band", "#b9d7ee"}
	Dots      = Mark{"dots", "#222"}
	LaterDots = Mark{"dots", "#d55e00"}
	Points    = Mark{"points", "#d55e00"} // few, and so larger than dots
	blank     = Mark{"band", "#ededed"}
)

const (
	top     = 64  // for the title and the legend
	letter  = 7.7 // the width of a digit in a wide font
	maxDots = 4000

	// These pixels are beside a panel: for its axes, for a map's scale, or just a margin.
	leftRoom, bottomRoom, scaleRoom, margin = 76, 58, 80, 24
	// These are the least between ticks: of numbers and of categories, across and up.
	numberAcross, categoryAcross, numberUp, categoryUp = 45, 20, 35, 14
)

// A Layout is the number of panels to a row, and the pixels that each takes with its axes.
type Layout struct{ Across, Width, Height int }

// A Figure is a titled grid of panels with one legend.
type Figure struct {
	body      bytes.Buffer
	layout    Layout
	panels    int
	legendEnd float64
	legend    map[string]bool
}

// New returns a figure with no panels yet.
func New(title string, layout Layout) *Figure {
	f := &Figure{layout: layout, legendEnd: leftRoom, legend: map[string]bool{}}
	f.text(leftRoom, 24, `font-size="16" font-weight="bold"`, clip(title, 0.7*f.width()))
	return f
}

func (f *Figure) width() float64 { return float64(f.layout.Across * f.layout.Width) }

func (f *Figure) rows() int { return (f.panels + f.layout.Across - 1) / f.layout.Across }

// EndRow makes the next panel the first of a row.
func (f *Figure) EndRow() { f.panels = f.rows() * f.layout.Across }

// SVG returns the picture.
func (f *Figure) SVG() []byte {
	height := top + f.rows()*f.layout.Height
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, int(f.width()), height, f.body.Bytes())
}

func (f *Figure) printf(format string, args ...any) { fmt.Fprintf(&f.body, format, args...) }

// text is the only way for a caller's words into the picture.
func (f *Figure) text(x, y float64, attributes, words string) {
	f.printf(`<text x="%.1f" y="%.1f" %s>`, x, y, attributes)
	xml.EscapeText(&f.body, []byte(words)) // a Buffer cannot fail
	f.printf("</text>\n")
}

// clip shortens words to about this many pixels.
func clip(words string, room float64) string {
	if runes, n := []rune(words), max(2, int(room/letter)); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return words
}

func (f *Figure) rect(x, y, w, h float64, attributes string) {
	f.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" %s/>`+"\n", x, y, w, h, attributes)
}

func (f *Figure) path(m Mark, d string) {
	style := map[string]string{
		"line":   `fill="none" stroke="%s" stroke-width="1.3" stroke-linejoin="round"`,
		"dots":   `stroke="%s" stroke-width="3.2" stroke-linecap="round" stroke-opacity=".75"`,
		"points": `stroke="%s" stroke-width="6" stroke-linecap="round"`,
		"band":   `fill="%s"`,
	}[m.shape]
	f.printf(`<path `+style+` d="%s"/>`+"\n", m.colour, d)
}

// explain adds a mark to the legend, once.
func (f *Figure) explain(m Mark, label string) {
	if label == "" || f.legend[label] {
		return
	}
	sample := map[string]string{"line": "h18", "dots": "m12 0h.1", "points": "m12 0h.1", "band": "v-5h18v10h-18z"}[m.shape]
	f.path(m, fmt.Sprintf("M%.1f 43%s", f.legendEnd, sample))
	f.text(f.legendEnd+23, 47, "", label)
	const sampleRoom, narrower = 42, 0.85 // letters are narrower than digits
	f.legend[label] = true
	f.legendEnd += sampleRoom + narrower*letter*float64(len(label))
}

// A Panel is a pair of axes.
type Panel struct {
	figure          *Figure
	x, y            Axis
	left, top, w, h float64
}

// Panel adds a panel in the next free place.
func (f *Figure) Panel(x, y Axis) *Panel {
	p := f.place(x, y, margin)
	p.drawAxes()
	return p
}

func (f *Figure) place(x, y Axis, rightRoom float64) *Panel {
	cell := float64(f.layout.Width)
	p := &Panel{
		figure: f, x: x, y: y,
		left: float64(f.panels%f.layout.Across)*cell + leftRoom,
		top:  float64(top + f.panels/f.layout.Across*f.layout.Height),
		w:    cell - leftRoom - rightRoom,
		h:    float64(f.layout.Height - bottomRoom),
	}
	f.panels++
	return p
}

func (p *Panel) at(x, y float64) (float64, float64) {
	return p.left + p.w*p.x.share(x), p.top + p.h*(1-p.y.share(y))
}

// ticksAcross returns as many ticks as fit, and the pixels that each one's text may take.
func (p *Panel) ticksAcross() (ticks []tick, room float64) {
	if p.x.Kind == table.Category {
		ticks = p.x.ticks(int(p.w / categoryAcross))
		return ticks, p.w/float64(len(ticks)) - 2
	}
	for n := int(p.w / numberAcross); n >= 2; n-- {
		ticks = p.x.ticks(n)
		if fits(ticks, p.w*p.x.share(p.x.Low+spacing(ticks))) {
			break
		}
	}
	return ticks, p.w
}

// numbersUp returns how many ticks of numbers to ask for along the height.
func (p *Panel) numbersUp() int {
	const fewest = 5 // of which at least two are round
	return max(int(p.h/numberUp), fewest)
}

func (p *Panel) drawAxes() {
	f, bottom := p.figure, p.top+p.h
	ticks, room := p.ticksAcross()
	for _, t := range ticks {
		x, _ := p.at(t.at, 0)
		f.rect(x-0.5, p.top, 1, p.h+4, `fill="#e4e4e4"`)
		text := clip(t.text, room)
		f.text(min(x, f.width()-letter*float64(utf8.RuneCountInString(text))/2), bottom+17, `text-anchor="middle"`, text)
	}
	rows := p.numbersUp()
	if p.y.Kind == table.Category {
		rows = int(p.h / categoryUp)
	}
	for _, t := range p.y.ticks(rows) {
		_, y := p.at(0, t.at)
		f.rect(p.left-4, y-0.5, p.w+4, 1, `fill="#e4e4e4"`)
		text, size := t.text, ""
		if p.y.Kind == table.Category {
			text = clip(text, leftRoom-20)
		} else if len(text) > 7 {
			size = ` font-size="9"`
		}
		f.text(p.left-6, y+4, `text-anchor="end"`+size, text)
	}
	f.rect(p.left, p.top, p.w, p.h, `fill="none" stroke="#888"`)
	f.text(p.left+p.w/2, bottom+36, `text-anchor="middle" font-size="13"`, clip(p.x.Name, p.w))
	f.upright(p.left-leftRoom+14, p.top+p.h/2, clip(p.y.Name, p.h))
}

func (f *Figure) upright(x, y float64, words string) {
	f.text(x, y, fmt.Sprintf(`text-anchor="middle" font-size="13" transform="rotate(-90 %.1f %.1f)"`, x, y), words)
}

func spacing(ticks []tick) float64 {
	if len(ticks) < 2 {
		return math.Inf(1)
	}
	return ticks[1].at - ticks[0].at
}

func fits(ticks []tick, pixels float64) bool {
	for _, t := range ticks {
		if letter*float64(len(t.text))+14 > pixels {
			return false
		}
	}
	return true
}

// Draw adds a line or dots, and names them in the legend. Of very many dots it
// draws an even sample. Across categories, a line is a dash at each.
func (p *Panel) Draw(m Mark, label string, xs, ys []float64) {
	var d strings.Builder
	for i := range xs {
		x, y := p.at(xs[i], ys[i])
		switch {
		case m.shape == "dots" || m.shape == "points":
			// The golden ratio keeps the sample from falling in step with a cycle.
			if _, phase := math.Modf(float64(i) * math.Phi); phase*float64(len(xs)) < maxDots {
				fmt.Fprintf(&d, "M%.1f %.1fh.1", x, y)
			}
		case p.x.Kind == table.Category:
			fmt.Fprintf(&d, "M%.1f %.1fh%.1f", x-p.bar()/2, y, p.bar())
		case i == 0:
			fmt.Fprintf(&d, "M%.1f %.1f", x, y)
		default:
			fmt.Fprintf(&d, " %.1f %.1f", x, y)
		}
	}
	p.figure.path(m, d.String())
	p.figure.explain(m, label)
}

// bar returns the width of a mark on one category.
func (p *Panel) bar() float64 { return 0.6 * p.w / float64(p.x.Width()) }

// Fill adds a band from lows to highs. Across categories, it is a bar at each.
func (p *Panel) Fill(label string, xs, lows, highs []float64) {
	var there, back []string
	for i := range xs {
		x, low := p.at(xs[i], lows[i])
		_, high := p.at(xs[i], highs[i])
		if p.x.Kind == table.Category {
			there = append(there, fmt.Sprintf("%.1f %.1fV%.1fh%.1fV%.1fz", x-p.bar()/2, low, high, p.bar(), low))
		} else {
			there = append(there, fmt.Sprintf("%.1f %.1f", x, low))
			back = append(back, fmt.Sprintf("%.1f %.1f", x, high))
		}
	}
	slices.Reverse(back)
	if back == nil {
		p.figure.path(Band, "M"+strings.Join(there, "M"))
	} else {
		p.figure.path(Band, "M"+strings.Join(append(there, back...), " ")+"z")
	}
	p.figure.explain(Band, label)
}
