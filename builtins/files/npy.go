package files

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"ersatz/builtins/num/array"
)

const npyMagic = "\x93NUMPY"

var (
	npyType  = regexp.MustCompile(`'descr':\s*'([<>|=])([biuf])(\d{1,2})'`)
	npyOrder = regexp.MustCompile(`'fortran_order':\s*True`)
	npyShape = regexp.MustCompile(`'shape':\s*\(([\d,\sL]*)\)`)

	errNotNumbers = errors.New("not an array of real numbers")
)

// readNPY reads numpy's format for one array, in versions 1 to 3.
func readNPY(r io.Reader, size float64) (*array.Array, error) {
	start := make([]byte, 12)
	if err := readFull(r, start[:10]); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(string(start), npyMagic) {
		return nil, errors.New("it is not in numpy's format")
	}
	if start[6] > 3 {
		return nil, fmt.Errorf("it is in version %d of numpy's format, and Ersatz reads up to 3", start[6])
	}
	if err := readFull(r, start[10:10+2*min(1, start[6]/2)]); err != nil {
		return nil, err
	}
	header := make([]byte, min(binary.LittleEndian.Uint32(start[8:]), 1<<20))
	if err := readFull(r, header); err != nil {
		return nil, err
	}
	kind := npyType.FindSubmatch(header)
	sizes := npyShape.FindSubmatch(header)
	if kind == nil || sizes == nil {
		return nil, fmt.Errorf("%w: its header is %.80q", errNotNumbers, strings.TrimSpace(string(header)))
	}
	e := element{kind: kind[2][0], bigEndian: kind[1][0] == '>'}
	e.size, _ = strconv.Atoi(string(kind[3])) // two digits
	var shape []int
	for _, digits := range strings.FieldsFunc(string(sizes[1]), func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(digits) // the largest int if it overflows, which is then refused
		shape = append(shape, n)
	}
	if !npyOrder.Match(header) {
		return readArray(r, e, shape, size)
	}
	a, err := readArray(r, e, reversed(shape), size)
	if err != nil {
		return nil, err
	}
	return a.Transpose().Copy(), nil
}

func writeNPY(w io.Writer, a *array.Array) error {
	e := elementOf(a.DType)
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': %s, }", e.kind, e.size, array.ShapeString(a.Shape))
	header += strings.Repeat(" ", 63-(10+len(header))%64) + "\n"
	if _, err := w.Write(append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)); err != nil {
		return err
	}
	return writeArray(w, a)
}

func readNPZ(file io.ReaderAt, size int64) (entries []Named, err error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("it is cut short, or is not an npz archive: %w", err)
	}
	total := budget{}
	for _, f := range archive.File {
		entry := Named{Name: strings.TrimSuffix(f.Name, ".npy")}
		if err := total.take(float64(f.UncompressedSize64)); err != nil {
			return nil, err
		}
		r, err := f.Open()
		if err == nil {
			entry.Value, err = readNPY(r, min(float64(f.UncompressedSize64), deflation*float64(size)))
		}
		if err == nil {
			_, err = io.CopyN(io.Discard, r, 1) // its end checks the sum
		}
		if errors.Is(err, errNotNumbers) {
			entry.Value = errNotNumbers
		} else if errors.Is(err, errInexact) {
			entry.Value = err
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("in %q: %w", entry.Name, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func writeNPZ(w io.Writer, entries []Named) error {
	archive := zip.NewWriter(w)
	for _, entry := range entries {
		a, ok := entry.Value.(*array.Array)
		if !ok {
			return fmt.Errorf("%q is text, and this format holds only arrays", entry.Name)
		}
		part, err := archive.CreateHeader(&zip.FileHeader{Name: entry.Name + ".npy"})
		if err == nil {
			err = writeNPY(part, a)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
