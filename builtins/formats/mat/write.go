package mat

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf16"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/lazy"
	"ersatz/builtins/num/array"
)

var matName = lazy.Regexp(`^[A-Za-z]\w{0,62}$`)

// Write writes version 7. A vector becomes a column.
func Write(w io.Writer, entries []raw.Named) error {
	// The header is a description, the offset of the data of objects, the version and the byte order.
	const description = "MATLAB 5.0 MAT-file, written by Ersatz"
	if _, err := fmt.Fprintf(w, "%-116s\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01IM", description); err != nil {
		return err
	}
	for _, entry := range entries {
		if !matName().MatchString(entry.Name) {
			return fmt.Errorf("%q is not a name that MATLAB allows: "+
				"a letter, and then up to 62 letters, digits and underscores", entry.Name)
		}
		matrix, err := matMatrix(entry)
		if err != nil {
			return err
		}
		var packed bytes.Buffer
		z, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // neither it nor writing to memory can fail
		_, _ = z.Write(matElement(nil, miMatrix, matrix))
		_ = z.Close()
		if _, err := w.Write(matElement(nil, miCompressed, packed.Bytes())[:tagBytes+packed.Len()]); err != nil {
			return err
		}
	}
	return nil
}

func matElement(out []byte, kind uint32, data []byte) []byte {
	out = append(out, words(kind, uint32(len(data)))...)
	out = append(out, data...)
	return append(out, make([]byte, raw.Padding(len(data), tagBytes))...)
}

func words[T int | uint32](values ...T) (out []byte) {
	for _, x := range values {
		out = binary.LittleEndian.AppendUint32(out, uint32(x))
	}
	return out
}

// A storage is the class and flags of a matrix, and the type of the element that holds its data.
type storage struct{ flags, kind uint32 }

var storages = map[array.DType]storage{
	array.Bool:   {mxUint8 | logicalFlag, miUint8},
	array.Int:    {mxInt64, miInt64},
	array.Single: {mxSingle, miSingle},
	array.Double: {mxDouble, miDouble},
}

// maxElements keeps a variable under 2 GiB, at 8 bytes an element and with room for data that do not compress.
const maxElements = math.MaxInt32 / 9

func matMatrix(entry raw.Named) ([]byte, error) {
	var data bytes.Buffer
	a, isArray := entry.Value.(*array.Array)
	if !isArray {
		units := utf16.Encode([]rune(entry.Value.(string)))
		err := binary.Write(&data, binary.LittleEndian, units)
		return storage{mxChar, miUTF16}.matrix(entry.Name, []int{1, len(units)}, data.Bytes()), err
	}
	if a.Size() > maxElements {
		return nil, fmt.Errorf("%q is too large for MAT version 7, which holds 2 GiB in a variable; use .npy",
			entry.Name)
	}
	shape := slices.Clone(a.Shape)
	for len(shape) < 2 {
		shape = append(shape, 1)
	}
	err := raw.WriteArray(&data, a.Transpose())
	return storages[a.DType].matrix(entry.Name, shape, data.Bytes()), err
}

func (s storage) matrix(name string, shape []int, data []byte) []byte {
	out := matElement(nil, miUint32, words(s.flags, 0))
	out = matElement(out, miInt32, words(shape...))
	out = matElement(out, miInt8, []byte(name))
	return matElement(out, s.kind, data)
}
