package files

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/formats/formattest"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/funcs"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/store/atomicfile"
)

func TestTheDataOfMLFA(t *testing.T) {
	paths := numtest.Must(filepath.Glob(numtest.Reference(t, "mlfa") + "/*/*.mat"))(t)
	if len(paths) != 8 {
		t.Fatalf("found %d files", len(paths))
	}
	examples := map[string]model.Func{
		"exp_cos":               funcs.ExpCos,
		"slower_decay_rational": funcs.Rational,
		"halfspace":             funcs.Halfspace,
		"logsin_plus_sin_K1":    funcs.LogSin(1),
	}
	for _, path := range paths {
		example, rest, _ := strings.Cut(filepath.Base(path), "_func_")
		f := examples[example]
		var d, m int
		numtest.Must(fmt.Sscanf(rest, "%d_dim_%d", &d, &m))(t)
		entries := formattest.ByName(numtest.Must(Read(t.Context(), path, TextOptions{}))(t).([]Named))
		trials := ""
		if strings.Contains(path, "training") {
			trials = " 20"
		}
		X, Y := entries["X"].(*array.Array), entries["Y"].(*array.Array)
		want := fmt.Sprintf("[%d %d%s] [%[1]d 1%[3]s]", m, d, trials)
		if got := fmt.Sprint(X.Shape, Y.Shape); got != want {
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

func readBytes(ctx context.Context, extension string, data []byte) (any, error) {
	return read(ctx, extension, bytes.NewReader(data), int64(len(data)), TextOptions{})
}

func TestAModelNeedsAllItsArrays(t *testing.T) {
	data := numtest.Must(os.ReadFile("../store/modelfile/testdata/format1/fit.safetensors"))(t)
	_, err := readBytes(t.Context(), ".safetensors", data[:len(data)*3/5])
	numtest.Refused(t, err, "cut short")
	_, err = readBytes(t.Context(), ".safetensors", bytes.Replace(data, []byte(`"F64"`), []byte(`"C64"`), 1))
	numtest.Refused(t, err, `of the type "C64"`)
}

func TestDamagedJSONIsRefused(t *testing.T) {
	for want, text := range map[string]string{"line 3": "{\n\"a\": 1,\n}", "max depth": strings.Repeat("[", 1e6)} {
		_, err := readBytes(t.Context(), ".json", []byte(text))
		numtest.Refused(t, err, want)
	}
}

func TestEachExtensionHasItsFormat(t *testing.T) {
	a := array.Of(array.Double, []float64{1, 2, 3, 4}, 2, 2)
	entries := []Named{{Name: "z", Value: a}, {Name: "a", Value: a}}
	for _, c := range []struct {
		extension   string
		value       any
		start, want string
	}{
		{".NPY", a, "\x93NUMPY", "(2, 2)[1 2 3 4]"},
		{".npz", entries, "PK", "{z:(2, 2)[1 2 3 4] a:(2, 2)[1 2 3 4]}"},
		{".mat", entries, "MATLAB", "{z:(2, 2)[1 2 3 4] a:(2, 2)[1 2 3 4]}"},
		{".safetensors", entries, "", "{a:(2, 2)[1 2 3 4] z:(2, 2)[1 2 3 4]}"},
		{".json", JSON("[1]"), "[1]", `"[1]\n"`},
	} {
		path := filepath.Join(t.TempDir(), "a"+c.extension)
		if err := Write(t.Context(), path, c.value); err != nil {
			t.Fatal(err)
		}
		if data := numtest.Must(os.ReadFile(path))(t); !bytes.HasPrefix(data, []byte(c.start)) {
			t.Errorf("%s starts with %.10q", c.extension, data)
		}
		if got := formattest.Sketch(numtest.Must(Read(t.Context(), path, TextOptions{}))(t)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.extension, got, c.want)
		}
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.mat")
	if err := atomicfile.WriteText(path, "old"); err != nil {
		t.Fatal(err)
	}
	entries := []Named{{Name: "a", Value: array.Vector(make([]float64, 1e5))}, {Name: "not a name", Value: "x"}}
	numtest.Refused(t, Write(t.Context(), path, entries), "not a name that MATLAB allows")
	left := numtest.Must(os.ReadDir(filepath.Dir(path)))(t)
	if len(left) != 1 || string(numtest.Must(os.ReadFile(path))(t)) != "old" {
		t.Errorf("the folder has %v", left)
	}
}
