package files

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"unicode/utf16"

	"ersatz/builtins/num/array"
)

// MATLAB's level 5 format, which versions 5 to 7 write, is a header and then tagged elements.
const (
	matHeaderBytes = 128

	miInt8       = 1
	miInt32      = 5
	miUint32     = 6
	miMatrix     = 14
	miCompressed = 15
	miUTF8       = 16
	miUTF16      = 17

	mxChar   = 4
	mxDouble = 6
	mxSingle = 7
	mxUint8  = 9
	mxInt64  = 14

	logicalFlag = 0x200
	complexFlag = 0x800
)

var matElements = map[uint32]element{
	1: {kind: 'i', size: 1}, 2: {kind: 'u', size: 1}, 3: {kind: 'i', size: 2}, 4: {kind: 'u', size: 2}, 5: {kind: 'i', size: 4}, 6: {kind: 'u', size: 4},
	7: {kind: 'f', size: 4}, 9: {kind: 'f', size: 8}, 12: {kind: 'i', size: 8}, 13: {kind: 'u', size: 8}, miUTF16: {kind: 'u', size: 2}, 18: {kind: 'u', size: 4},
}

func unsupported(what string) error {
	return fmt.Errorf("%s, and only real arrays and strings are supported", what)
}

func readMAT(file io.ReaderAt, size int64) (entries []Named, err error) {
	header := make([]byte, matHeaderBytes)
	err = readFull(io.NewSectionReader(file, 0, size), header)
	m := &matReader{order: binary.LittleEndian}
	switch version := string(header[124:]); {
	case header[0] == '#':
		return nil, errors.New("it is in Octave's text format; write it with save -v7")
	case err != nil:
		return nil, err
	case version == "\x00\x02IM":
		return readHDF5(file, size)
	case version == "\x01\x00MI":
		m.order = binary.BigEndian
	case version != "\x00\x01IM":
		return nil, errors.New("it is not a MAT file of version 5 to 7.3")
	}
	for at := int64(matHeaderBytes); at < size; {
		entry, length, err := m.variable(io.NewSectionReader(file, at, size-at))
		if err != nil {
			return nil, fmt.Errorf("in the variable %q at byte %d: %w", entry.Name, at, err)
		}
		if at += length; entry.Name != "" {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

type matReader struct {
	order binary.ByteOrder
	budget
	r         io.Reader
	available float64
}

// variable reads the element at the start of a section, and returns its length.
func (m *matReader) variable(section *io.SectionReader) (entry Named, length int64, err error) {
	m.r = section
	kind, n, _, err := m.tag()
	if length = 8 + int64(n); err == nil && length > section.Size() {
		err = errShort
	}
	if m.r, m.available = bufio.NewReader(io.NewSectionReader(section, 8, int64(n))), float64(n); err == nil && kind == miCompressed {
		if m.r, err = zlib.NewReader(m.r); err == nil {
			kind, n, _, err = m.tag()
			m.available = min(float64(n), deflation*m.available)
		}
	}
	if err == nil && kind != miMatrix {
		err = errors.New("the file is damaged")
	}
	if err == nil {
		entry, err = m.matrix()
	}
	if _, skipped := entry.Value.(error); err == nil && !skipped {
		_, err = io.Copy(io.Discard, io.LimitReader(m.r, 64)) // its end checks the sum
	}
	return entry, length, err
}

// tag returns the type and the length of the next element, and how many bytes it takes with padding. A
// short element shares eight bytes with its tag.
func (m *matReader) tag() (kind uint32, n, padded int, err error) {
	word := make([]byte, 4)
	err = readFull(m.r, word)
	if kind = m.order.Uint32(word); err != nil || kind>>16 != 0 {
		return kind & 0xffff, min(4, int(kind>>16)), 4, err
	}
	err = readFull(m.r, word)
	n = int(m.order.Uint32(word))
	return kind, n, (n + 7) &^ 7, err
}

// small returns the data of an element of a matrix's header.
func (m *matReader) small() ([]byte, error) {
	_, n, padded, err := m.tag()
	if err != nil || n > 4096 {
		return nil, errors.Join(err, errors.New("the file is damaged"))
	}
	data := make([]byte, padded)
	return data[:n], readFull(m.r, data)
}

func (m *matReader) matrix() (entry Named, err error) {
	var parts [3][]byte // flags, sizes and name
	for i := range parts {
		if parts[i], err = m.small(); err != nil || len(parts[0]) < 4 {
			return entry, errors.Join(err, errors.New("its header is damaged"))
		}
	}
	flags, shape := m.order.Uint32(parts[0]), []int{}
	class := flags & 0xff
	if entry.Name = string(parts[2]); class == 17 { // an object has its name in place of sizes
		entry.Name = string(parts[1])
	}
	if what := map[uint32]string{1: "a cell array", 2: "a struct", 5: "a sparse matrix"}[class]; what != "" {
		return Named{entry.Name, unsupported(what)}, nil
	} else if class < mxChar || class > 15 || flags&complexFlag != 0 {
		return Named{entry.Name, unsupported("complex, or an object")}, nil
	}
	for sizes := parts[1]; len(sizes) >= 4; sizes = sizes[4:] {
		shape = append(shape, int(int32(m.order.Uint32(sizes))))
	}
	kind, n, _, err := m.tag()
	e := matElements[kind]
	if kind == miUTF8 {
		e, shape = matElements[2], []int{1, n}
	}
	e.bigEndian = m.order == binary.BigEndian
	if err == nil {
		err = m.take(8 * float64(n) / float64(max(e.size, 1)))
	}
	if err != nil {
		return entry, err
	}
	a, err := readArray(m.r, e, reversed(shape), min(float64(n), m.available))
	if err != nil {
		return entry, err
	}
	name := map[uint32]string{mxChar: "char", mxDouble: "double", mxSingle: "single"}[class]
	if flags&logicalFlag != 0 {
		name = "logical"
	}
	if entry.Value, err = matValue(a, name); kind == miUTF8 && err == nil {
		text := make([]byte, n)
		for i, b := range a.Floats() {
			text[i] = byte(b)
		}
		entry.Value = strings.ToValidUTF8(string(text), "\uFFFD")
	}
	return entry, err
}

// matValue converts an array, as it is stored with its axes reversed, to its MATLAB class.
func matValue(a *array.Array, class string) (any, error) {
	dtype, known := map[string]array.DType{"double": array.Double, "single": array.Single, "logical": array.Bool}[class]
	switch a = a.Transpose(); {
	case class == "char" && a.Axes() > 0 && a.Shape[0] > 1:
		return unsupported("a matrix of characters"), nil
	case class == "char":
		units := make([]uint16, a.Size())
		for i, x := range a.Floats() {
			units[i] = uint16(x)
		}
		return string(utf16.Decode(units)), nil
	case known && dtype != a.DType:
		return a.As(dtype)
	}
	return a.Copy(), nil
}

var matName = regexp.MustCompile(`^[A-Za-z]\w{0,62}$`)

// writeMAT writes version 7. A vector becomes a column.
func writeMAT(w io.Writer, entries []Named) error {
	if _, err := fmt.Fprintf(w, "%-116s\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01IM", "MATLAB 5.0 MAT-file, written by Ersatz"); err != nil {
		return err
	}
	for _, entry := range entries {
		if !matName.MatchString(entry.Name) {
			return fmt.Errorf("%q is not a name that MATLAB allows: a letter, and then up to 62 letters, digits and underscores", entry.Name)
		}
		matrix, err := matMatrix(entry)
		if err != nil {
			return err
		}
		var packed bytes.Buffer
		z, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // neither it nor writing to memory can fail
		_, _ = z.Write(matElement(nil, miMatrix, matrix))
		_ = z.Close()
		if _, err := w.Write(matElement(nil, miCompressed, packed.Bytes())[:8+packed.Len()]); err != nil {
			return err
		}
	}
	return nil
}

func matElement(out []byte, kind uint32, data []byte) []byte {
	out = append(append(out, words(kind, uint32(len(data)))...), data...)
	return append(out, make([]byte, -len(data)&7)...)
}

func words[T int | uint32](values ...T) (out []byte) {
	for _, x := range values {
		out = binary.LittleEndian.AppendUint32(out, uint32(x))
	}
	return out
}

func matMatrix(entry Named) ([]byte, error) {
	var data bytes.Buffer
	var err error
	flags, kind, shape := uint32(mxChar), uint32(miUTF16), []int{}
	if a, ok := entry.Value.(*array.Array); ok {
		if a.Size() > math.MaxInt32/9 {
			return nil, fmt.Errorf("%q is too large for MAT version 7, which holds 2 GiB in a variable; use .npy", entry.Name)
		}
		flags = map[array.DType]uint32{array.Bool: mxUint8 | logicalFlag, array.Int: mxInt64, array.Single: mxSingle, array.Double: mxDouble}[a.DType]
		kind = map[array.DType]uint32{array.Bool: 2, array.Int: 12, array.Single: 7, array.Double: 9}[a.DType]
		shape, err = append(append(shape, a.Shape...), 1, 1)[:max(2, a.Axes())], writeArray(&data, a.Transpose())
	} else {
		units := utf16.Encode([]rune(entry.Value.(string)))
		shape, err = []int{1, len(units)}, binary.Write(&data, binary.LittleEndian, units)
	}
	out := matElement(matElement(nil, miUint32, words(flags, 0)), miInt32, words(shape...))
	return matElement(matElement(out, miInt8, []byte(entry.Name)), kind, data.Bytes()), err
}
