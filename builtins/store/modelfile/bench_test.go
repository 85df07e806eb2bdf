package modelfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/family"
	"ersatz/builtins/num/numtest"
)

// BenchmarkEval times the models in the folder ERSATZ_MODELS on [-1, 1], for scripts/bench/source.py.
func BenchmarkEval(b *testing.B) {
	for _, path := range numtest.Must(filepath.Glob(filepath.Join(os.Getenv("ERSATZ_MODELS"), "*.safetensors")))(b) {
		m := numtest.Must(Open(tensorsOf(b, path), family.Standard()))(b)
		inputs, _ := m.Dims()
		for _, points := range []int{1, 10000} {
			X := mat.NewDense(points, inputs, numtest.Uniform(numtest.Random(1), points*inputs))
			b.Run(fmt.Sprint(strings.TrimSuffix(filepath.Base(path), ".safetensors"), "/", points), func(b *testing.B) {
				for b.Loop() {
					numtest.Must(m.Eval(b.Context(), X))(b)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*points), "ns/point")
			})
		}
	}
}
