package npy

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"ersatz/builtins/formats/formattest"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/numtest"
)

// archive is written by testdata/make.py.
const archive = "testdata/numpy.npz"

func TestAnArchiveOfNumpys(t *testing.T) {
	entries := formattest.ByName(numtest.Must(ReadArchive(formattest.Open(t, archive)))(t))
	formattest.CheckCounting(t, archive, entries)
	formattest.CheckSketches(t, archive, entries, map[string]string{"other": "?"})
}

func TestDamagedFilesAreRefused(t *testing.T) {
	_, err := ReadArchive(formattest.Start(formattest.Open(t, archive)))
	numtest.Refused(t, err, "cut short")

	const header = "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000, 99999999999), }"
	file := magic + "\x01\x00" + string(rune(len(header))) + "\x00" + header
	_, err = Read(strings.NewReader(file), float64(len(file)))
	numtest.Refused(t, err, "claims an array of shape (1000000000000, 99999999999)")
}

// Whatever is accepted can be written again.
func FuzzRead(f *testing.F) {
	var seed bytes.Buffer
	if err := Write(&seed, array.Of(array.Int, []float64{1, 2, 3, 4}, 2, 2)); err != nil {
		f.Fatal(err)
	}
	formattest.Seed(f)
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := Read(bytes.NewReader(data), float64(len(data)))
		if err != nil {
			return
		}
		if err := Write(io.Discard, a); err != nil {
			t.Error(err)
		}
	})
}

func FuzzArchive(f *testing.F) {
	formattest.Seed(f, archive)
	f.Fuzz(func(_ *testing.T, data []byte) {
		_, _ = ReadArchive(formattest.Of(data)) // it must not panic, hang or run out of memory
	})
}
