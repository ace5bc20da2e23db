package main

import (
	"fmt"
	"os"
	"sync"
	"time"
)

// A progress keeps one line of standard error up to date, if that is a terminal.
// It appears after half a second, so quick work shows nothing.
type progress struct {
	mutex  sync.Mutex
	text   string
	shown  int // letters on the screen
	ticker *time.Ticker
}

func isTerminal(f *os.File) bool {
	info := stat("-", f)
	return info != nil && info.Mode()&os.ModeCharDevice != 0
}

func newProgress() *progress {
	p, start := &progress{ticker: time.NewTicker(time.Second / 2)}, time.Now()
	if isTerminal(os.Stderr) {
		go func() {
			for range p.ticker.C {
				p.mutex.Lock()
				if p.text != "" {
					p.draw(fmt.Sprintf("%s (%v)", p.text, time.Since(start).Round(time.Second)))
				}
				p.mutex.Unlock()
			}
		}()
	}
	return p
}

func (p *progress) draw(line string) {
	fmt.Fprintf(os.Stderr, "\r%*s\r%s", p.shown, "", line)
	p.shown = len(line)
}

// set says what is being done. With "", it clears the line, so that others can print.
func (p *progress) set(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.text = text
	if text == "" && p.shown > 0 {
		p.draw("")
	}
}

// status is the process's one line of progress.
var status = newProgress()

// note tells the user of something that is not a result.
func note(text string) {
	status.set("")
	fmt.Fprintln(os.Stderr, "krige:", text)
}
