package csv

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A spelling is the kind of a cell, and for a number what it shows about its file's decimal mark.
type spelling int

const (
	word       spelling = iota // text without a digit
	code                       // text with one, such as 316L or a date
	failure                    // text that stands for a result which is lacking, such as FAILED
	sheetError                 // such as #DIV/0!
	missing
	withoutMark
	withPoint
	withComma
	eitherComma // as in 1,234
	wrongMark   // a number only with the decimal mark that the file is said not to have
	spellings
)

func (s spelling) isText() bool   { return s <= failure }
func (s spelling) isLabel() bool  { return s <= code }
func (s spelling) isNumber() bool { return s >= withoutMark }

var (
	spreadsheetErrors = []string{
		"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV", "#WERT!", "#ZAHL!",
	}
	missingWords = []string{"", "na", "n/a", "null", "none", "<na>", "nan", "-nan", "missing"}
	// failureStems are parts of what people and programs write for a run without a result. ".#" is in 1.#IND.
	failureStems = []string{
		"fail", "error", "crash", "abort", "kill", "cancel", "timeout", "timed out", "diverge", "converge",
		"invalid", "pending", "n.a.", "nan(", ".#",
	}
)

// isWord reports whether a cell is anything but a number or a missing one.
func isWord(cell string) bool {
	_, kind := parseCell(cell, 0)
	return kind.isText()
}

// parseCell reads a cell, with NaN for one that is no number. If the decimal mark is known, the other one
// may group thousands.
func parseCell(cell string, decimal byte) (float64, spelling) {
	if cell == "" {
		return math.NaN(), missing
	}
	if x, ok := parsePlain(cell); ok && !math.IsNaN(x) {
		if strings.IndexByte(cell, '.') < 0 {
			return x, withoutMark
		}
		if decimal != ',' {
			return x, withPoint
		}
	}
	cell = strings.TrimSpace(cell)
	if x, kind := parseRespelled(cell, decimal); kind.isNumber() {
		return x, kind
	}
	switch lower := strings.ToLower(cell); {
	case lower == "true":
		return 1, withoutMark
	case lower == "false":
		return 0, withoutMark
	case slices.Contains(missingWords, lower):
		return math.NaN(), missing
	case slices.Contains(spreadsheetErrors, cell):
		return math.NaN(), sheetError
	default:
		return math.NaN(), kindOfText(lower)
	}
}

func kindOfText(lower string) spelling {
	switch {
	case strings.HasPrefix(lower, "'"):
		return code
	case slices.ContainsFunc(failureStems, func(stem string) bool { return strings.Contains(lower, stem) }):
		return failure
	case strings.ContainsFunc(lower, unicode.IsDigit):
		return code
	case strings.Trim(lower, "-–—?*#._/") == "":
		return failure
	}
	return word
}

// A grouping matches numbers with marks between their thousands.
type grouping struct {
	marks   string
	pattern *regexp.Regexp
}

var (
	// sureGroupings have marks that cannot be decimal marks.
	sureGroupings = []grouping{
		{",", regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,})$`)},
		{".", regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+,\d+$`)},
		{" '\u00a0\u202f", regexp.MustCompile(`^[-+]?\d{1,3}([ '\x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)},
	}
	// groupingBeside has what a known decimal mark allows besides.
	groupingBeside = map[byte]grouping{
		'.': {",", regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+$`)},
		',': {".", regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+$`)},
	}
	// Fortran leaves out the E of an exponent of three digits.
	bareExponent = regexp.MustCompile(`^([-+]?\d?\.\d+)([-+][1-3]\d\d)$`)
	// respell turns decimal commas and Fortran's exponents into what Go reads.
	respell = strings.NewReplacer(",", ".", "D", "e", "d", "e")
)

// remove returns a number without these marks between its thousands, and any other cell as it is.
func (g grouping) remove(cell string) string {
	if len(cell) < len("1,000") || !strings.ContainsAny(cell, g.marks) || !g.pattern.MatchString(cell) {
		return cell
	}
	return strings.Join(strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(g.marks, r) }), "")
}

// parseRespelled reads a number that is not as Go writes it. The spelling of anything else is word.
func parseRespelled(cell string, decimal byte) (float64, spelling) {
	cell = strings.ReplaceAll(cell, "−", "-")
	cell = groupingBeside[decimal].remove(cell)
	x, ok := parsePlain(respell.Replace(cell))
	if !ok {
		for _, g := range sureGroupings {
			cell = g.remove(cell)
		}
		if strings.Contains(cell, ".") {
			cell = bareExponent.ReplaceAllString(cell, "${1}e$2")
		}
		x, ok = parsePlain(respell.Replace(cell))
	}
	whole, fraction, comma := strings.Cut(strings.TrimLeft(cell, "+-"), ",")
	point := strings.Contains(cell, ".")
	switch {
	case !ok || math.IsNaN(x) || comma && (whole == "" || fraction == ""):
		return 0, word
	case comma && decimal == '.' || point && decimal == ',':
		return x, wrongMark
	case comma && len(whole) <= 3 && whole[0] != '0' && len(fraction) == 3:
		return x, eitherComma
	case comma:
		return x, withComma
	case point:
		return x, withPoint
	}
	return x, withoutMark
}

// parsePlain is strconv.ParseFloat without the forms that only Go has.
func parsePlain(cell string) (float64, bool) {
	x, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return 0, false
	}
	hexadecimal := len(cell) >= 3 && (cell[1]|0x20 == 'x' || cell[2]|0x20 == 'x')
	return x, !hexadecimal && strings.IndexByte(cell, '_') < 0
}

// A census counts the cells of a column by their spelling.
type census [spellings]int

// numbersPerWord is how many numbers a column needs for each unknown word, if those are to be gaps in it.
const numbersPerWord = 4

func (c *census) numbers() (n int) {
	for _, count := range c[withoutMark:] {
		n += count
	}
	return n
}

// isText reports whether the column is one of text, rather than of numbers with a few remarks among them.
func (c *census) isText() bool {
	numbers := c.numbers()
	return c[code] > 0 || numbersPerWord*c[word] > numbers || c[failure] > 0 && numbers == 0
}

// readsAsText reports whether a column of these cells is one of text. It looks no further than it must.
func readsAsText(cells []string, decimal byte) bool {
	const remembered = 1000 // a column of categories has few different cells
	var c census
	kinds := map[string]spelling{}
	for _, cell := range cells {
		kind, seen := kinds[cell]
		if !seen {
			_, kind = parseCell(cell, decimal)
		}
		if !seen && len(kinds) < remembered {
			kinds[cell] = kind
		}
		c[kind]++
		if kind == code || numbersPerWord*c[word] > len(cells) {
			return true
		}
	}
	return c.isText()
}
