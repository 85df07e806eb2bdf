package mat

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ersatz/builtins/formats/formattest"
	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

func readFile(t *testing.T, path string) ([]raw.Named, error) {
	return Read(formattest.Open(t, path))
}

func entriesOf(t *testing.T, path string) map[string]any {
	t.Helper()
	return formattest.ByName(numtest.Must(readFile(t, path))(t))
}

func checkSketches(t *testing.T, path string, want map[string]string) {
	t.Helper()
	formattest.CheckSketches(t, path, entriesOf(t, path), want)
}

func TestFilesOfOtherPrograms(t *testing.T) {
	for _, name := range []string{"scipy5.mat", "scipy7.mat", "h5py.mat", "octave6.mat", "octave7.mat"} {
		entries := entriesOf(t, "testdata/"+name)
		formattest.CheckCounting(t, name, entries)
		_, leftOut := entries["other"].(error)
		if leftOut == strings.HasPrefix(name, "octave") {
			t.Errorf("%s: other is %v", name, entries["other"])
		}
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for _, name := range []string{"scipy5.mat", "scipy7.mat", "h5py.mat"} {
		file, size := formattest.Open(t, "testdata/"+name)
		_, err := Read(formattest.Start(file, size))
		numtest.Refused(t, err, "cut short")
	}
	_, err := Read(formattest.Of([]byte("# Created by Octave")))
	numtest.Refused(t, err, "save -v7")
}

func TestWrittenVariablesAreReadBack(t *testing.T) {
	var file bytes.Buffer
	err := Write(&file, []raw.Named{
		{Name: "matrix", Value: array.Of(array.Int, []float64{1, 2, 3, 4, 5, 6}, 2, 3)},
		{Name: "vector", Value: array.Vector([]float64{0.5, 2})},
		{Name: "text", Value: "héllo"},
	})
	if err != nil {
		t.Fatal(err)
	}
	got := formattest.Sketch(numtest.Must(Read(formattest.Of(file.Bytes())))(t))
	if want := `{matrix:(2, 3)[1 2 3 4 5 6] vector:(2, 1)[0.5 2] text:"héllo"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func fuzz(f *testing.F, pattern string) {
	formattest.Seed(f, pattern)
	f.Fuzz(func(_ *testing.T, data []byte) {
		_, _ = Read(formattest.Of(data)) // it must not panic, hang or run out of memory
	})
}

func FuzzLevel5(f *testing.F) { fuzz(f, "testdata/*[^3y].mat") }
func FuzzHDF5(f *testing.F)   { fuzz(f, "testdata/*[3y].mat") }

// The values are those in testdata/make.py and testdata/octave.m.
func TestCellsStructsAndCharacterMatrices(t *testing.T) {
	for _, name := range []string{"nested5.mat", "nested7.mat", "nested73.mat"} {
		checkSketches(t, "testdata/"+name, map[string]string{
			"names":   `["speed" "mass "]`,
			"accents": `["été" "αβc"]`,
			"pages":   `[["ab" "ef"] ["cd" "gh"]]`,
			"setup":   `{title:"beam" mesh:{sizes:(1, 3)[1 2 3]} root:? after:2}`,
			"runs":    `[{name:"a" at:1} {name:"b" at:["c" 2]}]`,
			"grid":    `[[{name:"a" at:1} {name:"b" at:2}] [{name:"c" at:3} {name:"d" at:4}]]`,
			"cells":   `[[1 "two" (0, 0)[]] [? ["deep"] {x:6}]]`,
			"none":    `[]`,
			"stamp":   `[? ""]`,
		})
	}
	for _, name := range []string{"octave6.mat", "octave7.mat"} {
		checkSketches(t, "testdata/"+name, map[string]string{"other": "[1 2]"})
	}
}

func TestUnwrittenDataHaveTheFillValue(t *testing.T) {
	const path = "testdata/unwritten73.mat"
	checkSketches(t, path, map[string]string{
		"part":  "(3, 4)[-7.5 -7.5 1 3 -7.5 -7.5 2 4 -7.5 -7.5 -7.5 -7.5]",
		"never": "(1, 2)[300 300]",
		"plain": "(1, 2)[NaN NaN]",
	})
	want := make([]float64, 1000*1500) // more than the file could hold, however well compressed
	want[len(want)-1] = 5
	numtest.Close(t, "large", entriesOf(t, path)["large"].(*array.Array).Floats(), want, 0)
}

// matHead returns the start of a matrix named x.
func matHead(class uint32, shape ...int) []byte {
	head := matElement(nil, miUint32, words(class, 0))
	head = matElement(head, miInt32, words(shape...))
	return matElement(head, miInt8, []byte("x"))
}

func readMatrix(matrix []byte) ([]raw.Named, error) {
	file := matElement(fmt.Appendf(nil, "%124s\x00\x01IM", ""), miMatrix, matrix)
	return Read(bytes.NewReader(file), int64(len(file)))
}

func TestEachEncodingOfACharacterMatrix(t *testing.T) {
	for _, c := range []struct {
		writer string
		kind   uint32
		width  int
		data   string
		want   string
	}{
		{"MATLAB", miUTF16, 2, "\x3d\xd8a\x00\x00\xdeb\x00", `["😀" "ab"]`},
		{"scipy", miUTF8, 2, "😀aéb", `["😀é" "ab"]`},
		{"Octave", miUTF8, 2, "\xc3a\xa9b", `["é" "ab"]`},
		{"any", miUTF32, 1, "\x00\xf6\x01\x00a\x00\x00\x00", `["😀" "a"]`},
	} {
		entries := numtest.Must(readMatrix(matElement(matHead(mxChar, 2, c.width), c.kind, []byte(c.data))))(t)
		if got := formattest.Sketch(entries[0].Value); got != c.want {
			t.Errorf("as %s writes it: got %s, want %s", c.writer, got, c.want)
		}
	}
}

func TestEndlessNestingIsRefused(t *testing.T) {
	matrix := matElement(matHead(mxChar, 1, 1), miUTF8, []byte("a"))
	for range maxNesting {
		matrix = matElement(matHead(mxCell, 1, 1), miMatrix, matrix)
	}
	want := strings.Repeat("[", maxNesting) + `"a"` + strings.Repeat("]", maxNesting)
	if got := formattest.Sketch(numtest.Must(readMatrix(matrix))(t)[0].Value); got != want {
		t.Errorf("at the limit: got %s", got)
	}
	_, err := readMatrix(matElement(matHead(mxCell, 1, 1), miMatrix, matrix))
	numtest.Refused(t, err, "nest more than 64 deep")
	_, err = readMatrix(matHead(mxCell, math.MaxInt32, math.MaxInt32))
	numtest.Refused(t, err, "what it claims to hold")
	_, err = readFile(t, "testdata/cycle73.mat")
	numtest.Refused(t, err, "contains itself")
	_, err = readFile(t, "testdata/doubling73.mat")
	numtest.Refused(t, err, "what it claims to hold")
}

// testdata/digests.py prints what scipy and h5py read from MATLAB's own files, and testdata/digests.txt keeps it.
func TestFilesOfMATLABAgainstScipyAndH5py(t *testing.T) {
	var got strings.Builder
	paths := numtest.Must(filepath.Glob(numtest.Reference(t, "mlfa") + "/*/*.mat"))(t)
	for _, path := range append(paths, numtest.Reference(t, "tables/uqlab_MC_2000.mat")) {
		fmt.Fprintf(&got, "%s\n", filepath.Base(path))
		writeDigests(t, &got, "", numtest.Must(readFile(t, path))(t))
	}
	if want := string(numtest.Must(os.ReadFile("testdata/digests.txt"))(t)); got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}

func writeDigests(t *testing.T, out *strings.Builder, place string, value any) {
	switch value := value.(type) {
	case []raw.Named:
		for _, field := range value {
			writeDigests(t, out, place+"."+field.Name, field.Value)
		}
	case []any:
		for i, item := range value {
			writeDigests(t, out, fmt.Sprintf("%s[%d]", place, i), item)
		}
	case *array.Array:
		sum := crc32.NewIEEE()
		if err := binary.Write(sum, binary.LittleEndian, value.Floats()); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(out, "  %s %s %08x\n", place, array.ShapeString(value.Shape), sum.Sum32())
	case string:
		fmt.Fprintf(out, "  %s text %08x\n", place, crc32.ChecksumIEEE([]byte(value)))
	default:
		fmt.Fprintf(out, "  %s %s\n", place, formattest.Sketch(value))
	}
}
