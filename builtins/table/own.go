package table

import (
	"math"
	"strconv"
	"strings"
)

// Own is how a column was written in the file that it was read from.
type Own struct {
	Heading string   // "" if it had none
	Forms   []Form   // of each number
	Odd     []string // the cells whose form is OddForm(k), by k
	Texts   []string // of a column of text, or nil if they are its values
}

// A Style is the habits of a text file, which a table keeps so that it is written as its user would.
type Style struct {
	Separator     byte // 0 if unknown
	DecimalComma  bool
	ByteOrderMark bool
}

// A Form is what it takes, besides a cell's value, to give back its text. At four bytes, it is a fifth of
// the text of a double. The zero Form is an empty cell.
type Form uint32

// A form has the count of decimals in its lowest bits, then flags, then the tail: the last digits of a number
// that has more than a double tells apart. An odd form has an index in their place.
const (
	maxDecimals Form = 1<<6 - 1
	fixed       Form = 1 << 6
	lowerE      Form = 1 << 7
	upperE      Form = 1 << 8
	comma       Form = 1 << 9
	tailShift        = 10
	odd         Form = 1 << 31

	sureDigits = 15      // any decimal of so many digits comes back from its double
	maxDigits  = 19      // as numpy.savetxt writes
	tailDigits = 5       // enough to hold every digit that can differ, with room to spare
	tailRange  = 100_000 // 10^tailDigits
)

// OddForm returns the form of a cell whose text is Own.Odd[k].
func OddForm(k int) Form { return odd | Form(k) }

// OddIndex undoes OddForm.
func (f Form) OddIndex() (k int, isOdd bool) { return int(f &^ odd), f&odd != 0 }

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// FormOf returns the form of a cell that is empty, or a number as C's %f, %e or %E would write it. It
// returns false for any other, whose text has to be kept.
func FormOf(cell string) (Form, bool) {
	if cell == "" {
		return 0, true
	}
	whole, rest := cutDigits(strings.TrimPrefix(cell, "-"))
	if whole == "" || len(whole) > 1 && whole[0] == '0' {
		return 0, false
	}
	var form Form
	fraction := ""
	if rest != "" && (rest[0] == '.' || rest[0] == ',') {
		if rest[0] == ',' {
			form = comma
		}
		fraction, rest = cutDigits(rest[1:])
		if fraction == "" || len(fraction) > int(maxDecimals) {
			return 0, false
		}
	}
	digits := len(whole) + len(fraction)
	if whole == "0" {
		digits = len(strings.TrimLeft(fraction, "0"))
	}
	notation, regular := notationOf(whole, digits, rest)
	form |= notation | Form(len(fraction))
	if !regular || digits <= sureDigits {
		return form, regular
	}
	tail, safe := tailOf(fraction, digits)
	return form | tail<<tailShift, safe
}

// notationOf returns the flag for what follows a number's digits, of which so many are significant.
func notationOf(whole string, digits int, exponent string) (_ Form, regular bool) {
	if exponent == "" {
		return fixed, true
	}
	if len(exponent) != len("e+00") || len(whole) != 1 {
		return 0, false
	}
	switch power := exponent[1:]; {
	case power[0] != '+' && power[0] != '-', power == "-00":
		return 0, false
	case whole == "0" && (digits > 0 || power != "+00"):
		return 0, false
	}
	if exponent[0] == 'E' {
		return upperE, true
	}
	return lowerE, exponent[0] == 'e'
}

// tailOf returns the last digits of a long number. A double is within a relative 2^-53 of the decimal, so
// printing it to n digits is off by less than 2 10^(n-16) in the last place. The digits before the tail are
// therefore right, unless the tail is within that of a carry.
func tailOf(fraction string, digits int) (tail Form, safe bool) {
	if digits > maxDigits || len(fraction) < tailDigits {
		return 0, false
	}
	for _, digit := range []byte(fraction[len(fraction)-tailDigits:]) {
		tail = 10*tail + Form(digit-'0')
	}
	margin := Form(2 * math.Pow10(digits-sureDigits-1))
	return tail, margin <= tail && tail < tailRange-margin
}

// appendNumber appends the text of a number that has this form, which is not odd.
func (f Form) appendNumber(out []byte, x float64) []byte {
	decimals := int(f & maxDecimals)
	verb := byte('f')
	exponent := 0
	switch {
	case f == 0:
		return out
	case f&lowerE != 0:
		verb = 'e'
		exponent = len("e+00")
	case f&upperE != 0:
		verb = 'E'
		exponent = len("E+00")
	}
	out = strconv.AppendFloat(out, x, verb, decimals, 64)
	end := len(out) - exponent
	if f&comma != 0 {
		out[end-decimals-1] = ','
	}
	if tail := f >> tailShift; tail != 0 {
		for k := 1; k <= tailDigits; k++ {
			out[end-k] = '0' + byte(tail%10)
			tail /= 10
		}
	}
	return out
}

// AppendOwn appends a cell as its file had it. The column must have an Own.
func (c *Column) AppendOwn(out []byte, i int) []byte {
	switch {
	case c.Own.Texts != nil:
		return append(out, c.Own.Texts[i]...)
	case c.IsText():
		return append(out, c.Texts[i]...)
	}
	form := c.Own.Forms[i]
	if k, isOdd := form.OddIndex(); isOdd {
		return append(out, c.Own.Odd[k]...)
	}
	return form.appendNumber(out, c.Numbers[i])
}

func (o *Own) take(rows []int) *Own {
	if o == nil {
		return nil
	}
	return &Own{Heading: o.Heading, Forms: pick(o.Forms, rows), Odd: o.Odd, Texts: pick(o.Texts, rows)}
}
