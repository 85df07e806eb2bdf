// Package raw holds what the binary formats share: arrays as bytes, named entries, and limits on what a file claims.
package raw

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

// An Element is a way to store a number: a kind of numpy's (b, i, u or f) or Bfloat, and a size in bytes.
type Element struct {
	Kind      byte
	Size      int
	BigEndian bool
}

// Bfloat is the kind of bfloat16, which is the upper half of a single.
const Bfloat = 'B'

var written = map[array.DType]Element{
	array.Bool:   {Kind: 'b', Size: 1},
	array.Int:    {Kind: 'i', Size: 8},
	array.Single: {Kind: 'f', Size: 4},
	array.Double: {Kind: 'f', Size: 8},
}

// ElementOf returns the way that WriteArray stores the numbers of a type.
func ElementOf(t array.DType) Element { return written[t] }

func (e Element) dtype() array.DType {
	switch {
	case e.Kind == 'b':
		return array.Bool
	case e.Kind == 'i' || e.Kind == 'u':
		return array.Int
	case e.Size < 8:
		return array.Single
	}
	return array.Double
}

func (e Element) known() bool {
	switch e.Kind {
	case 'b':
		return e.Size == 1
	case Bfloat:
		return e.Size == 2
	case 'f':
		return slices.Contains([]int{2, 4, 8}, e.Size)
	case 'i', 'u':
		return slices.Contains([]int{1, 2, 4, 8}, e.Size)
	}
	return false
}

// Reasons that a file, or an entry of one, cannot be read.
var (
	ErrShort   = errors.New("the file is cut short")
	ErrDamaged = errors.New("the file is damaged")

	// ErrInexact leaves out an array of a file that holds several.
	ErrInexact = errors.New("an array with a whole number beyond 2**53, which cannot be held exactly")
)

// Unsupported is the value of an entry that is left out.
func Unsupported(what string) error { return fmt.Errorf("%s, which is not supported", what) }

// MaxDeflation is the most that DEFLATE can shrink data by.
const MaxDeflation = 1032

// CheckClaim returns the bytes that an array takes in a file, or an error if that is more than there can be.
func (e Element) CheckClaim(shape []int, available float64) (int, error) {
	if !e.known() {
		return 0, fmt.Errorf("numbers of kind %c and %d bytes are not supported", e.Kind, e.Size)
	}
	bytes := float64(e.Size)
	for _, n := range shape {
		bytes *= float64(n)
	}
	if bytes > available {
		return 0, fmt.Errorf("%w, or damaged: it claims an array of shape %s", ErrShort, array.ShapeString(shape))
	}
	return int(bytes), array.CheckShape(e.dtype(), shape)
}

func bytesOf[T float32 | float64](x []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(x[0])))
}

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// ReadFull fills b, or returns ErrShort if the data end first.
func ReadFull(r io.Reader, b []byte) error {
	_, err := io.ReadFull(r, b)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrShort
	}
	return err
}

// ReadArray reads elements in row-major order, from at most so many bytes.
func ReadArray(r io.Reader, e Element, shape []int, available float64) (*array.Array, error) {
	bytes, err := e.CheckClaim(shape, available)
	if err != nil {
		return nil, err
	}
	a, err := array.Unset(e.dtype(), shape...)
	if err != nil {
		return nil, err
	}
	switch direct := e.Kind == 'f' && e.BigEndian != littleEndian; {
	case direct && e.Size == 8:
		return a, ReadFull(r, bytesOf(a.Floats()))
	case direct && e.Size == 4:
		return a, ReadFull(r, bytesOf(a.Singles()))
	}
	const blockBytes = 1 << 16 // stays in the cache
	values := a.Floats()
	buffer := make([]byte, min(bytes, blockBytes))
	for block := range slices.Chunk(values, blockBytes/e.Size) {
		if err := ReadFull(r, buffer[:len(block)*e.Size]); err != nil {
			return nil, err
		}
		for i := range block {
			x, exact := e.decode(buffer[i*e.Size:][:e.Size])
			if !exact {
				return nil, fmt.Errorf("%w (near %g)", ErrInexact, x)
			}
			block[i] = x
		}
	}
	if e.dtype() == array.Single {
		return array.Of(array.Double, values, shape...).As(array.Single)
	}
	return a, nil
}

// maxExact is the bound up to which double precision holds every whole number.
const maxExact = 1 << 53

func (e Element) decode(b []byte) (x float64, exact bool) {
	var word [8]byte
	copy(word[:], b)
	if e.BigEndian {
		slices.Reverse(word[:e.Size])
	}
	bits := binary.LittleEndian.Uint64(word[:])
	unused := 64 - 8*e.Size
	switch whole := int64(bits<<unused) >> unused; {
	case e.Kind == 'b':
		return float64(min(bits, 1)), true
	case e.Kind == 'u':
		return float64(bits), bits <= maxExact
	case e.Kind == 'i':
		return float64(whole), -maxExact <= whole && whole <= maxExact
	case e.Kind == Bfloat:
		return float64(math.Float32frombits(uint32(bits) << 16)), true
	case e.Size == 8:
		return math.Float64frombits(bits), true
	case e.Size == 4:
		return float64(math.Float32frombits(uint32(bits))), true
	}
	// Half precision has the layout of single precision, with a shorter exponent.
	sign := uint32(bits) >> 15 << 31
	rest := uint32(bits) & 0x7fff << 13
	if rest>>23 == 31 {
		return float64(math.Float32frombits(sign | 0xff<<23 | rest)), true
	}
	return float64(math.Float32frombits(sign|rest)) * 0x1p112, true
}

// WriteArray writes the elements in row-major order, as ElementOf says.
func WriteArray(w io.Writer, a *array.Array) error {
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
		out = binary.LittleEndian.AppendUint64(out, bits)[:len(out)+ElementOf(a.DType).Size]
	}
	_, err = w.Write(out)
	return err
}

// Reversed returns the shape of the same elements in the other of row-major and column-major order.
func Reversed(shape []int) []int {
	shape = slices.Clone(shape)
	slices.Reverse(shape)
	return shape
}

// Padding returns the bytes that bring a length to a multiple of the alignment.
func Padding(length, alignment int) int { return (alignment - length%alignment) % alignment }

// A Budget limits what all the arrays of one file take together.
type Budget struct{ Bytes float64 }

// Take counts so many more bytes, and returns an error if there is no memory for them all.
func (b *Budget) Take(bytes float64) error {
	const negligible = 1 << 20 // not worth a check
	b.Bytes += bytes
	if b.Bytes < negligible {
		return nil
	}
	return limit.Check(b.Bytes, "what it claims to hold")
}
