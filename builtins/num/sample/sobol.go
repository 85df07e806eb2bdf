package sample

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// joeKuo has a line for each dimension after the first: the bits of a primitive polynomial, and the
// initial direction numbers. They are Joe and Kuo's set new-joe-kuo-6.21201; see NOTICE.
//
//go:embed joekuo.txt
var joeKuo string

// MaxSobolInputs is the largest dimension of a Sobol sequence.
const MaxSobolInputs = 4096

const sobolBits = 32

// A Sobol is a Sobol sequence.
type Sobol struct {
	directions [sobolBits][]uint32 // by bit and then dimension
	shift      []uint32
	offset     float64 // puts a scrambled point in the middle of its cell, and so never on the boundary
}

// NewSobol returns the sequence in d dimensions. With a generator, it is scrambled by a random
// lower-triangular matrix and a digital shift (Matoušek, 1998), which keeps its evenness and makes
// each point uniform.
func NewSobol(d int, rng *rand.Rand) (*Sobol, error) {
	if d > MaxSobolInputs {
		return nil, fmt.Errorf("there are Sobol points in up to %d dimensions, not %d", MaxSobolInputs, d)
	}
	s := &Sobol{shift: make([]uint32, d)}
	lines := strings.SplitN(joeKuo, "\n", d)
	for j := range d {
		var v [sobolBits]uint32
		for k := range v {
			v[k] = 1 << (sobolBits - 1 - k)
		}
		if j > 0 {
			directionNumbers(&v, strings.Fields(lines[j-1]))
		}
		if rng != nil {
			scramble(&v, rng)
			s.shift[j] = rng.Uint32()
			s.offset = 0.5
		}
		for k := range v {
			s.directions[k] = append(s.directions[k], v[k])
		}
	}
	return s, nil
}

// directionNumbers runs Bratley and Fox's recurrence from one line of the table.
func directionNumbers(v *[sobolBits]uint32, line []string) {
	number := func(i int) uint32 {
		n, _ := strconv.Atoi(line[i]) // the table is ours, and a test reads its last line
		return uint32(n)
	}
	polynomial := number(0)
	degree := len(line) - 1
	for k := range v {
		if k < degree {
			v[k] = number(k+1) << (sobolBits - 1 - k)
			continue
		}
		v[k] = v[k-degree] >> degree
		for i := 1; i <= degree; i++ {
			v[k] ^= (polynomial >> (degree - i) & 1) * v[k-i]
		}
	}
}

func scramble(v *[sobolBits]uint32, rng *rand.Rand) {
	var columns [sobolBits]uint32 // each bit flips itself and random less significant ones
	for b := range columns {
		columns[b] = 1<<b | rng.Uint32()&(1<<b-1)
	}
	for k, old := range v {
		v[k] = 0
		for ; old != 0; old &= old - 1 {
			v[k] ^= columns[bits.TrailingZeros32(old)]
		}
	}
}

// From is the design made of the sequence's points from the given one on.
func (s *Sobol) From(first int) Design {
	return func(ctx context.Context, U *mat.Dense) error {
		if m, _ := U.Dims(); first+m > math.MaxInt32 {
			return fmt.Errorf("a Sobol sequence has at most %d points", math.MaxInt32)
		}
		return blocks(ctx, U, func(_, lo, hi int) {
			x := append([]uint32(nil), s.shift...)
			flip := func(bit int) {
				for j, v := range s.directions[bit] {
					x[j] ^= v
				}
			}
			for gray := uint32((first + lo) ^ (first+lo)>>1); gray != 0; gray &= gray - 1 {
				flip(bits.TrailingZeros32(gray))
			}
			for i := lo; i < hi; i++ {
				row := U.RawRowView(i)
				for j := range row {
					row[j] = (float64(x[j]) + s.offset) * 0x1p-32
				}
				flip(bits.TrailingZeros32(uint32(first + i + 1)))
			}
		})
	}
}
