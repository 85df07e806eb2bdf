// Package mat reads MATLAB's files of versions 5 to 7.3, the last of which is HDF5, and writes version 7.
package mat

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
)

// MATLAB's level 5 format, which versions 5 to 7 write, is a header and then tagged elements.
const (
	matHeaderBytes = 128
	tagBytes       = 8 // and every element starts at a multiple of it

	miInt8       = 1
	miUint8      = 2
	miInt16      = 3
	miUint16     = 4
	miInt32      = 5
	miUint32     = 6
	miSingle     = 7
	miDouble     = 9
	miInt64      = 12
	miUint64     = 13
	miMatrix     = 14
	miCompressed = 15
	miUTF8       = 16
	miUTF16      = 17
	miUTF32      = 18

	mxCell     = 1
	mxStruct   = 2
	mxChar     = 4
	mxSparse   = 5
	mxDouble   = 6
	mxSingle   = 7
	mxUint8    = 9
	mxInt64    = 14
	mxUint64   = 15
	mxFunction = 16
	mxOpaque   = 17

	logicalFlag = 0x200
	complexFlag = 0x800
)

var matElements = map[uint32]raw.Element{
	miInt8:   {Kind: 'i', Size: 1},
	miUint8:  {Kind: 'u', Size: 1},
	miInt16:  {Kind: 'i', Size: 2},
	miUint16: {Kind: 'u', Size: 2},
	miInt32:  {Kind: 'i', Size: 4},
	miUint32: {Kind: 'u', Size: 4},
	miInt64:  {Kind: 'i', Size: 8},
	miUint64: {Kind: 'u', Size: 8},
	miSingle: {Kind: 'f', Size: 4},
	miDouble: {Kind: 'f', Size: 8},
	miUTF16:  {Kind: 'u', Size: 2},
	miUTF32:  {Kind: 'u', Size: 4},
}

// Read returns the variables of a file.
func Read(file io.ReaderAt, size int64) (entries []raw.Named, err error) {
	header := make([]byte, matHeaderBytes)
	err = raw.ReadFull(io.NewSectionReader(file, 0, size), header)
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
		at += length
		if entry.Name != "" { // the one without a name holds the insides of objects
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// A matReader reads one variable after another.
type matReader struct {
	order binary.ByteOrder
	raw.Budget
	source   io.Reader
	position int64 // in the variable, after any decompression
	end      int64 // the variable can reach no further
}

func (m *matReader) Read(b []byte) (int, error) {
	n, err := m.source.Read(b)
	m.position += int64(n)
	return n, err
}

func (m *matReader) skipTo(position int64) error {
	if position == m.position {
		return nil
	}
	if position < m.position {
		return raw.ErrDamaged
	}
	_, err := io.CopyN(io.Discard, m, position-m.position)
	if errors.Is(err, io.EOF) {
		return raw.ErrShort
	}
	return err
}

// variable reads the element at the start of a section, and returns its length.
func (m *matReader) variable(section *io.SectionReader) (entry raw.Named, length int64, err error) {
	m.source = section
	m.position = 0
	m.end = section.Size()
	kind, n, err := m.tag()
	if err != nil {
		return entry, 0, err
	}
	length = m.position + n
	if length > section.Size() {
		return entry, 0, raw.ErrShort
	}
	m.source = bufio.NewReader(io.NewSectionReader(section, m.position, n))
	m.end = length
	if kind == miCompressed {
		inflated, err := zlib.NewReader(m.source)
		if err != nil {
			return entry, 0, err
		}
		m.source = bufio.NewReader(inflated)
		m.position = 0
		m.end = raw.MaxDeflation * n
		kind, _, err = m.tag()
		if err != nil {
			return entry, 0, err
		}
	}
	if kind != miMatrix {
		return entry, 0, raw.ErrDamaged
	}
	entry, err = m.matrix(0)
	if _, leftOut := entry.Value.(error); err == nil && !leftOut {
		_, err = io.Copy(io.Discard, io.LimitReader(m, 64)) // its end checks the sum
	}
	return entry, length, err
}

// tag returns the type and the length of the next element. Each starts at a multiple of eight bytes, and a short
// one shares those with its tag.
func (m *matReader) tag() (kind uint32, n int64, err error) {
	var padded [12]byte
	padding := -m.position & 7
	if err := raw.ReadFull(m, padded[:padding+4]); err != nil {
		return 0, 0, err
	}
	kind = m.order.Uint32(padded[padding:])
	if kind>>16 != 0 {
		return kind & 0xffff, min(4, int64(kind>>16)), nil
	}
	err = raw.ReadFull(m, padded[:4])
	return kind, int64(m.order.Uint32(padded[:4])), err
}

// data returns the next n bytes.
func (m *matReader) data(n int64) ([]byte, error) {
	if n > m.end-m.position {
		return nil, raw.ErrShort
	}
	if err := m.Take(float64(n)); err != nil {
		return nil, err
	}
	data := make([]byte, n)
	return data, raw.ReadFull(m, data)
}

// element returns the data of the next element.
func (m *matReader) element() ([]byte, error) {
	_, n, err := m.tag()
	if err != nil {
		return nil, err
	}
	return m.data(n)
}

// matrix reads a value of any class, after its tag. Of one that is left out, it may not reach the end.
func (m *matReader) matrix(depth int) (entry raw.Named, err error) {
	var parts [3][]byte
	for i := range parts {
		parts[i], err = m.element()
		if err != nil {
			return entry, err
		}
	}
	if len(parts[0]) < 4 {
		return entry, raw.ErrDamaged
	}
	flags := m.order.Uint32(parts[0])
	sizes := parts[1]
	name := parts[2]
	class := flags & 0xff
	if class == mxOpaque { // it has no sizes, and after its name come its type system and its class
		className, err := m.element()
		what := raw.Unsupported(fmt.Sprintf("an object of the class %.63s", className))
		return raw.Named{Name: string(parts[1]), Value: what}, err
	}
	var shape []int
	for ; len(sizes) >= 4; sizes = sizes[4:] {
		shape = append(shape, int(int32(m.order.Uint32(sizes))))
	}
	entry.Name = string(name)
	switch {
	case depth > maxNesting:
		err = errTooDeep
	case class == mxCell:
		entry.Value, err = m.cells(shape, depth)
	case class == mxStruct:
		entry.Value, err = m.structs(shape, depth)
	case class == mxChar:
		entry.Value, err = m.text(shape)
	case class == mxSparse:
		entry.Value = raw.Unsupported("a sparse matrix")
	case class == mxFunction:
		entry.Value = raw.Unsupported("a function handle")
	case class < mxDouble || class > mxUint64:
		entry.Value = raw.Unsupported("an object")
	case flags&complexFlag != 0:
		entry.Value = raw.Unsupported("complex")
	default:
		entry.Value, err = m.numbers(shape, flags)
	}
	return entry, err
}

// nested reads the value of a cell or a field.
func (m *matReader) nested(depth int) (any, error) {
	kind, n, err := m.tag()
	switch {
	case err != nil:
		return nil, err
	case kind != miMatrix:
		return nil, raw.ErrDamaged
	case n == 0:
		return array.New(array.Double, 0, 0)
	}
	end := m.position + n
	entry, err := m.matrix(depth + 1)
	if _, leftOut := entry.Value.(error); err == nil && leftOut {
		err = m.skipTo(end)
	}
	return entry.Value, err
}

func (m *matReader) cells(shape []int, depth int) (any, error) {
	count, err := countItems(&m.Budget, shape)
	if err != nil {
		return nil, err
	}
	var items []any
	for range count {
		item, err := m.nested(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return matList(items, shape), nil
}

// fieldNames reads the names of a struct's fields, which are padded with zeros to one length.
func (m *matReader) fieldNames() (names []string, err error) {
	word, err := m.element()
	if err != nil {
		return nil, err
	}
	padded, err := m.element()
	if err != nil || len(padded) == 0 {
		return nil, err
	}
	if len(word) < 4 || int32(m.order.Uint32(word)) < 1 {
		return nil, raw.ErrDamaged
	}
	length := int(m.order.Uint32(word))
	if _, err := countItems(&m.Budget, []int{len(padded) / length}); err != nil {
		return nil, err
	}
	taken := map[string]int{}
	for field := range slices.Chunk(padded, length) {
		field, _, _ = bytes.Cut(field, []byte{0})
		name := string(field)
		taken[name]++
		if taken[name] > 1 { // old versions of MATLAB cut long names short; no name of its own has a blank
			name = fmt.Sprintf("%s (%d)", name, taken[name])
		}
		names = append(names, name)
	}
	return names, nil
}

func (m *matReader) structs(shape []int, depth int) (any, error) {
	names, err := m.fieldNames()
	if err != nil {
		return nil, err
	}
	count, err := countItems(&m.Budget, shape)
	if err != nil {
		return nil, err
	}
	if _, err := countItems(&m.Budget, []int{count, len(names)}); err != nil {
		return nil, err
	}
	var elements []any
	for range count {
		fields := make([]raw.Named, len(names))
		for i, name := range names {
			value, err := m.nested(depth)
			if err != nil {
				return nil, err
			}
			fields[i] = raw.Named{Name: name, Value: value}
		}
		elements = append(elements, fields)
	}
	return matStruct(elements, shape), nil
}

// stored reads the n bytes of an element of the given type as an array, with its axes reversed.
func (m *matReader) stored(kind uint32, n int64, shape []int) (*array.Array, error) {
	e, known := matElements[kind]
	if !known {
		return nil, raw.ErrDamaged
	}
	e.BigEndian = m.order == binary.BigEndian
	if err := m.Take(8 * float64(n) / float64(e.Size)); err != nil {
		return nil, err
	}
	end := m.position + n
	a, err := raw.ReadArray(m, e, raw.Reversed(shape), float64(min(n, m.end-m.position)))
	if err != nil {
		return nil, err
	}
	return a, m.skipTo(end)
}

func (m *matReader) numbers(shape []int, flags uint32) (any, error) {
	kind, n, err := m.tag()
	if err != nil {
		return nil, err
	}
	a, err := m.stored(kind, n, shape)
	if errors.Is(err, raw.ErrInexact) {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	if flags&logicalFlag != 0 {
		return matArray(a, "logical")
	}
	return matArray(a, map[uint32]string{mxDouble: "double", mxSingle: "single"}[flags&0xff])
}

func (m *matReader) text(shape []int) (any, error) {
	kind, n, err := m.tag()
	if err != nil || n == 0 {
		return "", err
	}
	if kind != miUTF8 {
		a, err := m.stored(kind, n, shape)
		if err != nil {
			return nil, err
		}
		return matText(&m.Budget, a.Floats(), shape, fromCodes)
	}
	encoded, err := m.data(n)
	if err != nil {
		return nil, err
	}
	// The shape counts bytes if Octave wrote it, characters if scipy did, and units of UTF-16 if MATLAB did.
	count := 1
	for _, size := range shape {
		count *= size
	}
	if count == len(encoded) {
		return matText(&m.Budget, encoded, shape, fromUTF8)
	}
	runes := bytes.Runes(encoded)
	if count == len(runes) {
		return matText(&m.Budget, runes, shape, func(row []rune) string { return string(row) })
	}
	if len(shape) == 2 && shape[0] == 1 {
		return string(runes), nil
	}
	fromUTF16 := func(row []uint16) string { return string(utf16.Decode(row)) }
	return matText(&m.Budget, utf16.Encode(runes), shape, fromUTF16)
}
