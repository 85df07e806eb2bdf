package io

import (
	"fmt"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/files"
	"ersatz/builtins/table"
)

// chosenSheet returns the sheet that io.read is asked for, if any.
func chosenSheet(c *bind.Call) files.Sheet {
	if !c.Has("sheet") {
		return files.Sheet{}
	}
	if path := c.Text("path"); !files.IsWorkbook(path) {
		bind.Failf("only a workbook, .xlsx or .xlsm, has sheets, and %s is none", path)
	}
	if name, ok := c.Value("sheet").(starlark.String); ok {
		return files.Sheet{Name: string(name)}
	}
	position, err := starlark.AsInt32(c.Value("sheet"))
	if err != nil || position < 1 {
		bind.Failf("sheet must be a name, or a position from 1, got %.40s", c.Value("sheet").String())
	}
	return files.Sheet{Position: position}
}

// toWorkbook converts a table, an array or a dict of them to what files.Write takes for a workbook.
func toWorkbook(c *bind.Call, extension string, v starlark.Value) any {
	_, isDict := v.(*starlark.Dict)
	switch {
	case extension != ".xlsx":
		bind.Failf("sheet is only for a workbook, .xlsx")
	case isDict && c.Has("sheet"):
		bind.Failf("the keys of a dict name its sheets, so it takes no sheet")
	case c.Has("sheet"):
		return files.OnSheet{Name: c.Text("sheet"), Value: toSheet("value", v)}
	case !isDict:
		return toSheet("value", v)
	}
	names, values := bind.ToItems("value", v)
	sheets := make(files.Sheets, len(names))
	for i, name := range names {
		sheets[i] = files.Named{Name: name, Value: toSheet(fmt.Sprintf("the entry %q", name), values[i])}
	}
	return sheets
}

func toSheet(what string, v starlark.Value) any {
	if t, ok := bind.DataOf[*table.Table](v); ok {
		return t
	}
	return bind.ToArray(what, v)
}
