package mat

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
)

// This file turns MATLAB's values into ours, for every version of the format. MATLAB stores the elements of any
// array with the first index running fastest.

const (
	// maxNesting is how deep cells and structs may lie within one another. Real data needs a few levels.
	maxNesting = 64
	// itemBytes is about what a cell, a field or a string costs in memory, beside its contents.
	itemBytes = 160
)

var errTooDeep = fmt.Errorf("cells and structs nest more than %d deep", maxNesting)

// matArray converts an array, as it is stored with its axes reversed, to its MATLAB class.
func matArray(stored *array.Array, class string) (*array.Array, error) {
	a := stored.Transpose()
	dtype, known := map[string]array.DType{"double": array.Double, "single": array.Single, "logical": array.Bool}[class]
	if known && dtype != a.DType {
		return a.As(dtype)
	}
	return a.Copy(), nil
}

// countItems returns the number of elements in a shape, after setting aside the memory for as many cells.
func countItems(b *raw.Budget, shape []int) (int, error) {
	count := 1.0
	for _, n := range shape {
		if n < 0 {
			return 0, fmt.Errorf("%w: the shape %s has a negative size", raw.ErrDamaged, array.ShapeString(shape))
		}
		count *= float64(n)
	}
	if len(shape) > array.MaxAxes {
		return 0, fmt.Errorf("an array has at most %d axes, not %d", array.MaxAxes, len(shape))
	}
	return int(count), b.Take(itemBytes * count)
}

// matList arranges the items of a cell or struct array. A row or a column is a plain list, and any other shape is
// lists within lists, indexed as in MATLAB.
func matList(items []any, shape []int) []any {
	if len(items) == 0 {
		return []any{}
	}
	if len(shape) == 0 || slices.Max(shape) == len(items) {
		return items
	}
	var along func(axis, start, stride int) []any
	along = func(axis, start, stride int) []any {
		list := make([]any, shape[axis])
		for i := range list {
			if axis == len(shape)-1 {
				list[i] = items[start+i*stride]
			} else {
				list[i] = along(axis+1, start+i*stride, stride*shape[axis])
			}
		}
		return list
	}
	return along(0, 0, 1)
}

// matStruct returns a single struct as itself, and a struct array as a list.
func matStruct(elements []any, shape []int) any {
	if len(elements) == 1 {
		return elements[0]
	}
	return matList(elements, shape)
}

// matText returns the rows of a character array: a string for one row, a []string for a matrix, and lists within
// lists for more axes. decode makes a string of the units of one row.
func matText[T any](b *raw.Budget, units []T, shape []int, decode func(row []T) string) (any, error) {
	if len(units) == 0 || len(shape) < 2 {
		return decode(units), nil
	}
	rows, width := shape[0], shape[1]
	others := slices.Concat(shape[:1], shape[2:])
	count, err := countItems(b, others)
	if err != nil {
		return nil, err
	}
	if count*width != len(units) {
		return nil, fmt.Errorf("%w: %d characters do not suit the shape %s",
			raw.ErrDamaged, len(units), array.ShapeString(shape))
	}
	lines := make([]string, count)
	items := make([]any, count)
	row := make([]T, width)
	for i := range lines {
		start := i/rows*rows*width + i%rows
		for j := range row {
			row[j] = units[start+j*rows]
		}
		lines[i] = decode(row)
		items[i] = lines[i]
	}
	switch {
	case count == 1:
		return lines[0], nil
	case len(shape) == 2:
		return lines, nil
	}
	return matList(items, others), nil
}

// fromCodes decodes UTF-16 or UTF-32.
func fromCodes(codes []float64) string {
	var units []uint16
	for _, code := range codes {
		if code <= 0xffff {
			units = append(units, uint16(code))
		} else {
			units = utf16.AppendRune(units, rune(code))
		}
	}
	return string(utf16.Decode(units))
}

func fromUTF8(text []byte) string { return strings.ToValidUTF8(string(text), "\uFFFD") }
