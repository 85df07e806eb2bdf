package array

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"ersatz/builtins/num/par"
)

// An Index is one entry of a subscript: an int, a Slice, NewAxis, Ellipsis, or an *Array that is a mask
// or holds positions.
type Index any

// A Slice is start:stop:step. The ends are nil where they are left out.
type Slice struct {
	Start, Stop *int
	Step        int
}

// NewAxis and Ellipsis are the indices None and "...".
type (
	NewAxis  struct{}
	Ellipsis struct{}
)

// Range returns the first element and the number of elements that the slice takes of n.
func (s Slice) Range(n int) (start, count int) {
	lo, hi := 0, n
	if s.Step < 0 {
		lo, hi = -1, n-1
	}
	end := func(given *int, otherwise int) int {
		switch {
		case given == nil:
			return otherwise
		case *given < 0:
			return max(*given+n, lo)
		}
		return min(*given, hi)
	}
	if s.Step < 0 {
		start = end(s.Start, hi)
		return start, max(0, (start-end(s.Stop, lo)-s.Step-1)/-s.Step)
	}
	start = end(s.Start, lo)
	return start, max(0, (end(s.Stop, hi)-start+s.Step-1)/s.Step)
}

// A selection is what a subscript picks: a view, in which arrays of positions may stand for some axes.
type selection struct {
	*Array        // without the axes that arrays index
	picks  *Array // the offsets that those arrays add up to, or nil
	place  int    // where the axes of picks go
}

func position(i float64, n, axis int) (int, error) {
	if i != math.Trunc(i) {
		return 0, fmt.Errorf("an index must be a whole number, got %v", i)
	}
	if i < float64(-n) || i >= float64(n) {
		return 0, fmt.Errorf("index %.0f is out of range for axis %d, which has size %d", i, axis, n)
	}
	return (int(i) + n) % n, nil
}

// countAxes returns how many axes a subscript uses up, and whether it has an array.
func countAxes(indices []Index) (used int, arrays bool) {
	for _, index := range indices {
		switch index := index.(type) {
		case int, Slice:
			used++
		case *Array:
			arrays = true
			if index.DType == Bool {
				used += index.Axes()
			} else {
				used++
			}
		}
	}
	return used, arrays
}

func (a *Array) choose(indices []Index) (selection, error) {
	used, arrays := countAxes(indices)
	if used > a.Axes() || len(indices)+a.Axes() > 2*MaxAxes {
		return selection{}, fmt.Errorf("too many indices for an array of shape %s", ShapeString(a.Shape))
	}
	s := selection{Array: a.view(nil, nil, a.offset), place: -1}
	axis := 0 // the next of a
	lastPick := 0
	keep := func(n int) {
		s.Shape = append(s.Shape, a.Shape[axis:][:n]...)
		s.strides = append(s.strides, a.strides[axis:][:n]...)
		axis += n
	}
	for k, index := range indices {
		var err error
		picking := false
		switch index := index.(type) {
		case int:
			var i int
			i, err = position(float64(index), a.Shape[axis], axis)
			s.offset += i * a.strides[axis]
			axis++
			picking = arrays
		case Slice:
			if index.Step == 0 {
				return s, errors.New("the step of a slice cannot be zero")
			}
			start, count := index.Range(a.Shape[axis])
			keep(1)
			s.Array = s.Take(s.Axes()-1, start, count, index.Step)
		case NewAxis:
			s.Array = s.InsertAxis(s.Axes())
		case Ellipsis:
			keep(a.Axes() - used)
			used = a.Axes()
		case *Array:
			axis, err = s.pick(a, axis, index)
			picking = true
		}
		if err != nil {
			return s, err
		}
		// As in numpy, the picked axes stay in place if they are neighbours, and otherwise go first.
		if picking && s.place < 0 {
			s.place = s.Axes()
		} else if picking && lastPick != k-1 {
			s.place = 0
		}
		if picking {
			lastPick = k
		}
	}
	keep(a.Axes() - axis)
	return s, CheckShape(Single, s.shape())
}

// pick adds an array index at an axis of a, and returns the next axis.
func (s *selection) pick(a *Array, axis int, index *Array) (next int, err error) {
	var offsets *Array
	if index.DType == Bool {
		next = axis + index.Axes()
		offsets, err = a.maskOffsets(axis, index)
	} else {
		next = axis + 1
		offsets, err = a.positionOffsets(axis, index)
	}
	if err != nil {
		return 0, err
	}
	if s.picks != nil {
		offsets, err = Add.Apply(s.picks, offsets)
	}
	s.picks = offsets
	return next, err
}

// maskOffsets lists where the elements lie that a mask picks from the axes that start at the given one.
func (a *Array) maskOffsets(axis int, mask *Array) (*Array, error) {
	end := axis + mask.Axes()
	part := a.view(a.Shape[axis:end], a.strides[axis:end], 0)
	if !slices.Equal(part.Shape, mask.Shape) {
		return nil, fmt.Errorf("a mask of shape %s does not fit an array of shape %s",
			ShapeString(mask.Shape), ShapeString(a.Shape))
	}
	part = part.merged()
	stride := part.strides[part.Axes()-1]
	values := mask.Floats()
	list := make([]float64, int(Sum.fold(values))+1)
	n := 0
	part.runs(0, len(values), func(position, count, offset int) {
		for i, chosen := range values[position:][:count] {
			list[n] = float64(offset + i*stride)
			n += int(chosen) // no branch, since masks are hard to predict
		}
	})
	return Of(Int, list[:n], n), nil
}

// positionOffsets returns where the elements at some positions along an axis lie.
func (a *Array) positionOffsets(axis int, positions *Array) (*Array, error) {
	list := make([]float64, positions.Size())
	for k, value := range positions.Floats() {
		i, err := position(value, a.Shape[axis], axis)
		if err != nil {
			return nil, err
		}
		list[k] = float64(i * a.strides[axis])
	}
	return Of(Int, list, positions.Shape...), nil
}

func (s selection) shape() []int {
	if s.picks == nil {
		return s.Shape
	}
	return slices.Insert(slices.Clone(s.Shape), s.place, s.picks.Shape...)
}

// offsets lists where the elements of some axes lie, relative to the first.
func offsets(shape, strides []int) []int {
	list := []int{0}
	for i, n := range shape {
		next := make([]int, 0, len(list)*n)
		for _, offset := range list {
			for k := range n {
				next = append(next, offset+k*strides[i])
			}
		}
		list = next
	}
	return list
}

// transfer copies between the picked elements of storage and a row-major list.
func transfer[T any](s selection, storage, list []T, write bool) {
	picks := s.picks.Floats()
	inner := offsets(s.Shape[s.place:], s.strides[s.place:])
	n := 0
	for _, outer := range offsets(s.Shape[:s.place], s.strides[:s.place]) {
		for _, pick := range picks {
			base := s.offset + outer + int(pick)
			for _, offset := range inner {
				if write {
					storage[base+offset] = list[n]
				} else {
					list[n] = storage[base+offset]
				}
				n++
			}
		}
	}
}

// Get returns a[indices], which is a view unless an index is an array.
func (a *Array) Get(indices ...Index) (*Array, error) {
	s, err := a.choose(indices)
	if err != nil || s.picks == nil {
		return s.Array, err
	}
	out, err := New(a.DType, s.shape()...)
	if err != nil {
		return nil, err
	}
	if a.DType == Single {
		transfer(s, a.singles, out.singles, false)
	} else {
		transfer(s, a.doubles, out.doubles, false)
	}
	return out, nil
}

// Set does a[indices] = value.
func (a *Array) Set(value *Array, indices ...Index) error {
	if a.frozen {
		return ErrReadOnly
	}
	s, err := a.choose(indices)
	if err != nil {
		return err
	}
	if value.DType > a.DType && a.DType < Single {
		for _, x := range value.Floats() {
			if x != math.Trunc(x) || !finite(x) || a.DType == Bool && x != 0 && x != 1 {
				return fmt.Errorf(`an array of type %s cannot hold %v; convert it with .astype("double")`, a.DType, x)
			}
		}
	}
	if value.storage == a.storage {
		value = value.Copy()
	}
	value, err = value.BroadcastTo(s.shape())
	if err != nil {
		return err
	}
	switch {
	case s.picks == nil:
		s.fill(value)
	case a.DType == Single:
		transfer(s, a.singles, value.Singles(), true)
	default:
		transfer(s, a.doubles, value.Floats(), true)
	}
	return nil
}

// fill copies an array of the same shape into the view.
func (a *Array) fill(src *Array) {
	if a.Size() == 1 {
		a.put(a.offset, src.Item())
	} else if a.DType == Single {
		scatter(a.merged(), a.singles, src.merged())
	} else {
		scatter(a.merged(), a.doubles, src.merged())
	}
}

func scatter[T float32 | float64](a *Array, dst []T, src *Array) {
	stride := a.strides[a.Axes()-1]
	par.Ranges(a.Size(), pieceSize, func(lo, hi int) {
		buffer := make([]T, min(blockSize, hi-lo))
		for ; lo < hi; lo += blockSize {
			values := read(src, lo, buffer[:min(blockSize, hi-lo)])
			a.runs(lo, len(values), func(position, count, offset int) {
				if stride == 1 {
					copy(dst[offset:], values[position:][:count])
					return
				}
				for i, x := range values[position:][:count] {
					dst[offset+i*stride] = x
				}
			})
		}
	})
}
