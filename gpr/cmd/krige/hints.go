package main

import (
	"errors"
	"flag"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// hintFlags declares the flags that say how to read a table.
func hintFlags(flags *flag.FlagSet) *table.Hints {
	hints := &table.Hints{Dates: table.Settings{}, Missing: table.Settings{}}
	flags.Func("header", "the `line` that names the columns, or none", func(text string) (err error) {
		hints.Header, err = parseHeader(text)
		return err
	})
	flags.Func("rows", "the `lines` that hold the rows: 8 for line 8 onward, or 8-120", func(text string) (err error) {
		hints.First, hints.Last, err = parseRows(text)
		return err
	})
	flags.Func("decimal", "the decimal `mark`: point or comma", func(text string) error {
		hints.Decimal = strings.ToLower(text)
		if hints.Decimal != table.Point && hints.Decimal != table.Comma {
			return errors.New("it must be comma or point")
		}
		return nil
	})
	flags.Func("missing", "a `code` that marks a missing value, as -9999 or COLUMN=-9999, or none if all numbers are real; may be repeated", func(text string) error {
		column, code := cutColumn(text)
		hints.Missing[column] = append(hints.Missing[column], code)
		return nil
	})
	flags.Func("dates", "the `format` of dates: dmy, mdy or ymd; or COLUMN= and then one of those, serial, number or a layout such as %d.%m.%Y; may be repeated", func(text string) error {
		column, format := cutColumn(text)
		if !strings.Contains(format, "%") {
			format = strings.ToLower(format)
		}
		hints.Dates[column] = []string{format}
		switch {
		case !table.IsDateFormat(format):
			return errors.New("it must be an order such as dmy, or else serial, fiscal, week, number, or a layout made of %Y %y %m %b %B %d %j %a %A %H %I %M %S %f %p %z %:z %Z")
		case column == "" && !table.IsOrder(format):
			return errors.New("name its column, as in -dates 'day=" + format + "'")
		}
		return nil
	})
	return hints
}

// cutColumn parts COLUMN=VALUE. With no column, the value is for all.
func cutColumn(text string) (column, value string) {
	i := strings.LastIndex(text, "=")
	return text[:max(0, i)], text[i+1:]
}

func parseHeader(text string) (int, error) {
	if strings.EqualFold(text, "none") {
		return table.NoHeader, nil
	}
	line, err := strconv.Atoi(text)
	if err != nil || line < 1 {
		return 0, errors.New("it must be a line's number, from 1, or none")
	}
	return line, nil
}

// parseRows returns a last line of 0 if there is none.
func parseRows(text string) (first, last int, err error) {
	from, to, _ := strings.Cut(text, "-")
	first, err = strconv.Atoi(from)
	if err == nil && to != "" {
		last, err = strconv.Atoi(to)
	}
	if err != nil || first < 1 || to != "" && last < first {
		return 0, 0, errors.New("it must be the first line, as in 8, or the first and the last, as in 8-120")
	}
	return first, last, nil
}
