package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A problem is the samples of one output, scaled to about 1, and how they are held out.
type problem struct {
	Options
	region *region.Region
	probes *mat.Dense // points of the region
	task   *work.Task
	// Further data on the output, either of which may be nil: its derivatives at the caller's rows, and runs of a
	// cheaper simulator.
	gradients *mat.Dense
	cheap     *model.Samples
	guide     *guide // the model of the cheap runs, once there is one

	rows         []int // which of the caller's these are
	X            *mat.Dense
	y            []float64
	unit         float64
	size, spread float64 // the root mean square of y, and its standard deviation
	folds        []region.Fold
	byLevels     bool  // some folds hold out whole levels or designs
	final        []int // the rows that the chosen models are fitted to
}

// distinctRuns returns the rows in groups that agree in the point and the value, in order of their first. A copy of
// a run adds nothing, and would pass for proof that the run can be predicted.
func distinctRuns(X *mat.Dense, y []float64) [][]int {
	groups := sample.Groups(len(y), func(a, b int) int {
		return cmp.Or(slices.Compare(X.RawRowView(a), X.RawRowView(b)), cmp.Compare(y[a], y[b]))
	})
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}

// setRows takes the first row of each run.
func (p *problem) setRows(X *mat.Dense, y []float64, runs [][]int) {
	p.rows = nil
	for _, copies := range runs {
		p.rows = append(p.rows, copies[0])
	}
	p.X, p.y = model.Take(X, p.rows), model.Pick(y, p.rows)
	p.unit = unitOf(p.y)
	simd.Scale(p.y, p.y, 1/p.unit)
	p.size, p.spread = rms(p.y)+1e-300, stat.PopStdDev(p.y, nil)

	p.folds = p.region.Folds(p.X, folds, sample.Source(p.Seed))
	p.byLevels = slices.ContainsFunc(p.folds, func(f region.Fold) bool { return f.Between })
	p.final = allBut(len(p.y), nil)
	for k := range p.folds {
		f := &p.folds[k]
		f.Held = f.Held[:min(len(f.Held), mostHeldRows)]
		f.Train = f.Train[:min(len(f.Train), mostSearchRows)]
	}
	if p.sparesRows() {
		p.final = allBut(len(p.y), slices.Sorted(slices.Values(p.folds[0].Held)))
	}
}

// allBut returns the numbers below n without some, which ascend.
func allBut(n int, without []int) []int {
	rows := make([]int, 0, n)
	for i := range n {
		if len(without) > 0 && without[0] == i {
			without = without[1:]
		} else {
			rows = append(rows, i)
		}
	}
	return rows
}

// sparesRows reports whether there are so many rows that those of the first fold can be held out for good.
func (p *problem) sparesRows() bool { return len(p.y) >= manyRows && !p.byLevels }

// rms returns the root mean square, which is infinite in place of NaN.
func rms(x []float64) float64 { return math.Sqrt(meanSquare(x)) }

func meanSquare(x []float64) float64 { return finite(simd.Dot(x, x) / float64(len(x))) }

func mean(x []float64) float64 { return finite(simd.Sum(x) / float64(len(x))) }

// finite replaces NaN, which comes of overflow, by infinity.
func finite(x float64) float64 {
	if math.IsNaN(x) {
		return math.Inf(1)
	}
	return x
}

func median(x []float64) float64 {
	sorted := slices.Sorted(slices.Values(x))
	return sorted[(len(x)-1)/2]/2 + sorted[len(x)/2]/2
}

// robustSize returns the standard deviation of normal numbers about 0 with the same median size as x.
func robustSize(x []float64) float64 {
	const normalMedian = 0.6745
	sizes := make([]float64, len(x))
	simd.Abs(sizes, x)
	return median(sizes) / normalMedian
}

func difference(a, b []float64) []float64 {
	d := make([]float64, len(a))
	simd.Sub(d, a, b)
	return d
}
