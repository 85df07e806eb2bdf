package fit_test

import (
	"path/filepath"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/files"
	"ersatz/builtins/num/family"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/store/modelfile"
)

func TestNotesAreSavedAndLeaveTheDigestAlone(t *testing.T) {
	rng, X, Y := sample.Source(1), mat.NewDense(20, 1, nil), mat.NewDense(20, 1, nil)
	X.Apply(func(_, _ int, _ float64) float64 { return rng.Float64() }, X)
	Y.Scale(2, X)
	s := numtest.Must(fit.Fit(t.Context(), X, Y, fit.Options{Families: family.Standard(), Effort: 0.01}))(t)
	s.Lines = make([]int32, 20)
	s.SetAside = &fit.HeldOut{Rows: []int{3}, Actual: model.Column([]float64{5}), Predicted: model.Column([]float64{4})}
	saved, path := &modelfile.Model{Model: s}, filepath.Join(t.TempDir(), "m.safetensors")
	if err := modelfile.Write(t.Context(), path, saved); err != nil {
		t.Fatal(err)
	}
	tensors := numtest.Must(files.Read(t.Context(), path, files.TextOptions{}))(t).(*files.Tensors)
	opened := numtest.Must(modelfile.Open(tensors, family.Standard()))(t).Model.(*fit.Surrogate)
	notes := func(s *fit.Surrogate) []any {
		return []any{s.Lines, s.SetAside, s.Reports[0].Rows, s.Reports[0].Actual, s.Reports[0].Predicted}
	}
	if len(s.Reports[0].Rows) == 0 || !reflect.DeepEqual(notes(opened), notes(s)) {
		t.Errorf("opened %v, want %v", notes(opened), notes(s))
	}

	with := numtest.Must(saved.Digest())(t)
	s.Lines, s.SetAside, s.Reports[0].Rows = nil, nil, nil
	if without := numtest.Must(saved.Digest())(t); with != without {
		t.Error("the notes change the digest, so stored sweeps would run again")
	}
}
