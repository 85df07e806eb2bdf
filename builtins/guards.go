package builtins

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

// guards returns those of Starlark's own builtins that could exhaust the memory or the stack, with checks in front.
func guards() starlark.StringDict {
	guard := func(inner starlark.Value, refuse func(v starlark.Value) error) starlark.Value {
		return starlark.NewBuiltin(inner.(*starlark.Builtin).Name(), func(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			for _, v := range args {
				if err := refuse(v); err != nil {
					return nil, fmt.Errorf("%s: %w", b.Name(), err)
				}
			}
			return inner.(*starlark.Builtin).CallInternal(thread, args, kwargs)
		})
	}
	members := maps.Clone(starjson.Module.Members)
	members["decode"] = guard(members["decode"], func(v starlark.Value) error {
		text, _ := v.(starlark.String)
		if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil && strings.Contains(err.Error(), "max depth") {
			return errors.New("the text nests more than 10000 deep")
		}
		return nil
	})
	guarded := starlark.StringDict{"json": &starlarkstruct.Module{Name: "json", Members: members}}
	for _, name := range []string{"list", "tuple", "set", "sorted", "reversed", "enumerate"} {
		guarded[name] = guard(starlark.Universe[name], func(v starlark.Value) error {
			if n := starlark.Len(v); n > maxList {
				return fmt.Errorf("a list may have at most %d elements, not %d; use an array", maxList, n)
			}
			return nil
		})
	}
	return guarded
}
