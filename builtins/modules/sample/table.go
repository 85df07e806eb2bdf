package sample

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
)

var tableDef = bind.Def{
	Sig: "table(X, bounds)",
	Doc: `Points as a table, with the names of categories in place of positions, and whole numbers for integers.

The keys of a dict of bounds name the columns.`,
	Example: `inputs = {"n": ("integer", 1, 8), "material": ("category", ["steel", "brass"])}
runs = sample.table(sample.latin(4, bounds=inputs), inputs)
assert.eq(sorted(runs["material"]), ["brass", "brass", "steel", "steel"])`,
	Fn: func(c *bind.Call) (any, error) {
		X := bind.ToMatrix("X", c.Value("X"))
		if !c.Has("bounds") {
			bind.Failf("give the bounds that the points were drawn from")
		}
		return bounds.Table(X, bounds.Domain(c, X.RawMatrix().Cols), bounds.Names(c))
	},
}
