package files

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ersatz/builtins/num/array"
)

// A safetensors file is the length of a JSON header, the header, and the arrays end to end.

const metadataKey = "__metadata__"

type tensor struct {
	DType   string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

var tensorElements = map[string]element{
	"BOOL": {kind: 'b', size: 1}, "BF16": {kind: bfloat, size: 2},
	"F16": {kind: 'f', size: 2}, "F32": {kind: 'f', size: 4}, "F64": {kind: 'f', size: 8},
	"I8": {kind: 'i', size: 1}, "I16": {kind: 'i', size: 2}, "I32": {kind: 'i', size: 4}, "I64": {kind: 'i', size: 8},
	"U8": {kind: 'u', size: 1}, "U16": {kind: 'u', size: 2}, "U32": {kind: 'u', size: 4}, "U64": {kind: 'u', size: 8},
}

// read returns the array in the tensor's data, or as the value an error that says why it is left out.
func (t tensor) read(data *io.SectionReader) (any, error) {
	e, known := tensorElements[t.DType]
	if !known {
		return unsupported(fmt.Sprintf("of the type %.20q", t.DType)), nil
	}
	a, err := readArray(data, e, t.Shape, float64(data.Size()))
	switch {
	case errors.Is(err, errInexact):
		return err, nil
	case err != nil:
		return nil, err
	case int64(a.Size()*e.size) != data.Size():
		return nil, fmt.Errorf("%w: %d bytes do not suit the shape %s", errDamaged, data.Size(), array.ShapeString(t.Shape))
	}
	return a, nil
}

func readTensors(file io.ReaderAt, size int64) (entries []Named, metadata map[string]string, err error) {
	const longestHeader = 100_000_000 // the format's own limit
	r := io.NewSectionReader(file, 0, size)
	word := make([]byte, 8)
	if err := readFull(r, word); err != nil {
		return nil, nil, err
	}
	length := binary.LittleEndian.Uint64(word)
	if length > uint64(min(size-8, longestHeader)) {
		return nil, nil, fmt.Errorf("%w, or is not safetensors: it claims a header of %d bytes", errShort, length)
	}
	var header map[string]json.RawMessage
	if err = json.NewDecoder(io.LimitReader(r, int64(length))).Decode(&header); err == nil && header[metadataKey] != nil {
		err = json.Unmarshal(header[metadataKey], &metadata)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("its header is damaged: %w", err)
	}
	delete(header, metadataKey)
	_, isModel := metadata[FormatKey]
	start := 8 + int64(length)
	left := size - start
	offsets := map[string][]int64{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var t tensor
		var value any
		err := json.Unmarshal(header[name], &t)
		lo, hi := t.Offsets[0], t.Offsets[1]
		if left -= hi - lo; err == nil && (lo < 0 || lo > hi || hi > size-start || left < 0) {
			err = errShort
		}
		if err == nil {
			value, err = t.read(io.NewSectionReader(file, start+lo, hi-lo))
		}
		if what, leftOut := value.(error); leftOut && isModel { // a model needs all its arrays
			err = fmt.Errorf("it is %w", what)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("in the array %q: %w", name, err)
		}
		entries = append(entries, Named{name, value})
		offsets[name] = t.Offsets[:]
	}
	if isModel { // in the order of the data, so that writing them again gives the same bytes
		slices.SortStableFunc(entries, func(a, b Named) int { return slices.Compare(offsets[a.Name], offsets[b.Name]) })
	}
	return entries, metadata, nil
}

func writeTensors(w io.Writer, entries []Named, metadata map[string]string) error {
	header := map[string]any{}
	end := int64(0)
	for _, entry := range entries {
		a, ok := entry.Value.(*array.Array)
		if !ok || entry.Name == metadataKey {
			return errors.New("this format holds only arrays, and none named " + metadataKey)
		}
		name := map[array.DType]string{array.Bool: "BOOL", array.Int: "I64", array.Single: "F32", array.Double: "F64"}[a.DType]
		start := end
		end += int64(a.Size() * elementOf(a.DType).size)
		header[entry.Name] = tensor{name, append([]int{}, a.Shape...), [2]int64{start, end}}
	}
	if metadata != nil {
		header[metadataKey] = metadata
	}
	text, err := json.Marshal(header)
	if text = append(text, strings.Repeat(" ", -len(text)&7)...); err == nil {
		_, err = w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...))
	}
	for i := 0; err == nil && i < len(entries); i++ {
		err = writeArray(w, entries[i].Value.(*array.Array))
	}
	return err
}

// FormatKey is in the metadata of a file whose tensors make up something of ours, and gives its format.
const FormatKey = "ersatz_format"

// Tensors are the contents of such a file.
type Tensors struct {
	Entries  []Named
	Metadata map[string]string
}

// Write writes them in the safetensors format.
func (t *Tensors) Write(w io.Writer) error { return writeTensors(w, t.Entries, t.Metadata) }

// readSafetensors returns *Tensors, or the arrays alone of any other file.
func readSafetensors(file io.ReaderAt, size int64) (any, error) {
	entries, metadata, err := readTensors(file, size)
	if _, ours := metadata[FormatKey]; ours && err == nil {
		return &Tensors{entries, metadata}, nil
	}
	return entries, err
}
