// Package files reads and writes the files that scripts exchange with other programs. It picks a package of
// builtins/formats by the extension.
package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ersatz/builtins/formats/csv"
	"ersatz/builtins/formats/mat"
	"ersatz/builtins/formats/npy"
	"ersatz/builtins/formats/raw"
	"ersatz/builtins/formats/safetensors"
	"ersatz/builtins/formats/xlsx"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/store/atomicfile"
	"ersatz/builtins/table"
)

type (
	// JSON is the text of a valid JSON document.
	JSON string
	// A Named is an entry of a file that holds several.
	Named = raw.Named
	// Tensors are the contents of a safetensors file that has FormatKey.
	Tensors = safetensors.File
)

// TextOptions settle what a table's file would otherwise have to show itself.
type TextOptions struct {
	csv.Options
	Sheet Sheet
}

const (
	// FormatKey is in the metadata of a file whose tensors make up something of ours, and gives its format.
	FormatKey = "ersatz_format"
	// MaxRecord is the longest row of a text table, in bytes.
	MaxRecord = csv.MaxRecord
)

// Extension returns the extension of a path, in lower case.
func Extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Read returns the contents of a file by its extension: an *array.Array, a []Named, a *Tensors, JSON, or
// for any other extension a *table.Table.
func Read(ctx context.Context, path string, o TextOptions) (any, error) {
	value, err := readPath(ctx, path, o)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if t, ok := value.(*table.Table); ok {
		t.File = path
	}
	return value, nil
}

func readPath(ctx context.Context, path string, o TextOptions) (any, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(ctx, Extension(path), file, info.Size(), o)
}

func read(ctx context.Context, extension string, file io.ReaderAt, size int64, o TextOptions) (any, error) {
	switch extension {
	case ".npy":
		return npy.Read(io.NewSectionReader(file, 0, size), float64(size))
	case ".npz":
		return npy.ReadArchive(file, size)
	case ".mat":
		return mat.Read(file, size)
	case ".safetensors":
		return readSafetensors(file, size)
	case ".json":
		return readJSON(io.NewSectionReader(file, 0, size), size)
	case ".onnx":
		return nil, errors.New("ONNX is only for export; " +
			"a model that Ersatz should open again is saved as .safetensors")
	case ".xlsx", ".xlsm":
		return xlsx.Read(ctx, file, size, o.Sheet, o.Options)
	case ".xls":
		return nil, errors.New("it is in the old format of Excel, .xls; save it as .xlsx")
	case ".xlsb":
		return nil, errors.New("it is in the binary format of Excel, .xlsb; save it as .xlsx")
	case ".ods":
		return nil, errors.New("it is an OpenDocument spreadsheet, .ods; save it as .xlsx")
	}
	return csv.Read(ctx, file, size, o.Options)
}

// readSafetensors returns *Tensors, or the arrays alone of any other file, sorted by name.
func readSafetensors(file io.ReaderAt, size int64) (any, error) {
	t, err := safetensors.Read(file, size)
	if err != nil {
		return nil, err
	}
	if _, ours := t.Metadata[FormatKey]; !ours {
		slices.SortFunc(t.Entries, func(a, b Named) int { return strings.Compare(a.Name, b.Name) })
		return t.Entries, nil
	}
	for _, entry := range t.Entries {
		if what, leftOut := entry.Value.(error); leftOut { // a model needs all its arrays
			return nil, fmt.Errorf("in the array %q: it is %w", entry.Name, what)
		}
	}
	return t, nil
}

func readJSON(r io.Reader, size int64) (JSON, error) {
	const expansion = 16 // the bytes that values take in memory, for each of their text
	if err := limit.Check(expansion*float64(size), "a JSON file of %s", limit.Size(float64(size))); err != nil {
		return "", err
	}
	text, err := io.ReadAll(csv.Decoded(r))
	if err == nil && !json.Valid(text) { // which also limits its depth
		err = json.Unmarshal(text, new(json.RawMessage))
	}
	if at, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:at.Offset], []byte("\n")), err)
	}
	return JSON(text), err
}

// Write writes a value of a kind that Read returns, atomically, in the format of the path's extension. A workbook
// also takes Sheets and OnSheet.
func Write(ctx context.Context, path string, value any) error {
	write, err := writer(ctx, path, value)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Write(path, write)
}

var separators = map[string]byte{".csv": ',', ".tsv": '\t', ".txt": csv.Blanks, ".dat": csv.Blanks}

// A writeFunc produces the contents of a file.
type writeFunc = func(io.Writer) error

func writer(ctx context.Context, path string, value any) (writeFunc, error) {
	extension := Extension(path)
	if _, isText := value.(string); extension == ".xlsx" && !isText {
		return workbookWriter(ctx, path, value)
	}
	switch v := value.(type) {
	case JSON:
		return text(string(v) + "\n"), nil
	case string:
		return text(v), nil
	case *Tensors:
		return v.Write, nil
	case *table.Table:
		return tableWriter(ctx, extension, v)
	case *array.Array:
		return arrayWriter(ctx, extension, v)
	case []Named:
		return entriesWriter(extension, v)
	}
	return nil, fmt.Errorf("no format holds a %T", value)
}

func tableWriter(ctx context.Context, extension string, t *table.Table) (writeFunc, error) {
	if separator, ok := separators[extension]; ok {
		return func(w io.Writer) error { return csv.Write(ctx, w, t, separator, true) }, nil
	}
	switch extension {
	case ".md":
		return text(t.Markdown() + "\n"), nil
	case ".tex":
		return text(t.LaTeX() + "\n"), nil
	case ".npz", ".mat":
		var entries []Named
		for _, c := range t.Columns {
			if err := t.Numeric(c); err != nil {
				return nil, err
			}
			entries = append(entries, Named{Name: c.Name, Value: array.Vector(c.Numbers)})
		}
		return entriesWriter(extension, entries)
	}
	return nil, errors.New("a table goes in .csv, .tsv, .txt, .dat, .xlsx, .json, .md, .tex, .npz or .mat")
}

func arrayWriter(ctx context.Context, extension string, a *array.Array) (writeFunc, error) {
	if separator, ok := separators[extension]; ok {
		t, err := table.OfArray(a)
		return func(w io.Writer) error { return csv.Write(ctx, w, t, separator, false) }, err
	}
	if extension == ".npy" {
		return func(w io.Writer) error { return npy.Write(w, a) }, nil
	}
	return nil, errors.New("an array goes in .npy, .csv, .tsv, .txt, .dat, .xlsx or .json, " +
		"and a dict of arrays in .npz or .mat")
}

func entriesWriter(extension string, entries []Named) (writeFunc, error) {
	switch extension {
	case ".npz":
		return func(w io.Writer) error { return npy.WriteArchive(w, entries) }, nil
	case ".mat":
		return func(w io.Writer) error { return mat.Write(w, entries) }, nil
	case ".safetensors":
		return (&Tensors{Entries: entries}).Write, nil
	}
	return nil, errors.New("a dict goes in .npz, .mat, .safetensors, .xlsx or .json")
}

func text(contents string) writeFunc {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return err
	}
}
