package sweep

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/store/digest"
)

// A fingerprinter finds what a function's results depend on: its code, and the values that it can reach.
// Flags and input files count through the values that they gave. So a change to the grid, to a comment or
// to the chart below the sweep leaves stored results valid, and any change that could alter them does not.
type fingerprinter struct {
	*sweepRun
	format1 bool // it sees only what records of format 1 did
	code    digest.Set
	visited map[starlark.Value]bool
}

// fingerprints returns what a value depends on, in full and as records of format 1 have it.
func (s *sweepRun) fingerprints(v starlark.Value) (code, format1 digest.Set) {
	take := func(format1 bool) digest.Set {
		p := &fingerprinter{sweepRun: s, format1: format1, code: digest.Set{}, visited: map[starlark.Value]bool{}}
		p.add("the function", v)
		return p.code
	}
	return take(false), take(true)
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
		bind.Failf("the function reaches values that nest more than %d deep", depth-1)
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
	case bind.ArrayValue:
		_, _ = fmt.Fprint(w, v.DType, v.Shape)
		writeFloats(w, v.Floats())
	case *starlark.List, starlark.Tuple, *starlark.Set:
		return bind.ToList("", v)
	case *starlark.Dict:
		for _, item := range v.Items() {
			parts = append(parts, item)
		}
	case *starlark.Function:
		return p.function(w, v)
	case *bind.Builtin:
		_, _ = fmt.Fprint(w, v.Name())
		return []starlark.Value{v.Receiver()}
	case *starlark.Builtin:
		_, _ = fmt.Fprint(w, v.Name())
		return []starlark.Value{v.Receiver()}
	default:
		if o, ok := bind.ObjectOf(v); ok {
			return []starlark.Value{p.content(o)}
		}
		if fields, ok := v.(starlark.HasAttrs); ok && v.Type() == "struct" {
			for _, name := range fields.AttrNames() {
				parts = append(parts, starlark.String(name), bind.Must(fields.Attr(name)))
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
	scope, source := p.Session().File(file)
	code, globals := scope.Code(f, source)
	_, _ = fmt.Fprint(w, code)
	for _, name := range globals {
		v := scope.Get(name)
		switch v.(type) {
		case *bind.Builtin, *starlark.Builtin, *bind.ModuleValue:
			if v == p.Session().Builtin(name) || v == starlark.Universe[name] {
				continue
			}
		}
		if scope != p.Session().Scope {
			name += " in " + p.fileName(file)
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

// fileName tells a loaded file from all others, in a way that stays the same wherever the script is run from.
func (p *fingerprinter) fileName(file string) string {
	if p.format1 {
		return filepath.Base(file)
	}
	script := p.Script()
	relative, err := filepath.Rel(filepath.Dir(script), file)
	if err != nil || filepath.IsAbs(file) != filepath.IsAbs(script) || strings.HasPrefix(file, bind.LibraryPrefix) {
		return file
	}
	return filepath.ToSlash(relative)
}

// content returns what tells an object from others of its type.
func (p *fingerprinter) content(o *bind.Object) starlark.Value {
	content := o.Declaration().Content
	if content == nil {
		return p.attributes(o)
	}
	return content(o.Data(), bind.Inquiry{
		Context:    p.Context(),
		Format1:    p.format1,
		Attributes: func() starlark.Tuple { return p.attributes(o) },
		Name:       p.add,
		Simulator:  func(key string) { p.reached[key] = true },
	})
}

func (p *fingerprinter) attributes(o *bind.Object) (values starlark.Tuple) {
	if p.format1 {
		for name := range strings.FieldsSeq(format1Attributes[o.Type()]) {
			value, _ := o.Attr(name) // without it, the digest differs, as it should
			values = append(values, value)
		}
		return values
	}
	for _, a := range o.Declaration().Attrs {
		if !a.Volatile {
			values = append(values, bind.Must(o.Attr(a.Name)))
		}
	}
	return values
}

const format1ModelAttributes = " bounds ranges inputs outputs"

// format1Attributes are those that stand for an object in records of format 1, by type. They never change.
var format1Attributes = map[string]string{
	"network": "weights biases sizes activation precision parameters max_weight loss history validation_history " +
		"rates epochs best_epoch status" + format1ModelAttributes,
	"kernel_model": "kernel length_scales bandwidth degree penalty coefficients signal noise score" +
		format1ModelAttributes,
	"posterior":      "converged r_hat effective_size noise draws" + format1ModelAttributes,
	"sparse_network": "depth size layers" + format1ModelAttributes,
	"series":         "frequency score" + format1ModelAttributes,
	"polynomial":     "coefficients indices eta status converged solution" + format1ModelAttributes,
	"solution":       "x converged status objective residual gap iterations products",
	"rule":           "points weights bounds",
	"error":          "rel_l2 l2 linf method grid_rel_l2 uncertainty points",
	"moments":        "mean mean_error variance variance_error method",
	"sobol_indices":  "first first_error total total_error defined table method",
	"quantiles":      "values errors",
}
