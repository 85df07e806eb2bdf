// Package npy reads and writes numpy's formats: .npy for one array, and .npz, a zip archive of several.
package npy

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ersatz/builtins/formats/raw"
	"ersatz/builtins/lazy"
	"ersatz/builtins/num/array"
)

// A file is the magic string, two bytes of version, the length of a header, the header, and the elements.
const (
	magic         = "\x93NUMPY"
	versionAt     = 6
	lengthAt      = 8
	prefixBytes   = 10 // in version 1; later ones have two more for the length
	newestVersion = 3
	longestHeader = 1 << 20 // that of an array of numbers is far shorter
	alignment     = 64      // of the elements
)

var (
	typeField    = lazy.Regexp(`'descr':\s*'([<>|=])([biuf])(\d{1,2})'`)
	fortranOrder = lazy.Regexp(`'fortran_order':\s*True`)
	shapeField   = lazy.Regexp(`'shape':\s*\(([\d,\sL]*)\)`)

	errNotNumbers = errors.New("not an array of real numbers")
)

// Read reads numpy's format for one array, in versions 1 to 3, from at most size bytes.
func Read(r io.Reader, size float64) (*array.Array, error) {
	start := make([]byte, prefixBytes+2)
	if err := raw.ReadFull(r, start[:prefixBytes]); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(string(start), magic) {
		return nil, errors.New("it is not in numpy's format")
	}
	version := start[versionAt]
	if version > newestVersion {
		return nil, fmt.Errorf("it is in version %d of numpy's format, and Ersatz reads up to %d",
			version, newestVersion)
	}
	if version > 1 {
		if err := raw.ReadFull(r, start[prefixBytes:]); err != nil {
			return nil, err
		}
	}
	header := make([]byte, min(binary.LittleEndian.Uint32(start[lengthAt:]), longestHeader))
	if err := raw.ReadFull(r, header); err != nil {
		return nil, err
	}
	kind := typeField().FindSubmatch(header)
	sizes := shapeField().FindSubmatch(header)
	if kind == nil || sizes == nil {
		return nil, fmt.Errorf("%w: its header is %.80q", errNotNumbers, strings.TrimSpace(string(header)))
	}
	e := raw.Element{Kind: kind[2][0], BigEndian: kind[1][0] == '>'}
	e.Size, _ = strconv.Atoi(string(kind[3])) // two digits
	var shape []int
	for _, digits := range strings.FieldsFunc(string(sizes[1]), func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(digits) // the largest int if it overflows, which is then refused
		shape = append(shape, n)
	}
	if !fortranOrder().Match(header) {
		return raw.ReadArray(r, e, shape, size)
	}
	a, err := raw.ReadArray(r, e, raw.Reversed(shape), size)
	if err != nil {
		return nil, err
	}
	return a.Transpose().Copy(), nil
}

// Write writes an array in version 1.
func Write(w io.Writer, a *array.Array) error {
	e := raw.ElementOf(a.DType)
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': %s, }",
		e.Kind, e.Size, array.ShapeString(a.Shape))
	header += strings.Repeat(" ", raw.Padding(prefixBytes+len(header)+len("\n"), alignment)) + "\n"
	prefix := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(header)))
	if _, err := w.Write(append(prefix, header...)); err != nil {
		return err
	}
	return raw.WriteArray(w, a)
}

// ReadArchive returns the arrays of an .npz file.
func ReadArchive(file io.ReaderAt, size int64) (entries []raw.Named, err error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("it is cut short, or is not an npz archive: %w", err)
	}
	total := raw.Budget{}
	for _, f := range archive.File {
		entry := raw.Named{Name: strings.TrimSuffix(f.Name, ".npy")}
		if err := total.Take(float64(f.UncompressedSize64)); err != nil {
			return nil, err
		}
		r, err := f.Open()
		if err == nil {
			entry.Value, err = Read(r, min(float64(f.UncompressedSize64), raw.MaxDeflation*float64(size)))
		}
		if err == nil {
			_, err = io.CopyN(io.Discard, r, 1) // its end checks the sum
		}
		if errors.Is(err, errNotNumbers) {
			entry.Value = errNotNumbers
		} else if errors.Is(err, raw.ErrInexact) {
			entry.Value = err
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("in %q: %w", entry.Name, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// WriteArchive writes arrays as an .npz file, without compression.
func WriteArchive(w io.Writer, entries []raw.Named) error {
	archive := zip.NewWriter(w)
	for _, entry := range entries {
		a, ok := entry.Value.(*array.Array)
		if !ok {
			return fmt.Errorf("%q is text, and this format holds only arrays", entry.Name)
		}
		part, err := archive.CreateHeader(&zip.FileHeader{Name: entry.Name + ".npy"})
		if err == nil {
			err = Write(part, a)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
