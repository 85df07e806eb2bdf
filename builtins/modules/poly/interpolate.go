package poly

import (
	"fmt"
	"math"
	"slices"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/family/poly"
)

// An Interpolant is a polynomial from poly.interpolate, with how it was found.
type Interpolant struct {
	Polynomial
	found *poly.Interpolant
}

// roughError is the relative error above which an interpolant gets a warning even without tol.
const roughError = 0.1

func interpolation() []bind.Def {
	return []bind.Def{{
		Sig: "interpolate(f, d=None, budget=1000, tol=None, bounds=None, correlation=None, seed=0)",
		Doc: `The polynomial that equals f on a sparse grid of Leja points, which grows in the inputs that matter.

It suits a smooth f without noise, in up to 1,000 inputs. f is called on batches of points, and at no more than budget
in all. A tenth of those, from 10 to 200, are random points that measure .error; seed draws them.

tol is the relative L2 error at which to stop, in each output. .converged is true only once the error at the random
points is under half of it. It also stops when only rounding is left. The grid follows the marginals, and takes no
account of correlation; .error and the model's statistics do.`,
		Example: "p = poly.interpolate(lambda X: exp(X[:, 0] + X[:, 1] / 10), 2, tol=1e-10)\n" +
			"assert.true(p.converged)\nassert.close(p([0.5, 1]), exp(0.6), rtol=1e-8)",
		Fn: interpolate,
	}}
}

func interpolate(c *bind.Call) (any, error) {
	f := models.Func(c, "f")
	law, known := models.WholeInputs(c, "f")
	o := poly.Interpolation{Budget: c.Int("budget"), Seed: c.Seed()}
	if c.Has("tol") {
		o.Tolerance = c.Float("tol")
		if !(o.Tolerance > 0) || math.IsInf(o.Tolerance, 0) {
			bind.Failf("tol must be positive and finite, got %g", o.Tolerance)
		}
	}
	found, err := poly.Interpolate(c.ReleaseLock(), f, law, o)
	if err != nil {
		return nil, err
	}
	c.AcquireLock()
	worst := slices.Max(found.Errors)
	if c.Has("tol") && !found.Converged {
		c.Warn("poly.interpolate: tol = %g is not confirmed after %d of %d calls; the relative error is about %.2g",
			o.Tolerance, found.Calls, o.Budget, worst)
	} else if !c.Has("tol") && worst > roughError {
		c.Warn("poly.interpolate: the relative error is about %.2g after %d calls; raise budget, or use refine "+
			"if f is noisy or not smooth", worst, found.Calls)
	}
	p := Polynomial{Polynomial: found.Polynomial, method: "interpolation"}
	p.About = models.About{
		InputNames: known.InputNames, OutputNames: known.OutputNames, Bounds: law.Marginals, Copula: law.Copula,
		Declared: slices.Repeat([]bool{true}, len(law.Marginals)),
	}
	p.Intervals = models.NoIntervals("it interpolates; for intervals, give its .points and .values to fit")
	return Interpolant{p, found}, nil
}

func interpolantType() *bind.Type {
	return models.NewType("interpolant", "A polynomial model from poly.interpolate. Its file opens as a polynomial.",
		func(p Interpolant) string {
			return fmt.Sprintf("interpolant(%d terms, %d calls, relative error %.2g)", p.Len(), p.found.Calls,
				slices.Max(p.found.Errors))
		}, []bind.Attr{
			bind.NewAttr("coefficients", "In the orthonormal basis, with a column per output if there are several.",
				func(p Interpolant) any { return models.ReadOnly(p.Coefficients) }),
			bind.NewAttr("indices", "The index set.", func(p Interpolant) any { return IndexSet{p.Set} }),
			bind.NewAttr("polynomial", "The polynomial alone.", func(p Interpolant) any { return p.Polynomial }),
			bind.NewAttr("points", "The grid, with a row per point, in the order of the calls.",
				func(p Interpolant) any { return array.OfDense(p.found.Grid.X).Freeze() }),
			bind.NewAttr("values", "Those of f on the grid.",
				func(p Interpolant) any { return models.ReadOnly(p.found.Grid.Y) }),
			bind.NewAttr("calls", "The number of points at which f was called, with those that measured the error.",
				func(p Interpolant) any { return p.found.Calls }),
			bind.NewAttr("error", "The relative L2 error at random points, for each output.",
				func(p Interpolant) any { return models.PerOutput(p.found.Errors, func(e float64) any { return e }) }),
			bind.NewAttr("converged", "Whether tol was given and confirmed.",
				func(p Interpolant) any { return p.found.Converged }),
		})
}
