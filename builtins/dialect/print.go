package dialect

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"
)

// Starlark prints by recursion without a limit, and a Go stack that overflows ends the process.
const (
	// maxDepth is how deep a printed value may nest, which is also the limit of Go's JSON reader.
	maxDepth = 10_000
	// maxPrinted bounds the values in a printed one, each counted as often as it appears. A few lists that hold
	// each other twice over pass any bound.
	maxPrinted = 2 * MaxList
)

var errTooDeep = fmt.Errorf("the value nests more than %d deep, and cannot be made text", maxDepth)

// CheckPrintable returns an error if a value is too deep or too large to be made text.
func CheckPrintable(v starlark.Value) error {
	switch v.(type) {
	case *starlark.List, starlark.Tuple, *starlark.Dict, *starlark.Set, *Struct:
		return new(printWalk).visit(v, nil, 0)
	}
	return nil
}

// Repr returns what repr gives for a value, or a few words in place of one that is not printable.
func Repr(v starlark.Value) string {
	if CheckPrintable(v) != nil {
		return "<a " + v.Type() + " too large to print>"
	}
	return v.String()
}

// A printWalk goes through a value as printing it would.
type printWalk struct {
	values, bytes int
	structs       []*Struct // that are open
}

// visit takes the lists and dicts that are open within the innermost struct. Starlark knows of no others.
func (w *printWalk) visit(v starlark.Value, open []starlark.Value, depth int) error {
	w.values++
	if depth > maxDepth {
		return errTooDeep
	}
	if w.values > maxPrinted || w.bytes > maxText {
		return fmt.Errorf("the value has over %d parts or %d bytes, and cannot be made text", maxPrinted, maxText)
	}
	var parts []starlark.Value
	switch v := v.(type) {
	case starlark.String:
		w.bytes += len(v)
	case starlark.Tuple:
		parts = v
	case *starlark.Set:
		parts = slices.Collect(v.Elements())
	case *starlark.List:
		if slices.Contains(open, starlark.Value(v)) {
			return nil
		}
		open = append(open, v)
		for i := range v.Len() {
			if err := w.visit(v.Index(i), open, depth+1); err != nil {
				return err
			}
		}
	case *starlark.Dict:
		if slices.Contains(open, starlark.Value(v)) {
			return nil
		}
		open = append(open, v)
		for _, item := range v.Items() {
			parts = append(parts, item...)
		}
	case *Struct:
		if slices.Contains(w.structs, v) {
			return nil
		}
		open = nil
		w.structs = append(w.structs, v)
		defer func() { w.structs = w.structs[:len(w.structs)-1] }()
		for i := range v.Len() {
			_, field := v.AttrAt(i)
			parts = append(parts, field)
		}
	}
	for _, part := range parts {
		if err := w.visit(part, open, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// A Struct is Starlark's, but prints an ellipsis where it contains itself, as a list does.
type Struct struct {
	*starlarkstruct.Struct
	printing bool
}

// NewStruct returns a struct with the given pairs of a name and a value.
func NewStruct(fields []starlark.Tuple) *Struct {
	return &Struct{Struct: starlarkstruct.FromKeywords(starlarkstruct.Default, fields)}
}

func (s *Struct) String() string {
	if s.printing {
		return "struct(...)"
	}
	s.printing = true
	defer func() { s.printing = false }()
	return s.Struct.String()
}

// CompareSameType implements starlark.Comparable.
func (s *Struct) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	if wrapped, ok := other.(*Struct); ok {
		other = wrapped.Struct
	}
	return s.Struct.CompareSameType(op, other, depth)
}

// Binary implements starlark.HasBinary, by which + joins the fields of two structs.
func (s *Struct) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if wrapped, ok := other.(*Struct); ok {
		other = wrapped.Struct
	}
	result, err := s.Struct.Binary(op, other, side)
	if joined, ok := result.(*starlarkstruct.Struct); ok {
		return &Struct{Struct: joined}, nil
	}
	return result, err
}
