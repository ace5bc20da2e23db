package kernel

import (
	"fmt"
	"strconv"
	"strings"
)

// Text returns the text form of k, or an error if [ParseWith] could not restore
// k from it: a user's kernel in it is not [Named], or it is past a limit.
func Text(k Kernel) (string, error) {
	n := asNode(k)
	err, users := n.err, map[string]Kernel{}
	n.walk(func(n *node) {
		if n.user != nil && n.name == "" {
			err = fmt.Errorf("%T has no text form: wrap it in kernel.Named", n.user)
		}
		users[n.name] = n.user
	})
	if err != nil {
		return "", fmt.Errorf("kernel: %w", err)
	}
	text := n.String()
	if _, err := ParseWith(text, users); err != nil {
		return "", err
	}
	return text, nil
}

// String returns the text form, with every number at full precision.
func (n *node) String() string {
	var items []string
	for _, part := range n.parts {
		if n.family == productFamily && part.family == sumFamily {
			items = append(items, "("+part.String()+")")
		} else {
			items = append(items, part.String())
		}
	}
	switch {
	case n.family == sumFamily:
		return strings.Join(items, " + ")
	case n.family == productFamily:
		return strings.Join(items, "*")
	case n.family == constantFamily:
		return formatParam(n.args[0][0])
	case n.family == userFamily && n.err != nil:
		return fmt.Sprintf("<%v>", n.err)
	case n.family == userFamily && n.name == "":
		return fmt.Sprintf("<%T>", n.user)
	}
	for i, s := range n.family.slots {
		implied := s.use != optional && s.use != setting && len(n.args[i]) == 1 && n.args[i][0].leftOut()
		if !implied || n.family == userFamily {
			items = append(items, s.format(n.args[i])...)
		}
	}
	return n.label() + "(" + strings.Join(items, ", ") + ")"
}

// format returns the arguments that give the slot these numbers.
func (s slot) format(list []Param) []string {
	items := make([]string, len(list))
	for i, p := range list {
		switch {
		case s.most > 0:
			items[i] = strconv.FormatFloat(p.Value, 'f', -1, 64)
		case s.use == setting:
			items[i] = fmt.Sprint(p.Value)
		default:
			items[i] = formatParam(p)
		}
	}
	switch {
	case len(items) == 0 && s.use == removable:
		return []string{s.name + "=0"}
	case len(items) == 0 || s.positional:
		return items
	case len(items) == 1:
		return []string{s.name + "=" + items[0]}
	}
	return []string{s.name + "=[" + strings.Join(items, ", ") + "]"}
}

func formatParam(p Param) string {
	text := formatGiven(p.Value)
	if p.Signed() {
		text = fmt.Sprint(p.Value)
	}
	if p.bounded() {
		text = fmt.Sprintf("bounded(%s, %s, %s)", text, formatGiven(p.Min), formatGiven(p.Max))
	}
	if p.Fixed {
		text = "fixed(" + text + ")"
	}
	return text
}

func formatGiven(v float64) string {
	if v == 0 {
		return "_"
	}
	return fmt.Sprint(v)
}
