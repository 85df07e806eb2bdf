package model

import (
	"encoding/json"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
)

// A Record is a saved model, apart from any file format: a description in JSON, and named arrays.
//
// The description is an object with a "kind", that kind's fields, and maybe a list of "parts" in the same form. The
// names of the arrays of part i start with "i.".
type Record struct {
	Description json.RawMessage
	Names       []string
	Arrays      []*array.Array
}

// NotePrefix starts the name of an array that tells how a model fared, and is no part of what it computes.
const NotePrefix = "notes."

// Save returns the record of a part.
func Save(p Part) (*Record, error) {
	record := &Record{}
	description, err := (&Writer{record: record}).write(p)
	record.Description = description
	return record, err
}

// A Writer takes what a part saves.
type Writer struct {
	record *Record
	prefix string
	kind   string
	fields any
	parts  []Part
}

// Describe gives the part's kind, and its fields as a struct for encoding/json, or nil.
func (w *Writer) Describe(kind string, fields any) { w.kind, w.fields = kind, fields }

// Part adds a model or transform that this one is made of.
func (w *Writer) Part(p Part) { w.parts = append(w.parts, p) }

// Array adds an array.
func (w *Writer) Array(name string, a *array.Array) {
	w.record.Names = append(w.record.Names, w.prefix+name)
	w.record.Arrays = append(w.record.Arrays, a)
}

// Vector adds a vector.
func (w *Writer) Vector(name string, x []float64) { w.Array(name, array.Vector(x)) }

// Matrix adds a matrix.
func (w *Writer) Matrix(name string, a *mat.Dense) { w.Array(name, array.OfDense(a)) }

// Integers adds whole numbers, in an array of the given shape.
func (w *Writer) Integers(name string, values []int32, shape ...int) {
	data := make([]float64, len(values))
	for i, x := range values {
		data[i] = float64(x)
	}
	w.Array(name, array.Of(array.Int, data, shape...))
}

func (w *Writer) write(p Part) (json.RawMessage, error) {
	p.Save(w)
	var tail struct {
		Parts []json.RawMessage `json:"parts,omitempty"`
	}
	for i, part := range w.parts {
		inner := &Writer{record: w.record, prefix: fmt.Sprint(w.prefix, i, ".")}
		description, err := inner.write(part)
		if err != nil {
			return nil, err
		}
		tail.Parts = append(tail.Parts, description)
	}
	return joinObjects(map[string]string{"kind": w.kind}, w.fields, tail)
}

// joinObjects returns one JSON object with the members of all, in order.
func joinObjects(objects ...any) (json.RawMessage, error) {
	var joined []byte
	for _, object := range objects {
		text, err := json.Marshal(object)
		switch {
		case err != nil:
			return nil, err
		case object == nil || string(text) == "{}":
			continue
		case text[0] != '{':
			return nil, errors.New("a model's fields must be a struct")
		}
		joined = append(joined, ',')
		joined = append(joined, text[1:len(text)-1]...)
	}
	joined[0] = '{'
	return append(joined, '}'), nil
}
