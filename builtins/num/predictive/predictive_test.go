package predictive

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/numtest"
)

// The values are those of scikit-learn 1.9.1's GaussianProcessRegressor, without an optimizer, with the kernel
// ConstantKernel(1.5) * Matern([0.8, 1.3], nu=2.5) + WhiteKernel(0.015).
func TestAProcessAgreesWithScikitLearn(t *testing.T) {
	X := mat.NewDense(6, 2, []float64{0, 0, 1, 0, 0, 1, 1, 1, 0.5, 0.5, 0.2, 0.7})
	y := model.Column([]float64{0.1, 0.9, -0.4, 0.5, 0.3, -0.1})
	at := mat.NewDense(3, 2, []float64{0.3, 0.3, 0.9, 0.6, 2, 2})
	prior := &kernel.Machine{
		Kernel: kernel.Kernel{Kind: kernel.Matern52, Origin: []float64{0, 0}, Lengths: []float64{0.8, 1.3}},
		Mean:   []float64{0}, Penalty: 0.01, Variances: []float64{1.5},
	}
	m := numtest.Must(prior.Condition(t.Context(), X, y))(t)
	d := &Distribution{Model: m, Points: X, Method: Kernels([]*kernel.Machine{m})}
	p := numtest.Must(d.Predict(t.Context(), at, 0.95, true))(t)
	mean := []float64{0.19658118866386, 0.64119840751096, 0.14405406959814}
	numtest.Close(t, "mean", p.Mean.RawMatrix().Data, mean, 1e-10)
	std := []float64{0.23999405813041, 0.27176172401919, 1.1637833873491}
	numtest.Close(t, "std", p.Std.RawMatrix().Data, std, 1e-10)
	if want := []bool{false, false, true}; !slices.Equal(p.Outside, want) {
		t.Errorf("outside is %v, want %v", p.Outside, want)
	}
}
