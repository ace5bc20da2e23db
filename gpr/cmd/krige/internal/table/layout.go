package table

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// strftime turns a layout as R and Python write it into package time's.
var strftime = strings.NewReplacer("%Y", "2006", "%y", "06", "%m", "01", "%b", "Jan", "%B", "January",
	"%d", "02", "%j", "002", "%a", "Mon", "%A", "Monday", "%H", "15", "%I", "3", "%M", "04", "%S", "05",
	"%f", "999999", "%p", "PM", "%z", "Z0700", "%:z", "Z07:00", "%Z", "MST")

// ordersOf gives the orders that a date's fields allow. In a key, y is four digits,
// m is a month's name or a quarter, and n is any other number.
var ordersOf = map[string][]string{
	"":    {""}, // a time of day alone
	"ynn": {"ymd"}, "ymn": {"ymd"}, "nmy": {"dmy"}, "mny": {"mdy"}, "mnn": {"mdy"},
	"yn": {"ym"}, "ym": {"ym"}, "ny": {"my"}, "my": {"my"},
	"nny": {"dmy", "mdy"}, "nnn": {"dmy", "mdy", "ymd"}, "nmn": {"dmy", "ymd"}, "mn": {"my", "md"}, "nm": {"dm", "ym"},
}

// These are the layouts of each field. Padded ones come first, so that the first
// to match also writes dates the same way.
var (
	weekdays     = []string{"Mon", "Monday"}
	monthNames   = []string{"Jan", "January", "Q1", "M01"}
	fieldLayouts = map[byte][]string{'y': {"2006", "06"}, 'm': append([]string{"01", "1"}, monthNames...), 'd': {"02", "2"}}
	clocks       = []string{"15:04:05.000", "15:04:05.999999999", "15:04", "3:04:05 PM", "3:04 PM", "3:04PM", "3:04:05 pm", "3:04 pm", "3:04pm"}
	zones        = []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 UTC"}
)

var (
	dateAndClock = regexp.MustCompile(`^(.*?)(?:(^|T|,? +)(\d\d?:\d\d.*))?$`)
	dateField    = regexp.MustCompile(`[QM]?\d+|[A-Za-z]+`)
	loneDigit    = regexp.MustCompile(`\b\d\b`)
	unpad        = strings.NewReplacer("01", "1", "02", "2")
	// dateText wants a word, or else punctuation between numbers, since "1 10 12" may be three cells.
	dateText = regexp.MustCompile(`^(\d+([-/._年月]\d+)+[.月日]?|([-/., \d]*[A-Za-z]+)+[-/., \d]*)?$`)
)

// findLayout returns package time's layout for a cell, or "". Order decides only
// where the cell's spelling does not.
func findLayout(cell, order string) string {
	parts := dateAndClock.FindStringSubmatch(cell)
	if parts == nil || !dateText.MatchString(parts[1]) {
		return ""
	}
	date, between, clock := parts[1], parts[2], parts[3]
	allowed := ordersOf[fieldKinds(date)]
	if len(allowed) == 1 {
		order = allowed[0]
	}
	if !slices.Contains(allowed, order) {
		return ""
	}
	layout := dateField.ReplaceAllStringFunc(date, func(field string) string {
		layouts := weekdays
		if firstLayout(weekdays, field) == "" {
			layouts, order = fieldLayouts[order[0]], order[1:]
		}
		return firstLayout(layouts, field)
	})
	if loneDigit.MatchString(date) {
		layout = unpad.Replace(layout)
	}
	return layout + between + clockLayout(clock)
}

// fieldKinds returns the key of a date in ordersOf.
func fieldKinds(date string) (kinds string) {
	for _, field := range dateField.FindAllString(date, -1) {
		switch {
		case firstLayout(monthNames, field) != "":
			kinds += "m"
		case firstLayout([]string{"2006"}, field) != "":
			kinds += "y"
		case firstLayout(weekdays, field) == "":
			kinds += "n"
		}
	}
	return kinds
}

func clockLayout(text string) string {
	if text == "" {
		return ""
	}
	var layouts []string
	for _, clock := range clocks {
		for _, zone := range zones {
			layouts = append(layouts, clock+zone)
		}
	}
	return firstLayout(layouts, text)
}

// firstLayout returns the first that reads the text, or "".
func firstLayout(layouts []string, text string) string {
	for _, layout := range layouts {
		if _, err := time.Parse(layout, text); err == nil {
			return layout
		}
	}
	return ""
}
