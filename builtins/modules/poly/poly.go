// Package poly is the module that scripts know as "poly".
package poly

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	l1module "ersatz/builtins/modules/l1"
	quadmodule "ersatz/builtins/modules/quad"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/model"
)

// IndexSet is a set of multi-indices as scripts see it.
type IndexSet struct{ poly.Set }

// Array lets an index set stand where an array is wanted.
func (s IndexSet) Array() (*array.Array, error) { return s.degrees(), nil }

func (s IndexSet) degrees() *array.Array {
	a := bind.Must(array.New(array.Int, s.Len(), s.Inputs))
	degrees := a.Floats()
	for t, nu := range s.Terms {
		for _, f := range nu {
			degrees[t*s.Inputs+int(f.Input)] = float64(f.Degree)
		}
	}
	return a
}

// A Polynomial is a fitted or given polynomial, and how each of its outputs was solved for, if by poly.cs.
type Polynomial struct {
	*poly.Polynomial
	models.About
	models.Intervals
	method string
	solved []poly.Recovery
	saved  model.Samples // what its file holds of the samples
}

func (p Polynomial) Core() model.Model { return p.Polynomial }

// solvedAttr declares an attribute of how each output was solved for.
func solvedAttr(name, doc string, get func(r poly.Recovery) any) bind.Attr {
	return bind.NewAttr(name, "From poly.cs: "+doc, func(p Polynomial) any { return models.PerOutput(p.solved, get) })
}

func polyTypes() []*bind.Type {
	set := bind.NewType("index_set",
		"A list of multi-indices, in lexicographic order. len(I) is their number, and I[k] is a tuple of degrees.",
		func(s IndexSet) string { return fmt.Sprintf("index_set(d=%d, %d terms)", s.Inputs, s.Len()) }, []bind.Attr{
			bind.NewAttr("d", "The number of inputs.", func(s IndexSet) any { return s.Inputs }),
		}, bind.Def{
			Sig:     "array()",
			Doc:     "The degrees, with a row per term.",
			Example: "assert.eq(poly.tensor(1, 2).array(), [[0], [1], [2]])",
			Fn:      func(c *bind.Call) (any, error) { return bind.Self[IndexSet](c).degrees(), nil },
		})
	set.Content = func(data any, _ bind.Inquiry) starlark.Value { return bind.ToValue(data.(IndexSet).degrees()) }
	bind.CollectionOf(set, IndexSet.Len, func(s IndexSet, key starlark.Value) any {
		degrees := make([]int, s.Inputs)
		for _, f := range s.Terms[bind.ToPosition(key, s.Len())] {
			degrees[f.Input] = int(f.Degree)
		}
		return bind.TupleOf(degrees)
	})
	return []*bind.Type{set, polynomialType(), interpolantType()}
}

const basisDoc = `basis is "legendre", "chebyshev" or "hermite"; by default, whichever is orthonormal for each input.`

const cubeDoc = `Without bounds, the basis is that of [-1, 1] in each input. So is .bounds, which statistics follow,
unless the samples plainly do not fill that cube: then it is a box just around them.`

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:  "poly",
		Types: polyTypes(),
		Doc: `Approximation by orthonormal polynomials.

I is an index set, or an array of degrees with a row per term. anisotropy gives each input a number a >= 1
that makes its degrees costlier. ` + basisDoc + "\n\n" + bounds.Doc + "\n\n" + bounds.CorrelationDoc + `
The model keeps it for its statistics. The basis is that of the marginals, and is then not orthonormal.`,
		Defs: slices.Concat(indexSets(), basisMatrices(), interpolation(), []bind.Def{
			{
				Sig: "project(f, I, rule)",
				Doc: "The coefficients of f, by quadrature, in the basis that is orthonormal on the rule's domain.",
				Example: "c = poly.project(lambda X: X[:, 0], poly.tensor(1, 2), quad.gauss(1, 3))\n" +
					"assert.close(c, [0, 1 / sqrt(3), 0], atol=1e-15)",
				Fn: func(c *bind.Call) (any, error) {
					f := models.Func(c, "f")
					set := indexSetArg(c)
					rule := quadmodule.RuleArg(c)
					p := bind.Must(poly.Project(c.ReleaseLock(), f, set, rule))
					return models.ReadOnly(p.Coefficients).Copy(), nil
				},
			},
			{
				Sig:     "polynomial(coefficients, I, basis=None, bounds=None, correlation=None)",
				Doc:     "The model with the given coefficients.",
				Example: "p = poly.polynomial([2, 1], poly.tensor(1, 1))\nassert.close(p([1]), [2 + sqrt(3)])",
				Fn: func(c *bind.Call) (any, error) {
					p := bind.Must(poly.New(basisArg(c, ""), mat.DenseCopyOf(c.Matrix("coefficients"))))
					none := models.NoIntervals("its coefficients were given; for intervals, fit it with poly.lstsq")
					a := models.About{Bounds: p.Domain, Copula: bounds.Copula(c, p.Domain)}
					return Polynomial{Polynomial: p, About: a, Intervals: none, method: "given"}, nil
				},
			},
			{
				Sig: "lstsq(X, y, I, basis=None, bounds=None, gradients=None, correlation=None, weights=None)",
				Doc: `The polynomial with the least squared error at the samples.

If the points do not determine the terms, it warns, and returns the polynomial of least norm. weights multiply the
squared residuals, as those of sample.christoffel should; such a fit has no intervals.

` + gradientsDoc + "\n\n" + cubeDoc,
				Example: models.ExampleSamples +
					"p = poly.lstsq(X, y, poly.total_degree(2, 2))\nassert.close(p([0.5, 0.5]), 1)",
				Fn: leastSquares,
			},
			{
				Sig: "fit(X, y, basis=None, bounds=None, correlation=None)",
				Doc: `The least-squares polynomial on an index set that it grows from the samples.

It suits up to about 100 inputs, and stops adding terms when they explain no more than chance would.

` + models.SamplesDoc,
				Example: models.ExampleSamples +
					"p = poly.fit(X, y)\nassert.eq(len(p.indices), 3)\nassert.close(p([0.5, 0.5]), 1)",
				Fn: func(c *bind.Call) (any, error) {
					X, y, a := models.BoundedSamples(c)
					b := bind.Must(poly.NewBasis(poly.Set{Inputs: len(a.Bounds)}, a.Bounds,
						poly.Sequence(c.TextOr("basis", ""))))
					return adapted(bind.Must(poly.Adapt(c.ReleaseLock(), X, y, b)), a, models.Kept(a, y)), nil
				},
			},
			{
				Sig: `cs(X, y, I, eta=None, weighted=True, solver="auto", f=None, rule=None, truth=None, mu=None, ` +
					`basis=None, bounds=None, joint=False, gradients=None, correlation=None)`,
				Doc: `Compressed sensing: the sparse polynomial of equation 8, or of equation 6 with weighted=False.

eta bounds the root mean square of the residual at the samples (the scale of equation 5). Left out, it is
chosen by five-fold cross-validation. For the eta of equation 11, give the function f and a rule, or the true
coefficients from poly.project as truth. mu solves the square-root LASSO of equation 18 instead.

solver is "auto", which is the exact active set unless its factors would not fit in memory, or "spgl1".
The columns of y are separate outputs that share one matrix.

joint=True recovers them together, with one pattern of sparsity: it minimises the weighted sum of the norms of each
term's coefficients. That suits a curve or a field, whose outputs share a unit. There is then one cross-validation, one
certificate and one eta, the root mean square over all outputs, and .solution.x holds those norms.

` + gradientsDoc + " eta then bounds the residuals of both together.\n\n" + cubeDoc,
				Example: models.ExampleSamples +
					"p = poly.cs(X, y, poly.hyperbolic_cross(2, size=200))\nassert.close(p([0.5, 0.5]), 1)",
				Fn: compressedSensing,
			},
		}),
	}
}

func indexSets() []bind.Def {
	return []bind.Def{
		{
			Sig: "hyperbolic_cross(d, s=None, size=None, anisotropy=None)",
			Doc: "The indices with prod((nu + 1)**a) <= s + 1 (equation 4).\n\n" +
				"With size, the smallest such set of at least that many terms.",
			Example: "assert.eq(len(poly.hyperbolic_cross(8, s=26)), 3023)",
			Fn: func(c *bind.Call) (any, error) {
				name := c.OneOf("s", "size")
				build := poly.HyperbolicCross
				switch name {
				case "":
					bind.Failf("give the degree s, or a size")
				case "size":
					build = poly.HyperbolicCrossOfSize
				}
				return IndexSet{bind.Must(build(c.Int("d"), c.Int(name), c.VectorOrNil("anisotropy")))}, nil
			},
		},
		{
			Sig:     "total_degree(d, s, anisotropy=None)",
			Doc:     "The indices with sum(a * nu) <= s.",
			Example: "assert.eq(len(poly.total_degree(3, 2)), 10)",
			Fn: func(c *bind.Call) (any, error) {
				return IndexSet{bind.Must(poly.TotalDegree(c.Int("d"), c.Int("s"), c.VectorOrNil("anisotropy")))}, nil
			},
		},
		{
			Sig:     "tensor(d, s, anisotropy=None)",
			Doc:     "The indices with max(a * nu) <= s.",
			Example: "assert.eq(len(poly.tensor(2, 4, anisotropy=[1, 2])), 15)",
			Fn: func(c *bind.Call) (any, error) {
				return IndexSet{bind.Must(poly.Tensor(c.Int("d"), c.Int("s"), c.VectorOrNil("anisotropy")))}, nil
			},
		},
	}
}

func basisMatrices() []bind.Def {
	matrix := func(family poly.Sequence, measure, values string) bind.Def {
		return bind.Def{
			Sig: string(family) + "(X, I, bounds=None)",
			Doc: "The m x n matrix of the polynomials that are orthonormal for the " + measure +
				" distribution.\n\nIt is not divided by sqrt(m).",
			Example: fmt.Sprintf("assert.close(poly.%s([1], poly.tensor(1, 1)), [%s])", family, values),
			Fn: func(c *bind.Call) (any, error) {
				X := c.Matrix("X")
				b := basisArg(c, family)
				single := c.Array("X").DType == array.Single
				a := array.OfView(bind.Must(b.Matrix(c.ReleaseLock(), X, 1)).View())
				if single {
					return a.As(array.Single)
				}
				return a, nil
			},
		}
	}
	return []bind.Def{
		matrix(poly.Legendre, "uniform", "[1, sqrt(3)]"), matrix(poly.Chebyshev, "arcsine", "[1, sqrt(2)]"),
		matrix(poly.Hermite, "standard normal", "[1, 1]"),
		{
			Sig: `weights(I, basis="legendre")`,
			Doc: "The weights of equation 9: each polynomial's largest magnitude.\n\n" +
				"Hermite polynomials are unbounded, and get Legendre's.",
			Example: "assert.close(poly.weights(poly.tensor(1, 2)), sqrt([1, 3, 5]))",
			Fn: func(c *bind.Call) (any, error) {
				return bind.Must(poly.NewBasis(indexSetArg(c), nil, poly.Sequence(c.Text("basis")))).Weights(), nil
			},
		},
	}
}

func indexSetArg(c *bind.Call) poly.Set {
	if set, ok := bind.DataOf[IndexSet](c.Value("I")); ok {
		return set.Set
	}
	if _, ok := c.Value("I").(starlark.Sequence); !ok {
		bind.WrongType("I", "an index set such as poly.hyperbolic_cross(d, s=10)", c.Value("I"))
	}
	degrees := c.Matrix("I")
	n, d := degrees.Dims()
	return bind.Must(poly.NewSet(n, d, degrees.At))
}

// basisArg returns the basis of the arguments "I" and "bounds", in the given family or else that of "basis".
func basisArg(c *bind.Call, family poly.Sequence) poly.Basis {
	if family == "" {
		family = poly.Sequence(c.TextOr("basis", ""))
	}
	set := indexSetArg(c)
	return bind.Must(poly.NewBasis(set, bounds.Domain(c, set.Inputs), family))
}

func samplesAndBasis(c *bind.Call) (s model.Samples, b poly.Basis, a models.About) {
	X, y, a := models.Samples(c)
	set := indexSetArg(c)
	b = bind.Must(poly.NewBasis(set, bounds.NamedDomain(c, set.Inputs, a.InputNames, nil),
		poly.Sequence(c.TextOr("basis", ""))))
	if c.Has("bounds") || !b.Domain.Unfilled(X) {
		a.Bounds = b.Domain
		a.Declared = slices.Repeat([]bool{true}, b.Inputs)
	}
	a.Copula = a.CopulaOr(c, a.Bounds)
	return model.Samples{X: X, Y: y, G: models.Gradients(c, X, y)}, b, a
}

func leastSquares(c *bind.Call) (any, error) {
	s, b, a := samplesAndBasis(c)
	weights := c.VectorOrNil("weights")
	p, rank, err := poly.WeightedLeastSquares(c.ReleaseLock(), s, weights, b)
	if err != nil {
		return nil, err
	}
	if rank < b.Len() {
		c.AcquireLock()
		c.Warn("poly.lstsq: the %d points do not determine the %d terms (the rank is %d), so the fit may be far off "+
			"between them; use fewer terms, more distinct points, poly.cs or poly.fit",
			s.Len(), b.Len(), rank)
	}
	warnContradiction(c, "poly.lstsq", s, b, a)
	intervals := leastSquaresIntervals(p, a, kept(a, s))
	if weights != nil {
		intervals = models.NoIntervals("it was fitted with weights; for intervals, use fit")
	}
	return Polynomial{Polynomial: p, About: a, Intervals: intervals, method: "least squares"}, nil
}

func compressedSensing(c *bind.Call) (any, error) {
	s, b, a := samplesAndBasis(c)
	o := poly.Sensing{Weighted: c.Bool("weighted"), SPGL1: c.Choice("solver", "auto", "active_set", "spgl1") == "spgl1"}
	o.Joint = c.Bool("joint")
	if o.Joint && o.SPGL1 {
		bind.Failf(`joint=True has a solver of its own; leave out solver="spgl1"`)
	}
	p := Polynomial{About: a, method: "l1"}
	if o.Joint {
		p.method = "l2,1"
	}
	if o.Weighted {
		p.method = "weighted " + p.method
	}
	if c.Has("f") != c.Has("rule") {
		bind.Failf("the eta of equation 11 needs both f and rule")
	}
	switch c.OneOf("eta", "f", "truth", "mu") {
	case "eta":
		o.Goal = &l1.Goal{Form: l1.BPDN, Value: c.Float("eta")}
	case "mu":
		o.Goal = &l1.Goal{Form: l1.SqrtLasso, Value: 1 / c.Float("mu")}
	case "truth":
		o.Truth = bind.Must(poly.New(b, c.Matrix("truth")))
	case "f":
		f := models.Func(c, "f")
		rule := quadmodule.RuleArg(c)
		o.Truth = bind.Must(poly.Project(c.ReleaseLock(), f, b.Set, rule))
	}
	var err error
	p.Polynomial, p.solved, err = poly.Sense(c.ReleaseLock(), s, b, o)
	if err != nil {
		return nil, err
	}
	WarnUnsolved(c, p.solved)
	warnContradiction(c, "poly.cs", s, b, a)
	p.Intervals = p.sensedIntervals(o, kept(a, s))
	return p, nil
}

// WarnUnsolved warns of each output whose optimum is not certified.
func WarnUnsolved(c *bind.Call, solved []poly.Recovery) {
	for _, r := range solved {
		if r.Status == l1.Infeasible {
			c.Warn("no polynomial gets within eta = %.3g of the samples; this is the nearest, at %.3g", r.Eta,
				r.Residual)
		} else if !r.Converged() {
			c.Warn("the optimum is not certified (%s, with a gap of %.1e)", r.Status, r.Gap)
		}
	}
}

func polynomialType() *bind.Type {
	t := models.NewType("polynomial", "A polynomial model.",
		func(p Polynomial) string {
			return fmt.Sprintf("polynomial(%s, %d of %d terms)", p.method, len(p.Support()), p.Len())
		}, []bind.Attr{
			bind.NewAttr("coefficients",
				"One for each term of the index set, with a column per output if there are several.",
				func(p Polynomial) any { return models.ReadOnly(p.Coefficients) }),
			bind.NewAttr("indices", "The index set.", func(p Polynomial) any { return IndexSet{p.Set} }),
			solvedAttr("eta", "the noise level that was given or chosen.", func(r poly.Recovery) any { return r.Eta }),
			solvedAttr("status", "the solver's status.", func(r poly.Recovery) any { return r.Status }),
			solvedAttr("converged", "whether the optimum is certified.", func(r poly.Recovery) any {
				return r.Converged()
			}),
			solvedAttr("solution", "all that the solver returned.", func(r poly.Recovery) any {
				return l1module.SolutionOf(r.Result)
			}),
		})
	t.Adopt = adopt
	t.Content = withFormat1Bounds(t.Content)
	return t
}
