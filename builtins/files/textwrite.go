package files

import (
	"context"
	"io"
	"math"
	"strconv"
	"strings"

	"ersatz/builtins/num/array"
	"ersatz/builtins/num/par"
	"ersatz/builtins/table"
)

// appendText appends a cell so that neither this package nor a spreadsheet takes it for anything but text.
func appendText(out []byte, text string) []byte {
	if needsGuard(text) {
		text = "'" + text
	}
	if text == "" || isComment(text) || strings.ContainsAny(text, "\",;| \t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(out, text...)
}

// writeText writes a table with every digit of its numbers.
func writeText(ctx context.Context, w io.Writer, t *table.Table, separator byte, header bool) error {
	endRow := func(out []byte) []byte { return append(out[:max(0, len(out)-1)], '\n') }
	if header {
		var out []byte
		for _, c := range t.Columns {
			out = append(appendText(out, c.Name), separator)
		}
		if _, err := w.Write(endRow(out)); err != nil {
			return err
		}
	}
	size, pieces := 1+1<<15/max(1, len(t.Columns)), make([][]byte, 2*par.Threads())
	for first := 0; first < t.Len() && ctx.Err() == nil; first += size * len(pieces) {
		par.For(len(pieces), func(k int) {
			out := pieces[k][:0]
			for i := first + k*size; i < min(t.Len(), first+(k+1)*size); i++ {
				for _, c := range t.Columns {
					out = append(appendCell(out, c, i), separator)
				}
				out = endRow(out)
			}
			pieces[k] = out
		})
		for _, out := range pieces {
			if _, err := w.Write(out); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func appendCell(out []byte, c *table.Column, i int) []byte {
	switch {
	case c.IsText():
		return appendText(out, c.Texts[i])
	case c.DType < array.Single && !math.IsNaN(c.Numbers[i]):
		return append(out, table.Text(c.Cell(i))...)
	}
	return strconv.AppendFloat(out, c.Numbers[i], 'g', -1, 64)
}
