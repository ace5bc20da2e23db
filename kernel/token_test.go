package kernel

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestTokensFollowTheirPattern(t *testing.T) {
	pattern := regexp.MustCompile(`^(?s:[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[A-Za-z_]\w*|.?)`)
	pieces := []string{"0", "9", ".", "+", "-", "e", "E", "_", "a", "Z", " ", "(", "\n", "×", "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		text := ""
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		if got, want := firstToken(text), pattern.FindString(text); got != want {
			t.Fatalf("%q starts with %q, not %q", text, want, got)
		}
	}
}
