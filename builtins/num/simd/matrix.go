package simd

import (
	"sync/atomic"
	"unsafe"
)

// A Matrix is a view of rows that start Stride elements apart.
type Matrix[T Float] struct {
	Data   []T
	Stride int
}

// Row returns the first n elements of row i.
func (m Matrix[T]) Row(i, n int) []T { return m.Data[i*m.Stride:][:n] }

// From returns the view that starts at row i and column j.
func (m Matrix[T]) From(i, j int) Matrix[T] { return Matrix[T]{m.Data[i*m.Stride+j:], m.Stride} }

var naturals atomic.Pointer[[]int32]

// All returns the list 0, 1, ..., n-1. Callers share it and must not change it.
func All(n int) []int32 {
	if list := naturals.Load(); list != nil && len(*list) >= n {
		return (*list)[:n:n]
	}
	list := make([]int32, max(2*n, 1024))
	for i := range list {
		list[i] = int32(i)
	}
	naturals.Store(&list)
	return list[:n:n]
}

// A Finish says what Product does with each sum s.
type Finish int

// The finishes.
const (
	Store      Finish = iota // C = s
	Accumulate               // C += s
	ReLU                     // C = max(s, 0)
	Gate                     // C = s where Aux > 0, else 0
	Times                    // C = s Aux
)

// A Product computes, for each i in Rows and each column j below N,
//
//	s = sum over k in Terms of A[i*RowStride + k*ColStride] B[k, j]
//
// and finishes C[i, j] with it. Both lists ascend; leaving entries out of them is how callers skip
// zeros. Terms must not be empty.
type Product[T Float] struct {
	A                    []T
	RowStride, ColStride int
	B, C                 Matrix[T]
	Rows, Terms          []int32
	N                    int
	Finish               Finish
	Aux                  []T // laid out like C
	// With ReLU, Live[r] becomes non-zero if row Rows[r] of C is not all zero. The caller clears it.
	Live  []int32
	Ahead *Prefetcher[T] // may be nil
}

type productArgs[T Float] struct {
	ahead                *T
	aheadStep            int
	a                    *T
	rowStride, colStride int
	b                    *T
	bStride              int
	c                    *T
	cStride              int
	aux                  *T
	rows, terms          *int32
	termsLen, len        int
	finish               Finish
	live                 *int32
}

// vectorPart returns how many of n elements fill whole vectors.
func vectorPart[T Float](n int) int {
	if level == Portable {
		return 0
	}
	return n &^ (8<<level/sizeOf[T]() - 1)
}

// nextBlock returns how many of the remaining rows to take, avoiding a last block too thin to hide the
// latency of an FMA.
func nextBlock(remaining, most int) int {
	if remaining > most && remaining < most+most/2+1 {
		return (remaining + 1) / 2
	}
	return min(remaining, most)
}

// Run computes the product.
func (p *Product[T]) Run() {
	if len(p.Rows) == 0 || p.N == 0 {
		return
	}
	// The lists ascend, so their last entries bound every access of the assembly.
	lastRow, lastTerm := int(p.Rows[len(p.Rows)-1]), int(p.Terms[len(p.Terms)-1])
	_, _ = p.A[lastRow*p.RowStride+lastTerm*p.ColStride], p.B.Data[lastTerm*p.B.Stride+p.N-1]
	_ = p.C.Data[lastRow*p.C.Stride+p.N-1]
	switch p.Finish {
	case Gate, Times:
		_ = p.Aux[lastRow*p.C.Stride+p.N-1]
	case ReLU:
		_ = p.Live[len(p.Rows)-1]
	}

	n, size := vectorPart[T](p.N), sizeOf[T]()
	if n > 0 {
		var args productArgs[T]
		args.a, args.rowStride, args.colStride = &p.A[0], p.RowStride*size, p.ColStride*size
		args.b, args.bStride = &p.B.Data[0], p.B.Stride*size
		args.c, args.cStride, args.aux = &p.C.Data[0], p.C.Stride*size, unsafe.SliceData(p.Aux)
		args.terms, args.termsLen, args.len, args.finish = &p.Terms[0], 4*len(p.Terms), n*size, p.Finish
		turns := len(p.Terms) * args.len / 256 // on AVX-512; narrower vectors take more, and overshoot harmlessly
		for r := 0; r < len(p.Rows); {
			rows := nextBlock(len(p.Rows)-r, maxRows)
			args.rows = &p.Rows[r]
			args.ahead, args.aheadStep = p.Ahead.take(turns, args.b)
			if p.Finish == ReLU {
				args.live = &p.Live[r]
			}
			call[T](firstProduct+rows-1, unsafe.Pointer(&args))
			r += rows
		}
	}
	for ; n < p.N; n += portableWidth {
		p.portable(n, min(portableWidth, p.N-n))
	}
}

const portableWidth = 64

// portable computes width columns, starting at column lo.
func (p *Product[T]) portable(lo, width int) {
	var buffer [portableWidth]T
	for r, i := range p.Rows {
		sums := buffer[:width]
		clear(sums)
		for _, k := range p.Terms {
			a := p.A[int(i)*p.RowStride+int(k)*p.ColStride]
			for j, b := range p.B.Data[int(k)*p.B.Stride+lo:][:len(sums)] {
				sums[j] += a * b
			}
		}
		first := int(i)*p.C.Stride + lo
		for j, s := range sums {
			switch p.Finish {
			case Accumulate:
				s += p.C.Data[first+j]
			case ReLU:
				s = max(s, 0)
				if s != 0 {
					p.Live[r] = 1
				}
			case Gate:
				s = selectLess(0, p.Aux[first+j], s, 0)
			case Times:
				s *= p.Aux[first+j]
			}
			p.C.Data[first+j] = s
		}
	}
}

type dotsArgs[T Float] struct {
	ahead        *T
	aheadStep    int
	a            *T
	aStride      int
	b            *T
	bStride      int
	c            *T
	cStride      int
	size         int
	rows, cols   *int32
	colsLen, len int
	sums         [32]T
}

// Dots adds to c[i, j] the dot product of the first n elements of row i of a and row j of b, for each
// i in rows and j in cols. Both lists ascend. ahead may be nil.
func Dots[T Float](c, a, b Matrix[T], rows, cols []int32, n int, ahead *Prefetcher[T]) {
	if len(rows) == 0 || len(cols) == 0 || n == 0 {
		return
	}
	lastRow, lastCol := int(rows[len(rows)-1]), int(cols[len(cols)-1])
	_, _, _ = a.Data[lastRow*a.Stride+n-1], b.Data[lastCol*b.Stride+n-1], c.Data[lastRow*c.Stride+lastCol]

	done, size := vectorPart[T](n), sizeOf[T]()
	if done > 0 {
		var args dotsArgs[T]
		args.a, args.aStride, args.b, args.bStride = &a.Data[0], a.Stride*size, &b.Data[0], b.Stride*size
		args.c, args.cStride, args.size = &c.Data[0], c.Stride*size, size
		args.len = done * size
		most := maxRows
		if level == AVX2 {
			most = 3 // it has half the registers
		}
		// Rows of b that will be read again are taken in groups that stay in the first-level cache.
		group := len(cols)
		const cacheBytes = 26_000 // what the rows of a leave free in 32 KiB
		fits := cacheBytes / args.len &^ 3
		if len(rows) > most && fits >= 8 && group > fits+fits/4 {
			group = fits
		}
		for c := 0; c < len(cols); c += group {
			args.cols, args.colsLen = &cols[c], 4*min(group, len(cols)-c)
			for r := 0; r < len(rows); {
				block := nextBlock(len(rows)-r, most)
				args.rows = &rows[r]
				args.ahead, args.aheadStep = ahead.take(args.colsLen*args.len/1024, args.b)
				call[T](firstDots+block-1, unsafe.Pointer(&args))
				r += block
			}
		}
	}
	if done == n {
		return
	}
	for _, i := range rows {
		x := a.Row(int(i), n)[done:]
		for _, j := range cols {
			var sum T
			for k, y := range b.Row(int(j), n)[done:] {
				sum += x[k] * y
			}
			c.Data[int(i)*c.Stride+int(j)] += sum
		}
	}
}
