// Package safetensors reads and writes files that are the length of a JSON header, the header, and arrays end to end.
package safetensors

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
)

const (
	metadataKey   = "__metadata__"
	lengthBytes   = 8           // of the header's length; the header is padded to a multiple of it
	longestHeader = 100_000_000 // the format's own limit
)

// A File is arrays, and text about them.
type File struct {
	Entries  []raw.Named
	Metadata map[string]string
}

type tensor struct {
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

var tensorElements = map[string]raw.Element{
	"BOOL": {Kind: 'b', Size: 1},
	"BF16": {Kind: raw.Bfloat, Size: 2},
	"F16":  {Kind: 'f', Size: 2},
	"F32":  {Kind: 'f', Size: 4},
	"F64":  {Kind: 'f', Size: 8},
	"I8":   {Kind: 'i', Size: 1},
	"I16":  {Kind: 'i', Size: 2},
	"I32":  {Kind: 'i', Size: 4},
	"I64":  {Kind: 'i', Size: 8},
	"U8":   {Kind: 'u', Size: 1},
	"U16":  {Kind: 'u', Size: 2},
	"U32":  {Kind: 'u', Size: 4},
	"U64":  {Kind: 'u', Size: 8},
}

// read returns the array in the tensor's data, or as the value an error that says why it is left out.
func (t tensor) read(data *io.SectionReader) (any, error) {
	e, known := tensorElements[t.DType]
	if !known {
		return raw.Unsupported(fmt.Sprintf("of the type %.20q", t.DType)), nil
	}
	a, err := raw.ReadArray(data, e, t.Shape, float64(data.Size()))
	switch {
	case errors.Is(err, raw.ErrInexact):
		return err, nil
	case err != nil:
		return nil, err
	case int64(a.Size()*e.Size) != data.Size():
		return nil, fmt.Errorf("%w: %d bytes do not suit the shape %s",
			raw.ErrDamaged, data.Size(), array.ShapeString(t.Shape))
	}
	return a, nil
}

// readHeader returns the header, and the position at which the data start.
func readHeader(file io.ReaderAt, size int64) (header map[string]json.RawMessage, start int64, err error) {
	r := io.NewSectionReader(file, 0, size)
	word := make([]byte, lengthBytes)
	if err := raw.ReadFull(r, word); err != nil {
		return nil, 0, err
	}
	length := binary.LittleEndian.Uint64(word)
	if length > uint64(min(size-lengthBytes, longestHeader)) {
		return nil, 0, fmt.Errorf("%w, or is not safetensors: it claims a header of %d bytes", raw.ErrShort, length)
	}
	if err := json.NewDecoder(io.LimitReader(r, int64(length))).Decode(&header); err != nil {
		return nil, 0, fmt.Errorf("its header is damaged: %w", err)
	}
	return header, lengthBytes + int64(length), nil
}

// Read returns a file's contents. The entries are in the order of their data, so that writing them again gives the
// same bytes.
func Read(file io.ReaderAt, size int64) (*File, error) {
	header, start, err := readHeader(file, size)
	if err != nil {
		return nil, err
	}
	f := &File{}
	if text := header[metadataKey]; text != nil {
		if err := json.Unmarshal(text, &f.Metadata); err != nil {
			return nil, fmt.Errorf("its header is damaged: %w", err)
		}
	}
	delete(header, metadataKey)
	unclaimed := size - start // so that tensors which overlap cannot take more memory than the file has bytes
	offsets := map[string][]int64{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var t tensor
		var value any
		err := json.Unmarshal(header[name], &t)
		lo, hi := t.Offsets[0], t.Offsets[1]
		unclaimed -= hi - lo
		if err == nil && (lo < 0 || lo > hi || hi > size-start || unclaimed < 0) {
			err = raw.ErrShort
		}
		if err == nil {
			value, err = t.read(io.NewSectionReader(file, start+lo, hi-lo))
		}
		if err != nil {
			return nil, fmt.Errorf("in the array %q: %w", name, err)
		}
		f.Entries = append(f.Entries, raw.Named{Name: name, Value: value})
		offsets[name] = t.Offsets[:]
	}
	slices.SortStableFunc(f.Entries, func(a, b raw.Named) int {
		return slices.Compare(offsets[a.Name], offsets[b.Name])
	})
	return f, nil
}

var typeNames = map[array.DType]string{array.Bool: "BOOL", array.Int: "I64", array.Single: "F32", array.Double: "F64"}

func (f *File) header() ([]byte, error) {
	header := map[string]any{}
	var end int64
	for _, entry := range f.Entries {
		a, ok := entry.Value.(*array.Array)
		if !ok || entry.Name == metadataKey {
			return nil, errors.New("this format holds only arrays, and none named " + metadataKey)
		}
		start := end
		end += int64(a.Size() * raw.ElementOf(a.DType).Size)
		shape := append([]int{}, a.Shape...) // never null
		header[entry.Name] = tensor{typeNames[a.DType], shape, [2]int64{start, end}}
	}
	if f.Metadata != nil {
		header[metadataKey] = f.Metadata
	}
	text, err := json.Marshal(header)
	return append(text, strings.Repeat(" ", raw.Padding(len(text), lengthBytes))...), err
}

// Write writes the file, with the arrays in the order of the entries.
func (f *File) Write(w io.Writer) error {
	header, err := f.header()
	if err != nil {
		return err
	}
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(header)))
	if _, err := w.Write(append(length, header...)); err != nil {
		return err
	}
	for _, entry := range f.Entries {
		if err := raw.WriteArray(w, entry.Value.(*array.Array)); err != nil {
			return err
		}
	}
	return nil
}
