package bind

import (
	"errors"
	"math"
	"math/big"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/array"
)

// roundsInArray reports whether a value is a whole number that no double equals, or nested lists that hold one.
// The value must have passed ToArray.
func roundsInArray(v starlark.Value) bool {
	switch v := v.(type) {
	case starlark.Int:
		if math.Abs(float64(v.Float())) < array.ExactLimit {
			return false
		}
		_, accuracy := v.BigInt().Float64()
		return accuracy != big.Exact
	case ArrayValue:
		return false
	case starlark.Indexable:
		for i := 0; ArrayLike(v) && i < v.Len(); i++ {
			if roundsInArray(v.Index(i)) {
				return true
			}
		}
	}
	return false
}

// CheckWholes fails if an array of whole numbers is to be made from a value that would be rounded.
func CheckWholes(t array.DType, v starlark.Value) {
	if t == array.Int && roundsInArray(v) {
		Check(&array.InexactError{})
	}
}

// CheckNotAmong fails if an array of whole numbers holds what one of the numbers would be rounded to. Otherwise
// the rounding changes no comparison between them, and no choice.
func CheckNotAmong(a *array.Array, numbers ...starlark.Value) {
	for _, v := range numbers {
		t, x, _ := AsScalar(v)
		if t == array.Int && a.DType == array.Int && roundsInArray(v) && slices.Contains(a.Floats(), x) {
			Check(&array.InexactError{})
		}
	}
}

// WholeOr returns a result, or the single whole number that was too large for it.
func WholeOr(a *array.Array, err error) (starlark.Value, error) {
	inexact, ok := errors.AsType[*array.InexactError](err)
	switch {
	case ok && inexact.Value != nil:
		return starlark.MakeBigInt(inexact.Value), nil
	case err != nil:
		return nil, err
	}
	return ToValue(a), nil
}
