package reductions

import (
	"errors"
	"math"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
)

// extreme declares min or max, which leave all but one array, and NaN, to Starlark.
func extreme(name, doc, example string, r array.Reduction) bind.Def {
	return bind.Def{
		Sig:     name + "(*values, axis=None, keepdims=False, **key)",
		Doc:     doc,
		Example: example,
		Fn: func(c *bind.Call) (any, error) {
			isArray := func(v starlark.Value) bool { return v.Type() == "array" }
			switch {
			case len(c.Others) > 0 || !c.Has("axis") && !slices.ContainsFunc(c.Rest, isArray):
				return extremeOfValues(c, name)
			case len(c.Rest) != 1:
				return nil, errors.New("takes one array: write axis= for an axis, and " + name +
					"imum(a, b) to compare element by element")
			}
			a := bind.ToArray("the argument", c.Rest[0])
			return KeepAxis(c, a, bind.Must(r.Apply(a, AxisArg(c)))), nil
		},
	}
}

// extremeOfValues is Starlark's min or max, which takes NaN for the greatest of numbers, except that the first value
// that is NaN, or whose key is, wins.
func extremeOfValues(c *bind.Call, name string) (starlark.Value, error) {
	if len(c.Others) == 1 {
		key, ok := c.Others[0][1].(starlark.Callable)
		if ok {
			return extremeByKey(c, name, &watchedKey{Callable: key})
		}
	}
	best, err := bind.Universal(c, name, c.Rest...)
	switch {
	case err != nil:
		return nil, err
	case len(c.Rest) == 1:
		return nanOr(best, c.Rest[0].(starlark.Iterable)), nil
	case slices.ContainsFunc(c.Rest, isNaN):
		return starlark.Float(math.NaN()), nil
	}
	return best, nil
}

// nanOr returns NaN if that is among the values, and otherwise best.
func nanOr(best starlark.Value, values starlark.Iterable) starlark.Value {
	for value := range starlark.Elements(values) {
		if isNaN(value) {
			return value
		}
	}
	return best
}

func extremeByKey(c *bind.Call, name string, key *watchedKey) (starlark.Value, error) {
	c.Others = []starlark.Tuple{{c.Others[0][0], key}}
	best, err := bind.Universal(c, name, c.Rest...)
	if err == nil && key.unordered != nil {
		return key.unordered, nil
	}
	return best, err
}

func isNaN(v starlark.Value) bool {
	x, _ := v.(starlark.Float)
	return math.IsNaN(float64(x))
}

// A watchedKey is a key function that remembers the first value for which it gave NaN.
type watchedKey struct {
	starlark.Callable
	unordered starlark.Value
}

func (k *watchedKey) CallInternal(t *starlark.Thread, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	rank, err := starlark.Call(t, k.Callable, args, nil)
	if k.unordered == nil && isNaN(rank) {
		k.unordered = args[0]
	}
	return rank, err
}
