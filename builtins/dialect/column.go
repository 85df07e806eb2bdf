package dialect

import (
	"runtime"
	"sync"
	"weak"

	"go.starlark.net/starlark"
)

// A Masker makes the value that holds the results of comparing element by element.
type Masker func(holds []bool) starlark.Value

// columns has the Masker of each list that is a column of text. Such a column has to be a true list, which
// Starlark's own functions and operators know by its Go type, so the mark is kept beside it.
var columns sync.Map // by weak.Pointer[starlark.List]

// MarkColumn makes a list compare with a string element by element under == and !=, and returns it.
func MarkColumn(list *starlark.List, mask Masker) *starlark.List {
	key := weak.Make(list)
	columns.Store(key, mask)
	runtime.AddCleanup(list, func(key weak.Pointer[starlark.List]) { columns.Delete(key) }, key)
	return list
}

func init() {
	operators["=="] = orByElement(operators["=="], true)
	operators["!="] = orByElement(operators["!="], false)
}

func orByElement(plain operator, equal bool) operator {
	return func(x, y starlark.Value) (starlark.Value, error) {
		if mask := compareColumn(x, y, equal); mask != nil {
			return mask, nil
		}
		if mask := compareColumn(y, x, equal); mask != nil {
			return mask, nil
		}
		return plain(x, y)
	}
}

// compareColumn returns nil unless x is a column of text and y a string.
func compareColumn(x, y starlark.Value, equal bool) starlark.Value {
	list, isList := x.(*starlark.List)
	_, isText := y.(starlark.String)
	if !isList || !isText {
		return nil
	}
	mask, isColumn := columns.Load(weak.Make(list))
	if !isColumn {
		return nil
	}
	holds := make([]bool, list.Len())
	for i := range holds {
		cell, isText := list.Index(i).(starlark.String)
		holds[i] = (isText && cell == y) == equal
	}
	return mask.(Masker)(holds)
}
