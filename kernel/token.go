package kernel

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// Tokens are found without regexp, which would add 0.3 MB to every program that loads a model.
const (
	digits         = "0123456789"
	nameCharacters = digits + "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// firstToken returns the number, name or other character with which text starts.
func firstToken(text string) string {
	_, character := utf8.DecodeRuneInString(text)
	return text[:cmp.Or(numberLength(text), nameLength(text), character)]
}

// nameLength returns that of the name with which text starts, or 0.
func nameLength(text string) int {
	if skipOne(text, digits) != text {
		return 0
	}
	return len(text) - len(strings.TrimLeft(text, nameCharacters))
}

// numberLength returns that of the decimal number with which text starts, or 0.
func numberLength(text string) int {
	rest := strings.TrimLeft(skipOne(text, "+-"), digits)
	rest = strings.TrimLeft(skipOne(rest, "."), digits)
	if !strings.ContainsAny(text[:len(text)-len(rest)], digits) {
		return 0
	}
	if exponent := skipOne(rest, "eE"); exponent != rest {
		unsigned := skipOne(exponent, "+-")
		if after := strings.TrimLeft(unsigned, digits); after != unsigned {
			rest = after
		}
	}
	return len(text) - len(rest)
}

// skipOne returns text without its first byte, if that is in set.
func skipOne(text, set string) string {
	if text != "" && strings.Contains(set, text[:1]) {
		return text[1:]
	}
	return text
}
