package dist

import (
	"fmt"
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

func (m Category) Check() error {
	if len(m.Names) < 2 || len(m.Names) > MaxCategories {
		return fmt.Errorf("a category has 2 to %d names, not %d", MaxCategories, len(m.Names))
	}
	seen := map[string]bool{}
	for _, name := range m.Names {
		if seen[name] {
			return fmt.Errorf("a category has the name %q twice", name)
		}
		seen[name] = true
	}
	return nil
}

// IsCategory reports whether a marginal's values are names, which have no order.
func IsCategory(m Marginal) bool { return m.Spec().Labels != nil }
