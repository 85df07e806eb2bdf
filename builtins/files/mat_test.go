package files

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

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// sketch spells out an entry. An array is its shape and its elements, and what is left out is "?".
func sketch(value any) string {
	var parts []string
	switch value := value.(type) {
	case error:
		return "?"
	case *array.Array:
		if value.Size() == 1 {
			return fmt.Sprint(value.Floats()[0])
		}
		return fmt.Sprint(array.ShapeString(value.Shape), value.Floats())
	case []Named:
		for _, field := range value {
			parts = append(parts, field.Name+":"+sketch(field.Value))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, sketch(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	}
	return fmt.Sprintf("%q", value)
}

func checkSketches(t *testing.T, path string, want map[string]string) {
	t.Helper()
	entries := entriesOf(t, path)
	for name, text := range want {
		if got := sketch(entries[name]); got != text {
			t.Errorf("%s: %s is %s, want %s", path, name, got, text)
		}
	}
}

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

func readMatrix(matrix []byte) ([]Named, error) {
	file := matElement(fmt.Appendf(nil, "%124s\x00\x01IM", ""), miMatrix, matrix)
	return readMAT(bytes.NewReader(file), int64(len(file)))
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
		if got := sketch(entries[0].Value); got != c.want {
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
	if got := sketch(numtest.Must(readMatrix(matrix))(t)[0].Value); got != want {
		t.Errorf("at the limit: got %s", got)
	}
	_, err := readMatrix(matElement(matHead(mxCell, 1, 1), miMatrix, matrix))
	numtest.Refused(t, err, "nest more than 64 deep")
	_, err = readMatrix(matHead(mxCell, math.MaxInt32, math.MaxInt32))
	numtest.Refused(t, err, "what it claims to hold")
	_, err = Read(t.Context(), "testdata/cycle73.mat", TextOptions{})
	numtest.Refused(t, err, "contains itself")
	_, err = Read(t.Context(), "testdata/doubling73.mat", TextOptions{})
	numtest.Refused(t, err, "what it claims to hold")
}

func TestTensorsOfOtherTypes(t *testing.T) {
	const path = "testdata/mixed.safetensors"
	want := sketch(array.Vector([]float64{1, -2.5, 0x1p127, 0x1p-133, math.Inf(1)}))
	checkSketches(t, path, map[string]string{"brain": want, "single": want, "eight": "?"})

	data := numtest.Must(os.ReadFile(path))(t)
	_, err := readBytes(t.Context(), ".safetensors", bytes.Replace(data, []byte(`"F32"`), []byte(`"F16"`), 1))
	numtest.Refused(t, err, "20 bytes do not suit the shape")

	model := numtest.Must(os.ReadFile("testdata/" + modelFixture))(t)
	_, err = readBytes(t.Context(), ".safetensors", bytes.Replace(model, []byte(`"F64"`), []byte(`"C64"`), 1))
	numtest.Refused(t, err, `of the type "C64"`)
}

// testdata/digests.py prints what scipy and h5py read from MATLAB's own files, and testdata/digests.txt keeps it.
func TestFilesOfMATLABAgainstScipyAndH5py(t *testing.T) {
	var got strings.Builder
	paths := numtest.Must(filepath.Glob(numtest.Reference(t, "mlfa") + "/*/*.mat"))(t)
	for _, path := range append(paths, numtest.Reference(t, "tables/uqlab_MC_2000.mat")) {
		fmt.Fprintf(&got, "%s\n", filepath.Base(path))
		writeDigests(t, &got, "", numtest.Must(Read(t.Context(), path, TextOptions{}))(t))
	}
	if want := string(numtest.Must(os.ReadFile("testdata/digests.txt"))(t)); got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}

func writeDigests(t *testing.T, out *strings.Builder, place string, value any) {
	switch value := value.(type) {
	case []Named:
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
		fmt.Fprintf(out, "  %s %s\n", place, sketch(value))
	}
}
