package dnn

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

// wave returns m samples of a smooth function of d inputs.
func wave(m, d, outputs int) Data {
	X := mat.NewDense(m, d, numtest.Uniform(numtest.Random(uint64(m)), m*d))
	Y := mat.NewDense(m, outputs, nil)
	Y.Apply(func(i, j int, _ float64) float64 { return math.Sin(3*mat.Sum(X.RowView(i)) + float64(j)) }, Y)
	return Data{X: X, Y: Y}
}

// BenchmarkEpoch times one epoch of the paper's recipe.
func BenchmarkEpoch(b *testing.B) {
	for _, c := range []struct{ layers, width, m, d int }{
		{2, 3, 1500, 2}, {2, 20, 750, 8}, {10, 20, 750, 8}, {5, 50, 750, 8}, {10, 100, 750, 8}, {20, 200, 750, 8},
	} {
		for _, single := range []bool{true, false} {
			b.Run(fmt.Sprintf("%dx%d/single=%v", c.layers, c.width, single), func(b *testing.B) {
				o := Recipe(c.layers, c.width, single)
				o.Epochs, o.Tol, o.Schedule = b.N, 0, "constant"
				numtest.Must(Train(b.Context(), Problem{Data: wave(c.m, c.d, 1)}, o))(b)
			})
		}
	}
}
