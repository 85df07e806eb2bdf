package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
)

// An Opener makes a part from what it saved. Files may be damaged, so it checks that the pieces belong together.
type Opener func(r *Reader) (Part, error)

// maxDepth is how deep the parts of a saved model may nest.
const maxDepth = 32

// Open returns the model of a record.
func (fs Families) Open(record *Record) (Model, error) {
	shared := &source{families: fs, arrays: map[string]*array.Array{}}
	for i, name := range record.Names {
		shared.arrays[name] = record.Arrays[i]
	}
	root := &Reader{source: shared}
	return OpenAt[Model](root, record.Description, "")
}

// source is what the readers of one record share.
type source struct {
	families Families
	arrays   map[string]*array.Array
	err      error
}

// A Reader gives a part what it saved. What is missing sets Err, and gives a stand-in that is safe to use.
type Reader struct {
	*source
	description json.RawMessage
	parts       []json.RawMessage
	prefix      string
	depth       int
}

// Err returns the first thing that could not be read.
func (r *Reader) Err() error { return r.err }

// Fields reads the description into a struct.
func (r *Reader) Fields(into any) { r.err = cmp.Or(r.err, json.Unmarshal(r.description, into)) }

// Has reports whether there is an array of that name.
func (r *Reader) Has(name string) bool { return r.arrays[r.prefix+name] != nil }

// Array returns an array with one axis or two.
func (r *Reader) Array(name string, axes int) *array.Array {
	if found := r.arrays[r.prefix+name]; found != nil && found.Axes() == axes {
		return found
	}
	return r.missing(name, axes)
}

func (r *Reader) missing(name string, axes int) *array.Array {
	r.err = cmp.Or(r.err, fmt.Errorf("the array %q is missing, or has the wrong shape", r.prefix+name))
	return array.Of(array.Double, []float64{0}, []int{1, 1}[:axes]...)
}

// Vector returns a vector.
func (r *Reader) Vector(name string) []float64 { return r.Array(name, 1).Floats() }

// Matrix returns a matrix that is not empty.
func (r *Reader) Matrix(name string) *mat.Dense {
	a := r.Array(name, 2)
	if a.Size() == 0 {
		a = r.missing(name, 2)
	}
	return a.Dense()
}

// Integers returns the elements of an array of whole numbers, with -1 for any that is negative.
func (r *Reader) Integers(name string, axes int) []int32 {
	var values []int32
	for _, x := range r.Array(name, axes).Floats() {
		values = append(values, int32(max(-1, min(x, math.MaxInt32))))
	}
	return values
}

// Parts returns the number of parts.
func (r *Reader) Parts() int { return len(r.parts) }

// OpenPart returns part i, which must be a T.
func OpenPart[T any](r *Reader, i int) (T, error) {
	if i < 0 || i >= len(r.parts) {
		var none T
		return none, fmt.Errorf("part %d is missing", i)
	}
	return OpenAt[T](r, r.parts[i], fmt.Sprint(i, "."))
}

// OpenParts returns parts lo to hi, which must each be a T.
func OpenParts[T any](r *Reader, lo, hi int) ([]T, error) {
	var parts []T
	for i := lo; i < hi; i++ {
		part, err := OpenPart[T](r, i)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// OpenAt returns the part with the given description, whose arrays have a further prefix.
func OpenAt[T any](outer *Reader, description json.RawMessage, prefix string) (none T, err error) {
	if outer.depth == maxDepth {
		return none, fmt.Errorf("its parts nest more than %d deep", maxDepth)
	}
	var head struct {
		Kind  string            `json:"kind"`
		Parts []json.RawMessage `json:"parts"`
	}
	if err := json.Unmarshal(description, &head); err != nil {
		return none, err
	}
	open := outer.families.opener(head.Kind)
	if open == nil {
		return none, fmt.Errorf("there is no kind of model %.40q here", head.Kind)
	}
	part, err := open(&Reader{outer.source, description, head.Parts, outer.prefix + prefix, outer.depth + 1})
	err = cmp.Or(outer.err, err)
	if err != nil {
		return none, err
	}
	wanted, ok := part.(T)
	if !ok {
		return none, fmt.Errorf("a part of the kind %q is out of place", head.Kind)
	}
	return wanted, nil
}

func (fs Families) opener(kind string) Opener {
	for _, f := range fs {
		if open := f.Open[kind]; open != nil {
			return open
		}
	}
	return nil
}
