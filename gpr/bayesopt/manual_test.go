package bayesopt_test

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualOpensWithTheExample(t *testing.T) {
	bodyOf := func(path, function string) string {
		text := strings.ReplaceAll(string(must(os.ReadFile(path))), "\r\n", "\n")
		_, rest, _ := strings.Cut(text, "func "+function+"() {\n")
		body, _, _ := strings.Cut(rest, "\n}\n")
		return body
	}
	got, want := bodyOf("../../docs/bayesopt.md", "main"), bodyOf("example_test.go", "Example")
	if got != want || want == "" {
		t.Errorf("the manual has\n%s\nand the example\n%s", got, want)
	}
}
