package quad

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/work"
)

// A Distance says how far a function g is from f, in norms over the domain's probability measure.
type Distance struct {
	RelL2, L2 float64
	LInf      float64 // the largest difference at any point that was tried
	Method    string  // "grid" or "qmc": where RelL2 and L2 come from
	GridRelL2 float64 // NaN without a rule, or where its sum is negative
	// Uncertainty is the standard error of the quasi-Monte Carlo RelL2, as a share of it.
	Uncertainty float64
	Points      int // at which each function was evaluated
}

// Settings of the quasi-Monte Carlo estimate.
const (
	wantUncertainty = 0.007
	// agreement is how near that estimate a rule must come, unless the estimate itself is less certain.
	agreement = 0.025
)

// Error measures g against f over a distribution, by equation 10 of Adcock and Dexter.
//
// A sparse grid has large weights of both signs, and on a function that is not smooth its value can be
// wrong by any factor. So the rule's value is only returned if randomised quasi-Monte Carlo confirms it.
// The rule may be nil.
func Error(ctx context.Context, f, g model.Func, inputs dist.Distribution, rule *Rule) (Distance, error) {
	dom := inputs.Independent()
	task := work.Start(ctx, "testing", 1000)
	defer task.End()
	c := comparison{f: f, g: g}
	gridPoints := 0
	gridRel, gridL2 := math.NaN(), math.NaN()
	if rule != nil {
		var sums squares
		gridPoints = len(rule.Weights)
		size := model.BlockRows(len(dom))
		for lo := 0; lo < gridPoints; lo += size {
			hi := min(lo+size, gridPoints)
			if err := c.add(ctx, &sums, model.Rows(rule.Points, lo, hi), rule.Weights[lo:hi]); err != nil {
				return Distance{}, err
			}
			const gridShare = 0.7 // of the work, roughly
			task.Reach(gridShare * float64(hi) / float64(gridPoints))
		}
		gridRel = sums.relative()
		gridL2 = c.scale * math.Sqrt(sums.difference)
	}

	qmc, err := NewReplicates(dom, 0)
	if err != nil {
		return Distance{}, err
	}
	var sums [NumReplicates]squares
	for {
		err := qmc.Double(ctx, func(r int, X *mat.Dense) error {
			inputs.Couple(X)
			return c.add(ctx, &sums[r], X, nil)
		})
		if err != nil {
			return Distance{}, err
		}
		total, uncertainty := pool(sums[:])
		d := Distance{
			RelL2: total.relative(), L2: c.scale * math.Sqrt(total.difference/float64(qmc.Len())), LInf: c.largest,
			Method: "qmc", GridRelL2: gridRel, Uncertainty: uncertainty, Points: gridPoints + qmc.Len(),
		}
		task.Reach(min(0.99, wantUncertainty/uncertainty))
		near := func(a, b float64) bool { return a == b || math.Abs(a/b-1) <= max(agreement, 3*uncertainty) }
		confirmed := near(gridRel, d.RelL2) && near(gridL2, d.L2)
		// A rule may have seen a narrow feature that a smaller sample has missed, so it is not overruled by one.
		settled := confirmed || math.IsNaN(gridRel) || qmc.Len() >= gridPoints
		if qmc.Len() >= MaxReplicatePoints || uncertainty <= wantUncertainty && settled {
			if confirmed {
				d.RelL2, d.L2 = gridRel, gridL2
				d.Method = "grid"
			}
			return d, nil
		}
	}
}

// squares holds weighted sums of (f - g)^2 and of f^2.
type squares struct{ difference, reference float64 }

func (s *squares) add(other squares) {
	s.difference += other.difference
	s.reference += other.reference
}

// relative returns the relative error, or NaN if either sum is negative.
func (s squares) relative() float64 {
	if s.difference == 0 {
		return 0
	}
	return math.Sqrt(s.difference) / math.Sqrt(s.reference)
}

// pool returns the total of the replicates' sums, and the relative standard error of its relative error.
func pool(sums []squares) (total squares, uncertainty float64) {
	for _, s := range sums {
		total.add(s)
	}
	if total.difference == 0 || total.reference == 0 {
		return total, 0
	}
	shares := make([]float64, len(sums))
	for r, s := range sums {
		shares[r] = s.difference/total.difference - s.reference/total.reference
	}
	return total, stat.StdDev(shares, nil) * math.Sqrt(float64(len(sums))) / 2
}

// A comparison evaluates two functions on blocks of points.
type comparison struct {
	f, g    model.Func
	scale   float64 // divides the values, so that their squares neither overflow nor vanish
	largest float64
}

// add adds the points' terms to the sums, with weight 1 if weights is nil.
func (c *comparison) add(ctx context.Context, sums *squares, X *mat.Dense, weights []float64) error {
	F, err := model.Finite(ctx, "f", c.f, X)
	if err != nil {
		return err
	}
	G, err := model.Finite(ctx, "g", c.g, X)
	if err != nil {
		return err
	}
	f, g := F.RawMatrix(), G.RawMatrix()
	if f.Cols != g.Cols {
		return fmt.Errorf("f has %d outputs but g has %d", f.Cols, g.Cols)
	}
	if c.scale == 0 {
		c.scale = max(mat.Norm(F, math.Inf(1)), mat.Norm(G, math.Inf(1)))
		if c.scale == 0 {
			return nil
		}
	}
	var block squares
	inverse := 1 / c.scale
	for i := range f.Rows {
		w := 1.0
		if weights != nil {
			w = weights[i]
		}
		for j, value := range f.Data[i*f.Stride:][:f.Cols] {
			difference := math.Abs(value - g.Data[i*g.Stride+j])
			if difference > c.largest {
				c.largest = difference
			}
			difference *= inverse
			value *= inverse
			block.difference += w * difference * difference
			block.reference += w * value * value
		}
	}
	sums.add(block)
	return nil
}
