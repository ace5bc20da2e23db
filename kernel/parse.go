package kernel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The limits of a kernel's text.
const (
	maxTextBytes = 1 << 20
	maxNesting   = 32   // of brackets round kernels
	maxKernels   = 4096 // variances included
)

// Parse is the inverse of every built-in kernel's String method:
//
//	kernel = term {"+" term}
//	term   = factor {"*" factor}
//	factor = param | "(" kernel ")" | name "(" [kernel ","] param "," ... key "=" list "," ... ")"
//	list   = param | "[" param {"," param} "]"
//	param  = value | "bounded(" value "," value "," value ")" | "fixed(" param ")"
//	value  = number | "_"
//
// The text may hold up to 1 MiB and 4096 kernels, nested up to 32 deep. An error
// gives its position in bytes, counted from 1.
func Parse(text string) (Kernel, error) { return ParseWith(text, nil) }

// ParseWith is [Parse] for text that holds users' kernels, written by [Named].
// Each is restored by calling WithParams on the entry of users with its name, which
// hides any built-in of that name.
func ParseWith(text string, users map[string]Kernel) (Kernel, error) {
	if len(text) > maxTextBytes {
		return nil, fmt.Errorf("kernel: the text has %d bytes, over the limit of %d", len(text), maxTextBytes)
	}
	p := parser{text: text, users: users}
	p.advance()
	n := p.sum()
	if p.token != "" {
		p.unexpected(`"+", "*" or the end`)
	}
	if p.err != nil {
		return nil, p.err
	}
	return n, nil
}

// A parser keeps its first error, and from then on sees the end of the text.
type parser struct {
	text           string
	users          map[string]Kernel
	token          string // empty at the end
	start          int    // of token
	depth, kernels int
	err            error
}

func (p *parser) advance() {
	if p.err == nil {
		rest := p.rest()
		p.start, p.token = len(p.text)-len(rest), firstToken(rest)
	}
}

// rest returns the text after the current token.
func (p *parser) rest() string { return strings.TrimLeft(p.text[p.start+len(p.token):], " \t\r\n") }

func (p *parser) fail(position int, err error) {
	if p.err == nil && err != nil {
		p.err, p.token = fmt.Errorf("kernel: position %d: %w", position+1, err), ""
	}
}

func (p *parser) unexpected(want string) {
	if p.token == "" {
		p.fail(p.start, fmt.Errorf("expected %s, but the text ends", want))
	} else {
		p.fail(p.start, fmt.Errorf("expected %s, found %.40q", want, p.token))
	}
}

// accept consumes a word or a symbol. A "+" may have been read as a number's sign.
func (p *parser) accept(token string) bool {
	if p.token != token && !(token == "+" && strings.HasPrefix(p.token, token)) {
		return false
	}
	p.token = token
	p.advance()
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.unexpected(strconv.Quote(token))
	}
}

func (p *parser) sum() *node {
	if p.depth > maxNesting {
		p.fail(p.start, fmt.Errorf("kernels are nested more than %d deep", maxNesting))
	}
	p.depth++
	var terms []Kernel
	for more := true; more; more = p.accept("+") {
		var factors []Kernel
		for more := true; more; more = p.accept("*") {
			factors = append(factors, p.factor())
		}
		terms = append(terms, Product(factors...))
	}
	p.depth--
	return combine(sumFamily, terms)
}

func (p *parser) factor() Kernel {
	if p.accept("(") {
		defer p.expect(")")
		return p.sum()
	}
	if p.kernels++; p.kernels > maxKernels {
		p.fail(p.start, fmt.Errorf("there are more than %d kernels", maxKernels))
	}
	if !isKernelName(p.token) {
		return newNode(constantFamily, nil, []Param{p.param("a kernel or a variance", false)})
	}
	name, start := p.token, p.start
	f := families[name]
	if p.users[name] != nil {
		f = nil
	}
	if f == nil && p.users[name] == nil {
		p.fail(start, fmt.Errorf("unknown kernel %.40q: it is neither supplied by name nor one of %s",
			name, strings.Join(slices.Sorted(maps.Keys(families)), ", ")))
		return nil
	}
	p.advance()
	var n *node
	if parts, args := p.arguments(cmp.Or(f, userFamily), name); f != nil {
		n = newNode(f, parts, args...)
	} else {
		n = restore(name, p.users[name], args[0])
	}
	p.fail(start, n.err)
	return n
}

// isKernelName reports whether token is a name that does not start a parameter.
func isKernelName(token string) bool {
	return token != "" && nameLength(token) == len(token) && token != "_" && token != "fixed" && token != "bounded"
}

func (p *parser) arguments(f *family, name string) (parts []*node, args [][]Param) {
	p.expect("(")
	args = make([][]Param, len(f.slots))
	more := p.token != ")"
	if f.wraps {
		parts = []*node{p.sum()}
		more = p.accept(",")
	}
	for keyed := false; more; more = p.accept(",") {
		if !strings.HasPrefix(p.rest(), "=") {
			if keyed || len(f.slots) == 0 || !f.slots[0].positional {
				p.unexpected("key=value")
				break
			}
			args[0] = append(args[0], p.argument(f.slots[0]))
			continue
		}
		keyed = true
		i := slices.IndexFunc(f.slots, func(s slot) bool { return s.name == p.token })
		switch {
		case i < 0:
			p.fail(p.start, fmt.Errorf("%s has no argument %.40q", name, p.token))
		case args[i] != nil:
			p.fail(p.start, fmt.Errorf("%s has its %s twice", name, p.token))
		default:
			p.advance()
			p.expect("=")
			args[i] = p.list(f.slots[i])
		}
	}
	if !p.accept(")") {
		p.unexpected(`"," or ")"`)
	}
	for i, s := range f.slots {
		if s.use == removable && args[i] == nil {
			args[i] = []Param{{}}
		}
	}
	return parts, args
}

// list never returns nil, which stands for an argument that was not written.
func (p *parser) list(s slot) []Param {
	if v, err := strconv.ParseFloat(p.token, 64); s.use == removable && v == 0 && err == nil {
		p.advance()
		return []Param{}
	}
	bracketed := p.accept("[")
	list := []Param{p.argument(s)}
	if bracketed {
		for p.accept(",") {
			list = append(list, p.argument(s))
		}
		p.expect("]")
	}
	return list
}

func (p *parser) argument(s slot) Param {
	if s.use == setting {
		return Param{Value: p.number("a number")}
	}
	return p.param("a number", s.signed)
}

func (p *parser) param(want string, signed bool) (param Param) {
	start := p.start
	if signed {
		param.Min = -largestParam
	}
	if param.Fixed = p.accept("fixed"); param.Fixed {
		p.expect("(")
		defer p.expect(")")
		want = "a number"
	}
	if !signed && p.accept("bounded") {
		p.expect("(")
		param.Value = p.value("a number", false)
		p.expect(",")
		param.Min = p.value("a lower bound", false)
		p.expect(",")
		param.Max = p.value("an upper bound", false)
		p.expect(")")
	} else {
		param.Value = p.value(want, signed)
	}
	p.fail(start, param.check())
	return param
}

func (p *parser) value(want string, signed bool) float64 {
	if p.accept("_") {
		return 0
	}
	start := p.start
	v := p.number(want)
	if v <= 0 && !signed {
		p.fail(start, fmt.Errorf("%v is not positive; write _ to leave a number out", v))
	}
	return v
}

func (p *parser) number(want string) float64 {
	v, err := strconv.ParseFloat(p.token, 64)
	if err != nil || isKernelName(p.token) { // ParseFloat reads the names inf and nan
		if len(p.token) > 1 {
			want += " (numbers must be finite)"
		}
		p.unexpected(want)
	}
	p.advance()
	return v
}
