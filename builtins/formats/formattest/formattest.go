// Package formattest holds what the tests of the formats share.
package formattest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// Of returns bytes as a reader of a format takes them.
func Of(data []byte) (file io.ReaderAt, size int64) { return bytes.NewReader(data), int64(len(data)) }

// Open is Of for the contents of a file.
func Open(t testing.TB, path string) (file io.ReaderAt, size int64) {
	t.Helper()
	return Of(numtest.Must(os.ReadFile(path))(t))
}

// Start returns the first three fifths of a file.
func Start(file io.ReaderAt, size int64) (io.ReaderAt, int64) {
	start := io.NewSectionReader(file, 0, size*3/5)
	return start, start.Size()
}

// Seed adds the files that match the patterns to a fuzz target, and limits its memory.
func Seed(f *testing.F, patterns ...string) {
	const memory = 512 << 20 // for each of the processes that fuzz side by side
	previous := debug.SetMemoryLimit(memory)
	f.Cleanup(func() { debug.SetMemoryLimit(previous) })
	for _, pattern := range patterns {
		for _, path := range numtest.Must(filepath.Glob(pattern))(f) {
			f.Add(numtest.Must(os.ReadFile(path))(f))
		}
	}
}

// ByName returns the values of entries.
func ByName(entries []raw.Named) map[string]any {
	values := map[string]any{}
	for _, entry := range entries {
		values[entry.Name] = entry.Value
	}
	return values
}

// Sketch spells out an entry. An array is its shape and its elements, and what is left out is "?".
func Sketch(value any) string {
	var parts []string
	switch value := value.(type) {
	case error:
		return "?"
	case *array.Array:
		if value.Size() == 1 {
			return fmt.Sprint(value.Floats()[0])
		}
		return fmt.Sprint(array.ShapeString(value.Shape), value.Floats())
	case []raw.Named:
		for _, field := range value {
			parts = append(parts, field.Name+":"+Sketch(field.Value))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, Sketch(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	}
	return fmt.Sprintf("%q", value)
}

// CheckSketches compares the sketches of some of a file's entries with those wanted.
func CheckSketches(t testing.TB, file string, entries map[string]any, want map[string]string) {
	t.Helper()
	for name, text := range want {
		if got := Sketch(entries[name]); got != text {
			t.Errorf("%s: %s is %s, want %s", file, name, got, text)
		}
	}
}

// CheckCounting checks a fixture that holds functions of 0, 1, ... 23 in the shape (2, 3, 4), in several types. It may
// also have a greeting, and an entry "other" that is not looked at.
func CheckCounting(t testing.TB, file string, entries map[string]any) {
	t.Helper()
	if len(entries) < 5 {
		t.Errorf("%s: got %v", file, entries)
	}
	for name, value := range entries {
		a, ok := value.(*array.Array)
		if !ok {
			if name != "other" && value != "héllo" {
				t.Errorf("%s: %s is %q", file, name, value)
			}
			continue
		}
		var dtype array.DType
		want := make([]float64, 24)
		for i := range want {
			want[i], dtype = counting(name, i)
		}
		numtest.Close(t, file+": "+name, a.Floats(), want, 0)
		if a.DType != dtype || !slices.Equal(a.Shape, []int{2, 3, 4}) {
			t.Errorf("%s: %s is %v of shape %v", file, name, a.DType, a.Shape)
		}
	}
}

// counting returns element i of the array with the given name, and its type.
func counting(name string, i int) (float64, array.DType) {
	switch name {
	case "whole":
		return float64(i - 12), array.Int
	case "truth":
		return float64(1 - min(1, i%3)), array.Bool
	case "single", "half":
		return float64(i) / 8, array.Single
	}
	return float64(i) / 8, array.Double
}
