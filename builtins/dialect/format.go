package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Widths and precisions for % and str.format, with Python's meaning. A format that uses neither is left
// to Starlark.

// lazyPattern compiles on first use, which keeps start-up quick.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	percentPattern = lazyPattern(`(?s)%(?:\(([^)]*)\))?(([-+ #0]*)(\d*)(\.\d*)?)(.?)`)
	fieldPattern   = lazyPattern(`\{\{|\}\}|\{([^{}!:]*)(![^{}:]*)?(?::([^{}]*))?\}|[{}]`)
	specPattern    = lazyPattern(`(?s)^(?:(.)?([<>^=]))?([-+ ])?(#)?(0)?(\d*)([,_])?(\.\d+)?([a-zA-Z%])?$`)
)

// A spec is a parsed format specification. Its parts are empty where they were left out.
type spec struct{ fill, align, sign, alternate, width, grouping, precision, verb string }

const maxWidth = 10_000

func percent(x, y starlark.Value) (starlark.Value, error) {
	format, ok := x.(starlark.String)
	if err := CheckPrintable(y); ok && err != nil {
		return nil, err
	}
	hasSpec := func(match []string) bool { return match[2] != "" }
	if !ok || !slices.ContainsFunc(percentPattern().FindAllStringSubmatch(string(format), -1), hasSpec) {
		return starlark.Binary(syntax.PERCENT, x, y)
	}
	args, ok := y.(starlark.Tuple)
	if !ok {
		args = starlark.Tuple{y}
	}
	dict, keyed := y.(starlark.IterableMapping)
	text, err := replace(percentPattern(), string(format), func(m []string) (string, error) {
		var arg starlark.Value
		switch {
		case m[6] == "%":
			return "%", nil
		case m[1] != "" && keyed:
			arg, _, _ = dict.Get(starlark.String(m[1]))
			if arg == nil {
				return "", fmt.Errorf("key not found: %s", m[1])
			}
		case m[1] != "":
			return "", errors.New("format requires a mapping")
		case len(args) == 0:
			return "", errors.New("not enough arguments for format string")
		default:
			arg, args = args[0], args[1:]
		}
		// Starlark's own conversion checks the verb and the type.
		plain, err := starlark.Binary(syntax.PERCENT, starlark.String("%"+m[6]), starlark.Tuple{arg})
		if err != nil {
			return "", err
		}
		if m[2] == "" {
			return string(plain.(starlark.String)), nil
		}
		s := percentSpec(m[3], m[4], m[5], m[6])
		if strings.Contains("src", s.verb) {
			arg = plain
			s.verb = "s"
			s.fill = ""
		} else if strings.Contains("dioxX", s.verb) {
			arg, _ = starlark.NumberToInt(arg)
		}
		return s.format(arg)
	})
	if err == nil && len(args) > 0 && !keyed {
		err = errors.New("too many arguments for format string")
	}
	return starlark.String(text), err
}

func percentSpec(flags, width, precision, verb string) spec {
	s := spec{align: ">", width: width, precision: precision, verb: verb}
	for _, flag := range []string{" ", "+"} {
		if strings.Contains(flags, flag) {
			s.sign = flag
		}
	}
	if strings.Contains(flags, "#") {
		s.alternate = "#"
	}
	if strings.Contains(flags, "-") {
		s.align = "<"
	} else if strings.Contains(flags, "0") {
		s.fill = "0"
		s.align = "="
	}
	return s
}

// replace is regexp's ReplaceAllStringFunc with submatches and errors.
func replace(pattern *regexp.Regexp, text string, f func(match []string) (string, error)) (result string, err error) {
	result = pattern.ReplaceAllStringFunc(text, func(match string) (out string) {
		if err == nil {
			out, err = f(pattern.FindStringSubmatch(match))
		}
		return out
	})
	return result, err
}

// formatMethod returns the method x.format, which for a string takes format specifications.
func formatMethod(method starlark.Value) starlark.Value {
	builtin, ok := method.(*starlark.Builtin)
	if !ok {
		return method
	}
	template, ok := builtin.Receiver().(starlark.String)
	if !ok {
		return method
	}
	return starlark.NewBuiltin("format", func(
		thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
	) (starlark.Value, error) {
		for _, arg := range slices.Concat(args, slices.Concat(kwargs...)) {
			if err := CheckPrintable(arg); err != nil {
				return nil, fmt.Errorf("format: %w", err)
			}
		}
		fields := fieldPattern().FindAllStringSubmatch(string(template), -1)
		if !slices.ContainsFunc(fields, func(m []string) bool { return m[3] != "" }) {
			return builtin.CallInternal(thread, args, kwargs)
		}
		next := 0
		text, err := replace(fieldPattern(), string(template), func(m []string) (string, error) {
			switch m[0] {
			case "{{", "}}":
				return m[0][:1], nil
			case "{", "}":
				return "", fmt.Errorf("unmatched '%s' in format", m[0])
			}
			if m[1] == "" {
				m[1] = strconv.Itoa(next)
				next = next + 1
			}
			return formatField(m[1], m[2], m[3], args, kwargs)
		})
		if err != nil {
			return nil, fmt.Errorf("format: %w", err)
		}
		return starlark.String(text), nil
	})
}

func formatField(name, conversion, specification string, args starlark.Tuple, kwargs []starlark.Tuple) (string, error) {
	var arg starlark.Value
	if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(args) {
		arg = args[i]
	} else if i := keywordIndex(kwargs, name); i >= 0 {
		arg = kwargs[i][1]
	} else {
		return "", fmt.Errorf("there is no argument for the field {%s}", name)
	}
	switch conversion {
	case "!r":
		arg = starlark.String(arg.String())
	case "!s":
		arg = starlark.String(Text(arg))
	case "":
	default:
		return "", fmt.Errorf("unknown conversion %q", conversion)
	}
	return Format(arg, specification)
}

// Text returns what str gives for a value.
func Text(v starlark.Value) string {
	if s, ok := v.(starlark.String); ok {
		return string(s)
	}
	return Repr(v)
}

// Format formats a value by a specification such as ">10.3e".
func Format(v starlark.Value, specification string) (string, error) {
	if err := CheckPrintable(v); err != nil {
		return "", err
	}
	m := specPattern().FindStringSubmatch(specification)
	if m == nil {
		return "", fmt.Errorf("%q is not a format specification", specification)
	}
	s := spec{
		fill: m[1], align: m[2], sign: m[3], alternate: m[4],
		width: m[6], grouping: m[7], precision: m[8], verb: m[9],
	}
	if m[5] != "" {
		s.fill = cmp.Or(s.fill, "0")
		s.align = cmp.Or(s.align, "=")
	}
	if isNumber(v) {
		s.align = cmp.Or(s.align, ">")
	}
	return s.format(v)
}

func (s spec) format(v starlark.Value) (string, error) {
	width, _ := strconv.Atoi(s.width) // saturates
	precision, _ := strconv.Atoi(strings.TrimPrefix(s.precision, "."))
	if width > maxWidth || precision > maxWidth {
		return "", fmt.Errorf("a width or precision may be at most %d", maxWidth)
	}
	var sign, body string
	if s.verb == "s" || s.verb == "" && !isNumber(v) {
		body = Text(v)
		if s.precision != "" {
			body = fmt.Sprintf("%.*s", precision, body)
		}
	} else {
		number, err := s.number(v, precision)
		if err != nil {
			return "", err
		}
		body = strings.TrimPrefix(number, "-")
		sign = strings.Trim(s.sign, "-")
		if body != number {
			sign = "-"
		}
		digits := strings.IndexFunc(body+".", func(r rune) bool { return r < '0' || r > '9' })
		for i := digits - 3; i > 0 && s.grouping != ""; i -= 3 {
			body = body[:i] + s.grouping + body[i:]
		}
	}
	gap := max(0, width-utf8.RuneCountInString(sign+body))
	pad := func(n int) string { return strings.Repeat(cmp.Or(s.fill, " "), n) }
	switch s.align {
	case ">":
		return pad(gap) + sign + body, nil
	case "=":
		return sign + pad(gap) + body, nil
	case "^":
		return pad(gap/2) + sign + body + pad(gap-gap/2), nil
	}
	return sign + body + pad(gap), nil
}

func (s spec) number(v starlark.Value, precision int) (string, error) {
	whole, isWhole := v.(starlark.Int)
	x, ok := starlark.AsFloat(v)
	if s.precision == "" {
		precision = 6
	}
	switch {
	case !ok:
		return "", fmt.Errorf("the format %q needs a number, not %s", s.verb, v.Type())
	case s.verb == "" && s.precision == "":
		return strings.TrimPrefix(v.String(), "+"), nil
	case s.verb != "" && strings.Contains("dibxXo", s.verb) && isWhole:
		verb := strings.ReplaceAll(s.verb, "i", "d")
		return fmt.Sprintf("%"+s.alternate+s.precision+verb, whole.BigInt()), nil
	case !strings.Contains("eEfFgG%", s.verb):
		return "", fmt.Errorf("the format %q does not suit a %s", s.verb, v.Type())
	case math.IsNaN(x) || math.IsInf(x, 0):
		return strings.TrimPrefix(starlark.Float(x).String(), "+"), nil
	case s.verb == "%":
		return fmt.Sprintf("%.*f%%", precision, 100*x), nil
	}
	return fmt.Sprintf("%"+s.alternate+".*"+cmp.Or(s.verb, "g"), precision, x), nil
}

// keywordIndex returns the position of a keyword argument, or -1.
func keywordIndex(kwargs []starlark.Tuple, name string) int {
	return slices.IndexFunc(kwargs, func(pair starlark.Tuple) bool { return pair[0] == starlark.String(name) })
}
