package bind

import (
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// ToFloat converts a number. Like the other conversions, it ends the builtin with an error that uses the name.
func ToFloat(name string, v starlark.Value) float64 {
	x, ok := starlark.AsFloat(v)
	if !ok {
		WrongType(name, "a number", v)
	}
	return x
}

// ToInt converts a whole number, which may be written as a float.
func ToInt(name string, v starlark.Value) int {
	x, ok := starlark.AsFloat(v)
	if !ok || x != math.Trunc(x) {
		WrongType(name, "a whole number", v)
	}
	if math.Abs(x) > 1<<53 {
		Failf("%s is too large: %g", name, x)
	}
	return int(x)
}

// ToString converts a string.
func ToString(name string, v starlark.Value) string {
	s, ok := v.(starlark.String)
	if !ok {
		WrongType(name, "a string", v)
	}
	return string(s)
}

// maxList is the longest list that a builtin takes or makes. Arrays are for more.
const maxList = dialect.MaxList

// ToList returns the elements of a sequence.
func ToList(name string, v starlark.Value) []starlark.Value {
	sequence, ok := v.(starlark.Sequence)
	if !ok {
		WrongType(name, "a list", v)
	}
	if sequence.Len() > maxList {
		Failf("%s has %d elements, and a list may have at most %d", name, sequence.Len(), maxList)
	}
	return slices.Collect(starlark.Elements(sequence))
}

// ListOf converts a list, or a single value as a list of one.
func ListOf[T any](name string, v starlark.Value, convert func(name string, v starlark.Value) T) []T {
	if _, ok := v.(starlark.Sequence); !ok {
		return []T{convert(name, v)}
	}
	list := []T{}
	for _, element := range ToList(name, v) {
		list = append(list, convert("each of "+name, element))
	}
	return list
}

// Choose returns a choice that is one of the options.
func Choose(name, choice string, options ...string) string {
	if !slices.Contains(options, choice) {
		Failf(`%s must be one of "%s", got %q%s`, name, strings.Join(options, `", "`), choice,
			dialect.Suggest(choice, options))
	}
	return choice
}

// ToVector converts an array with one axis, or with one column.
func ToVector(name string, v starlark.Value) []float64 {
	a := ToArray(name, v)
	if a.Axes() != 1 && (a.Axes() != 2 || a.Shape[1] != 1) {
		Failf("%s must be a vector, got shape %s", name, array.ShapeString(a.Shape))
	}
	return a.Floats()
}

// ToMatrix converts a matrix that is not empty, taking a vector as one column.
func ToMatrix(name string, v starlark.Value) *mat.Dense { return ToMatrixArray(name, v).Dense() }

// ToMatrixArray is ToMatrix, but keeps the array's axes and element type.
func ToMatrixArray(name string, v starlark.Value) *array.Array {
	a := ToArray(name, v)
	if a.Axes() < 1 || a.Axes() > 2 {
		Failf("%s must have one row per point, got shape %s", name, array.ShapeString(a.Shape))
	}
	if a.Size() == 0 {
		Failf("%s is empty: its shape is %s", name, array.ShapeString(a.Shape))
	}
	return a
}

// ToSeed converts a seed.
func ToSeed(name string, v starlark.Value) uint64 {
	if whole, ok := v.(starlark.Int); ok {
		if seed, ok := whole.Uint64(); ok {
			return seed
		}
	}
	seed := ToInt(name, v)
	if seed < 0 {
		Failf("%s must not be negative, got %d", name, seed)
	}
	return uint64(seed)
}
