// Package lazy keeps work out of the program's start, which most of its commands would not need.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that gives a regular expression, which it compiles at its first call.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
