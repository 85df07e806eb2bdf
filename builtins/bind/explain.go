package bind

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"ersatz/builtins/dialect"
)

// Explain returns an error with its place, its source line and a hint. Whoever runs a built-in script
// has no source to look at, so its errors are one line, in terms of its flags.
// An internal error comes with the stack of its panic.
func (in *Session) Explain(err error) string {
	message, stack := dialect.Locate(err)
	if len(stack) == 0 || !isBuiltIn(stack[0].Pos.Filename()) || errors.Is(err, ErrInternal) {
		text := dialect.Explain(err, func(file string) string { return in.sources[file] })
		if internal, ok := errors.AsType[*panicError](err); ok {
			text += "\n\n" + strings.TrimSpace(string(internal.stack))
		}
		return text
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
func (in *Session) inTermsOfFlags(message string) string {
	return keyword.ReplaceAllStringFunc(message, func(match string) string {
		parts := keyword.FindStringSubmatch(match)
		space := parts[1]
		name := FlagName(parts[2])
		value := parts[3]
		switch {
		case !slices.Contains(in.flags, name):
			return match
		case value == "" || value == "True" && slices.Contains(in.switches, name):
			return space + "--" + name
		case value == "True":
			value = "yes"
		case value == "False":
			value = "no"
		}
		return space + "--" + name + " " + value
	})
}

// FlagName returns a parameter's name as the command line spells it.
func FlagName(name string) string { return strings.ReplaceAll(name, "_", "-") }

// DeclareFlag notes a flag of the script, so that messages can name it. A switch needs no value.
func (in *Session) DeclareFlag(name string, isSwitch bool) {
	in.flags = append(in.flags, name)
	if isSwitch {
		in.switches = append(in.switches, name)
	}
}

// DeclaredFlags returns the flags that have been declared so far.
func (in *Session) DeclaredFlags() []string { return in.flags }
