package builtins

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/model"
)

type indexSet struct{ poly.Set }

func (s indexSet) array() *array.Array {
	a := must(array.New(array.Int, s.Len(), s.Inputs))
	degrees := a.Floats()
	for t, nu := range s.Terms {
		for _, f := range nu {
			degrees[t*s.Inputs+int(f.Input)] = float64(f.Degree)
		}
	}
	return a
}

// A polynomial is a fitted or given polynomial, and how each of its outputs was solved for, if by poly.cs.
type polynomial struct {
	*poly.Polynomial
	about
	method string
	solved []poly.Recovery
}

func (p polynomial) core() model.Model { return p.Polynomial }

// solvedAttr declares an attribute of how each output was solved for.
func solvedAttr(name, doc string, get func(r poly.Recovery) any) Attr {
	return attr(name, "From poly.cs: "+doc, func(p polynomial) any { return perOutput(p.solved, get) })
}

func polyTypes() []*Type {
	set := newType("index_set", "A list of multi-indices, in lexicographic order. len(I) is their number, and I[k] is a tuple of degrees.",
		func(s indexSet) string { return fmt.Sprintf("index_set(d=%d, %d terms)", s.Inputs, s.Len()) }, []Attr{
			attr("d", "The number of inputs.", func(s indexSet) any { return s.Inputs }),
		}, Def{Sig: "array()", Doc: "The degrees, with a row per term.", Example: "assert.eq(poly.tensor(1, 2).array(), [[0], [1], [2]])",
			Fn: func(c *Call) (any, error) { return self[indexSet](c).array(), nil }})
	collectionOf(set, indexSet.Len, func(s indexSet, key starlark.Value) any {
		degrees := make([]int, s.Inputs)
		for _, f := range s.Terms[toPosition(key, s.Len())] {
			degrees[f.Input] = int(f.Degree)
		}
		return tupleOf(degrees)
	})
	return []*Type{set, modelType("polynomial", "A polynomial model.",
		func(p polynomial) string {
			return fmt.Sprintf("polynomial(%s, %d of %d terms)", p.method, len(p.Support()), p.Len())
		}, []Attr{
			attr("coefficients", "One for each term of the index set, with a column per output if there are several.",
				func(p polynomial) any { return readOnly(p.Coefficients) }),
			attr("indices", "The index set.", func(p polynomial) any { return indexSet{p.Set} }),
			solvedAttr("eta", "the noise level that was given or chosen.", func(r poly.Recovery) any { return r.Eta }),
			solvedAttr("status", "the solver's status.", func(r poly.Recovery) any { return r.Status }),
			solvedAttr("converged", "whether the optimum is certified.", func(r poly.Recovery) any { return r.Converged() }),
			solvedAttr("solution", "all that the solver returned.", func(r poly.Recovery) any { return solution{r.Result, array.Vector(r.X)} }),
		})}
}

const basisDoc = `basis is "legendre", "chebyshev" or "hermite"; by default, whichever is orthonormal for each input.`

func init() {
	register(Module{Name: "poly", Types: polyTypes(), Doc: `Approximation by orthonormal polynomials.

I is an index set, or an array of degrees with a row per term. anisotropy gives each input a number a >= 1
that makes its degrees costlier. ` + basisDoc + "\n\n" + boundsDoc, Defs: slices.Concat(indexSets(), basisMatrices(), []Def{
		{Sig: "project(f, I, rule)", Doc: "The coefficients of f, by quadrature, in the basis that is orthonormal on the rule's domain.",
			Example: "c = poly.project(lambda X: X[:, 0], poly.tensor(1, 2), quad.gauss(1, 3))\nassert.close(c, [0, 1 / sqrt(3), 0], atol=1e-15)",
			Fn: func(c *Call) (any, error) {
				f, set, rule := c.Func("f"), c.indexSet(), c.rule()
				return readOnly(must(poly.Project(c.Context(), f, set, rule)).Coefficients).Copy(), nil
			}},
		{Sig: "polynomial(coefficients, I, basis=None, bounds=None)", Doc: "The model with the given coefficients.",
			Example: "p = poly.polynomial([2, 1], poly.tensor(1, 1))\nassert.close(p([1]), [2 + sqrt(3)])",
			Fn: func(c *Call) (any, error) {
				p := must(poly.New(c.basis(""), mat.DenseCopyOf(c.Matrix("coefficients"))))
				return polynomial{p, about{domain: p.Domain}, "given", nil}, nil
			}},
		{Sig: "lstsq(X, y, I, basis=None, bounds=None)", Doc: "The polynomial with the least squared error at the samples.",
			Example: exampleSamples + "p = poly.lstsq(X, y, poly.total_degree(2, 2))\nassert.close(p([0.5, 0.5]), 1)",
			Fn: func(c *Call) (any, error) {
				X, y, b, a := c.samplesAndBasis()
				return polynomial{must(poly.LeastSquares(c.Context(), X, y, b)), a, "least squares", nil}, nil
			}},
		{Sig: "fit(X, y, basis=None, bounds=None)", Doc: `The least-squares polynomial on an index set that it grows from the samples.

It suits up to about 100 inputs, and stops adding terms when they explain no more than chance would.

` + samplesDoc,
			Example: exampleSamples + "p = poly.fit(X, y)\nassert.eq(len(p.indices), 3)\nassert.close(p([0.5, 0.5]), 1)",
			Fn: func(c *Call) (any, error) {
				X, y, a := c.boundedSamples()
				b := must(poly.NewBasis(poly.Set{Inputs: len(a.domain)}, a.domain, poly.Sequence(c.textOr("basis", ""))))
				return polynomial{must(poly.Adapt(c.Context(), X, y, b)), a, "adaptive", nil}, nil
			}},
		{Sig: `cs(X, y, I, eta=None, weighted=True, solver="auto", f=None, rule=None, truth=None, mu=None, basis=None, bounds=None)`,
			Doc: `Compressed sensing: the sparse polynomial of equation 8, or of equation 6 with weighted=False.

eta bounds the root mean square of the residual at the samples (the scale of equation 5). Left out, it is
chosen by five-fold cross-validation. For the eta of equation 11, give the function f and a rule, or the true
coefficients from poly.project as truth. mu solves the square-root LASSO of equation 18 instead.

solver is "auto", which is the exact active set unless its factors would not fit in memory, or "spgl1".
The columns of y are separate outputs that share one matrix.`,
			Example: exampleSamples + "p = poly.cs(X, y, poly.hyperbolic_cross(2, size=200))\nassert.close(p([0.5, 0.5]), 1)", Fn: compressedSensing},
	})})
}

func indexSets() []Def {
	return []Def{
		{Sig: "hyperbolic_cross(d, s=None, size=None, anisotropy=None)", Doc: "The indices with prod((nu + 1)**a) <= s + 1 (equation 4).\n\nWith size, the smallest such set of at least that many terms.",
			Example: "assert.eq(len(poly.hyperbolic_cross(8, s=26)), 3023)",
			Fn: func(c *Call) (any, error) {
				name, build := c.oneOf("s", "size"), poly.HyperbolicCross
				switch name {
				case "":
					failf("give the degree s, or a size")
				case "size":
					build = poly.HyperbolicCrossOfSize
				}
				return indexSet{must(build(c.Int("d"), c.Int(name), c.vectorOrNil("anisotropy")))}, nil
			}},
		{Sig: "total_degree(d, s, anisotropy=None)", Doc: "The indices with sum(a * nu) <= s.", Example: "assert.eq(len(poly.total_degree(3, 2)), 10)",
			Fn: func(c *Call) (any, error) {
				return indexSet{must(poly.TotalDegree(c.Int("d"), c.Int("s"), c.vectorOrNil("anisotropy")))}, nil
			}},
		{Sig: "tensor(d, s, anisotropy=None)", Doc: "The indices with max(a * nu) <= s.", Example: "assert.eq(len(poly.tensor(2, 4, anisotropy=[1, 2])), 15)",
			Fn: func(c *Call) (any, error) {
				return indexSet{must(poly.Tensor(c.Int("d"), c.Int("s"), c.vectorOrNil("anisotropy")))}, nil
			}},
	}
}

func basisMatrices() []Def {
	matrix := func(family poly.Sequence, measure, values string) Def {
		return Def{Sig: string(family) + "(X, I, bounds=None)",
			Doc:     "The m x n matrix of the polynomials that are orthonormal for the " + measure + " distribution.\n\nIt is not divided by sqrt(m).",
			Example: fmt.Sprintf("assert.close(poly.%s([1], poly.tensor(1, 1)), [%s])", family, values),
			Fn: func(c *Call) (any, error) {
				X, b, single := c.Matrix("X"), c.basis(family), c.Array("X").DType == array.Single
				a := array.OfView(must(b.Matrix(c.Context(), X, 1)).View())
				if single {
					return a.As(array.Single)
				}
				return a, nil
			}}
	}
	return []Def{
		matrix(poly.Legendre, "uniform", "[1, sqrt(3)]"), matrix(poly.Chebyshev, "arcsine", "[1, sqrt(2)]"), matrix(poly.Hermite, "standard normal", "[1, 1]"),
		{Sig: `weights(I, basis="legendre")`, Doc: "The weights of equation 9: each polynomial's largest magnitude.\n\nHermite polynomials are unbounded, and get Legendre's.",
			Example: "assert.close(poly.weights(poly.tensor(1, 2)), sqrt([1, 3, 5]))",
			Fn: func(c *Call) (any, error) {
				return must(poly.NewBasis(c.indexSet(), nil, poly.Sequence(c.Text("basis")))).Weights(), nil
			}},
	}
}

func (c *Call) indexSet() poly.Set {
	if set, ok := dataOf[indexSet](c.Value("I")); ok {
		return set.Set
	}
	if _, ok := c.Value("I").(starlark.Sequence); !ok {
		wrongType("I", "an index set such as poly.hyperbolic_cross(d, s=10)", c.Value("I"))
	}
	degrees := c.Matrix("I")
	n, d := degrees.Dims()
	return must(poly.NewSet(n, d, degrees.At))
}

// basis returns the basis of the arguments "I" and "bounds", in the given family or else that of "basis".
func (c *Call) basis(family poly.Sequence) poly.Basis {
	if family == "" {
		family = poly.Sequence(c.textOr("basis", ""))
	}
	set := c.indexSet()
	return must(poly.NewBasis(set, c.domain(set.Inputs), family))
}

func (c *Call) samplesAndBasis() (X, y *mat.Dense, b poly.Basis, a about) {
	X, y, a = c.samples()
	set := c.indexSet()
	b = must(poly.NewBasis(set, c.namedDomain(set.Inputs, a.inputs, nil), poly.Sequence(c.textOr("basis", ""))))
	a.domain = b.Domain
	return X, y, b, a
}

func compressedSensing(c *Call) (any, error) {
	X, y, b, a := c.samplesAndBasis()
	o := poly.Sensing{Weighted: c.Bool("weighted"), SPGL1: c.Choice("solver", "auto", "active_set", "spgl1") == "spgl1"}
	p := polynomial{about: a, method: map[bool]string{true: "weighted l1", false: "l1"}[o.Weighted]}
	if c.Has("f") != c.Has("rule") {
		failf("the eta of equation 11 needs both f and rule")
	}
	switch c.oneOf("eta", "f", "truth", "mu") {
	case "eta":
		o.Goal = &l1.Goal{Form: l1.BPDN, Value: c.Float("eta")}
	case "mu":
		o.Goal = &l1.Goal{Form: l1.SqrtLasso, Value: 1 / c.Float("mu")}
	case "truth":
		o.Truth = must(poly.New(b, c.Matrix("truth")))
	case "f":
		f, rule := c.Func("f"), c.rule()
		o.Truth = must(poly.Project(c.Context(), f, b.Set, rule))
	}
	var err error
	p.Polynomial, p.solved, err = poly.Sense(c.Context(), X, y, b, o)
	c.warnUnsolved(p.solved)
	return p, err
}

func (c *Call) warnUnsolved(solved []poly.Recovery) {
	for _, r := range solved {
		if r.Status == l1.Infeasible {
			c.warn("no polynomial gets within eta = %.3g of the samples; this is the nearest, at %.3g", r.Eta, r.Residual)
		} else if !r.Converged() {
			c.warn("the optimum is not certified (%s, with a gap of %.1e)", r.Status, r.Gap)
		}
	}
}
