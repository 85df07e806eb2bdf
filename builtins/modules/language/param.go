package language

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/bind"
	"ersatz/builtins/dialect"
)

// A UsageError is a mistake on the command line, and not in the script.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// RunnerFlags are the flags that belong to the ersatz command, which a script cannot declare.
var RunnerFlags = []string{
	"threads",
	"device",
	"out",
	"help",
	"interactive",
	"slurm",
	"sbatch",
	"shard",
	"slurm-sweep",
	"reuse",
	"recompute",
}

// flagState holds the script's flags.
type flagState struct {
	args  []string
	given map[string]*string // nil for a flag without a value
}

func stateOf(in *bind.Session) *flagState { return bind.State[flagState](in) }

// SetArgs gives a session the script's own part of the command line.
func SetArgs(in *bind.Session, args []string) { *stateOf(in) = flagState{args: args} }

// givenFlags parses the script's arguments once: --name value, --name=value, or --name alone.
func givenFlags(in *bind.Session) (map[string]*string, error) {
	if stateOf(in).given != nil {
		return stateOf(in).given, nil
	}
	given := map[string]*string{}
	for args := stateOf(in).args; len(args) > 0; args = args[1:] {
		flag, ok := strings.CutPrefix(args[0], "--")
		if !ok {
			return nil, Usagef("unexpected argument %q: a script's flags are written --name value, and a "+
				"list as 1,2,3", args[0])
		}
		name, value, joined := strings.Cut(flag, "=")
		given[bind.FlagName(name)] = nil
		if joined {
			given[bind.FlagName(name)] = &value
		} else if len(args) > 1 && !strings.HasPrefix(args[1], "--") {
			given[bind.FlagName(name)], args = &args[1], args[1:]
		}
	}
	stateOf(in).given = given
	return given, nil
}

// CheckFlags returns a UsageError if a flag was given that is not among the known ones.
func CheckFlags(in *bind.Session, known []string) error {
	given, err := givenFlags(in)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			suggestion := dialect.Suggest(name, slices.Concat(known, RunnerFlags))
			return Usagef("the script has no flag --%s%s; --help lists its flags", name,
				strings.Replace(suggestion, "mean ", "mean --", 1))
		}
	}
	return err
}

// A Flag is a call of param, as it stands in a script's text.
type Flag struct{ Name, Default, Help string }

// Flags returns the flags that a script and the files that it loads declare, without running them. It
// reports whether those are all: a name may be computed.
func Flags(in *bind.Session, name, source string) (flags []Flag, complete bool) {
	complete = true
	seen := map[string]bool{}
	var scan func(name, source string)
	scan = func(name, source string) {
		source = dialect.Normalize(source)
		seen[name] = true
		file, err := in.Scope.Parse(name, source)
		if err != nil {
			complete = false // running it will say why
			return
		}
		syntax.Walk(file, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.LoadStmt:
				if path := bind.Beside(name, node.ModuleName()); !seen[path] {
					text, err := in.ReadScript(path)
					complete = complete && err == nil
					scan(path, text)
				}
			case *syntax.CallExpr:
				if id, ok := node.Fn.(*syntax.Ident); ok && id.Name == "param" {
					flag, literal := describeFlag(source, node)
					complete = complete && literal
					if literal {
						flags = append(flags, flag)
					}
				}
			}
			return true
		})
	}
	scan(name, source)
	return flags, complete
}

func describeFlag(source string, call *syntax.CallExpr) (flag Flag, literal bool) {
	parts := map[string]string{}
	for i, argument := range dialect.Arguments(source, call.Lparen) {
		name := []string{"name", "default", "help"}[min(i, 2)]
		if keyword, ok := call.Args[i].(*syntax.BinaryExpr); ok && keyword.Op == syntax.EQ {
			name = keyword.X.(*syntax.Ident).Name
			_, argument, _ = strings.Cut(argument, "=")
			call.Args[i] = keyword.Y
		}
		parts[name] = strings.TrimSpace(argument)
		if name != "default" {
			text, ok := call.Args[i].(*syntax.Literal)
			if !ok || text.Token != syntax.STRING {
				return Flag{Name: bind.FlagName(parts["name"]), Default: parts["default"]}, name != "name"
			}
			parts[name] = text.Value.(string)
		}
	}
	return Flag{bind.FlagName(parts["name"]), parts["default"], parts["help"]}, true
}

var paramDef = bind.Def{
	Sig: `param(name, default=None, help="")`,
	Doc: `Declares a flag of the script, and returns its value.

The default's type says how to read it: a number, a string, a list such as --sizes 100,200, or for True and
False a flag that needs no value. With None it is a number if it looks like one. The script's --help lists
its opening comment and its flags.`,
	Example: `m = param("m", 500, "training samples")`,
	Fn: func(c *bind.Call) (any, error) {
		name := bind.FlagName(c.Text("name"))
		like := c.Value("default")
		c.Text("help")
		if slices.Contains(RunnerFlags, name) {
			bind.Failf("--%s is a flag of ersatz itself; choose another name", name)
		}
		c.Session().DeclareFlag(name, like.Type() == "bool")
		text, given := bind.Must(givenFlags(c.Session()))[name]
		switch {
		case !given:
			return like, nil
		case text != nil:
			return parseFlag(name, *text, like), nil
		case like.Type() != "bool":
			return nil, Usagef("--%s needs a value", name)
		}
		return true, nil
	},
}

func parseFlag(name, text string, like starlark.Value) starlark.Value {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	whole := err == nil && number == float64(int64(number))
	want := "a number"
	switch like := like.(type) {
	case starlark.String:
		return starlark.String(text)
	case starlark.Bool:
		if b, err := strconv.ParseBool(text); err == nil {
			return starlark.Bool(b)
		}
		want = "true or false"
	case starlark.Int:
		if exact, err := strconv.ParseInt(text, 10, 64); err == nil {
			return starlark.MakeInt64(exact)
		} else if whole {
			return starlark.MakeInt64(int64(number))
		}
		want = "a whole number"
	case starlark.Float:
		if err == nil {
			return starlark.Float(number)
		}
	case starlark.Indexable:
		var element starlark.Value = starlark.None
		if like.Len() > 0 && !slices.Contains([]string{"int", "list", "tuple"}, like.Index(0).Type()) {
			element = like.Index(0)
		} else if like.Len() > 0 && !strings.Contains(like.String(), ".") {
			element = starlark.MakeInt(0)
		}
		list := starlark.NewList(nil)
		if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			text = text[1 : len(text)-1]
		}
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
			bind.Check(list.Append(parseFlag(name, strings.TrimSpace(part), element)))
		}
		return list
	default:
		switch {
		case whole && !strings.Contains(text, "."):
			return parseFlag(name, text, starlark.MakeInt(0))
		case err == nil:
			return starlark.Float(number)
		}
		return starlark.String(text)
	}
	bind.Check(Usagef("--%s must be %s, got %q", name, want, text))
	return nil
}
