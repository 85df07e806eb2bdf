package plot

import (
	"cmp"
	"encoding/hex"
	"image/color"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"golang.org/x/image/colornames"

	"ersatz/builtins/bind"
	"ersatz/builtins/chart"
	"ersatz/builtins/dialect"
)

// styleArg returns the style of a series, from its place among the call's series and the names that it goes by.
func styleArg(c *bind.Call, place int, names ...string) (s chart.Style) {
	const widest = 100 // points
	own := func(name string) starlark.Value { return styleValue(c, name, place, names) }
	if v := own("color"); v != nil {
		s.Colour = toColour(v)
	}
	if v := own("alpha"); v != nil {
		const faintest = 1e-9 // since 0 would leave the choice to the chart
		s.Opacity = max(faintest, numberIn("alpha", v, 0, 1))
	}
	if v := own("linestyle"); v != nil {
		words := map[string]string{"solid": "-", "dashed": "--", "dotted": ":", "dashdot": "-.", "": chart.None}
		name := strings.ToLower(bind.ToString("linestyle", v))
		s.Line = bind.Choose("linestyle", cmp.Or(words[name], name), chart.LineStyles...)
	}
	if v := own("linewidth"); v != nil {
		s.LineWidth = numberIn("linewidth", v, 0, widest)
		if s.LineWidth == 0 {
			s.Line = chart.None
		}
	}
	if v := own("marker"); v != nil {
		name := cmp.Or(strings.ToLower(bind.ToString("marker", v)), chart.None)
		s.Marker = bind.Choose("marker", name, chart.MarkerNames()...)
	}
	if v := own("markersize"); v != nil {
		s.MarkerSize = numberIn("markersize", v, 0, widest)
		if s.MarkerSize == 0 {
			s.Marker = chart.None
		}
	}
	return s
}

// styleValue returns a series' part of an argument, or nil. The argument is one value for all, a list that is gone
// through in turn, or a dict by name.
func styleValue(c *bind.Call, name string, place int, names []string) starlark.Value {
	if !given(c, name) {
		return nil
	}
	v := c.Value(name)
	if _, isDict := v.(*starlark.Dict); isDict {
		v = lookUp(c.Entries(name), names)
	} else if list, isList := v.(starlark.Indexable); isList && bind.ArrayLike(v) && list.Len() > 0 {
		if _, _, isNumber := bind.AsScalar(list.Index(0)); !isNumber || name != "color" {
			v = list.Index(place % list.Len())
		}
	}
	if v == starlark.None {
		return nil
	}
	return v
}

// lookUp returns the value of the first entry whose key is one of the names, or None.
func lookUp(entries []starlark.Tuple, names []string) starlark.Value {
	for _, entry := range entries {
		if slices.Contains(names, dialect.Text(entry[0])) {
			return entry[1]
		}
	}
	return starlark.None
}

func toColour(v starlark.Value) color.NRGBA {
	const forms = `a name such as "red" or "k", "C0" to "C6", "#rrggbb", or (red, green, blue) from 0 to 1`
	name, isText := starlark.AsString(v)
	if !isText {
		parts := bind.ListOf("color", v, func(name string, v starlark.Value) uint8 {
			return uint8(255*numberIn(name, v, 0, 1) + 0.5)
		})
		if len(parts) != 3 {
			bind.WrongType("color", forms, v)
		}
		return color.NRGBA{parts[0], parts[1], parts[2], 255}
	}
	letters := map[string]string{
		"r": "red", "g": "green", "b": "blue", "c": "darkcyan", "m": "darkmagenta", "y": "gold",
		"k": "black", "w": "white",
	}
	if named, ok := colornames.Map[cmp.Or(letters[name], strings.ToLower(name))]; ok {
		return color.NRGBA(named)
	}
	if len(name) == 2 && name[0] == 'C' && '0' <= name[1] && name[1] <= '9' {
		return chart.Palette[int(name[1]-'0')%len(chart.Palette)]
	}
	digits, isHex := strings.CutPrefix(name, "#")
	rgb, err := hex.DecodeString(digits)
	if !isHex || err != nil || len(rgb) != 3 {
		bind.Failf("color must be %s, got %q%s", forms, name, dialect.Suggest(name, colornames.Names))
	}
	return color.NRGBA{rgb[0], rgb[1], rgb[2], 255}
}
