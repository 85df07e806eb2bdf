package kernel

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/simd"
)

func TestTheFusedExportHasTheBitsOfEval(t *testing.T) {
	const n, d, points = 37, 3, 70
	numtest.EachLevel(t, func(t *testing.T) {
		if simd.Current() == simd.Portable {
			t.Skip("its products are not fused")
		}
		rng := numtest.Random(1)
		random := func(rows, columns int) *mat.Dense {
			return mat.NewDense(rows, columns, numtest.Normal[float64](rng, rows*columns))
		}
		check := func(m *Machine) {
			X := random(points, d)
			want := numtest.Must(m.Eval(t.Context(), X))(t).RawMatrix().Data
			got := ops.Eval(ops.Simplify(m.export(ops.Input(d), arithmetic{fused: true})), X).RawMatrix().Data
			if !slices.Equal(got, want) {
				t.Errorf("%s with %d derivatives: got %v, want %v", m.Kind, m.Derivatives(), got[:3], want[:3])
			}
		}
		for _, kind := range []Kind{Gaussian, Matern32, Matern52, Polynomial} {
			k := Kernel{Kind: kind, Degree: 4, Origin: []float64{0.1, 0, -2}, Lengths: []float64{0.3, 1, 7}}
			check(&Machine{Kernel: k, Centres: random(n, d), Coefficients: random(n, 2), Mean: []float64{1, 0}})
			if slices.Contains(EnhancedKinds, kind) {
				m := &Machine{Kernel: k, Centres: random(n, d), Coefficients: random(n, 1), Mean: []float64{3}}
				m.derivatives = &derivatives{
					observed: []observation{{0, 1}, {0, 2}, {5, 0}, {36, 2}}, coefficients: []float64{1, -2, 0.3, 4},
				}
				check(m)
			}
		}
	})
}

func TestOnlyCancellingCoefficientsGetFusedArithmetic(t *testing.T) {
	for size, want := range map[float64]bool{1: false, 1e8: true} {
		m := &Machine{ // 1 plus a divided difference of the kernel
			Kernel:       Kernel{Kind: Gaussian, Origin: []float64{0}, Lengths: []float64{1}},
			Centres:      mat.NewDense(3, 1, []float64{0.3, 0.3 + 1/size, 2}),
			Coefficients: mat.NewDense(3, 1, []float64{size, -size, 0}),
			Mean:         []float64{1},
		}
		if m.magnifiesRounding() != want {
			t.Errorf("with coefficients of %g, want %v", size, want)
		}
	}
}
