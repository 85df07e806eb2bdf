package modelfile

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/files"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

func tensorsOf(t testing.TB, path string) *files.Tensors {
	return numtest.Must(files.Read(t.Context(), path, files.TextOptions{}))(t).(*files.Tensors)
}

// The models in testdata stand for what users have stored. They and their values never change.
func TestStoredModels(t *testing.T) {
	for _, folder := range numtest.Must(filepath.Glob("testdata/format*"))(t) {
		stored := map[string]*array.Array{}
		entries := numtest.Must(files.Read(t.Context(), folder+"/values.npz", files.TextOptions{}))(t).([]files.Named)
		for _, entry := range entries {
			stored[entry.Name] = entry.Value.(*array.Array)
		}
		points := stored["points"].Dense()
		delete(stored, "points")
		if len(stored) < 10 {
			t.Errorf("%s has only %d models", folder, len(stored))
		}
		for name, want := range stored {
			tolerance := 1e-10
			if name == "single" {
				tolerance = 1e-6
			}
			m := numtest.Must(Open(tensorsOf(t, folder+"/"+name+".safetensors"), family.Standard()))(t)
			got := numtest.Must(m.Eval(t.Context(), points))(t).RawMatrix().Data
			numtest.Close(t, folder+" "+name, got, want.Floats(), tolerance)

			path := filepath.Join(t.TempDir(), "again.safetensors")
			if err := Write(t.Context(), path, m); err != nil {
				t.Fatal(err)
			}
			again := numtest.Must(Open(tensorsOf(t, path), family.Standard()))(t)
			if !slices.Equal(numtest.Must(again.Eval(t.Context(), points))(t).RawMatrix().Data, got) {
				t.Errorf("%s %s gives other bits once it is saved again", folder, name)
			}
		}
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	for want, damage := range map[string]func(*files.Tensors){
		"model format 99, from a later version": func(f *files.Tensors) { f.Metadata[files.FormatKey] = "99" },
		"description is damaged":                func(f *files.Tensors) { f.Metadata[modelKey] = "{" },
		"is missing":                            func(f *files.Tensors) { f.Entries = f.Entries[1:] },
		`no kind of model "spline"`: func(f *files.Tensors) {
			f.Metadata[modelKey] = `{"model":{"kind":"spline"}}`
		},
		"nest more than": func(f *files.Tensors) {
			const depth = 99
			stacks := strings.Repeat(`{"kind":"stack","parts":[`, depth) + strings.Repeat("]}", depth)
			f.Metadata[modelKey] = `{"model":` + stacks + "}"
		},
	} {
		tensors := tensorsOf(t, "testdata/format1/fit.safetensors")
		damage(tensors)
		_, err := Open(tensors, family.Standard())
		numtest.Refused(t, err, want)
	}
}

// FuzzModel checks that whatever opens can be used and written again.
func FuzzModel(f *testing.F) {
	debug.SetMemoryLimit(1 << 29)
	for _, path := range numtest.Must(filepath.Glob("testdata/format*/[cflmprs]*[^s].safetensors"))(f) {
		f.Add(numtest.Must(os.ReadFile(path))(f))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(t.TempDir(), "m.safetensors")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		contents, _ := files.Read(t.Context(), path, files.TextOptions{})
		tensors, isModel := contents.(*files.Tensors)
		if !isModel {
			return
		}
		m, err := Open(tensors, family.Standard())
		if err != nil {
			return
		}
		d, _ := m.Dims()
		_, _ = m.Eval(t.Context(), mat.NewDense(1, d, nil))
		_, _ = model.Variance(t.Context(), m.Model, mat.NewDense(1, d, nil))
		for _, name := range []string{"lift.onnx", "lift.c", "lift.py"} {
			_, _ = m.encode(t.Context(), name)
		}
		numtest.Must(m.Digest())(t)
	})
}

func TestSamplesThatDoNotSuitTheModelAreRefused(t *testing.T) {
	for want, samples := range map[string]model.Samples{
		"wrong shape":          {X: mat.NewDense(3, 1, nil)},
		"point for each value": {X: mat.NewDense(3, 2, nil), Y: mat.NewDense(2, 1, nil)},
	} {
		m := &Model{Model: &model.Constant{Inputs: 2, Values: []float64{1}}, Points: samples.X, Values: samples.Y}
		_, err := Open(numtest.Must(m.tensors())(t), family.Standard())
		numtest.Refused(t, err, want)
	}
}

func TestOnlyNewPartsRaiseTheFormat(t *testing.T) {
	for name, want := range map[string]string{
		"format2/polynomial": "2", "format3/weibull": "3", "format3/correlated": "3", "format3/fit": "3",
	} {
		m := numtest.Must(Open(tensorsOf(t, "testdata/"+name+".safetensors"), family.Standard()))(t)
		if got := numtest.Must(m.tensors())(t).Metadata[files.FormatKey]; got != want {
			t.Errorf("%s is saved in format %s, want %s", name, got, want)
		}
	}
}

func TestAStoredCorrelation(t *testing.T) {
	tensors := tensorsOf(t, "testdata/format3/correlated.safetensors")
	m := numtest.Must(Open(tensors, family.Standard()))(t)
	numtest.Close(t, "the correlation", m.Copula.Matrix().RawMatrix().Data, []float64{1, 0.6, 0.6, 1}, 0)
	sound := tensors.Metadata[modelKey]
	for matrix, want := range map[string]string{
		"[[1,6],[6,1]]":                 "above -1 and below 1",
		"[[1,0.6],[1]]":                 "is square",
		"[[1,0.6,0],[0.6,1,0],[0,0,1]]": "do not suit it",
	} {
		tensors.Metadata[modelKey] = strings.Replace(sound, "[[1,0.6],[0.6,1]]", matrix, 1)
		_, err := Open(tensors, family.Standard())
		numtest.Refused(t, err, want)
	}
}
