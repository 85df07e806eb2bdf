package io

import (
	"fmt"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/files"
	"ersatz/builtins/num/array"
)

// maxLeftOutWarnings keeps a cell array of thousands of objects from filling the screen.
const maxLeftOutWarnings = 10

// fromNamed converts the entries of a file to a dict, and warns of each part that is left out. In a list such a
// part is None, so that the others keep their places.
func fromNamed(c *bind.Call, path string, entries []files.Named) starlark.Value {
	leftOut := 0
	converter := namedConverter{
		session: c.Session(),
		seen:    map[*array.Array]bool{},
		leaveOut: func(place string, what error) {
			leftOut++
			if leftOut <= maxLeftOutWarnings {
				c.Warn("%s: %q is left out: it is %v", path, place, what)
			}
		},
	}
	dict := converter.dict("", entries)
	if leftOut > maxLeftOutWarnings {
		c.Warn("%s: %d more are left out", path, leftOut-maxLeftOutWarnings)
	}
	return dict
}

// A namedConverter turns what a file holds into Starlark values. A place is a path such as runs[2].mesh.
type namedConverter struct {
	session  *bind.Session
	leaveOut func(place string, what error)
	seen     map[*array.Array]bool // a file may refer to one array twice, and a script may change either
}

func (n namedConverter) dict(prefix string, entries []files.Named) starlark.Value {
	dict := starlark.NewDict(len(entries))
	for _, entry := range entries {
		value := n.value(prefix+entry.Name, entry.Value)
		if value != starlark.None {
			bind.Check(dict.SetKey(starlark.String(entry.Name), value))
		}
	}
	return dict
}

func (n namedConverter) value(place string, value any) starlark.Value {
	switch value := value.(type) {
	case error:
		n.leaveOut(place, value)
		return starlark.None
	case *array.Array:
		if n.seen[value] {
			return bind.ToValue(value.Copy())
		}
		n.seen[value] = true
	case []files.Named:
		return n.dict(place+".", value)
	case []any:
		list := make([]starlark.Value, len(value))
		for i, item := range value {
			list[i] = n.value(fmt.Sprintf("%s[%d]", place, i), item)
		}
		return starlark.NewList(list)
	}
	return n.session.ToValue(value)
}
