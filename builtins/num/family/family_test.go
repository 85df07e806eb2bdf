package family

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/emulate"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/model/modeltest"
	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/sample"
)

var box = dist.Joint{dist.Uniform{Low: 1, High: 2}, dist.LogUniform{Low: 1, High: 3}}

func points(t *testing.T, count int, seed uint64) *mat.Dense {
	return numtest.Must(sample.Draw(t.Context(), sample.Random(sample.Source(seed)), count, box))(t)
}

// specimens returns small models that between them have every kind of part.
func specimens(t *testing.T) map[string]model.Model {
	ctx, rng := t.Context(), numtest.Random(1)
	X, Y := points(t, 40, 1), mat.NewDense(40, 3, nil)
	for i := range 40 {
		a, b := X.At(i, 0), X.At(i, 1)
		Y.SetRow(i, []float64{math.Sin(3*a)*b + 0.01*rng.NormFloat64(), math.Pow(a, 2.5) / b, 7})
	}
	y := model.Column(mat.Col(nil, 0, Y))
	terms := numtest.Must(poly.TotalDegree(2, 3, nil))(t)
	p := numtest.Must(poly.LeastSquares(ctx, X, Y, numtest.Must(poly.NewBasis(terms, box, ""))(t)))(t)
	onBox := numtest.Must(poly.LeastSquares(ctx, X, y, numtest.Must(poly.NewBasis(terms, dist.Around(X), ""))(t)))(t)
	ridge, _, err := kernel.Ridge(ctx, X, Y, kernel.Polynomial, []float64{3}, []float64{0.1})
	models := map[string]model.Model{
		"polynomial": p,
		"sparse":     numtest.Must(emulate.Polynomial(ctx, onBox, 1e-9))(t),
		"ridge":      numtest.Must(ridge, err)(t),
		"fit":        numtest.Must(fit.Fit(ctx, X, Y, fit.Options{Domain: box, Families: Standard(), Effort: 0.01}))(t),
	}
	var curves mat.Dense
	curves.Mul(X, mat.NewDense(2, 9, numtest.Uniform(numtest.Random(3), 18)))
	quick := fit.Options{Domain: box, Families: Standard(), Effort: 0.01}
	models["reduced"] = numtest.Must(fit.Fit(ctx, X, &curves, quick))(t)
	networks := fit.Options{Domain: box, Families: Standard(), Only: []string{"dnn"}, Effort: 0.01}
	models["fit of networks"] = numtest.Must(fit.Fit(ctx, X, y, networks))(t)
	for _, kind := range kernel.ProcessKinds {
		models[string(kind)] = numtest.Must(kernel.FitProcess(ctx, X, y, []kernel.Kind{kind}))(t)
	}
	G := mat.NewDense(40, 2, nil)
	G.Apply(func(i, j int, _ float64) float64 {
		a, b := X.At(i, 0), X.At(i, 1)
		return []float64{3 * math.Cos(3*a) * b, math.Sin(3 * a)}[j]
	}, G)
	few := model.Samples{X: X, Y: y, G: G}.Take(sample.Subset(40, 12))
	for _, kind := range kernel.EnhancedKinds {
		models["enhanced "+string(kind)] = numtest.Must(kernel.FitEnhanced(ctx, few, []kernel.Kind{kind}))(t)[0]
	}
	networks.Gradients = few.G
	models["fit of networks to gradients"] = numtest.Must(fit.Fit(ctx, few.X, few.Y, networks))(t)
	polynomials := fit.Options{Domain: box, Families: Standard(), Only: []string{"poly"}, Effort: 0.01, Gradients: G}
	exact := mat.NewDense(40, 1, nil)
	exact.Apply(func(i, _ int, _ float64) float64 { return math.Sin(3*X.At(i, 0)) * X.At(i, 1) }, exact)
	models["fit of polynomials to gradients"] = numtest.Must(fit.Fit(ctx, X, exact, polynomials))(t)
	cheap := fit.Options{Domain: box, Families: Standard(), Only: []string{"gp"}, Effort: 0.01}
	cheap.Cheap = &model.Samples{X: X, Y: y}
	guided := numtest.Must(fit.Fit(ctx, few.X, few.Y, cheap))(t)
	models["fit with cheap runs"] = guided
	models["its values alone"] = guided.Model.(model.Stack)[0].(interface{ Unwrap() model.Model }).Unwrap()
	for _, activation := range dnn.Activations {
		arch := dnn.Architecture{Sizes: []int{2, 3, 3, 2}, Activation: activation, Residual: true}
		weights := numtest.Normal[float64](rng, arch.Count())
		models[string(activation)] = &dnn.Network{Architecture: arch, Params: weights}
	}
	models["mean"] = model.Mean([]model.Model{models["tanh"], models["sin"]})
	draws := []*dnn.Network{models["tanh"].(*dnn.Network), models["sin"].(*dnn.Network)}
	models["posterior"] = &dnn.Posterior{Ensemble: model.Mean(draws), Networks: draws, RHat: 1, Size: 2, Noise: 0.1}
	return models
}

func TestEveryFamilyConforms(t *testing.T) {
	saved := ""
	for name, m := range specimens(t) {
		t.Run(name, func(t *testing.T) { modeltest.Run(t, m, Standard(), points(t, 9, 2)) })
		saved += string(numtest.Must(model.Save(m))(t).Description)
	}
	const onlyInFormat1 = "surrogate" // which the fixtures of model files cover
	for _, f := range Standard() {
		for kind := range f.Open {
			if kind != onlyInFormat1 && !strings.Contains(saved, `"kind":"`+kind+`"`) {
				t.Errorf("no specimen has a part of the kind %q, of the family %s", kind, f.Name)
			}
		}
	}
}
