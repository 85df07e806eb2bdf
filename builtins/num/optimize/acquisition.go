package optimize

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/transform"
)

// An acquisition says what a run at a point is worth: its expected improvement, times the probabilities that it meets
// each constraint and that it does not fail. As a model.Func it is the negative logarithm of that (Ament et al., 2023).
type acquisition struct {
	coordinates *transform.Scaling
	emulations  []emulation // of the objective, and then of the constraints
	viability   *costly.Viability
	seeking     bool // no run is feasible yet, so the objective does not count
}

// Eval implements model.Func.
func (a *acquisition) Eval(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	costs, err := a.viability.At(ctx, X)
	if err != nil {
		return nil, err
	}
	for i, chance := range costs {
		// An expected improvement may be as small as it likes, so only a wall keeps the search out of failing places.
		const leastChance, wall = 0.6, 1e6
		costs[i] = wall*max(0, leastChance-chance) - math.Log(max(chance, math.SmallestNonzeroFloat64))
	}
	T := a.coordinates.Apply(X)
	for k, e := range a.emulations {
		if k == 0 && a.seeking {
			continue
		}
		b, err := e.At(ctx, T)
		if err != nil {
			return nil, err
		}
		for i, mean := range b.Mean {
			deviation := math.Sqrt(b.Variance[i])
			if k > 0 {
				costs[i] -= logNormalCDF((e.level - mean) / deviation)
				continue
			}
			costs[i] -= math.Log(deviation) + logImprovement((e.level-mean)/deviation)
		}
	}
	return model.Column(costs), nil
}

// believe takes runs at the rows of X as having come out as predicted, so that the next one goes elsewhere. It returns
// those outcomes, by criterion.
func (a *acquisition) believe(ctx context.Context, X *mat.Dense) ([][]float64, error) {
	T := a.coordinates.Apply(X)
	outcomes := make([][]float64, len(a.emulations))
	for k, e := range a.emulations {
		b, err := e.At(ctx, T)
		if err != nil {
			return nil, err
		}
		outcomes[k] = b.Mean
		if a.emulations[k].Posterior, err = e.Given(ctx, T, b.Mean); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// expect is believe for runs that are yet to be made, and so may become the best.
func (a *acquisition) expect(ctx context.Context, X *mat.Dense) error {
	outcomes, err := a.believe(ctx, X)
	if err != nil {
		return err
	}
	for i, value := range outcomes[0] {
		isFeasible := true
		for k := 1; k < len(outcomes); k++ {
			isFeasible = isFeasible && outcomes[k][i] <= a.emulations[k].level
		}
		if isFeasible && (a.seeking || value < a.emulations[0].level) {
			a.emulations[0].level, a.seeking = value, false
		}
	}
	return nil
}

// farTail is the score below which the normal distribution is taken from its asymptotic series.
const farTail = -25

func logNormalDensity(z float64) float64 { return -z*z/2 - math.Log(2*math.Pi)/2 }

func logNormalCDF(z float64) float64 {
	if z > farTail {
		return math.Log(math.Erfc(-z/math.Sqrt2) / 2)
	}
	r := 1 / (z * z)
	return logNormalDensity(z) - math.Log(-z) + math.Log1p(r*(-1+r*(3-15*r)))
}

// logImprovement returns the logarithm of E max(0, z - Z), for a standard normal Z.
func logImprovement(z float64) float64 {
	if z > farTail {
		return math.Log(math.Exp(logNormalDensity(z)) + z*math.Erfc(-z/math.Sqrt2)/2)
	}
	r := 1 / (z * z)
	return logNormalDensity(z) + math.Log(r) + math.Log1p(r*(-3+r*(15-105*r)))
}
