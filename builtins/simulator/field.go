package simulator

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"ersatz/builtins/lazy"
)

// A field is how a value is written in a deck. The zero field has every digit.
type field struct {
	align     string // "<", ">", or "" for numbers to the right and names to the left
	zeros     bool   // fill it with those, and not with blanks
	width     int    // in bytes; 0 for any
	precision string // such as ".3", or ""
	verb      string // as in printf; "n" is Nastran's exponent without a letter
}

var fieldSyntax = lazy.Regexp(`^%?([<>]?)(0?)([1-9]\d{0,2})?(?:(\.\d{1,2})?([eEfgG])|([dns]?))$`)

func parseField(text string) (field, error) {
	parts := fieldSyntax().FindStringSubmatch(text)
	if parts == nil || parts[6] == "n" && parts[3] == "" || parts[1] == "<" && parts[2] != "" {
		return field{}, fmt.Errorf("%.20q is no format; write a width such as 8, <8 or 8n, or 10.3f, .6e or 5d", text)
	}
	width, _ := strconv.Atoi(parts[3]) // none is 0
	return field{parts[1], parts[2] != "", width, parts[4], parts[5] + parts[6]}, nil
}

// write returns the text of a coordinate. One that overflows its field is an error, since it would shift the rest.
func (f field) write(word string, kind Kind) (string, error) {
	text, err := f.unpadded(word, kind)
	if err != nil || f.width == 0 {
		return text, err
	}
	spare := f.width - len(text)
	switch {
	case spare < 0:
		return "", fmt.Errorf("%s does not fit in %d columns", text, f.width)
	case f.align == "<" || f.align == "" && kind == Category:
		return text + strings.Repeat(" ", spare), nil
	case f.zeros && kind != Category:
		digits := strings.TrimPrefix(text, "-")
		return strings.TrimSuffix(text, digits) + strings.Repeat("0", spare) + digits, nil
	}
	return strings.Repeat(" ", spare) + text, nil
}

func (f field) unpadded(word string, kind Kind) (string, error) {
	if kind == Category {
		if f.verb != "" && f.verb != "s" {
			return "", fmt.Errorf("%q is a name, and the format %q is for numbers", word, f.verb)
		}
		return word, nil
	}
	x, _ := strconv.ParseFloat(word, 64) // pointText wrote it
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return "", fmt.Errorf("%s is not a finite number", word)
	case f.verb == "d" && x != math.Trunc(x):
		return "", fmt.Errorf("%s is not a whole number", word)
	case f.verb == "d":
		return strconv.FormatFloat(x, 'f', 0, 64), nil
	case f.verb != "" && strings.Contains("eEfgG", f.verb):
		return fmt.Sprintf("%"+f.precision+f.verb, x), nil
	case kind == Integer:
		return word, nil
	case f.width > 0:
		return closest(x, f.width, f.verb == "n"), nil
	case kind == Real:
		return withPoint(word, ".0"), nil
	}
	return word, nil
}

// withPoint gives a number a decimal point, without which Fortran scales it and Nastran takes it for an integer.
func withPoint(number, point string) string {
	if strings.Contains(number, ".") {
		return number
	}
	if mantissa, exponent, found := strings.Cut(number, "e"); found {
		return mantissa + point + "e" + exponent
	}
	return number + point
}

// closest returns the text with the most digits of x that fits a width, or if none does, one that is too long.
func closest(x float64, width int, nastran bool) string {
	const allDigits = 17 // tell any two doubles apart
	var scientific string
	for digits := min(width, allDigits); digits > 0; digits-- {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64) // an overflow is seen below
		if math.IsInf(rounded, 0) {
			continue
		}
		if exact := withPoint(strconv.FormatFloat(x, 'f', -1, 64), "."); len(exact) <= width {
			return exact
		}
		plain := withPoint(strconv.FormatFloat(rounded, 'f', -1, 64), ".")
		if len(plain) > width && math.Abs(rounded) < 1 {
			plain = strings.Replace(plain, "0.", ".", 1)
		}
		if len(plain) <= width {
			return plain
		}
		mantissa, exponent, _ := strings.Cut(withPoint(strconv.FormatFloat(rounded, 'e', -1, 64), "."), "e")
		power, _ := strconv.Atoi(exponent) // it was just written
		scientific = fmt.Sprintf("%sE%d", mantissa, power)
		if nastran {
			scientific = fmt.Sprintf("%s%+d", mantissa, power)
		}
		if len(scientific) <= width {
			break
		}
	}
	return scientific
}
