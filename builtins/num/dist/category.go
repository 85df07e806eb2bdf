package dist

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/num/coord"
)

// Category is the uniform distribution on some names. In a point, a name is its position among them, from 0.
type Category struct {
	Integer
	Names []string
}

// MaxCategories is the most names of one input.
const MaxCategories = 1000

func init() {
	Register("category", Kind{Labelled: func(names []string) Marginal { return NewCategory(names) }})
}

// NewCategory returns the category of the given names.
func NewCategory(names []string) Category {
	return Category{Integer{0, float64(len(names) - 1)}, names}
}

func (m Category) Spec() Spec { return Spec{Kind: "category", Labels: m.Names} }

// Coordinate implements Marginal. It has a width even with one name.
func (m Category) Coordinate() coord.Map { return coord.Between(0, max(m.High, 1)) }

func (m Category) Check() error {
	if len(m.Names) < 1 || len(m.Names) > MaxCategories {
		return fmt.Errorf("a category has 1 to %d names, not %d", MaxCategories, len(m.Names))
	}
	seen := map[string]bool{}
	for _, name := range m.Names {
		if strings.TrimSpace(name) == "" {
			return errors.New("a category cannot have an empty name")
		}
		if seen[name] {
			return fmt.Errorf("a category has the name %q twice", name)
		}
		seen[name] = true
	}
	return nil
}

// IsCategory reports whether a marginal's values are names, which have no order.
func IsCategory(m Marginal) bool {
	_, is := m.(Category)
	return is
}

// HasCategory reports whether any input is a category.
func (d Joint) HasCategory() bool { return slices.ContainsFunc(d, IsCategory) }

// Listing returns the first few names, for a message.
func (m Category) Listing() string {
	const shown = 20
	var quoted []string
	for _, name := range m.Names[:min(shown, len(m.Names))] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(m.Names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(m.Names)-shown)
	}
	return strings.Join(quoted, ", ")
}
