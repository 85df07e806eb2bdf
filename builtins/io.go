package builtins

import (
	"fmt"
	"math"

	"go.starlark.net/lib/json"
	"go.starlark.net/starlark"

	"ersatz/builtins/files"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/family/emulate"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/store/modelfile"
	"ersatz/builtins/sweep"
	"ersatz/builtins/table"
)

func init() {
	register(Module{Name: "io", Doc: "Files, and programs as functions. docs/tables.md, arrays.md and files.md describe the formats.", Types: []*Type{commandType(), otherModelType()}, Defs: []Def{
		{Sig: "read(path, sep=None, decimal=None, header=None)", Doc: `Reads a file, by its extension.

  .npy                     an array
  .npz, .mat               a dict of arrays; from MAT versions 5 to 7.3 also strings, structs and cells
  .safetensors             a model, or a dict of arrays
  .json                    lists, dicts, numbers and strings
  .csv, .tsv, any other    a table; columns without names are x1, x2, ...

A table's separator, decimal mark and header are found from the file. If it leaves them in doubt, the error says
so, and sep (" " for any blanks), decimal or header settles it.`,
			Example: "io.write(\"runs.csv\", \"x;y\\n0,5;1,25\\n\")\nassert.eq(io.read(\"runs.csv\")[\"y\"], [1.25])", Fn: readFile},
		{Sig: "write(path, value)", Doc: `Writes a file atomically, by its extension, with every digit.

  a model                  .safetensors, or .onnx for other programs
  a table                  .csv, .tsv, .txt, .dat, .json, .md, .tex, .npz, .mat
  an array                 .npy, .csv, .tsv, .txt, .dat, .json
  a dict of arrays         .npz, .mat (version 7), .safetensors, .json
  a string                 any file, as it is

A relative path is under the runner's --out, where io.read then finds it.`,
			Example: "io.write(\"data.mat\", {\"A\": eye(2)})\nassert.eq(io.read(\"data.mat\")[\"A\"], eye(2))",
			Fn:      writeFile},
		protectDef,
		commandDef,
	}})
}

// dependOn notes that the cell of a sweep which is running, if any, has read a file.
func (c *Call) dependOn(path string) {
	if c.inputs != nil {
		c.inputs[path] = sweep.FileDigest(path)
	}
}

func readFile(c *Call) (any, error) {
	var o files.TextOptions
	if c.Has("sep") {
		o.Separator = c.Choice("sep", ",", ";", "\t", "|", ":", " ")[0]
	}
	if c.Has("decimal") {
		o.Decimal = c.Choice("decimal", ".", ",")[0]
	}
	if c.Has("header") {
		o.Header = new(c.Bool("header"))
	}
	path := c.inputPath(c.Text("path"))
	c.dependOn(path)
	value := must(files.Read(c.Context(), path, o))
	switch c.acquire(); value := value.(type) {
	case files.JSON:
		return starlark.Call(c.thread, json.Module.Members["decode"], starlark.Tuple{starlark.String(value)}, nil)
	case *files.Tensors:
		m, err := modelfile.Open(value, c.families)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		return openModel(m), nil
	case []files.Named:
		return c.fromNamed(path, value), nil
	case *table.Table:
		for _, note := range value.Notes {
			c.warn("%s: %s", path, note)
		}
	}
	return value, nil
}

func writeFile(c *Call) (any, error) {
	name := c.Text("path")
	if m, ok := dataOf[modelData](c.Value("value")); ok {
		c.writeOutput(name, func(path string) error { return modelfile.Write(c.ctx, path, savedModel(m)) })
		return nil, nil
	}
	value := c.toFile(files.Extension(name), c.Value("value"))
	c.writeOutput(name, func(path string) error { return files.Write(c.ctx, path, value) })
	return nil, nil
}

func openModel(m *modelfile.Model) modelData {
	a := about{inputs: m.Inputs, outputs: m.Outputs, domain: m.Domain, ranges: m.Ranges, column: m.Column}
	a.format1Digest = m.Format1Digest
	switch core := m.Model.(type) {
	case *dnn.Network:
		return network{Network: core, about: a}
	case *poly.Polynomial:
		return polynomial{Polynomial: core, about: a, method: "saved"}
	case *kernel.Machine:
		a.samples = core.Centres
		return machine{core, a, math.NaN()}
	case *emulate.Network:
		return sparseNetwork{core, a}
	case *fit.Surrogate:
		return surrogate{core, a}
	}
	return otherModel{m.Model, a}
}

func savedModel(m modelData) *modelfile.Model {
	a := m.facts()
	return &modelfile.Model{Model: m.core(), Inputs: a.inputs, Outputs: a.outputs, Domain: a.domain, Ranges: a.ranges, Column: a.column}
}

// toFile converts a value to one of the kinds that files.Write takes.
func (c *Call) toFile(extension string, v starlark.Value) any {
	if text, ok := v.(starlark.String); ok {
		return string(text)
	}
	if extension == ".json" {
		text, err := starlark.Call(c.thread, json.Module.Members["encode"], starlark.Tuple{plain(v, 0)}, nil)
		if err != nil {
			failf("%v", err)
		}
		return files.JSON(text.(starlark.String))
	}
	if t, ok := dataOf[*table.Table](v); ok {
		return t
	}
	if _, ok := v.(*starlark.Dict); !ok {
		return toArray("value", v)
	}
	names, values := toItems("value", v)
	entries := make([]files.Named, len(names))
	for i, name := range names {
		if text, ok := values[i].(starlark.String); ok {
			entries[i] = files.Named{Name: name, Value: string(text)}
		} else {
			entries[i] = files.Named{Name: name, Value: toArray(fmt.Sprintf("the entry %q", name), values[i])}
		}
	}
	return entries
}

// plain returns a value with lists for its arrays, lists of rows for its tables, and None for NaN.
func plain(v starlark.Value, depth int) starlark.Value {
	const deepest = 1000
	if depth > deepest {
		failf("the value nests more than %d deep, or contains itself", deepest)
	}
	switch v := v.(type) {
	case starlark.Float:
		if math.IsNaN(float64(v)) {
			return starlark.None
		}
	case *starlark.Dict:
		dict := starlark.NewDict(v.Len())
		for key, value := range v.Entries() {
			check(dict.SetKey(key, plain(value, depth+1)))
		}
		return dict
	case starlark.Sequence:
		return starlark.Tuple(listOf("the value", v, func(_ string, v starlark.Value) starlark.Value { return plain(v, depth+1) }))
	}
	return v
}
