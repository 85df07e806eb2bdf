package files

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unsafe"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
)

// A Named is an entry of a file that holds several. Its value is an *array.Array, a string, a []string, a []Named
// for a struct, or a []any of such values. One that cannot be read is an error, which says what it is.
type Named struct {
	Name  string
	Value any
}

// An element is a way to store a number: a kind of numpy's (b, i, u or f) or bfloat, and a size in bytes.
type element struct {
	kind      byte
	size      int
	bigEndian bool
}

// bfloat is the kind of bfloat16, which is the upper half of a single.
const bfloat = 'B'

func elementOf(t array.DType) element {
	return map[array.DType]element{array.Bool: {kind: 'b', size: 1}, array.Int: {kind: 'i', size: 8}, array.Single: {kind: 'f', size: 4}, array.Double: {kind: 'f', size: 8}}[t]
}

func (e element) dtype() array.DType {
	switch {
	case e.kind == 'b':
		return array.Bool
	case e.kind == 'i' || e.kind == 'u':
		return array.Int
	case e.size < 8:
		return array.Single
	}
	return array.Double
}

func (e element) known() bool {
	switch e.kind {
	case 'b':
		return e.size == 1
	case bfloat:
		return e.size == 2
	case 'f':
		return slices.Contains([]int{2, 4, 8}, e.size)
	case 'i', 'u':
		return slices.Contains([]int{1, 2, 4, 8}, e.size)
	}
	return false
}

var (
	errShort   = errors.New("the file is cut short")
	errDamaged = errors.New("the file is damaged")

	// errInexact leaves out an array of a file that holds several.
	errInexact = errors.New("an array with a whole number beyond 2**53, which cannot be held exactly")
)

// unsupported is the value of an entry that is left out.
func unsupported(what string) error { return fmt.Errorf("%s, which is not supported", what) }

// deflation is the most that DEFLATE can shrink data by.
const deflation = 1032

// checkClaim returns the bytes that an array takes in a file, or an error if that is more than there can be.
func (e element) checkClaim(shape []int, available float64) (int, error) {
	if !e.known() {
		return 0, fmt.Errorf("numbers of kind %c and %d bytes are not supported", e.kind, e.size)
	}
	bytes := float64(e.size)
	for _, n := range shape {
		bytes *= float64(n)
	}
	if bytes > available {
		return 0, fmt.Errorf("%w, or damaged: it claims an array of shape %s", errShort, array.ShapeString(shape))
	}
	return int(bytes), array.CheckShape(e.dtype(), shape)
}

func bytesOf[T float32 | float64](x []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(x[0])))
}

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

func readFull(r io.Reader, b []byte) error {
	_, err := io.ReadFull(r, b)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errShort
	}
	return err
}

// readArray reads elements in row-major order, from at most so many bytes.
func readArray(r io.Reader, e element, shape []int, available float64) (*array.Array, error) {
	bytes, err := e.checkClaim(shape, available)
	if err != nil {
		return nil, err
	}
	a, err := array.Unset(e.dtype(), shape...)
	switch direct := e.kind == 'f' && e.bigEndian != littleEndian; {
	case err != nil:
		return nil, err
	case direct && e.size == 8:
		return a, readFull(r, bytesOf(a.Floats()))
	case direct && e.size == 4:
		return a, readFull(r, bytesOf(a.Singles()))
	}
	values, buffer := a.Floats(), make([]byte, min(bytes, 1<<16))
	for block := range slices.Chunk(values, 1<<16/e.size) {
		if err := readFull(r, buffer[:len(block)*e.size]); err != nil {
			return nil, err
		}
		for i := range block {
			var exact bool
			if block[i], exact = e.decode(buffer[i*e.size:][:e.size]); !exact {
				return nil, fmt.Errorf("%w (near %g)", errInexact, block[i])
			}
		}
	}
	if e.dtype() == array.Single {
		return array.Of(array.Double, values, shape...).As(array.Single)
	}
	return a, nil
}

func (e element) decode(b []byte) (x float64, exact bool) {
	var word [8]byte
	if copy(word[:], b); e.bigEndian {
		slices.Reverse(word[:e.size])
	}
	bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*e.size
	switch whole := int64(bits<<unused) >> unused; {
	case e.kind == 'b':
		return float64(min(bits, 1)), true
	case e.kind == 'u':
		return float64(bits), bits <= 1<<53
	case e.kind == 'i':
		return float64(whole), -1<<53 <= whole && whole <= 1<<53
	case e.kind == bfloat:
		return float64(math.Float32frombits(uint32(bits) << 16)), true
	case e.size == 8:
		return math.Float64frombits(bits), true
	case e.size == 4:
		return float64(math.Float32frombits(uint32(bits))), true
	}
	// Half precision has the layout of single precision, with a shorter exponent.
	sign, rest := uint32(bits)>>15<<31, uint32(bits)&0x7fff<<13
	if rest>>23 == 31 {
		return float64(math.Float32frombits(sign | 0xff<<23 | rest)), true
	}
	return float64(math.Float32frombits(sign|rest)) * 0x1p112, true
}

// writeArray writes the elements in row-major order, as elementOf says.
func writeArray(w io.Writer, a *array.Array) error {
	var err error
	switch {
	case a.DType == array.Double && littleEndian:
		_, err = w.Write(bytesOf(a.Floats()))
		return err
	case a.DType == array.Single:
		return binary.Write(w, binary.LittleEndian, a.Singles())
	}
	var out []byte
	for _, x := range a.Floats() {
		bits := math.Float64bits(x)
		if a.DType != array.Double {
			bits = uint64(int64(x))
		}
		out = binary.LittleEndian.AppendUint64(out, bits)[:len(out)+elementOf(a.DType).size]
	}
	_, err = w.Write(out)
	return err
}

func reversed(shape []int) []int {
	shape = slices.Clone(shape)
	slices.Reverse(shape)
	return shape
}

// A budget limits what all the arrays of one file take together.
type budget struct{ bytes float64 }

func (b *budget) take(bytes float64) error {
	b.bytes += bytes
	if b.bytes < 1<<20 {
		return nil
	}
	return limit.Check(b.bytes, "what it claims to hold")
}
