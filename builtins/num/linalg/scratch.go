package linalg

import (
	"sync"

	"ersatz/builtins/num/simd"
)

// Scratch is aligned working memory with arbitrary contents, lent by Borrow.
type Scratch[T simd.Float] struct{ Data []T }

var singles, doubles sync.Pool

func pool[T simd.Float]() *sync.Pool {
	if _, ok := any(T(0)).(float32); ok {
		return &singles
	}
	return &doubles
}

// Borrow lends n elements. Reusing them saves the page faults and the clearing of fresh memory.
func Borrow[T simd.Float](n int) *Scratch[T] {
	if s, ok := pool[T]().Get().(*Scratch[T]); ok && cap(s.Data) >= n {
		s.Data = s.Data[:n]
		return s
	}
	return &Scratch[T]{simd.Make[T](n)}
}

// Return ends the loan.
func (s *Scratch[T]) Return() { pool[T]().Put(s) }
