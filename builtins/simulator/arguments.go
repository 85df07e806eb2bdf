package simulator

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/lazy"
)

// pointText returns a point as the program gets it. Numbers of ordinary size have no exponent, at which a reader
// of whole numbers would stop.
func pointText(coordinates []float64) string {
	const smallest, largest = 1e-4, 1e21 // beyond these an exponent saves many zeros, and no 64-bit integer lies
	words := make([]string, len(coordinates))
	for j, x := range coordinates {
		style := byte('g')
		if math.Abs(x) >= smallest && math.Abs(x) < largest {
			style = 'f'
		}
		words[j] = strconv.FormatFloat(x, style, -1, 64)
	}
	return strings.Join(words, " ")
}

var (
	// braces matches a word in single or double braces, and a dollar sign before it.
	braces = lazy.Regexp(`\{\{[\pL\pN_]+\}\}|\$?\{[\pL\pN_]+\}`)
	// pythonFormat matches the start of an f-string, whose braces are Python's.
	pythonFormat = lazy.Regexp(`[(,=\s]f["']`)
	// awkActions are whole actions of one word.
	awkActions = []string{"print", "next", "nextfile", "exit", "getline", "break", "continue"}
)

// fill puts coordinates in place of an argument's placeholders, and returns their columns.
func (s Spec) fill(arg string, coordinates []string) (filled string, placed []int, err error) {
	filled = braces().ReplaceAllStringFunc(arg, func(mark string) string {
		name := strings.Trim(mark, "${}")
		column, notNumber := strconv.Atoi(name)
		if notNumber != nil {
			column = slices.Index(s.Names, name)
		}
		switch {
		case column >= len(coordinates):
			err = fmt.Errorf("the command has {%s}, but the points' columns are numbered 0 to %d",
				name, len(coordinates)-1)
		case column >= 0:
			placed = append(placed, column)
			return strings.Replace(mark, "{"+name+"}", coordinates[column], 1)
		case pythonFormat().MatchString(arg):
		case strings.HasPrefix(mark, "{{"):
			return "{" + name + "}"
		case !strings.HasPrefix(mark, "$") && !slices.Contains(awkActions, name):
			err = s.unknownName(name)
		}
		return mark
	})
	return filled, placed, err
}

func knownNames(names []string) string {
	if names == nil {
		return "names= is not given"
	}
	return "the names are " + strings.Join(names, ", ")
}

func (s Spec) unknownName(name string) error {
	return fmt.Errorf("the command has {%s}, which names no input: %s. Write {{%[1]s}} to pass the braces on",
		name, knownNames(s.Names))
}

// arguments puts the coordinates in place of {0}, {1}, ... or their names, or without those or a deck, at the end.
func (s Spec) arguments(point string) ([]string, error) {
	coordinates := s.coordinates(point)
	if s.Names != nil && len(s.Names) != len(coordinates) {
		return nil, fmt.Errorf("there are %d names but the points have %d columns", len(s.Names), len(coordinates))
	}
	var args []string
	anyPlaced := s.hasDeck()
	for _, arg := range s.Args[1:] {
		filled, placed, err := s.fill(arg, coordinates)
		if err != nil {
			return nil, err
		}
		args = append(args, filled)
		anyPlaced = anyPlaced || placed != nil
	}
	if !anyPlaced {
		args = append(args, coordinates...)
	}
	return args, nil
}

// A mention is text among the arguments that may be a path.
type mention struct {
	path   string
	folder bool // it counts also if it is a folder; a "." or "/" inside a line of code does not
}

// mentions returns the paths that an argument may name: itself, the value of --flag=value, -Ivalue or @value, and
// each of its words, as in "a.dat,b.dat" or a line for a shell.
func mentions(arg string) []mention {
	found := []mention{{arg, true}}
	if _, value, ok := strings.Cut(arg, "="); ok {
		found = append(found, mention{value, true})
	}
	if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' {
		found = append(found, mention{arg[2:], true})
	}
	for word := range strings.FieldsFuncSeq(arg, func(r rune) bool {
		return strings.ContainsRune(" \t\n=,;:@'\"<>|&()", r)
	}) {
		if word != arg {
			found = append(found, mention{word, strings.Trim(word, "./") != ""})
		}
	}
	return found
}

// commonMentions returns what the command names at every point. A name that each run has in its own folder says
// nothing of a file of that name beside the script.
func (s Spec) commonMentions() (found []mention) {
	for _, path := range s.Reads {
		found = append(found, mention{path, true})
	}
	for _, source := range s.Deck {
		found = append(found, mention{source.Path, true})
	}
	d, _ := s.listDeck() // Eval reports the error
	for _, arg := range s.Args[1:] {
		for _, m := range mentions(arg) {
			isRunFolder := s.hasFolders() && filepath.Clean(m.path) == "."
			if !isRunFolder && !d.covers(m.path) && !s.isResult(m.path) {
				found = append(found, m)
			}
		}
	}
	return found
}

// pointMentions returns what it names at one point alone, as "mesh-{0}.dat" does.
func (s Spec) pointMentions(point string) (found []mention) {
	coordinates := s.coordinates(point)
	for _, arg := range slices.Concat(s.Args[1:], s.Reads) {
		filled, placed, _ := s.fill(arg, coordinates) // an argument that is wrong has been refused
		if placed == nil {
			continue
		}
		common := mentions(arg)
		for _, m := range mentions(filled) {
			if !slices.Contains(common, m) {
				found = append(found, m)
			}
		}
	}
	return found
}
