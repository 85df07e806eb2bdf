package array

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	printLimit = 1000 // elements; a larger array shows only its edges
	printEdge  = 3
	printWidth = 100
)

// FormatElement writes one element, to 8 significant digits, or 6 in single precision.
func FormatElement(t DType, x float64) string {
	switch {
	case t == Bool && x == 0:
		return "False"
	case t == Bool:
		return "True"
	case math.IsNaN(x) || math.IsInf(x, 0):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), "+"))
	case t == Int:
		return strconv.FormatFloat(x+0, 'f', 0, 64)
	}
	digits := 8
	if t == Single {
		digits = 6
	}
	text := strconv.FormatFloat(x, 'g', digits, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// String lays the array out in rows, with its columns aligned.
func (a *Array) String() string {
	p := printer{brief: a.Size() > printLimit}
	if a.Size() == 0 {
		return "[] with shape " + ShapeString(a.Shape)
	}
	p.write(a, 0) // the first pass measures
	if a.Axes() > 1 || a.Size()*(p.width+2) > printWidth && !p.brief {
		p.aligned = true
	}
	p.Reset()
	p.write(a, 0)
	if p.brief {
		p.WriteString(" with shape " + ShapeString(a.Shape))
	}
	if a.DType == Single {
		p.WriteString(" in single precision")
	}
	return p.String()
}

type printer struct {
	strings.Builder
	brief   bool
	aligned bool
	width   int // of the widest element
}

func (p *printer) write(a *Array, depth int) {
	if a.Axes() == 0 {
		text := FormatElement(a.DType, a.Item())
		p.width = max(p.width, len(text))
		if p.aligned {
			p.WriteString(strings.Repeat(" ", p.width-len(text)))
		}
		p.WriteString(text)
		return
	}
	n := a.Shape[0]
	newline := "\n" + strings.Repeat(" ", depth+1)
	p.WriteByte('[')
	for i, shown := 0, 0; i < n; i, shown = i+1, shown+1 {
		switch {
		case i == 0:
		case a.Axes() > 1 || shown%max(1, (printWidth-depth)/(p.width+2)) == 0:
			p.WriteString("," + strings.Repeat("\n", max(0, a.Axes()-2)) + newline)
		default:
			p.WriteString(", ")
		}
		switch {
		case p.Len() > 100*printLimit: // many short axes
			p.WriteString("...")
			i = n
		case p.brief && i == printEdge && n > 2*printEdge:
			p.WriteString("...")
			i = n - printEdge - 1
		default:
			p.write(a.Row(i), depth+1)
		}
	}
	p.WriteByte(']')
}
