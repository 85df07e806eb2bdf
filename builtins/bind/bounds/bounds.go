// Package bounds reads the argument bounds=, which many builtins take.
package bounds

import (
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/tabular"
	"ersatz/builtins/dialect"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/table"
)

// Doc describes the argument, for the help of builtins that take it.
const Doc = `bounds is (low, high) for every input, or a list with an entry per input, or a dict of entries by ` +
	`name. An entry may
also be ("loguniform", low, high), ("normal", mean, std), ("lognormal", mean, std) with those of the logarithm,
("truncnormal", mean, std, low, high) with those before the cut, where an end may be inf, ("weibull", shape, scale),
("gumbel", location, scale) of maxima, ("gamma", shape, scale), ("beta", a, b, low, high),
("triangular", low, mode, high), ("integer", low, high) with both ends included, or ("category", [names]).
Tables hold a category's names. Arrays, such as those that samplers return and that your own functions are given,
hold a name's position, from 0.`

// Domain returns the argument "bounds" for d inputs, or nil for None. With d = 0 the bounds decide.
func Domain(c *bind.Call, d int) dist.Joint { return NamedDomain(c, d, nil, nil) }

// NamedDomain is Domain for inputs that may have names, by which a dict is then matched. Inputs that
// it leaves out keep their usual bounds, if they have any.
func NamedDomain(c *bind.Call, d int, names []string, usual dist.Joint) dist.Joint {
	dom := Given(c, d, names)
	if dom == nil {
		return nil
	}
	for j, in := range dom {
		if in != nil {
			continue
		}
		if len(usual) != len(dom) {
			bind.Failf("bounds has no entry for the input %q", names[j])
		}
		dom[j] = usual[j]
	}
	bind.Check(dom.Check())
	return dom
}

// Given is NamedDomain, with nil for each input that a dict leaves out.
func Given(c *bind.Call, d int, names []string) dist.Joint {
	if !c.Has("bounds") {
		return nil
	}
	entries := bind.ToList("bounds", c.Value("bounds"))
	if _, ok := c.Value("bounds").(*starlark.Dict); ok {
		keys, values := bind.ToItems("bounds", c.Value("bounds"))
		if names == nil {
			names = keys
		}
		entries = make([]starlark.Value, len(names))
		for k, key := range keys {
			bind.Choose("each key of bounds", key, names...)
			entries[slices.Index(names, key)] = values[k]
		}
	} else if !AreNested(c) {
		entries = slices.Repeat([]starlark.Value{c.Value("bounds")}, max(d, 1))
	}
	if d > 0 && len(entries) != d {
		bind.Failf("bounds has %d entries for %d inputs", len(entries), d)
	}
	dom := make(dist.Joint, len(entries))
	for j, entry := range entries {
		if entry == nil {
			continue
		}
		var err error
		dom[j], err = dist.New(toSpec(j, entry))
		if err != nil && names != nil {
			bind.Failf("input %q: %w", names[j], err)
		} else if err != nil {
			bind.Failf("input %d (counting from 0): %w", j, err)
		}
	}
	return dom
}

// Names returns the keys of the argument "bounds", or nil if it is not a dict.
func Names(c *bind.Call) []string {
	if _, ok := c.Value("bounds").(*starlark.Dict); !ok {
		return nil
	}
	keys, _ := bind.ToItems("bounds", c.Value("bounds"))
	return keys
}

// Declared returns which of d inputs the argument "bounds" has an entry for.
func Declared(c *bind.Call, d int, names []string) []bool {
	declared := slices.Repeat([]bool{true}, d)
	if dict, ok := c.Value("bounds").(*starlark.Dict); ok {
		for j, name := range names {
			_, declared[j], _ = dict.Get(starlark.String(name)) // a string can be hashed
		}
	}
	return declared
}

// toSpec converts the entry of bounds for input j.
func toSpec(j int, entry starlark.Value) dist.Spec {
	parts := bind.ToList("each entry of bounds", entry)
	spec := dist.Spec{Kind: "uniform"}
	if len(parts) > 0 && parts[0].Type() == "string" {
		spec.Kind = bind.ToString("a distribution", parts[0])
		parts = parts[1:]
	} else if len(parts) != 2 {
		bind.Failf("each entry of bounds is (low, high) or (distribution, a, b), but that of input %d is %.60s",
			j, dialect.Repr(entry))
	}
	if dist.IsLabelled(spec.Kind) {
		if len(parts) == 1 && parts[0].Type() != "string" {
			spec.Labels = toLabels(parts[0])
		}
		return spec
	}
	for _, part := range parts {
		spec.Parameters = append(spec.Parameters, bind.ToFloat("a bound", part))
	}
	return spec
}

// toLabels converts a category's names, which may be given as numbers.
func toLabels(names starlark.Value) []string {
	labels := []string{}
	for _, name := range bind.ToList("a category's names", names) {
		if !slices.Contains([]string{"string", "int", "float", "bool"}, name.Type()) {
			bind.WrongType("each name of a category", "a string or a number", name)
		}
		labels = append(labels, table.Text(tabular.ToCell(name)))
	}
	return labels
}

// AreNested reports whether the argument "bounds" has an entry per input.
func AreNested(c *bind.Call) bool {
	list, ok := c.Value("bounds").(starlark.Indexable)
	if ok && list.Len() > 0 {
		_, ok = list.Index(0).(starlark.Sequence)
	}
	return ok || c.Value("bounds").Type() == "dict"
}

// DomainOrCube returns the domain that the arguments "d" and "bounds" describe. A matrix of correlations
// may stand for d.
func DomainOrCube(c *bind.Call) dist.Joint {
	d := 0
	if c.Has("d") {
		d = c.IntIn("d", 1, dist.MaxInputs)
	} else if !AreNested(c) {
		d = inputsOfMatrix(c)
	}
	if dom := Domain(c, d); dom != nil {
		return dom
	}
	if d == 0 {
		bind.Failf("give d, the number of inputs, or their bounds")
	}
	return dist.Cube(d)
}

// Of returns a domain in the form that bounds= takes.
func Of(dom dist.Joint) []starlark.Tuple {
	bounds := make([]starlark.Tuple, len(dom))
	for j, in := range dom {
		spec := in.Spec()
		if spec.Kind != "uniform" {
			bounds[j] = starlark.Tuple{starlark.String(spec.Kind)}
		}
		for _, parameter := range spec.Parameters {
			var value starlark.Value = starlark.Float(parameter)
			if dist.Count(in) > 0 {
				value = starlark.MakeInt64(int64(parameter))
			}
			bounds[j] = append(bounds[j], value)
		}
		if spec.Labels != nil {
			bounds[j] = append(bounds[j], bind.ToValue(spec.Labels))
		}
	}
	return bounds
}
