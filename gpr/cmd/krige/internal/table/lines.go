package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const maxLine = 1 << 20

// lines yields a file's lines, whichever way they end. Comments come back
// empty, so that the lines keep their numbers.
type lines struct {
	scanner *bufio.Scanner
	count   int
	quoted  bool   // the last line ended inside a quoted cell
	caption string // the last comment above the first text, which may name the columns
	started bool
}

func newLines(r io.Reader) *lines {
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, 1<<16), maxLine)
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 && data[i] == '\r' && i+1 < len(data) && data[i+1] != '\n' {
			return i + 1, data[:i], nil
		}
		return bufio.ScanLines(data, atEOF)
	})
	return &lines{scanner: s}
}

func (l *lines) next() (string, error) {
	l.count++
	if !l.scanner.Scan() {
		if err := l.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			return "", fmt.Errorf("line %d is over 1 MiB long, so this is not a table", l.count)
		} else if err != nil {
			return "", err
		}
		return "", io.EOF
	}
	line := strings.TrimPrefix(l.scanner.Text(), "\ufeff")
	if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		return "", fmt.Errorf("line %d is not UTF-8 text: save the file as \"CSV UTF-8\", or convert it with iconv", l.count)
	}
	if text := strings.TrimSpace(line); !l.quoted && (text == "" || isComment(text)) {
		if !l.started && strings.HasPrefix(text, "# ") {
			l.caption = text[2:]
		}
		return "", nil
	}
	l.started, l.quoted = true, l.quoted != (strings.Count(line, `"`)%2 == 1)
	return line, nil
}

// isComment leaves lines such as "#N/A,3" and "#ff0000,3" for Reader.Read to judge.
func isComment(text string) bool {
	return text == "#" || strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "##") || strings.HasPrefix(text, "```")
}

// A feed hands encoding/csv the lines of head and then those of rest, if any.
type feed struct {
	head    []string
	rest    *lines
	tidy    func(line string) string
	pending bytes.Buffer
}

func (f *feed) Read(p []byte) (int, error) {
	if f.pending.Len() == 0 {
		var line string
		var err error
		if len(f.head) > 0 {
			line, f.head = f.head[0], f.head[1:]
		} else if f.rest == nil {
			return 0, io.EOF
		} else if line, err = f.rest.next(); err != nil {
			return 0, err
		}
		if f.tidy != nil {
			line = f.tidy(line)
		}
		f.pending.WriteString(line)
		f.pending.WriteByte('\n')
	}
	return f.pending.Read(p)
}
