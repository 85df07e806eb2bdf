package builtins

import (
	"errors"
	"math"
	"math/big"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/array"
)

// Starlark's whole numbers have any size, and an array's are doubles. What is here keeps one from being rounded on
// its way to the other.

// roundsInArray reports whether a value is a whole number that no double equals, or nested lists that hold one.
// The value must have passed toArray.
func roundsInArray(v starlark.Value) bool {
	switch v := v.(type) {
	case starlark.Int:
		if math.Abs(float64(v.Float())) < array.ExactLimit {
			return false
		}
		_, accuracy := v.BigInt().Float64()
		return accuracy != big.Exact
	case arrayValue:
		return false
	case starlark.Indexable:
		for i := 0; arrayLike(v) && i < v.Len(); i++ {
			if roundsInArray(v.Index(i)) {
				return true
			}
		}
	}
	return false
}

// checkWholes fails if an array of whole numbers is to be made from a value that would be rounded.
func checkWholes(t array.DType, v starlark.Value) {
	if t == array.Int && roundsInArray(v) {
		check(&array.InexactError{})
	}
}

// checkNotAmong fails if an array of whole numbers holds what one of the numbers would be rounded to. Otherwise
// the rounding changes no comparison between them, and no choice.
func checkNotAmong(a *array.Array, numbers ...starlark.Value) {
	for _, v := range numbers {
		t, x, _ := asScalar(v)
		if t == array.Int && a.DType == array.Int && roundsInArray(v) && slices.Contains(a.Floats(), x) {
			check(&array.InexactError{})
		}
	}
}

// wholeOr returns a result, or the single whole number that was too large for it.
func wholeOr(a *array.Array, err error) (starlark.Value, error) {
	inexact, ok := errors.AsType[*array.InexactError](err)
	switch {
	case ok && inexact.Value != nil:
		return starlark.MakeBigInt(inexact.Value), nil
	case err != nil:
		return nil, err
	}
	return ToValue(a), nil
}
