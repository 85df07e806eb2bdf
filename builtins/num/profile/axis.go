package profile

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
)

// An Axis is the range through which an input can be moved.
type Axis struct {
	Low   float64  `json:"low"`
	High  float64  `json:"high"`
	Log   bool     `json:"log,omitempty"`
	Whole bool     `json:"whole,omitempty"`
	Names []string `json:"names,omitempty"` // of a category
}

// Axes returns those of a domain. The region may be nil.
func Axes(domain dist.Joint, r *region.Region) []Axis {
	const tail = 1e-3 // the share of a distribution that is left beyond an end that it lacks
	axes := make([]Axis, len(domain))
	for j, m := range domain {
		a := Axis{Log: m.Coordinate().Log, Whole: dist.Count(m) > 0}
		a.Low, a.High = m.Support()
		if math.IsInf(a.Low, 0) || a.Log && a.Low <= 0 {
			a.Low = m.Quantile(tail)
		}
		if math.IsInf(a.High, 0) {
			a.High = m.Quantile(1 - tail)
		}
		if category, ok := m.(dist.Category); ok {
			a.Names = category.Names
		} else if r != nil && r.Inputs[j].Indicator {
			a = Axis{High: 1, Whole: true}
		} else if r != nil {
			a.Low, a.High = min(a.Low, r.Inputs[j].Least), max(a.High, r.Inputs[j].Greatest)
		}
		axes[j] = a
	}
	return axes
}

// at returns the value at a share of the way along the axis.
func (a Axis) at(share float64) float64 {
	x := a.Low + share*(a.High-a.Low)
	if a.Log {
		x = a.Low * math.Pow(a.High/a.Low, share)
	}
	if a.Whole {
		x = a.Low + math.Floor(share*(a.High-a.Low+1))
	}
	return max(a.Low, min(x, a.High))
}

// export returns coordinates in which the ends of the axis, or any two names, are about 2 apart.
func (a Axis) export(x *ops.Node) *ops.Node {
	if len(a.Names) > 1 {
		positions := make([]float64, len(a.Names))
		for k := range positions {
			positions[k] = float64(k)
		}
		matches := x.With(ops.Sub, positions...).Apply(ops.Abs).Apply(ops.Neg).With(ops.Add, 1).Apply(ops.Relu)
		return matches.With(ops.Mul, math.Sqrt2)
	}
	low, high := a.Low, a.High
	if a.Log {
		x, low, high = x.Apply(ops.Log), math.Log(low), math.Log(high)
	}
	if low == high {
		return x.Fill(0)
	}
	return x.With(ops.Sub, (low+high)/2).With(ops.Div, (high-low)/2)
}

// Start returns where a profile opens. That is the run nearest to the middle of the axes, with its continuous inputs
// moved there if the runs support that. Without a region it is the middle.
func Start(axes []Axis, r *region.Region) []float64 {
	middle := make([]float64, len(axes))
	for j, a := range axes {
		middle[j] = a.at(0.5)
	}
	if r == nil {
		return middle
	}
	run := centralRun(axes, r.Points)
	for j, a := range axes {
		if a.Whole {
			middle[j] = run[j]
		}
	}
	ignorance := ops.Eval(r.ExportIgnorance(ops.Input(len(axes))), mat.NewDense(1, len(axes), middle))
	if ignorance.At(0, 0) == 0 {
		return middle
	}
	return run
}

func centralRun(axes []Axis, runs *mat.Dense) []float64 {
	distances := make([]float64, runs.RawMatrix().Rows)
	for j, a := range axes {
		if a.Names != nil {
			continue
		}
		coordinates := ops.Eval(a.export(ops.Input(1)), model.Column(mat.Col(nil, j, runs)))
		for i := range distances {
			distances[i] += coordinates.At(i, 0) * coordinates.At(i, 0)
		}
	}
	return slices.Clone(runs.RawRowView(slices.Index(distances, slices.Min(distances))))
}

// visits returns points like those that a profile passes through: its start or a run, with some inputs moved. As far as
// it can, it takes most of them where the runs give support, since elsewhere the ignorance makes the band.
func visits(ctx context.Context, axes []Axis, r *region.Region, count int) (*mat.Dense, error) {
	const fromStart, surplus, supportedShare = 0.4, 3, 0.85
	rng, start := sample.Source(0), Start(axes, r)
	X := mat.NewDense(surplus*count, len(axes), nil)
	for i := range surplus * count {
		X.SetRow(i, start)
		if rng.Float64() > fromStart {
			X.SetRow(i, r.Points.RawRowView(rng.IntN(r.Points.RawMatrix().Rows)))
		}
		move(axes, X.RawRowView(i), rng)
	}
	ignorance, err := r.Ignorance(ctx, X)
	if err != nil {
		return nil, err
	}
	var supported, others []int
	for i, share := range ignorance {
		if share <= region.Unsupported {
			supported = append(supported, i)
		} else {
			others = append(others, i)
		}
	}
	first := min(len(supported), int(supportedShare*float64(count)))
	rows := slices.Concat(supported[:first], others, supported[first:])[:count]
	return model.Take(X, model.Pick(rows, rng.Perm(count))), nil
}

// move gives at least one input a new value, and more often a few than many.
func move(axes []Axis, x []float64, rng *rand.Rand) {
	const overshoot = 0.05 // so many moves stop at each end, as sliders do
	chance, surely := math.Pow(rng.Float64(), 2), rng.IntN(len(axes))
	for j, a := range axes {
		if j == surely || rng.Float64() < chance {
			x[j] = a.at((1+2*overshoot)*rng.Float64() - overshoot)
		}
	}
}
