package simulator

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/lazy"
	"ersatz/builtins/num/limit"
)

// number matches what C and Fortran print, the latter with D for E, or with neither before three digits.
var number = lazy.Regexp(`^([-+]?(?:\d+\.?\d*|\.\d+))(?:[eEdD]([-+]?\d+)|([-+]\d{3}))?$`)

// parseNumber returns NaN for any text but a finite number.
func parseNumber(text string) float64 {
	parts := number().FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || parts[3] != "" && !strings.Contains(parts[1], ".") {
		return math.NaN()
	}
	if exponent := parts[2] + parts[3]; exponent != "" {
		parts[1] += "e" + exponent
	}
	x, err := strconv.ParseFloat(parts[1], 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

// readText returns a file with plain line ends.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if err := limit.Check(float64(info.Size()), "the file %s", path); err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// CompilePattern returns an output's pattern, in which ^ and $ are the ends of a line.
func CompilePattern(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile("(?m)" + pattern)
	switch {
	case err != nil:
		return nil, err
	case compiled.NumSubexp() > 1:
		return nil, errors.New("it may have one group, round the number; write the others as (?:...)")
	case compiled.MatchString(""):
		return nil, errors.New("it matches an empty text")
	}
	return compiled, nil
}

var (
	// afterLabel matches the word after a label, past a unit in brackets, a row of dots, and = or a colon.
	afterLabel = lazy.Regexp(`^[ \t]*(?:\([^)\n]*\)|\[[^\]\n]*\])?(?:\.*[ \t]|\.{2,})*[=:]?[ \t]*([^\s;]*)`)
	// restOfNumber matches what a group such as ([\d.]+) has left of 1.0D+03, -nan or 1.#IND.
	restOfNumber = lazy.Regexp(`^(?:\d*\.?\d+)?(?:[eEdD][-+]?\d+|[-+]\d{3}\b|#\w+|(?i:nan|inf))?`)
)

// search returns the text of each match in a file.
func (o Output) search(path string) ([]string, error) {
	pattern, err := CompilePattern(o.Pattern)
	if err != nil {
		return nil, err
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	cells := matches(pattern, text)
	if cells == nil {
		return nil, fmt.Errorf("nothing in %s matches %#q", o.File, o.Pattern)
	}
	return cells, nil
}

// matches returns the text of the pattern's group, or if it has none, the word that follows, for each match.
func matches(pattern *regexp.Regexp, text string) (cells []string) {
	found := pattern.FindAllStringSubmatchIndex(text, -1)
	if broken := brokenPattern(pattern); broken != nil {
		found = append(found, broken.FindAllStringSubmatchIndex(text, -1)...)
		slices.SortStableFunc(found, func(a, b []int) int { return a[0] - b[0] })
		found = slices.CompactFunc(found, func(a, b []int) bool { return a[0] == b[0] })
	}
	for _, at := range found {
		rest := text[at[1]:]
		switch {
		case pattern.NumSubexp() == 0:
			cells = append(cells, strings.TrimSuffix(afterLabel().FindStringSubmatch(rest)[1], ","))
		case at[2] < 0:
			cells = append(cells, "")
		case at[3] == at[1] && !hasFixedWidth(pattern):
			cells = append(cells, text[at[2]:at[3]]+restOfNumber().FindString(rest))
		default:
			cells = append(cells, text[at[2]:at[3]])
		}
	}
	return cells
}

// hasFixedWidth reports whether a pattern ends in a group such as (.{8}), which the next field may follow at once.
func hasFixedWidth(pattern *regexp.Regexp) bool { return strings.HasSuffix(pattern.String(), "})") }

// brokenPattern returns a pattern with NaN, infinity or stars in place of the group, or nil. A group of digits would
// pass over those, and take an earlier iteration's value for the last.
func brokenPattern(pattern *regexp.Regexp) *regexp.Regexp {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil || tree.Op != syntax.OpConcat {
		return nil
	}
	group := slices.IndexFunc(tree.Sub, func(part *syntax.Regexp) bool { return part.Op == syntax.OpCapture })
	if group < 0 {
		return nil
	}
	tree.Sub = tree.Sub[:group]
	if prefix, err := regexp.Compile(tree.String()); err != nil || prefix.MatchString("") {
		return nil
	}
	broken, _ := regexp.Compile(`(?:` + tree.String() + `)[ \t]*((?i:[-+]?(?:nan|inf|infinity)\b)|\*{2,})`) // or nil
	return broken
}
