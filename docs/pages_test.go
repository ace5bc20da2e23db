// Package docs_test checks the manual: its links resolve, its Go type-checks, and its
// whole programs print what they say.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A page is a Markdown file, split into its prose and its Go blocks.
type page struct {
	path, prose string
	blocks      []block
}

type block struct {
	line int // of the first line of code
	code string
}

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func readPage(t *testing.T, path string) page {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	p := page{path: path, prose: fenced.ReplaceAllString(text, "")}
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		if text[at[2]:at[3]] == "go" {
			p.blocks = append(p.blocks, block{1 + strings.Count(text[:at[4]], "\n"), text[at[4]:at[5]]})
		}
	}
	return p
}

func manual(t *testing.T) (pages []page) {
	t.Helper()
	for _, pattern := range []string{"../*.md", "*.md", "../bench/peers/*.md"} {
		paths, err := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, path))
		}
	}
	return pages
}

var (
	link        = regexp.MustCompile(`\]\(([^):\s]+)\)`) // one with a colon is not relative
	codeSpan    = regexp.MustCompile("`[^`]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors returns the names that GitHub gives to the page's headings.
func (p page) anchors() (names []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			path := p.path
			if file != "" {
				path = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if anchor != "" && !slices.Contains(readPage(t, path).anchors(), anchor) {
				t.Errorf("%s: %s has no heading #%s", p.path, path, anchor)
			}
		}
	}
}
