package builtins

import (
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/dist"
)

const boundsDoc = `bounds is (low, high) for every input, or a list with an entry per input, or a dict of entries by name. An entry may
also be ("loguniform", low, high), ("normal", mean, std), or ("lognormal", mean, std) with those of the logarithm.`

// domain returns the argument "bounds" for d inputs, or nil for None. With d = 0 the bounds decide.
func (c *Call) domain(d int) dist.Joint { return c.namedDomain(d, nil, nil) }

// namedDomain is domain for inputs that may have names, by which a dict is then matched. Inputs that
// it leaves out keep their usual bounds, if they have any.
func (c *Call) namedDomain(d int, names []string, usual dist.Joint) dist.Joint {
	if !c.Has("bounds") {
		return nil
	}
	entries := toList("bounds", c.Value("bounds"))
	if _, ok := c.Value("bounds").(*starlark.Dict); ok {
		keys, values := toItems("bounds", c.Value("bounds"))
		if entries = nil; names == nil {
			names = keys
		}
		for _, key := range keys {
			choose("each key of bounds", key, names...)
		}
		for j, name := range names {
			switch at := slices.Index(keys, name); {
			case at >= 0:
				entries = append(entries, values[at])
			case len(usual) == len(names):
				entries = append(entries, boundsOf(usual[j : j+1])[0])
			default:
				failf("bounds has no entry for the input %q", name)
			}
		}
	} else if !c.boundsAreNested() {
		entries = slices.Repeat([]starlark.Value{c.Value("bounds")}, max(d, 1))
	}
	if d > 0 && len(entries) != d {
		failf("bounds has %d entries for %d inputs", len(entries), d)
	}
	dom := make(dist.Joint, len(entries))
	for j, entry := range entries {
		var err error
		dom[j], err = dist.New(toSpec(j, entry))
		if err != nil && names != nil {
			failf("input %q: %w", names[j], err)
		} else if err != nil {
			failf("input %d (counting from 0): %w", j, err)
		}
	}
	check(dom.Check())
	return dom
}

// toSpec converts the entry of bounds for input j.
func toSpec(j int, entry starlark.Value) dist.Spec {
	parts := toList("each entry of bounds", entry)
	spec := dist.Spec{Kind: "uniform"}
	if len(parts) > 0 && parts[0].Type() == "string" {
		spec.Kind, parts = toString("a distribution", parts[0]), parts[1:]
	} else if len(parts) != 2 {
		failf("each entry of bounds is (low, high) or (distribution, a, b), but that of input %d is %.60s",
			j, dialect.Repr(entry))
	}
	for _, part := range parts {
		spec.Parameters = append(spec.Parameters, toFloat("a bound", part))
	}
	return spec
}

// boundsAreNested reports whether the argument "bounds" has an entry per input.
func (c *Call) boundsAreNested() bool {
	list, ok := c.Value("bounds").(starlark.Indexable)
	if ok && list.Len() > 0 {
		_, ok = list.Index(0).(starlark.Sequence)
	}
	return ok || c.Value("bounds").Type() == "dict"
}

// domainFor returns the domain that the arguments "d" and "bounds" describe. Without bounds it is that of
// the first model among the named arguments, and otherwise the cube.
func (c *Call) domainFor(names ...string) dist.Joint {
	for _, name := range names {
		if m, ok := dataOf[modelData](c.Value(name)); ok {
			if d, _ := m.Dims(); c.Has("d") && c.Int("d") != d {
				failf("d is %d but %s has %d inputs", c.Int("d"), name, d)
			}
			return c.boundsOr(m)
		}
	}
	return c.domainOrCube()
}

// domainOrCube returns the domain that the arguments "d" and "bounds" describe.
func (c *Call) domainOrCube() dist.Joint {
	d := 0
	if c.Has("d") {
		d = c.IntIn("d", 1, dist.MaxInputs)
	}
	if dom := c.domain(d); dom != nil {
		return dom
	}
	if d == 0 {
		failf("give d, the number of inputs, or their bounds")
	}
	return dist.Cube(d)
}

// boundsOf returns a domain in the form that bounds= takes.
func boundsOf(dom dist.Joint) []starlark.Tuple {
	bounds := make([]starlark.Tuple, len(dom))
	for j, in := range dom {
		spec := in.Spec()
		if spec.Kind != "uniform" {
			bounds[j] = starlark.Tuple{starlark.String(spec.Kind)}
		}
		for _, parameter := range spec.Parameters {
			bounds[j] = append(bounds[j], starlark.Float(parameter))
		}
	}
	return bounds
}
