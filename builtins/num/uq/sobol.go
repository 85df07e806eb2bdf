package uq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/domain"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/quad"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// sums are those of one output over one replicate. a and b are its values, less a centre, at two
// independent points, and c_j is that at the first with input j from the second.
type sums struct {
	count, values, squares float64
	indices                []float64 // of b (c_j - a) for each j, and then of (c_j - a)^2 / 2
}

// saltelli estimates Sobol indices by the formulas of Saltelli and of Jansen.
func saltelli(ctx context.Context, f model.Func, dom domain.Domain) (Estimate, error) {
	const mostPoints, goal = 1 << 22, 1e-4
	d := len(dom)
	q, err := quad.NewReplicates(slices.Concat(dom, dom), 1)
	if err != nil {
		return Estimate{}, err
	}
	q.First = 256
	task := work.Start(ctx, "Sobol indices", max(mostPoints, q.First*quad.NumReplicates*(d+2)))
	defer task.End()
	var centres []float64
	var all [quad.NumReplicates][]sums
	visit := func(r int, X *mat.Dense) error {
		m, _ := X.Dims()
		A, B := mat.DenseCopyOf(X.Slice(0, m, 0, d)), mat.DenseCopyOf(X.Slice(0, m, d, 2*d))
		a, err := columns(ctx, f, A, len(centres))
		if err != nil {
			return err
		}
		b, err := columns(ctx, f, B, len(a))
		for k := 0; err == nil && k < len(a); k++ {
			if len(centres) == k {
				centres = append(centres, stat.Mean(a[k], nil))
			}
			if len(all[r]) == k {
				all[r] = append(all[r], sums{indices: make([]float64, 2*d)})
			}
			for _, y := range [][]float64{slices.Clone(a[k]), b[k]} {
				floats.AddConst(-centres[k], y)
				s := &all[r][k]
				s.count, s.values, s.squares = s.count+float64(m), s.values+simd.Sum(y), s.squares+simd.Dot(y, y)
			}
		}
		for j := 0; err == nil && j < d; j++ {
			var c [][]float64
			A.SetCol(j, mat.Col(nil, j, B))
			c, err = columns(ctx, f, A, len(a))
			A.SetCol(j, mat.Col(nil, j, X))
			for k, change := range c {
				simd.Sub(change, change, a[k])
				all[r][k].indices[j] += simd.Dot(b[k], change)
				all[r][k].indices[d+j] += simd.Dot(change, change) / 2
			}
		}
		task.Add(m * (d + 2))
		return err
	}
	for {
		if err := q.Double(ctx, visit); err != nil {
			return Estimate{}, err
		}
		e := over(len(centres), q.Len()*(d+2), func(r, k int) []float64 {
			s, indices := all[r][k], make([]float64, 2*d)
			variance := s.squares/s.count - s.values*s.values/(s.count*s.count)
			if constant(centres[k], variance) {
				variance = math.NaN()
			}
			return floats.ScaleTo(indices, 2/s.count/variance, s.indices)
		})
		if 2*e.Points > mostPoints || !slices.ContainsFunc(e.Errors.RawMatrix().Data, func(x float64) bool { return x > goal }) {
			return e, nil
		}
	}
}
