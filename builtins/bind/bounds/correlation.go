package bounds

import (
	"math"
	"slices"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/dist"
)

// CorrelationDoc describes the argument "correlation".
const CorrelationDoc = `correlation is the matrix of a Gaussian copula: the correlations of the inputs' normal scores.
It may also be a dict of pairs of names or positions, such as {("speed", "mass"): 0.6}, with 0 for the other pairs.`

// Distribution returns the one that the arguments "d", "bounds" and "correlation" describe.
func Distribution(c *bind.Call) dist.Distribution {
	dom := DomainOrCube(c)
	return dist.Distribution{Marginals: dom, Copula: Copula(c, dom)}
}

// Copula returns the argument "correlation" for a domain, or nil if the inputs are independent. The inputs' names are
// the keys of the argument "bounds".
func Copula(c *bind.Call, dom dist.Joint) *dist.Copula { return NamedCopula(c, dom, nil) }

// NamedCopula is Copula for inputs that may have names of their own.
func NamedCopula(c *bind.Call, dom dist.Joint, names []string) *dist.Copula {
	if !c.Takes("correlation") || !c.Has("correlation") {
		return nil
	}
	if names == nil {
		names = Names(c)
	}
	var R *mat.Dense
	if pairs, ok := c.Value("correlation").(*starlark.Dict); ok {
		R = matrixOfPairs(pairs, len(dom), names)
	} else {
		R = c.Matrix("correlation")
	}
	if rows, columns := R.Dims(); rows != len(dom) || columns != len(dom) {
		bind.Failf("correlation is %d x %d, but there are %d inputs", rows, columns, len(dom))
	}
	copula := bind.Must(dist.NewCopula(R))
	CheckCoupled(dom, copula)
	return copula
}

// CheckCoupled refuses a correlation with a category.
func CheckCoupled(dom dist.Joint, copula *dist.Copula) {
	for j, in := range dom {
		if dist.IsCategory(in) && copula.Couples(j) {
			bind.Failf("input %d (counting from 0) is a category, whose names have no order, "+
				"so it cannot have a correlation", j)
		}
	}
}

// matrixOfPairs returns the correlation matrix of d inputs that a dict describes.
func matrixOfPairs(pairs *starlark.Dict, d int, names []string) *mat.Dense {
	if d > dist.MaxCoupled {
		bind.Failf("correlation can be given for at most %d inputs, but there are %d", dist.MaxCoupled, d)
	}
	R := mat.NewDense(d, d, nil)
	for j := range d {
		R.Set(j, j, 1)
	}
	given := map[[2]int]bool{}
	for key, value := range pairs.Entries() {
		pair, ok := key.(starlark.Tuple)
		if !ok || len(pair) != 2 {
			bind.WrongType("each key of correlation", `a pair of inputs, such as ("speed", "mass")`, key)
		}
		i, j, r := toInput(pair[0], d, names), toInput(pair[1], d, names), bind.ToFloat("a correlation", value)
		switch {
		case i == j && r != 1:
			bind.Failf("correlation has the pair %s, which is one input twice", dialect.Repr(key))
		case i != j && !(math.Abs(r) < 1):
			bind.Failf("a correlation is above -1 and below 1, but that of %s is %g", dialect.Repr(key), r)
		case given[[2]int{j, i}] && R.At(i, j) != r:
			bind.Failf("correlation has both %g and %g for the pair %s", R.At(i, j), r, dialect.Repr(key))
		}
		given[[2]int{i, j}], given[[2]int{j, i}] = true, true
		R.Set(i, j, r)
		R.Set(j, i, r)
	}
	return R
}

// toInput returns the position of an input that is given by that or by its name.
func toInput(v starlark.Value, d int, names []string) int {
	name, isName := v.(starlark.String)
	if !isName {
		j := bind.ToInt("each input in correlation", v)
		if j < 0 || j >= d {
			bind.Failf("correlation has the input %d, but the %d inputs count from 0", j, d)
		}
		return j
	}
	if names == nil {
		bind.Failf("correlation has the name %s, but the inputs have no names; "+
			"give bounds as a dict, or positions from 0", name)
	}
	return slices.Index(names, bind.Choose("each name in correlation", string(name), names...))
}

// inputsOfMatrix returns the size of the argument "correlation" if that is a matrix, and otherwise 0.
func inputsOfMatrix(c *bind.Call) int {
	if !c.Takes("correlation") || !c.Has("correlation") || c.Value("correlation").Type() == "dict" {
		return 0
	}
	return c.Matrix("correlation").RawMatrix().Rows
}

// CorrelationAttr declares the attribute "correlation" of a type.
func CorrelationAttr[T any](get func(T) *dist.Copula) bind.Attr {
	attr := bind.NewAttr("correlation", "The matrix of the inputs' Gaussian copula, or None.", func(data T) any {
		if get(data) == nil {
			return nil
		}
		return array.OfDense(get(data).Matrix())
	})
	// An object's other content tells it. Listing a None would disown the sweep results of every stored object.
	attr.Volatile = true
	return attr
}
