package builtins

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"ersatz/builtins/dialect"
)

// Explain returns an error of Exec or Call with its place, its source line and a hint. Whoever runs a built-in script
// has no source to look at, so its errors are one line, in terms of its flags.
func (in *Interpreter) Explain(err error) string {
	message, stack := dialect.Locate(err)
	if len(stack) == 0 || !isBuiltIn(stack[0].Pos.Filename()) || errors.Is(err, ErrInternal) {
		return dialect.Explain(err, func(file string) string { return in.sources[file] })
	}
	script := strings.TrimSuffix(strings.TrimPrefix(stack[0].Pos.Filename(), LibraryPrefix), ".star")
	return script + ": " + in.inTermsOfFlags(builtinName.ReplaceAllString(message, ""))
}

func isBuiltIn(script string) bool { return strings.HasPrefix(script, LibraryPrefix) }

var (
	builtinName = regexp.MustCompile(`^[a-z_][\w.]*: `)
	keyword     = regexp.MustCompile(`(^|\s)([a-z_]+)=(True|False|"[^"]*")?`)
)

// inTermsOfFlags respells the keywords that a message suggests, such as decimal=",", as the script's flags of the
// same names.
func (in *Interpreter) inTermsOfFlags(message string) string {
	return keyword.ReplaceAllStringFunc(message, func(match string) string {
		parts := keyword.FindStringSubmatch(match)
		space, name, value := parts[1], flagName(parts[2]), parts[3]
		switch {
		case !slices.Contains(in.params.declared, name):
			return match
		case value == "" || value == "True" && slices.Contains(in.params.switches, name):
			return space + "--" + name
		case value == "True":
			value = "yes"
		case value == "False":
			value = "no"
		}
		return space + "--" + name + " " + value
	})
}
