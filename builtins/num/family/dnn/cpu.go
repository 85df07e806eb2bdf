package dnn

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// CPU is the Device that runs on the processor's cores. A session holds one trial, since a core has
// nothing to gain from batching; the driver runs sessions side by side.
type CPU struct{}

// Name implements Device.
func (CPU) Name() string { return "cpu" }

// Gains implements Device.
func (CPU) Gains(float64) bool { return true }

// Capacity implements Device.
func (CPU) Capacity(*Plan) (int, error) { return 1, nil }

// Open implements Device.
func (CPU) Open(_ context.Context, plan *Plan, trials []Trial) (Session, error) {
	if plan.Single {
		return newCPUSession[float32](plan, &trials[0]), nil
	}
	return newCPUSession[float64](plan, &trials[0]), nil
}

// Eval implements Device.
func (CPU) Eval(ctx context.Context, n *Network, X, Y *mat.Dense) error {
	if n.Single {
		evaluate(ctx, n.Architecture, narrow[float32](n.Params), X, Y)
	} else {
		evaluate(ctx, n.Architecture, n.Params, X, Y)
	}
	return ctx.Err()
}

// narrow returns an aligned copy of x in T's precision.
func narrow[T simd.Float](x []float64) []T {
	out := simd.Make[T](len(x))
	simd.Convert(out, x)
	return out
}

func evaluate[T simd.Float](ctx context.Context, arch Architecture, params []T, X, Y *mat.Dense) {
	y := Y.RawMatrix()
	overPoints(ctx, arch, params, X, func(p *pass[T], lo, count int) {
		for i := range y.Cols {
			column := y.Data[lo*y.Stride+i:]
			for s, value := range p.output(i, count) {
				column[s*y.Stride] = float64(value)
			}
		}
	})
}

// overPoints takes the rows of X forward through a network, in parallel, and gives use each pass with
// its first row and their number.
func overPoints[T simd.Float](
	ctx context.Context, arch Architecture, params []T, X *mat.Dense, use func(p *pass[T], lo, count int),
) {
	x := X.RawMatrix()
	span := spanFor[T](arch, x.Rows)
	size := span * max(1, parallelWork/(span*len(params)))
	task := work.Start(ctx, "evaluating", x.Rows)
	defer task.End()
	par.Workers(par.Count(x.Rows, size), func() func(int) {
		p := newPass[T](arch, span)
		return func(piece int) {
			for lo := piece * size; lo < min(x.Rows, (piece+1)*size) && ctx.Err() == nil; lo += span {
				count := min(span, x.Rows-lo)
				for j := range x.Cols {
					row, column := p.input(j, count), x.Data[lo*x.Stride+j:]
					for s := range row {
						row[s] = T(column[s*x.Stride])
					}
				}
				p.forward(params, count)
				use(p, lo, count)
				task.Add(count)
			}
		}
	})
}
