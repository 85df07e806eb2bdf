package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/funcs"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/store/atomicfile"
)

func entriesOf(t *testing.T, path string) map[string]any {
	t.Helper()
	found := map[string]any{}
	for _, entry := range numtest.Must(Read(t.Context(), path, TextOptions{}))(t).([]Named) {
		found[entry.Name] = entry.Value
	}
	return found
}

// Each file has 0, 1, ... 23 in the shape (2, 3, 4), in several types. See testdata/make.py.
func TestFilesOfOtherPrograms(t *testing.T) {
	for _, name := range []string{"numpy.npz", "scipy5.mat", "scipy7.mat", "h5py.mat", "octave6.mat", "octave7.mat"} {
		entries := entriesOf(t, "testdata/"+name)
		if _, skipped := entries["other"].(error); skipped == strings.HasPrefix(name, "octave") || len(entries) < 5 {
			t.Errorf("%s: got %v", name, entries)
		}
		for key, value := range entries {
			a, ok := value.(*array.Array)
			if !ok {
				if key != "other" && value != "héllo" {
					t.Errorf("%s: %s is %q", name, key, value)
				}
				continue
			}
			dtype, want := array.Double, make([]float64, 24)
			for i := range want {
				switch want[i] = float64(i) / 8; key {
				case "whole":
					dtype, want[i] = array.Int, float64(i-12)
				case "truth":
					dtype, want[i] = array.Bool, float64(1-min(1, i%3))
				case "single", "half":
					dtype = array.Single
				}
			}
			if numtest.Close(t, name+": "+key, a.Floats(), want, 0); a.DType != dtype || fmt.Sprint(a.Shape) != "[2 3 4]" {
				t.Errorf("%s: %s is %v of shape %v", name, key, a.DType, a.Shape)
			}
		}
	}
}

func TestTheDataOfMLFA(t *testing.T) {
	paths := numtest.Must(filepath.Glob(numtest.Reference(t, "mlfa") + "/*/*.mat"))(t)
	if len(paths) != 8 {
		t.Fatalf("found %d files", len(paths))
	}
	for _, path := range paths {
		example, rest, _ := strings.Cut(filepath.Base(path), "_func_")
		f := map[string]model.Func{"exp_cos": funcs.ExpCos, "slower_decay_rational": funcs.Rational, "halfspace": funcs.Halfspace, "logsin_plus_sin_K1": funcs.LogSin(1)}[example]
		var d, m int
		numtest.Must(fmt.Sscanf(rest, "%d_dim_%d", &d, &m))(t)
		entries, trials := entriesOf(t, path), map[bool]string{true: " 20"}[strings.Contains(path, "training")]
		X, Y := entries["X"].(*array.Array), entries["Y"].(*array.Array)
		if got, want := fmt.Sprint(X.Shape, Y.Shape), fmt.Sprintf("[%d %d%s] [%[1]d 1%[3]s]", m, d, trials); got != want {
			t.Fatalf("%s: the shapes are %s, want %s", path, got, want)
		}
		points := numtest.Must(X.MoveAxis(1, X.Axes()-1).Reshape(-1, d))(t).Dense()
		for i, got := range numtest.Must(f.Eval(t.Context(), points))(t).RawMatrix().Data {
			if sum := mat.Sum(points.RowView(i)); example != "halfspace" || sum*sum > 1e-24 {
				numtest.Near(t, path, got, Y.Floats()[i], 1e-14)
			}
		}
	}
}

// modelFixture is a file of tensors with metadata, from the folder testdata.
const modelFixture = "../../store/modelfile/testdata/format1/fit.safetensors"

func readBytes(ctx context.Context, extension string, data []byte) (any, error) {
	return read(ctx, extension, bytes.NewReader(data), int64(len(data)), TextOptions{})
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for _, name := range []string{"numpy.npz", "scipy5.mat", "scipy7.mat", "h5py.mat", modelFixture} {
		data := numtest.Must(os.ReadFile("testdata/" + name))(t)
		_, err := readBytes(t.Context(), filepath.Ext(name), data[:len(data)*3/5])
		numtest.Refused(t, err, "cut short")
	}
	huge := "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000, 99999999999), }"
	for _, c := range []struct{ extension, data, want string }{
		{".safetensors", "\xff\xff\xff\xff\xff\xff\xff\x7f{}", "claims a header"},
		{".npy", npyMagic + "\x01\x00" + string(rune(len(huge))) + "\x00" + huge, "claims an array of shape (1000000000000, 99999999999)"},
		{".mat", "# Created by Octave", "save -v7"},
		{".json", "{\n\"a\": 1,\n}", "line 3"},
		{".json", strings.Repeat("[", 1e6), "max depth"},
	} {
		_, err := readBytes(t.Context(), c.extension, []byte(c.data))
		numtest.Refused(t, err, c.want)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.mat")
	if err := atomicfile.WriteText(path, "old"); err != nil {
		t.Fatal(err)
	}
	numtest.Refused(t, Write(t.Context(), path, []Named{{"a", array.Vector(make([]float64, 1e5))}, {"not a name", "x"}}), "not a name that MATLAB allows")
	numtest.Refused(t, atomicfile.Write(path, func(io.Writer) error { return errors.New("disk full") }), "a.mat: disk full")
	if left := numtest.Must(os.ReadDir(filepath.Dir(path)))(t); len(left) != 1 || string(numtest.Must(os.ReadFile(path))(t)) != "old" {
		t.Errorf("the folder has %v", left)
	}
}

// fuzz checks that a reader does not panic, and that whatever it accepts can be used and written again.
func fuzz(f *testing.F, extension, pattern string, seeds ...string) {
	debug.SetMemoryLimit(1 << 29)
	for _, path := range numtest.Must(filepath.Glob("testdata/" + pattern))(f) {
		f.Add(numtest.Must(os.ReadFile(path))(f))
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := readBytes(t.Context(), extension, data)
		if err != nil {
			return
		}
		if _, several := value.([]Named); !several {
			if err := numtest.Must(writer(t.Context(), extension, value))(t)(io.Discard); err != nil {
				t.Error(err)
			}
		}
	})
}

func FuzzText(f *testing.F) { fuzz(f, ".csv", "none", slices.Collect(maps.Values(sameTable))...) }
func FuzzMAT(f *testing.F)  { fuzz(f, ".mat", "*[^3y].mat") }
func FuzzHDF5(f *testing.F) { fuzz(f, ".mat", "*[3y].mat") }
func FuzzNPZ(f *testing.F)  { fuzz(f, ".npz", "*.npz") }

func FuzzTensors(f *testing.F) { fuzz(f, ".safetensors", "*.safetensors") }

func FuzzNPY(f *testing.F) {
	var seed strings.Builder
	if err := writeNPY(&seed, array.Of(array.Int, []float64{1, 2, 3, 4}, 2, 2)); err != nil {
		f.Fatal(err)
	}
	fuzz(f, ".npy", "none", seed.String())
}
