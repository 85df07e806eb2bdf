// Package files reads and writes the formats that scripts exchange with other programs.
package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/store/atomicfile"
	"ersatz/builtins/table"
)

// JSON is the text of a valid JSON document.
type JSON string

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
		return readNPY(io.NewSectionReader(file, 0, size), float64(size))
	case ".npz":
		return readNPZ(file, size)
	case ".mat":
		return readMAT(file, size)
	case ".safetensors":
		return readSafetensors(file, size)
	case ".json":
		return readJSON(io.NewSectionReader(file, 0, size), size)
	case ".onnx":
		return nil, errors.New("ONNX is only for export; a model that Ersatz should open again is saved as .safetensors")
	case ".xlsx", ".xls", ".ods":
		return nil, errors.New("it is a spreadsheet; save it as CSV")
	}
	return readText(ctx, file, size, o)
}

func readJSON(r io.Reader, size int64) (JSON, error) {
	if err := limit.Check(16*float64(size), "a JSON file of %s", limit.Size(float64(size))); err != nil {
		return "", err
	}
	text, err := io.ReadAll(decoded(r))
	if err == nil && !json.Valid(text) { // which also limits its depth
		err = json.Unmarshal(text, new(json.RawMessage))
	}
	if at, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+strings.Count(view(text[:at.Offset]), "\n"), err)
	}
	return JSON(text), err
}

// Write writes a value of a kind that Read returns, atomically, in the format of the path's extension.
func Write(ctx context.Context, path string, value any) error {
	write, err := writer(ctx, Extension(path), value)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Write(path, write)
}

var separators = map[string]byte{".csv": ',', ".tsv": '\t', ".txt": blanks, ".dat": blanks}

func writer(ctx context.Context, extension string, value any) (func(io.Writer) error, error) {
	var formats string
	switch v := value.(type) {
	case JSON:
		return text(string(v) + "\n"), nil
	case string:
		return text(v), nil
	case *Tensors:
		return v.Write, nil
	case *table.Table:
		if formats = "a table goes in .csv, .tsv, .txt, .dat, .json, .md, .tex, .npz or .mat"; separators[extension] != 0 {
			return func(w io.Writer) error { return writeText(ctx, w, v, separators[extension], true) }, nil
		} else if render := map[string]func() string{".md": v.Markdown, ".tex": v.LaTeX}[extension]; render != nil {
			return text(render() + "\n"), nil
		} else if extension == ".npz" || extension == ".mat" {
			entries, err := columnsOf(v)
			write, _ := writer(ctx, extension, entries)
			return write, err
		}
	case *array.Array:
		if formats = "an array goes in .npy, .csv, .tsv, .txt, .dat or .json, and a dict of arrays in .npz or .mat"; extension == ".npy" {
			return func(w io.Writer) error { return writeNPY(w, v) }, nil
		} else if separators[extension] != 0 {
			t, err := table.OfArray(v)
			return func(w io.Writer) error { return writeText(ctx, w, t, separators[extension], false) }, err
		}
	case []Named:
		formats = "a dict goes in .npz, .mat, .safetensors or .json"
		if write := map[string]func(io.Writer, []Named) error{
			".npz": writeNPZ, ".mat": writeMAT, ".safetensors": func(w io.Writer, entries []Named) error { return writeTensors(w, entries, nil) },
		}[extension]; write != nil {
			return func(w io.Writer) error { return write(w, v) }, nil
		}
	}
	return nil, errors.New(formats)
}

func columnsOf(t *table.Table) (entries []Named, err error) {
	for _, c := range t.Columns {
		entries, err = append(entries, Named{c.Name, array.Vector(c.Numbers)}), cmp.Or(err, t.Numeric(c))
	}
	return entries, err
}

func text(contents string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return err
	}
}
