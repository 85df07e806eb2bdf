package language

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"ersatz/builtins/bind"
	"ersatz/builtins/dialect"
)

// guards returns those of Starlark's own builtins that could exhaust the memory or the stack, with checks in front,
// and its json and time modules.
func guards() starlark.StringDict {
	members := maps.Clone(starjson.Module.Members)
	members["decode"] = guard(members["decode"], each(checkJSONDepth))
	for _, name := range []string{"encode", "encode_indent"} {
		members[name] = guard(members[name], each(checkEncodable))
	}
	guarded := starlark.StringDict{
		"json":   &starlarkstruct.Module{Name: "json", Members: members},
		"time":   time.Module,
		"zip":    guard(starlark.Universe["zip"], checkZip),
		"sorted": guard(starlark.NewBuiltin("sorted", sortedList), each(checkLength)),
	}
	for _, name := range []string{"list", "tuple", "set", "dict", "bytes", "reversed", "enumerate"} {
		guarded[name] = guard(starlark.Universe[name], each(checkLength))
	}
	for _, name := range []string{"print", "str", "repr", "fail"} {
		guarded[name] = guard(starlark.Universe[name], each(dialect.CheckPrintable))
	}
	return guarded
}

// collectors are the builtins that only go through their arguments, whatever their type.
var collectors = []string{"list", "tuple", "set", "reversed", "enumerate", "zip", "sorted"}

// guard returns a builtin that checks its arguments, and stops going through a long one on an interrupt.
func guard(unguarded starlark.Value, refuse func(args starlark.Tuple) error) starlark.Value {
	inner := unguarded.(*starlark.Builtin)
	collects := slices.Contains(collectors, inner.Name())
	return starlark.NewBuiltin(inner.Name(), func(
		thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
	) (starlark.Value, error) {
		if err := refuse(args); err != nil {
			return nil, fmt.Errorf("%s: %w", inner.Name(), err)
		}
		if collects {
			return bind.CallInterruptibly(thread, inner, args, kwargs)
		}
		return inner.CallInternal(thread, args, kwargs)
	})
}

func each(refuse func(starlark.Value) error) func(starlark.Tuple) error {
	return func(args starlark.Tuple) error {
		for _, v := range args {
			if err := refuse(v); err != nil {
				return err
			}
		}
		return nil
	}
}

func checkLength(v starlark.Value) error {
	if _, ok := v.(starlark.Iterable); !ok {
		return nil
	}
	return dialect.CheckLength(float64(starlark.Len(v)))
}

// checkZip refuses arguments of which even the shortest is too long.
func checkZip(args starlark.Tuple) error {
	if len(args) == 0 {
		return nil
	}
	return checkLength(slices.MinFunc(args, func(x, y starlark.Value) int { return starlark.Len(x) - starlark.Len(y) }))
}

func checkEncodable(v starlark.Value) error {
	if err := checkLength(v); err != nil {
		return err
	}
	return dialect.CheckPrintable(v)
}

func checkJSONDepth(v starlark.Value) error {
	text, _ := v.(starlark.String)
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if err != nil && strings.Contains(err.Error(), "max depth") {
		return errors.New("the text nests more than 10000 deep")
	}
	return nil
}

// sortedList is Starlark's sorted, but calls key once for each element, and stops on an interrupt.
func sortedList(
	thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
) (result starlark.Value, err error) {
	defer bind.Catch(&err)
	var iterable starlark.Iterable
	var key starlark.Callable
	var reverse bool
	bind.Check(starlark.UnpackArgs("sorted", args, kwargs, "iterable", &iterable, "key?", &key, "reverse?", &reverse))
	type keyed struct {
		key      starlark.Value
		position int
	}
	values := slices.Collect(starlark.Elements(iterable))
	order := make([]keyed, len(values))
	for i, v := range values {
		if key != nil {
			v = bind.Must(starlark.Call(thread, key, starlark.Tuple{v}, nil))
		}
		order[i] = keyed{v, i}
	}
	ctx := bind.ContextOf(thread)
	before := syntax.LT
	if reverse {
		before = syntax.GT
	}
	slices.SortFunc(order, func(x, y keyed) int {
		bind.Check(ctx.Err())
		switch {
		case bind.Must(starlark.Compare(before, x.key, y.key)):
			return -1
		case bind.Must(starlark.Compare(before, y.key, x.key)):
			return 1
		}
		return x.position - y.position
	})
	list := make([]starlark.Value, len(order))
	for i, element := range order {
		list[i] = values[element.position]
	}
	return starlark.NewList(list), nil
}
