// Package language is the module that scripts know as "language".
package language

import (
	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/dialect"
)

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:   "language",
		Global: true,
		Values: guards(),
		Doc: `Scripts, flags and help.

Starlark's own builtins are all there: print, len, range, enumerate, zip, sorted, str, int, float, type, dir,
fail and the rest, with its json and time modules. load("file.star", "name") takes names from another script,
which is found relative to this one.`,
		Defs: []bind.Def{
			paramDef,
			{
				Sig:     "help(topic=None)",
				Doc:     "Describes a function, a module or a value, or searches for a word.",
				Example: `help(dnn.train)` + "\n" + `help("sparse")`,
				Fn: func(c *bind.Call) (any, error) {
					text, _ := c.Session().HelpOn(c.Value("topic"))
					c.Session().Println(text)
					return nil, nil
				},
			},
			{
				Sig:     `format(value, spec="")`,
				Doc:     "A value as text, by a specification as in Python.",
				Example: `assert.eq(format(1 / 3, ".2e"), "3.33e-01")`,
				Fn:      func(c *bind.Call) (any, error) { return dialect.Format(c.Value("value"), c.Text("spec")) },
			},
			{
				Sig:     "struct(**fields)",
				Doc:     "A value with the given attributes.",
				Example: "assert.eq(struct(a=1).a, 1)",
				Fn:      func(c *bind.Call) (any, error) { return dialect.NewStruct(c.Others), nil },
			},
			{
				Sig:     "bool(x=False)",
				Doc:     "Whether a value is true. An array of several elements is neither.",
				Example: "assert.false(bool([]))",
				Fn: func(c *bind.Call) (any, error) {
					if x, ok := c.Value("x").(dialect.Conditional); ok {
						return x.Condition()
					}
					return starlark.Value(c.Value("x").Truth()), nil
				},
			},
		},
	}
}
