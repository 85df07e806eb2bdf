package safetensors

import (
	"bytes"
	"io"
	"math"
	"os"
	"slices"
	"testing"

	"ersatz/builtins/formats/formattest"
	"ersatz/builtins/formats/raw"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// mixed is written by testdata/make.py.
const mixed = "testdata/mixed.safetensors"

func TestTensorsOfOtherTypes(t *testing.T) {
	entries := formattest.ByName(numtest.Must(Read(formattest.Open(t, mixed)))(t).Entries)
	want := formattest.Sketch(array.Vector([]float64{1, -2.5, 0x1p127, 0x1p-133, math.Inf(1)}))
	formattest.CheckSketches(t, mixed, entries, map[string]string{"brain": want, "single": want, "eight": "?"})
}

func TestEntriesKeepTheirOrder(t *testing.T) {
	file := File{Metadata: map[string]string{"by": "hand"}, Entries: []raw.Named{
		{Name: "z", Value: array.Vector([]float64{1})},
		{Name: "a", Value: array.Vector([]float64{2})},
	}}
	var out bytes.Buffer
	if err := file.Write(&out); err != nil {
		t.Fatal(err)
	}
	got := numtest.Must(Read(formattest.Of(out.Bytes())))(t)
	if sketch := formattest.Sketch(got.Entries); sketch != "{z:1 a:2}" || got.Metadata["by"] != "hand" {
		t.Errorf("got %s and %v", sketch, got.Metadata)
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	data := numtest.Must(os.ReadFile(mixed))(t)
	for want, damaged := range map[string][]byte{
		"cut short":                      data[:len(data)-1],
		"claims a header":                []byte("\xff\xff\xff\xff\xff\xff\xff\x7f{}"),
		"20 bytes do not suit the shape": bytes.Replace(data, []byte(`"F32"`), []byte(`"F16"`), 1),
	} {
		_, err := Read(formattest.Of(damaged))
		numtest.Refused(t, err, want)
	}
}

func isLeftOut(entry raw.Named) bool {
	_, leftOut := entry.Value.(error)
	return leftOut
}

// Whatever is accepted whole can be written again.
func FuzzRead(f *testing.F) {
	formattest.Seed(f, mixed)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Read(formattest.Of(data))
		if err != nil || slices.ContainsFunc(file.Entries, isLeftOut) {
			return
		}
		if err := file.Write(io.Discard); err != nil {
			t.Error(err)
		}
	})
}
