package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins"
	"ersatz/builtins/dialect"
	"ersatz/builtins/lazy"
)

// dotted matches the name, with any attributes, that a text ends with.
var dotted = lazy.Regexp(`[\pL_][\pL\d_.]*$`)

// complete returns the part of a line that stays, and the words that could follow it. It runs no code.
func complete(in *builtins.Interpreter, line string) (head string, words []string) {
	call, quote := dialect.Unfinished(line)
	if quote >= 0 {
		return completePath(line, quote+1)
	}
	name := dotted().FindString(line)
	owner, start := "", name
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		owner, start = name[:dot], name[dot+1:]
	}
	head = line[:len(line)-len(start)]
	switch {
	case head == "%":
		words = []string{"run ", "time ", "who"}
	case owner != "":
		if v, ok := lookUp(in, owner).(starlark.HasAttrs); ok {
			words = v.AttrNames()
		}
	case strings.HasSuffix(head, "."):
	default:
		before := strings.TrimSpace(head)
		if call >= 0 && (strings.HasSuffix(before, ",") || len(before) == call+1) {
			for _, parameter := range in.Parameters(lookUp(in, dotted().FindString(line[:call]))) {
				words = append(words, parameter+"=")
			}
		}
		if start != "" {
			words = append(words, in.Scope.Names()...)
		}
	}
	return head, slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return !strings.HasPrefix(word, start)
	})
}

// lookUp returns the value of a name with attributes, or nil.
func lookUp(in *builtins.Interpreter, path string) starlark.Value {
	names := strings.Split(path, ".")
	v := in.Scope.Get(names[0])
	for _, name := range names[1:] {
		owner, ok := v.(starlark.HasAttrs)
		if !ok {
			return nil
		}
		v, _ = owner.Attr(name) // nil if there is none
	}
	return v
}

// completePath completes the string that starts at a position as the name of a file.
func completePath(line string, at int) (head string, words []string) {
	folder, start := filepath.Split(line[at:])
	entries, _ := os.ReadDir(filepath.Clean(folder)) // an unreadable folder offers nothing
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, start) && (start != "" || name[0] != '.') {
			if entry.IsDir() {
				name += "/"
			}
			words = append(words, name)
		}
	}
	return line[:len(line)-len(start)], words
}
