package array

import (
	"errors"
	"fmt"
	"slices"
)

// Axis returns an axis, which counts from the end if negative, as a number below n.
func Axis(axis, n int) (int, error) {
	if axis < -n || axis >= n {
		return 0, fmt.Errorf("there is no axis %d in an array with %d", axis, n)
	}
	return (axis + n) % n, nil
}

// Reshape returns the same elements in another shape, of which one size may be -1. It is a view if it can be.
func (a *Array) Reshape(shape ...int) (*Array, error) {
	want := slices.Clone(shape)
	free := slices.Index(want, -1)
	if free >= 0 {
		want[free] = 1
	}
	if err := CheckShape(a.DType, want); err != nil {
		return nil, err
	}
	if known := product(want); free >= 0 && known > 0 {
		want[free] = a.Size() / known
	}
	if product(want) != a.Size() {
		return nil, fmt.Errorf("cannot reshape %s, with %d elements, to %s",
			ShapeString(a.Shape), a.Size(), ShapeString(shape))
	}
	return a.reshaped(want...), nil
}

func (a *Array) reshaped(shape ...int) *Array {
	flat := a.merged()
	if flat.Axes() > 1 {
		flat = a.Copy().merged()
	}
	strides := rowMajor(shape)
	for i := range strides {
		strides[i] *= flat.strides[len(flat.strides)-1]
	}
	return flat.view(shape, strides, flat.offset)
}

// Ravel returns the elements on one axis. It is a view if it can be.
func (a *Array) Ravel() *Array { return a.reshaped(a.Size()) }

// Contiguous returns the array if its elements lie side by side in row-major order, and otherwise a copy.
func (a *Array) Contiguous() *Array {
	if a.merged().dense() {
		return a
	}
	return a.Copy()
}

// Transpose returns the view with the axes reversed.
func (a *Array) Transpose() *Array {
	t := a.view(slices.Clone(a.Shape), slices.Clone(a.strides), a.offset)
	slices.Reverse(t.Shape)
	slices.Reverse(t.strides)
	return t
}

// MoveAxis returns the view in which one axis has moved to another place.
func (a *Array) MoveAxis(from, to int) *Array {
	move := func(list []int) []int {
		return slices.Insert(slices.Delete(slices.Clone(list), from, from+1), to, list[from])
	}
	return a.view(move(a.Shape), move(a.strides), a.offset)
}

// InsertAxis returns the view with a new axis of size 1.
func (a *Array) InsertAxis(axis int) *Array {
	shape := slices.Insert(slices.Clone(a.Shape), axis, 1)
	strides := slices.Insert(slices.Clone(a.strides), axis, 1)
	return a.view(shape, strides, a.offset)
}

// Row returns the view of element i of the first axis.
func (a *Array) Row(i int) *Array { return a.view(a.Shape[1:], a.strides[1:], a.offset+i*a.strides[0]) }

// Take returns the view of count elements along an axis, from start on and step apart.
func (a *Array) Take(axis, start, count, step int) *Array {
	v := a.view(slices.Clone(a.Shape), slices.Clone(a.strides), a.offset)
	if count > 0 {
		v.offset += start * v.strides[axis]
	}
	v.Shape[axis] = count
	if count > 1 {
		v.strides[axis] *= step
	}
	return v
}

// Diagonal returns the view of a matrix's diagonal.
func (a *Array) Diagonal() *Array {
	return a.view([]int{slices.Min(a.Shape)}, []int{a.strides[0] + a.strides[1]}, a.offset)
}

// BroadcastShape returns the shape in which arrays meet.
func BroadcastShape(arrays ...*Array) ([]int, error) {
	var shape []int
	for _, a := range arrays {
		before := shape
		shape = append(slices.Repeat([]int{1}, max(0, a.Axes()-len(shape))), shape...)
		for i, n := range a.Shape {
			switch size := &shape[len(shape)-a.Axes()+i]; {
			case *size == 1:
				*size = n
			case n != 1 && n != *size:
				return nil, fmt.Errorf("shapes %s and %s do not match", ShapeString(before), ShapeString(a.Shape))
			}
		}
	}
	return shape, nil
}

// BroadcastTo returns the view that repeats the array to fill a shape.
func (a *Array) BroadcastTo(shape []int) (*Array, error) {
	strides := make([]int, len(shape))
	for i, n := range a.Shape {
		switch j := len(shape) - a.Axes() + i; {
		case j >= 0 && n == shape[j]:
			strides[j] = a.strides[i]
		case n != 1:
			return nil, fmt.Errorf("shape %s does not fit into %s", ShapeString(a.Shape), ShapeString(shape))
		}
	}
	return a.view(shape, strides, a.offset), nil
}

// equalOffAxis reports whether two shapes differ at most in the size of one axis.
func equalOffAxis(a, b []int, axis int) bool {
	return len(a) == len(b) && slices.Equal(a[:axis], b[:axis]) && slices.Equal(a[axis+1:], b[axis+1:])
}

// Concatenate joins arrays along an axis that they have.
func Concatenate(arrays []*Array, axis int) (*Array, error) {
	if len(arrays) == 0 {
		return nil, errors.New("there is nothing to join")
	}
	axis, err := Axis(axis, arrays[0].Axes())
	if err != nil {
		return nil, err
	}
	shape := slices.Clone(arrays[0].Shape)
	shape[axis] = 0
	for _, a := range arrays {
		if !equalOffAxis(a.Shape, shape, axis) {
			return nil, fmt.Errorf("shapes %s and %s differ off axis %d",
				ShapeString(arrays[0].Shape), ShapeString(a.Shape), axis)
		}
		shape[axis] += a.Shape[axis]
	}
	out, err := Unset(Promote(arrays...), shape...)
	if err != nil {
		return nil, err
	}
	start := 0
	for _, a := range arrays {
		out.Take(axis, start, a.Shape[axis], 1).fill(a)
		start += a.Shape[axis]
	}
	return out, nil
}

// Stack joins arrays of one shape along a new axis.
func Stack(arrays []*Array, axis int) (*Array, error) {
	var raised []*Array
	for _, a := range arrays {
		if !slices.Equal(a.Shape, arrays[0].Shape) {
			return nil, fmt.Errorf("shapes %s and %s differ", ShapeString(arrays[0].Shape), ShapeString(a.Shape))
		}
		at, err := Axis(axis, a.Axes()+1)
		if err != nil {
			return nil, err
		}
		raised = append(raised, a.InsertAxis(at))
	}
	return Concatenate(raised, axis)
}
