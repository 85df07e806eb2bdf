// Package io is the module that scripts know as "io".
package io

import (
	"fmt"
	"math"

	"go.starlark.net/lib/json"
	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/files"
	"ersatz/builtins/store/modelfile"
	"ersatz/builtins/sweep"
	"ersatz/builtins/table"
)

// Module returns the module.
func Module() bind.Module {
	return bind.Module{
		Name:  "io",
		Doc:   "Files, and programs as functions. docs/tables.md, arrays.md and files.md describe the formats.",
		Types: []*bind.Type{commandType(), models.GenericType()},
		Defs: []bind.Def{
			{
				Sig: "read(path, sep=None, decimal=None, header=None, sheet=None)",
				Doc: `Reads a file, by its extension.

  .npy                     an array
  .npz, .mat               a dict of arrays; from MAT versions 5 to 7.3 also strings, structs and cells
  .safetensors             a model, or a dict of arrays
  .json                    lists, dicts, numbers and strings
  .xlsx, .xlsm             a table, from the only sheet with data, or from sheet: a name, or a position from 1
  .csv, .tsv, any other    a table; columns without names are x1, x2, ...

A table's separator, decimal mark and header are found from the file. If it leaves them in doubt, the error says
so, and sep (" " for any blanks), decimal or header settles it.`,
				Example: "io.write(\"runs.csv\", \"x;y\\n0,5;1,25\\n\")\n" +
					"assert.eq(io.read(\"runs.csv\")[\"y\"], [1.25])",
				Fn: readFile,
			},
			{
				Sig: "write(path, value, sheet=None)",
				Doc: `Writes a file atomically, by its extension, with every digit.

  a model                  .safetensors, which io.read opens again; .onnx; or source code with a function
                           named after the file: .c, .py, .m, .f90, .js (docs/export.md)
  a report on a model      .html, with its error, its inputs' importance and a live profiler
  a table                  .csv, .tsv, .txt, .dat, .xlsx, .json, .md, .tex, .npz, .mat
  an array                 .npy, .csv, .tsv, .txt, .dat, .xlsx, .json
  a dict of arrays         .npz, .mat (version 7), .safetensors, .json
  a dict of tables         .xlsx, with a sheet for each
  a string                 any file, as it is

sheet names the one sheet of a workbook. It never replaces a workbook that has others.
A relative path is under the runner's --out, where io.read then finds it.`,
				Example: "io.write(\"data.mat\", {\"A\": eye(2)})\nassert.eq(io.read(\"data.mat\")[\"A\"], eye(2))",
				Fn:      writeFile,
			},
			outputs.ProtectDef,
			commandDef,
		},
	}
}

func readFile(c *bind.Call) (any, error) {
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
	o.Sheet = chosenSheet(c)
	path := outputs.InputPath(c, c.Text("path"))
	if trace := celltrace.Of(c); trace != nil {
		trace.Inputs[path] = sweep.FileDigest(path)
	}
	value := bind.Must(files.Read(c.ReleaseLock(), path, o))
	c.AcquireLock()
	switch value := value.(type) {
	case files.JSON:
		return starlark.Call(c.Thread(), json.Module.Members["decode"], starlark.Tuple{starlark.String(value)}, nil)
	case *files.Tensors:
		m, err := modelfile.Open(value, models.Families(c.Session()))
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		return models.Opened(c.Session(), m), nil
	case []files.Named:
		return fromNamed(c, path, value), nil
	case *table.Table:
		for _, note := range value.Notes {
			c.Warn("%s: %s", path, note)
		}
	}
	return value, nil
}

func writeFile(c *bind.Call) (any, error) {
	name := c.Text("path")
	if m, ok := bind.DataOf[models.Data](c.Value("value")); ok {
		if isPage(name) {
			return nil, writeReport(c, name, m)
		}
		outputs.Write(c, name, func(path string) error { return modelfile.Write(c.Context(), path, models.Saved(m)) })
		return nil, nil
	}
	value := toFile(c, files.Extension(name), c.Value("value"))
	outputs.Write(c, name, func(path string) error { return files.Write(c.Context(), path, value) })
	return nil, nil
}

// toFile converts a value to one of the kinds that files.Write takes.
func toFile(c *bind.Call, extension string, v starlark.Value) any {
	if text, ok := v.(starlark.String); ok {
		return string(text)
	}
	if extension == ".xlsx" || c.Has("sheet") {
		return toWorkbook(c, extension, v)
	}
	if extension == ".json" {
		text, err := starlark.Call(c.Thread(), json.Module.Members["encode"], starlark.Tuple{plain(v, 0)}, nil)
		if err != nil {
			bind.Failf("%v", err)
		}
		return files.JSON(text.(starlark.String))
	}
	if t, ok := bind.DataOf[*table.Table](v); ok {
		return t
	}
	if _, ok := v.(*starlark.Dict); !ok {
		return bind.ToArray("value", v)
	}
	names, values := bind.ToItems("value", v)
	entries := make([]files.Named, len(names))
	for i, name := range names {
		if text, ok := values[i].(starlark.String); ok {
			entries[i] = files.Named{Name: name, Value: string(text)}
		} else {
			entries[i] = files.Named{Name: name, Value: bind.ToArray(fmt.Sprintf("the entry %q", name), values[i])}
		}
	}
	return entries
}

// plain returns a value with lists for its arrays, lists of rows for its tables, and None for NaN.
func plain(v starlark.Value, depth int) starlark.Value {
	const deepest = 1000
	if depth > deepest {
		bind.Failf("the value nests more than %d deep, or contains itself", deepest)
	}
	switch v := v.(type) {
	case starlark.Float:
		if math.IsNaN(float64(v)) {
			return starlark.None
		}
	case *starlark.Dict:
		dict := starlark.NewDict(v.Len())
		for key, value := range v.Entries() {
			bind.Check(dict.SetKey(key, plain(value, depth+1)))
		}
		return dict
	case starlark.Sequence:
		return starlark.Tuple(bind.ListOf("the value", v, func(_ string, v starlark.Value) starlark.Value {
			return plain(v, depth+1)
		}))
	}
	return v
}
