package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"ersatz/builtins"
	"ersatz/builtins/num/numtest"
)

func TestModelsOfFormat1AskForARefit(t *testing.T) {
	pattern := numtest.Must(filepath.Abs("../../builtins/store/modelfile/testdata/format1/*.safetensors"))(t)
	paths := numtest.Must(filepath.Glob(pattern))(t)
	if len(paths) == 0 {
		t.Fatal("there are no stored models")
	}
	for _, path := range paths {
		in := builtins.New(builtins.Options{})
		script := fmt.Sprintf(`assert.fails(lambda: io.read(%q).predict([1.5, 1.5]), "need a refit")`, path)
		if err := in.Exec(t.Context(), "test.star", script); err != nil {
			t.Error(in.Explain(err))
		}
	}
}
