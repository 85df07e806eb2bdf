package simulator

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

// A Kind is what an input is, or "" if nobody has said.
type Kind string

// The kinds.
const (
	Real     Kind = "real"
	Integer  Kind = "integer"
	Category Kind = "category"
)

func (s Spec) kind(j int) Kind {
	if j < len(s.Kinds) {
		return s.Kinds[j]
	}
	return ""
}

func (s Spec) inputName(j int) string {
	if s.Names == nil {
		return strconv.Itoa(j)
	}
	return s.Names[j]
}

// CheckLabel refuses a category's name that would not stay on its line and in its columns.
func CheckLabel(name string) error {
	isBreak := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }
	if name == "" || strings.ContainsFunc(name, isBreak) {
		return fmt.Errorf("the name %.40q is empty or has a line break or another control character", name)
	}
	return nil
}

// point returns the text by which a row is stored. A category is there by its name, escaped to make one word, so its
// runs still count when names are added or reordered.
func (c *Command) point(row []float64) (string, error) {
	if c.Kinds == nil {
		return pointText(row), nil
	}
	if len(row) != len(c.Kinds) {
		return "", fmt.Errorf("there are %d inputs but the points have %d columns", len(c.Kinds), len(row))
	}
	words := strings.Fields(pointText(row))
	for j, x := range row {
		switch kind := c.Kinds[j]; {
		case kind == Real:
		case x != math.Trunc(x) || math.IsInf(x, 0):
			return "", fmt.Errorf("the input %s is %v, which is not a whole number", c.inputName(j), x)
		case kind == Integer:
			words[j] = strconv.FormatFloat(x+0, 'f', 0, 64) // the sum turns -0 into 0
		case x < 0 || x >= float64(len(c.Labels[j])):
			return "", fmt.Errorf("the input %s is %v, which is the position of none of its names", c.inputName(j), x)
		default:
			words[j] = url.PathEscape(c.Labels[j][int(x)])
		}
	}
	return strings.Join(words, " "), nil
}

// coordinates returns the texts that the program gets for a point.
func (s Spec) coordinates(point string) []string {
	words := strings.Fields(point)
	for j, word := range words {
		if name, err := url.PathUnescape(word); err == nil && s.kind(j) == Category {
			words[j] = name
		}
	}
	return words
}
