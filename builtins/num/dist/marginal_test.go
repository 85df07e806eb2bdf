package dist_test

import (
	"math"
	"testing"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/dist/disttest"
	"ersatz/builtins/num/numtest"
)

// specimens has a member of each kind, with its mean and variance in closed form.
var specimens = map[string]struct {
	dist.Marginal
	mean, variance float64
}{
	"uniform":     {dist.Uniform{Low: 2, High: 5}, 3.5, 0.75},
	"chebyshev":   {dist.Arcsine{Low: -1, High: 3}, 1, 2},
	"normal":      {dist.Normal{Mean: 1, Std: 3}, 1, 9},
	"loguniform":  {dist.LogUniform{Low: 1, High: math.E}, math.E - 1, (math.E - 1) * (3 - math.E) / 2},
	"lognormal":   {dist.LogNormal{Std: 0.5}, math.Exp(0.125), math.Expm1(0.25) * math.Exp(0.25)},
	"integer":     {dist.Integer{Low: -2, High: 9}, 3.5, 143.0 / 12},
	"category":    {dist.NewCategory([]string{"steel", "brass", "tin"}), 1, 2.0 / 3},
	"truncnormal": {of("truncnormal", 1, 2, 1, math.Inf(1)), 1 + math.Sqrt(8/math.Pi), 4 - 8/math.Pi},
	"weibull":     {of("weibull", 2, 3), 1.5 * math.SqrtPi, 9 * (1 - math.Pi/4)},
	"gumbel":      {of("gumbel", 1, 2), 1 + 2*0.5772156649015329, 4 * math.Pi * math.Pi / 6},
	"gamma":       {of("gamma", 9, 2), 18, 36},
	"beta":        {of("beta", 2, 3, 1, 6), 3, 1},
	"triangular":  {of("triangular", 1, 2, 6), 3, 21.0 / 18},
}

func of(kind string, parameters ...float64) dist.Marginal {
	m, err := dist.New(dist.Spec{Kind: kind, Parameters: parameters})
	if err != nil {
		panic(err)
	}
	return m
}

func TestStandardizedMarginalsConform(t *testing.T) {
	disttest.Run(t, dist.Standardized(of("gamma", 9, 2)), 0, 1)
	disttest.Run(t, dist.Standardized(of("beta", 200, 300, 1, 6)), 0, 1)
}

func TestEveryMarginalConforms(t *testing.T) {
	for _, kind := range dist.Kinds() {
		t.Run(kind, func(t *testing.T) {
			s, listed := specimens[kind]
			if !listed {
				t.Fatal("it has no specimen")
			}
			disttest.Run(t, s.Marginal, s.mean, s.variance)
		})
	}
}

func TestMalformedSpecs(t *testing.T) {
	for want, spec := range map[string]dist.Spec{
		`must be one of`:                   {Kind: "cauchy", Parameters: []float64{0, 1}},
		`is written ("normal", mean, std)`: {Kind: "normal", Parameters: []float64{0}},
		`deviation must be positive`:       {Kind: "lognormal", Parameters: []float64{0, 0}},
		`bounds must be positive`:          {Kind: "loguniform", Parameters: []float64{0, 1}},
		`5518 must be below`:               {Kind: "uniform", Parameters: []float64{5518, 5408}},
		`must be whole numbers`:            {Kind: "integer", Parameters: []float64{0.5, 3}},
		`is written ("category", [names])`: {Kind: "category", Parameters: []float64{0, 1}},
		`the name "a" twice`:               {Kind: "category", Labels: []string{"a", "b", "a"}},
		`the scale must be positive`:       {Kind: "gumbel", Parameters: []float64{0, -1}},
		`the shape must be from`:           {Kind: "gamma", Parameters: []float64{0, 1}},
		`b must be from`:                   {Kind: "beta", Parameters: []float64{1, -1, 0, 1}},
		`the mode 3 must lie from 0 to 1`:  {Kind: "triangular", Parameters: []float64{0, 3, 1}},
		`over 30 standard deviations`:      {Kind: "truncnormal", Parameters: []float64{0, 1, 50, 60}},
		`(+Inf, 1) is not finite`:          {Kind: "truncnormal", Parameters: []float64{math.Inf(1), 1, 0, 1}},
		`an empty name`:                    {Kind: "category", Labels: []string{"a", " "}},
	} {
		_, err := dist.New(spec)
		numtest.Refused(t, err, want)
	}
}
