package files

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"unicode/utf16"

	"ersatz/builtins/num/array"
)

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
