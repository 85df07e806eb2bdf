// Package modelfile saves and opens models of any family, with the names of their inputs and outputs.
package modelfile

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/export/onnx"
	"ersatz/builtins/export/source"
	"ersatz/builtins/files"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/version"
)

// Format is the latest version of model files. docs/files.md describes it.
const Format = 3

// format2Marginals are the kinds that format 2 has.
var format2Marginals = []string{"uniform", "loguniform", "chebyshev", "normal", "lognormal", "integer", "category"}

// Keys of the metadata, beside files.FormatKey.
const (
	releaseKey = "ersatz_version"
	modelKey   = "ersatz_model"
)

// Names of the arrays of the samples. Those of no model start like them.
const (
	pointsName = "samples.points"
	valuesName = "samples.values"
)

// A Model is a model with the names of its inputs and outputs, and its domain. Any of those may be missing.
type Model struct {
	model.Model `json:"-"`
	Inputs      []string     `json:"inputs,omitempty"`
	Outputs     []string     `json:"outputs,omitempty"`
	Domain      dist.Joint   `json:"domain,omitempty"`
	Copula      *dist.Copula `json:"correlation,omitempty"`
	Ranges      dist.Joint   `json:"ranges,omitempty"`   // of the samples
	Column      bool         `json:"column,omitempty"`   // one output has the shape (m, 1)
	Declared    []bool       `json:"declared,omitempty"` // which marginals of the domain were given, and not guessed
	// Points and Values are those of the samples, if the model needs them for its intervals.
	Points *mat.Dense `json:"-"`
	Values *mat.Dense `json:"-"`
	// Format1Digest is what stood for the model in sweep results of format 1, if it was opened from a file of that age.
	Format1Digest string `json:"-"`
}

type description struct {
	Model
	Root json.RawMessage `json:"model"`
}

// format returns the earliest version, from 2 on, that holds all of the model. So an earlier release opens what it can,
// and refuses a file of which it would miss a part.
func (m *Model) format() int {
	isLater := func(in dist.Marginal) bool { return !slices.Contains(format2Marginals, in.Spec().Kind) }
	if m.Copula != nil || slices.ContainsFunc(m.Domain, isLater) {
		return Format
	}
	return 2
}

// Write saves a model atomically, as the path's extension says.
func Write(ctx context.Context, path string, m *Model) error {
	contents, err := m.encode(ctx, path)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return files.Write(ctx, path, contents)
}

func (m *Model) encode(ctx context.Context, path string) (any, error) {
	extension := files.Extension(path)
	if source.Knows(extension) {
		return source.Encode(ctx, path, source.Model{
			Model: m.Model, Inputs: m.Inputs, Outputs: m.Outputs, Domain: m.Domain, Ranges: m.Ranges, Column: m.Column,
		})
	}
	switch extension {
	case ".safetensors":
		return m.tensors()
	case ".onnx":
		encoded, err := onnx.Encode(m.Model, m.Inputs, m.Outputs)
		return string(encoded), err
	}
	return nil, errors.New("a model goes in .safetensors or .onnx, as source code in .c, .py, .m, .f90 or .js, " +
		"or as a report in .html")
}

func (m *Model) tensors() (*files.Tensors, error) {
	record, err := model.Save(m.Model)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(description{*m, record.Description})
	t := &files.Tensors{Metadata: map[string]string{
		files.FormatKey: strconv.Itoa(m.format()), releaseKey: version.String(), modelKey: string(text),
	}}
	for i, name := range record.Names {
		t.Entries = append(t.Entries, files.Named{Name: name, Value: record.Arrays[i]})
	}
	if m.Points != nil {
		t.Entries = append(t.Entries, files.Named{Name: pointsName, Value: array.OfDense(m.Points)})
	}
	if m.Values != nil {
		t.Entries = append(t.Entries, files.Named{Name: valuesName, Value: array.OfDense(m.Values)})
	}
	return t, err
}

// Digest stands for all that would be saved of a model, but for its notes and the release that saves it.
func (m *Model) Digest() (string, error) {
	t, err := m.tensors()
	if err != nil {
		return "", err
	}
	return digest(t)
}

func digest(t *files.Tensors) (string, error) {
	isNote := func(entry files.Named) bool { return strings.Contains(entry.Name, model.NotePrefix) }
	entries := slices.DeleteFunc(slices.Clone(t.Entries), isNote)
	anonymous := files.Tensors{Entries: entries, Metadata: maps.Clone(t.Metadata)}
	anonymous.Metadata[releaseKey] = ""
	hash := sha256.New()
	err := anonymous.Write(hash)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Open returns the model in a file's tensors.
func Open(t *files.Tensors, families model.Families) (*Model, error) {
	format, err := strconv.Atoi(t.Metadata[files.FormatKey])
	if err != nil || format < 1 || format > Format {
		return nil, fmt.Errorf("it is in model format %.20s, from a later version of Ersatz; this one reads up to %d",
			t.Metadata[files.FormatKey], Format)
	}
	var d description
	if err := json.Unmarshal([]byte(t.Metadata[modelKey]), &d); err != nil {
		return nil, fmt.Errorf("the model's description is damaged: %w", err)
	}
	record := &model.Record{Description: d.Root}
	for _, entry := range t.Entries {
		a, isArray := entry.Value.(*array.Array)
		if !isArray {
			return nil, fmt.Errorf("the model is damaged: %q is %v", entry.Name, entry.Value)
		}
		record.Names = append(record.Names, entry.Name)
		record.Arrays = append(record.Arrays, a)
	}
	m := &d.Model
	m.Model, err = families.Open(record)
	if err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	if err := m.openSamples(record); err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	if !m.consistent() {
		return nil, errors.New("the model is damaged: its names or its domain do not suit it")
	}
	if format == 1 {
		m.Format1Digest, err = digest(t)
	}
	return m, err
}

// openSamples reads whichever of the points and the values the file has.
func (m *Model) openSamples(record *model.Record) error {
	inputs, outputs := m.Dims()
	for i, name := range record.Names {
		into, columns := &m.Points, inputs
		if name == valuesName {
			into, columns = &m.Values, outputs
		} else if name != pointsName {
			continue
		}
		a := record.Arrays[i]
		if a.Axes() != 2 || a.Size() == 0 || a.Shape[1] != columns {
			return fmt.Errorf("the array %q has the wrong shape", name)
		}
		*into = a.Dense()
		if err := linalg.CheckFinite(name, *into); err != nil {
			return err
		}
	}
	if m.Values != nil && (m.Points == nil || m.Points.RawMatrix().Rows != m.Values.RawMatrix().Rows) {
		return errors.New("its samples do not have a point for each value")
	}
	return nil
}

func (m *Model) consistent() bool {
	inputs, outputs := m.Dims()
	absentOr := func(length, want int) bool { return length == 0 || length == want }
	return absentOr(len(m.Inputs), inputs) && absentOr(len(m.Outputs), outputs) &&
		absentOr(len(m.Ranges), inputs) && absentOr(len(m.Domain), inputs) && absentOr(len(m.Declared), inputs) &&
		(m.Copula == nil || m.Copula.Inputs() == inputs)
}
