package builtins

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/array"
	"ersatz/builtins/sweep"
	"ersatz/builtins/table"
)

// A fingerprinter finds what a function's results depend on: its code, and the values that it can reach.
// Flags and input files count through the values that they gave. So a change to the grid, to a comment or
// to the chart below the sweep leaves stored results valid, and any change that could alter them does not.
type fingerprinter struct {
	*Interpreter
	code    sweep.Code
	visited map[starlark.Value]bool
}

func (in *Interpreter) fingerprint(f starlark.Value) *fingerprinter {
	p := &fingerprinter{in, sweep.Code{}, map[starlark.Value]bool{}}
	p.add("the function", f)
	return p
}

// add records a value under a name, once.
func (p *fingerprinter) add(name string, v starlark.Value) {
	if _, seen := p.code[name]; !seen {
		p.code[name] = "" // against recursion
		p.code[name] = p.digest(v)
	}
}

func (p *fingerprinter) digest(v starlark.Value) string {
	hash := sha256.New()
	p.write(hash, v, 0)
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func (p *fingerprinter) write(w io.Writer, v starlark.Value, depth int) {
	if v == nil { // a variable that is not yet assigned
		return
	}
	switch v.(type) {
	case *starlark.List, *starlark.Dict, *starlark.Function:
		if p.visited[v] {
			return
		}
		p.visited[v] = true
		defer delete(p.visited, v)
	}
	if depth > 1000 {
		failf("the function reaches values that nest more than %d deep", depth-1)
	}
	_, _ = fmt.Fprint(w, v.Type(), "(")
	for _, part := range p.parts(w, v) {
		p.write(w, part, depth+1)
	}
	_, _ = fmt.Fprint(w, ")")
}

// parts writes what a value holds itself, and returns the values that it contains.
func (p *fingerprinter) parts(w io.Writer, v starlark.Value) (parts []starlark.Value) {
	switch v := v.(type) {
	case arrayValue:
		_, _ = fmt.Fprint(w, v.DType, v.Shape)
		writeFloats(w, v.Floats())
	case *starlark.List, starlark.Tuple, *starlark.Set:
		return toList("", v)
	case *starlark.Dict:
		for _, item := range v.Items() {
			parts = append(parts, item)
		}
	case *starlark.Function:
		return p.function(w, v)
	case *builtin:
		_, _ = fmt.Fprint(w, v.name)
		return []starlark.Value{v.receiver}
	case *starlark.Builtin:
		_, _ = fmt.Fprint(w, v.Name())
		return []starlark.Value{v.Receiver()}
	case interface{ base() *object }:
		return []starlark.Value{v.base().content()}
	default:
		if fields, ok := v.(starlark.HasAttrs); ok && v.Type() == "struct" {
			for _, name := range fields.AttrNames() {
				parts = append(parts, starlark.String(name), must(fields.Attr(name)))
			}
		} else {
			_, _ = fmt.Fprint(w, v)
		}
	}
	return parts
}

func writeFloats(w io.Writer, values []float64) {
	var buffer []byte
	for block := range slices.Chunk(values, 4096) {
		buffer = buffer[:0]
		for _, x := range block {
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(x))
		}
		_, _ = w.Write(buffer) // a hash cannot fail
	}
}

func (p *fingerprinter) function(w io.Writer, f *starlark.Function) (parts []starlark.Value) {
	file := f.Position().Filename()
	scope := p.scopes[file]
	code, globals := scope.Code(f, p.sources[file])
	_, _ = fmt.Fprint(w, code)
	for _, name := range globals {
		v := scope.Get(name)
		switch v.(type) {
		case *builtin, *starlark.Builtin, *moduleValue:
			if v == p.builtins[name] || v == starlark.Universe[name] {
				continue
			}
		}
		if scope != p.Scope {
			name += " in " + filepath.Base(file)
		}
		p.add(name, v)
	}
	for i := range f.NumParams() {
		parts = append(parts, f.ParamDefault(i))
	}
	for i := range f.NumFreeVars() {
		_, v := f.FreeVar(i)
		parts = append(parts, v)
	}
	return parts
}

// content returns what tells an object from others of its type. That is its attributes, but for those
// that differ from run to run.
func (o *object) content() starlark.Value {
	var parts starlark.Tuple
	switch data := o.data.(type) {
	case indexSet:
		return ToValue(data.array())
	case *table.Table:
		for _, c := range data.Columns {
			parts = append(parts, starlark.String(c.Name), ToValue(c.Texts), ToValue(array.Vector(c.Numbers)))
		}
		return parts
	case surrogate:
		return starlark.String(must(savedModel(data).Digest()))
	case interface{ content() starlark.Value }:
		return data.content()
	}
	for _, a := range o.typ.Attrs {
		if a.Name != "time" && a.Name != "device" {
			parts = append(parts, ToValue(a.get(o.data)))
		}
	}
	return parts
}
