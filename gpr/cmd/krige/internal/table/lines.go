package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxRecord bounds the memory that a file with no line ends can take.
const maxRecord = 1 << 20

// A record is a line, with any more that a quoted cell in it runs on to.
type record struct {
	line int
	text string
}

var (
	// remark matches comments, code fences and rules. It leaves "#ff0000,3" for reader.read to judge.
	remark    = regexp.MustCompile("^(#$|#[ #]|```|[-+|: ]*(---|===|___)[-=_+|,;:\\s]*$)")
	openQuote = regexp.MustCompile(`(^|[,;|\s])"([^"]|"")*$`)
)

func (r record) isRemark() bool { return remark.MatchString(strings.TrimSpace(r.text)) }

// lines yields a file's records, whichever way its lines end.
type lines struct {
	scanner *bufio.Scanner
	count   int
	drained bool // all that has arrived is used, so the next line may be long in coming
}

func newLines(in io.Reader) *lines {
	l := &lines{scanner: bufio.NewScanner(in)}
	l.scanner.Buffer(make([]byte, maxRecord), maxRecord)
	l.scanner.Split(l.split)
	return l
}

func (l *lines) split(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	l.drained = bytes.IndexByte(data, '\n') == len(data)-1
	return bufio.ScanLines(data, atEOF)
}

func (l *lines) next() (record, error) {
	r := record{line: l.count + 1}
	for l.scanner.Scan() {
		l.count++
		line := strings.TrimPrefix(l.scanner.Text(), "\ufeff")
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return r, fmt.Errorf("line %d is not UTF-8 text: save the file as \"CSV UTF-8\", or convert it with iconv", l.count)
		}
		r.text += line
		isOpen := strings.Count(r.text, `"`)%2 == 1 && !r.isRemark() && (l.count > r.line || openQuote.MatchString(line))
		isRunaway := l.count-r.line > headLines || len(r.text) > maxRecord // and so left for cut to refuse
		if !isOpen || isRunaway {
			return r, nil
		}
		r.text += "\n"
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return r, fmt.Errorf("line %d is over 1 MiB long, so this is not a table", r.line)
	case err != nil || r.text != "":
		return r, err
	}
	return r, io.EOF
}
