package calibrate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A cell is all the measurements of one output in one experiment. They share the function's value, and its error.
type cell struct {
	experiment, output int
	mean               float64 // weighted by the measurements' precisions
	weight             float64 // one over the standard deviation of that mean, at a noise level of 1
}

// A block is the cells that have one level of noise. If the noise is given, all are in one block, whose level is 1.
type block struct {
	cells   []cell
	count   int     // of measurements
	scatter float64 // their sum of squares about their cells' means, at a noise level of 1
	unit    float64 // the noise at level 1 if it is inferred, and otherwise 0
}

// logLevel is the prior of the logarithm of an inferred level. It is Jeffreys's, cut off well above the rounding
// error of the measurements and far above their size.
var logLevel = dist.Uniform{Low: math.Log(1e-10), High: math.Log(1e2)}

// mostLevels is the most outputs that each get a noise level. More are taken to be the points of a curve.
const mostLevels = 16

// experiments returns the rows of the measurements that have the same conditions.
func (p *Problem) experiments() [][]int {
	return sample.Groups(p.Observed.RawMatrix().Rows, func(a, b int) int {
		if p.Conditions == nil {
			return 0
		}
		return slices.Compare(p.Conditions.RawRowView(a), p.Conditions.RawRowView(b))
	})
}

// measured returns the outputs that have a measurement.
func (p *Problem) measured() []int {
	var outputs []int
	for k := range p.Observed.RawMatrix().Cols {
		if slices.ContainsFunc(mat.Col(nil, k, p.Observed), func(y float64) bool { return !math.IsNaN(y) }) {
			outputs = append(outputs, k)
		}
	}
	return outputs
}

func (p *Problem) checkMeasurements() error {
	rows, outputs := p.Observed.Dims()
	for i := range rows {
		for k := range outputs {
			y := p.Observed.At(i, k)
			if math.IsInf(y, 0) {
				return fmt.Errorf("%s is observed as %v; leave a gap, or nan, where there is no value", p.Outputs[k], y)
			}
			if p.Noise == nil || math.IsNaN(y) {
				continue
			}
			if noise := p.Noise.At(i, k); !(noise > 0 && noise <= math.MaxFloat64) {
				return fmt.Errorf("noise is a standard deviation above 0, but that of %s is %g", p.Outputs[k], noise)
			}
		}
	}
	if p.measured() == nil {
		return errors.New("observed holds no measurement")
	}
	return nil
}

// size returns the root mean square of the measurements of some outputs, or 1 if they are all 0.
func (p *Problem) size(outputs []int) float64 {
	var values []float64
	for _, k := range outputs {
		values = append(values, slices.DeleteFunc(mat.Col(nil, k, p.Observed), math.IsNaN)...)
	}
	if norm := linalg.Norm(values); norm > 0 {
		return norm / math.Sqrt(float64(len(values)))
	}
	return 1
}

// newBlock gathers the measurements of some outputs.
func (p *Problem) newBlock(experiments [][]int, outputs []int) block {
	var b block
	noise := func(int, int) float64 { return b.unit }
	if p.Noise == nil {
		b.unit = p.size(outputs)
	} else {
		noise = p.Noise.At
	}
	for e, all := range experiments {
		for _, k := range outputs {
			c := cell{experiment: e, output: k}
			rows := slices.DeleteFunc(slices.Clone(all), func(i int) bool { return math.IsNaN(p.Observed.At(i, k)) })
			for _, i := range rows {
				c.weight = math.Hypot(c.weight, 1/noise(i, k))
				share := 1 / (noise(i, k) * c.weight)
				c.mean += share * share * (p.Observed.At(i, k) - c.mean)
			}
			for _, i := range rows {
				deviation := (p.Observed.At(i, k) - c.mean) / noise(i, k)
				b.scatter += deviation * deviation
			}
			if len(rows) > 0 {
				b.cells = append(b.cells, c)
				b.count += len(rows)
			}
		}
	}
	return b
}

// freedom returns how many measurements are left to show the noise, once so many parameters are fitted.
func (b *block) freedom(parameters int) int { return b.count - min(parameters, len(b.cells)) }

// blocks divides the measurements by their noise. Each output gets a level if all have enough to show one.
func (p *Problem) blocks(experiments [][]int) ([]block, error) {
	outputs, parameters := p.measured(), len(p.Prior.Marginals)
	whole := p.newBlock(experiments, outputs)
	if p.Noise == nil && whole.freedom(parameters) < 1 {
		return nil, fmt.Errorf("the noise cannot be inferred, since %d parameter(s) could fit %d measurement(s) "+
			"exactly; give noise, the standard deviation of a measurement, or repeat some", parameters, whole.count)
	}
	if p.Noise != nil || len(outputs) > mostLevels {
		return []block{whole}, nil
	}
	var blocks []block
	for _, k := range outputs {
		b := p.newBlock(experiments, []int{k})
		if b.freedom(parameters) < 1 {
			return []block{whole}, nil
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// settings returns a row of the function's inputs for each experiment, in which the parameters are yet to be set.
func (p *Problem) settings(experiments [][]int) *mat.Dense {
	if p.Conditions == nil {
		return mat.NewDense(1, len(p.Free), nil)
	}
	first := make([]int, len(experiments))
	for e, rows := range experiments {
		first[e] = rows[0]
	}
	return model.Take(p.Conditions, first)
}
