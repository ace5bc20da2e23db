// Package format is the container of every saved file: a header, and a
// checksummed body of named sections. docs/format.md describes it.
package format

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
)

// Version is the newest that Read understands. A reader skips the sections that
// it does not know, so it rises only when that would give a wrong model.
const Version = 2

// These sections are all that version 2 added. A file without them is written as version 1.
const LikelihoodSection, EffectsSection = "likelihood", "effects"

const (
	magic      = "\x89KRIGE\r\n"
	headerSize = 24 // the magic, the version, the body's length, and their checksum
)

var order = binary.LittleEndian

// A File is its sections, by name. A missing section is an empty one.
type File map[string][]byte

// SetNumbers sets a section to these numbers, with all their bits.
func (f File) SetNumbers(name string, numbers ...float64) {
	data := make([]byte, 0, 8*len(numbers))
	for _, v := range numbers {
		data = order.AppendUint64(data, math.Float64bits(v))
	}
	f[name] = data
}

// Numbers returns a section's numbers, which may be NaN or infinite, or nil if it
// is empty. There must be count of them, unless count is negative.
func (f File) Numbers(name string, count int) (numbers []float64, err error) {
	data := f[name]
	if len(data)%8 != 0 || count >= 0 && len(data)/8 != count {
		return nil, Damaged("section %q has the wrong length (%d bytes)", name, len(data))
	}
	numbers = slices.Grow(numbers, len(data)/8)
	for ; len(data) > 0; data = data[8:] {
		numbers = append(numbers, math.Float64frombits(order.Uint64(data)))
	}
	return numbers, nil
}

// Damaged returns the error for a file that Write cannot have made.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+format, args...)
}

// Write writes f in one call. Its kind is the name of the call that opens it,
// such as "gpr.Load", and takes the section "kind".
func (f File) Write(w io.Writer, kind string) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	f["kind"] = []byte(kind)
	size := headerSize + 4
	for name, data := range f {
		size += 16 + len(name) + len(data)
	}
	out := make([]byte, headerSize, size)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if len(f[name]) > 0 {
			out = appendField(out, []byte(name))
			out = appendField(out, f[name])
		}
	}
	body := out[headerSize:]
	header := append(out[:0], magic...)
	version := uint32(1)
	if len(f[LikelihoodSection])+len(f[EffectsSection]) > 0 {
		version = Version
	}
	header = order.AppendUint32(header, version)
	header = order.AppendUint64(header, uint64(len(body)))
	seal(header, 0)
	_, err := w.Write(seal(out, headerSize))
	return err
}

func appendField(out, data []byte) []byte {
	return append(order.AppendUint64(out, uint64(len(data))), data...)
}

func cutField(body []byte) (field, rest []byte, ok bool) {
	if len(body) < 8 || order.Uint64(body) > uint64(len(body)-8) {
		return nil, nil, false
	}
	end := 8 + order.Uint64(body)
	return body[8:end:end], body[end:], true
}

// seal appends the checksum of data[from:].
func seal(data []byte, from int) []byte {
	return order.AppendUint32(data, crc32.ChecksumIEEE(data[from:]))
}

func sealed(data []byte) bool {
	end := len(data) - 4
	return crc32.ChecksumIEEE(data[:end]) == order.Uint32(data[end:])
}

// Read reads one file of this kind and of at most limit bytes, and nothing past
// its end. Its memory grows with the bytes that arrive, whatever the file claims.
func Read(r io.Reader, kind string, limit int64) (File, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	limit = min(limit, math.MaxInt/4) // it is held twice, as bytes and as numbers, beside the garbage
	header, err := take(r, headerSize)
	start := min(len(header), len(magic))
	switch {
	case string(header[:start]) != magic[:start]:
		return nil, errors.New("the file is not a krige model, or its start is damaged")
	case err != nil:
		return nil, err
	case !sealed(header):
		return nil, Damaged("its header's checksum is wrong")
	}
	version, size := order.Uint32(header[8:]), order.Uint64(header[12:])
	switch {
	case version == 0:
		return nil, Damaged("its version is 0")
	case version > Version:
		return nil, fmt.Errorf("the file has format version %d, which is newer than this library's %d: update krige", version, Version)
	case size > uint64(limit):
		return nil, &check.MemoryError{Things: "the file's contents", Need: float64(size), Limit: float64(limit), Advice: "nothing over the limit is read, so save a smaller model"}
	}
	body, err := take(r, int64(size)+4)
	if err != nil {
		return nil, err
	}
	if !sealed(body) {
		return nil, Damaged("its checksum is wrong")
	}
	f := File{}
	for body = body[:size]; len(body) > 0; {
		name, rest, _ := cutField(body)
		data, rest, ok := cutField(rest)
		if !ok || f[string(name)] != nil {
			return nil, Damaged("section %.40q is repeated, or runs past the end", name)
		}
		f[string(name)], body = data, rest
	}
	if string(f["kind"]) != kind {
		return nil, fmt.Errorf("the file holds another kind of model: open it with %.40q", f["kind"])
	}
	return f, nil
}

// ReadModel is Read, and also decodes the JSON of the section "model" into settings.
func ReadModel[S any](r io.Reader, kind string, limit int64, settings *S) (File, error) {
	f, err := Read(r, kind, limit)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(f["model"], settings); err != nil {
		return nil, Damaged("its settings: %w", err)
	}
	return f, nil
}

// take reads n bytes, or as many as there are.
func take(r io.Reader, n int64) ([]byte, error) {
	var buffer bytes.Buffer
	_, err := io.CopyN(&buffer, r, n)
	if err == io.EOF {
		err = fmt.Errorf("the file is cut short: %w", io.ErrUnexpectedEOF)
	}
	return buffer.Bytes(), err
}
