package chart

import (
	"strings"

	"gonum.org/v1/plot/vg"
)

// The measures of formulas are shares of the font's size. They follow Appendix G of The TeXbook, with the heights of
// Liberation Sans.
const (
	scriptScale   = 0.72 // of a script to its base
	smallestScale = 0.55 // of any script to the label
	mathAxis      = 0.33 // the height of a minus sign
	xHeight       = 0.53
	ruleThickness = 0.055
	italicSlant   = 0.21
)

// A mathSetter sets the formulas of a label of one size.
type mathSetter struct {
	fonts *fontSet
	size  vg.Length
}

func (m mathSetter) smaller(size vg.Length) vg.Length {
	return max(scriptScale*size, smallestScale*m.size)
}

func (m mathSetter) set(n *node, size vg.Length) block {
	switch n.kind {
	case symbolNode:
		return m.symbol(n, size)
	case spaceNode:
		return block{width: vg.Length(n.space) * size / 18}
	case scriptNode:
		return m.scripts(n, size)
	case fractionNode:
		return m.fraction(n, size)
	case rootNode:
		return m.root(n, size)
	case accentNode:
		return m.accent(n, size)
	case fencedNode:
		return m.fenced(n, size)
	}
	return m.list(n.items, size)
}

func (m mathSetter) symbol(n *node, size vg.Length) block {
	b := m.fonts.run(n.text, n.alphabet, size)
	if n.alphabet == calligraphic { // few viewers have these letters
		b.shapes = b.runs[0].outline()
		b.runs = nil
	}
	if n.class == operator && strings.ContainsAny(n.text, "∑∏∫∬∮⋃⋂") {
		return m.stretched(n.text, size, 1.15*size)
	}
	return b
}

// stretched returns a symbol at the given height or its own, whichever is more, centred on the axis.
func (m mathSetter) stretched(text string, size, height vg.Length) block {
	b := m.fonts.run(text, upright, size)
	if own := b.ascent + b.descent; own > 0 && own < height {
		b = m.fonts.run(text, upright, size*height/own)
	}
	var out block
	out.append(b, mathAxis*size-(b.ascent-b.descent)/2)
	return out
}

func (m mathSetter) list(items []*node, size vg.Length) (out block) {
	before := opening
	for i, item := range items {
		role := item.class
		if role == binary {
			isSign := before != ordinary && before != closing
			if isSign || i+1 == len(items) || items[i+1].class == relation || items[i+1].class >= closing {
				role = ordinary
			}
		}
		if item.kind != spaceNode {
			if i > 0 {
				out.width += vg.Length(spaceBetween(before, role, size < m.size)) * size / 18
			}
			before = role
		}
		next := m.set(item, size)
		if item.alphabet != italic {
			out.width += out.overhang
		}
		out.append(next, 0)
	}
	return out
}

// spaceBetween returns TeX's space between two classes, in eighteenths of the font's size.
func spaceBetween(left, right class, inScript bool) int {
	switch {
	case left == operator && right <= operator, right == operator && (left == ordinary || left == closing):
		return 3
	case inScript, left == opening, right >= closing, left == relation && right == relation:
		return 0
	case left == punctuation:
		return 3
	case left == relation || right == relation:
		return 5
	case left == binary || right == binary:
		return 4
	}
	return 0
}

func (m mathSetter) scripts(n *node, size vg.Length) block {
	out := m.set(n.body, size)
	var above, below block
	rise := max(0.38*size, out.ascent-0.4*size)
	drop := max(0.17*size, out.descent-0.05*size)
	if n.above != nil {
		above = m.set(n.above, m.smaller(size))
		rise = max(rise, above.descent+xHeight/4*size)
	}
	if n.below != nil {
		below = m.set(n.below, m.smaller(size))
		drop = max(drop, below.ascent-0.8*xHeight*size)
	}
	if gap := rise - above.descent - (below.ascent - drop); n.above != nil && n.below != nil {
		lack := max(0, 3*ruleThickness*size-gap)
		rise += lack / 2
		drop += lack / 2
	}
	start := out.width
	shift := out.overhang + 0.03*size
	if n.above != nil {
		out.place(above, vg.Point{X: start + shift, Y: rise})
	}
	if n.below != nil {
		out.place(below, vg.Point{X: start, Y: -drop})
	}
	out.width = start + max(shift+above.width+above.overhang, below.width+below.overhang) + 0.03*size
	out.overhang = 0
	return out
}

func (m mathSetter) fraction(n *node, size vg.Length) block {
	above := m.set(n.above, m.smaller(size))
	below := m.set(n.below, m.smaller(size))
	margin := 0.1 * size
	gap := 0.13 * size
	axis := mathAxis * size
	out := block{width: max(above.width, below.width) + 3*margin}
	out.place(above, vg.Point{X: (out.width - above.width) / 2, Y: axis + gap + above.descent})
	out.place(below, vg.Point{X: (out.width - below.width) / 2, Y: axis - gap - max(below.ascent, xHeight*size)})
	out.rule(ruleThickness*size, vg.Point{X: margin, Y: axis}, vg.Point{X: out.width - margin, Y: axis})
	return out
}

func (m mathSetter) root(n *node, size vg.Length) (out block) {
	body := m.set(n.body, size)
	top := max(body.ascent, xHeight*size) + 0.16*size
	bottom := -body.descent - 0.05*size
	hook := bottom + 0.45*(top-bottom)
	if n.above != nil {
		index := m.set(n.above, smallestScale*m.size)
		out.append(index, hook+0.12*size+index.descent)
		out.width = max(0, out.width-0.3*size)
	}
	at := func(x, y vg.Length) vg.Point { return vg.Point{X: out.width + x*size, Y: y} }
	const signWidth = 0.6
	end := at(signWidth+0.08+(body.width+body.overhang)/size, top)
	out.rule(ruleThickness*size, at(0.04, hook-0.06*size), at(0.15, hook), at(0.3, bottom), at(0.55, top), end)
	out.place(body, at(signWidth, 0))
	out.width = end.X + 0.05*size
	return out
}

func (m mathSetter) accent(n *node, size vg.Length) block {
	out := m.set(n.body, size)
	base := max(out.ascent, xHeight*size) + 0.12*size
	centre := out.width / 2
	if len(out.runs) > 0 && out.runs[0].alphabet == italic {
		centre += italicSlant * (base - xHeight/2*size)
	}
	half := max(0.19*size, out.width/2-0.1*size)
	at := func(x, y vg.Length) vg.Point { return vg.Point{X: centre + x*half, Y: base + y*size} }
	thickness := ruleThickness * size
	dot := func(x vg.Length) {
		side := 0.1 * size
		out.rule(side, at(x, 0.04).Sub(vg.Point{X: side / 2}), at(x, 0.04).Add(vg.Point{X: side / 2}))
	}
	switch n.text {
	case "hat":
		out.rule(thickness, at(-1, 0), at(0, 0.15), at(1, 0))
	case "tilde":
		out.rule(thickness, at(-1.1, 0), at(-0.75, 0.08), at(-0.4, 0.1), at(0.4, 0.01), at(0.75, 0.03), at(1.1, 0.11))
	case "bar":
		out.rule(thickness, at(-1.15, 0.02), at(1.15, 0.02))
	case "vec":
		out.rule(thickness, at(-1, 0.07), at(1.1, 0.07))
		out.rule(thickness, at(0.6, 0.16), at(1.1, 0.07), at(0.6, -0.02))
	case "dot":
		dot(0)
	case "ddot":
		dot(-0.55)
		dot(0.55)
	}
	return out
}

func (m mathSetter) fenced(n *node, size vg.Length) (out block) {
	inner := m.set(n.items[1], size)
	inner.width += inner.overhang
	height := 2 * max(inner.ascent-mathAxis*size, inner.descent+mathAxis*size)
	out.append(m.stretched(n.items[0].text, size, height), 0)
	out.append(inner, 0)
	out.append(m.stretched(n.items[2].text, size, height), 0)
	return out
}
