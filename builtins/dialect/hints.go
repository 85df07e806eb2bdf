package dialect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.starlark.net/starlark"
)

const syntaxError = `^(got |unexpected |.* does not associate|invalid |not an identifier|non-keyword|keyword )`

// hints pair an error's message and its source line with advice for those who know Python or MATLAB.
// The first that matches is given.
var hints = []struct{ message, line, advice string }{
	{
		syntaxError, `^\s*(import|from)\s`,
		`there is no import: arrays, sample, poly, dnn and the rest are built in, ` +
			`and load("file.star", "name") reads another script`,
	},
	{syntaxError, `\b[fF]["']`, `there are no f-strings: write "%.3g" % x or "{:.3g}".format(x)`},
	{`^invalid escape sequence`, ``, `a string with backslashes needs an r in front, as in r"$\sigma$"`},
	{syntaxError, `^\s*%`, `comments start with #`},
	{syntaxError, `\.[*/^]`, `*, / and ** already work element by element; @ is the matrix product`},
	{syntaxError, `~=`, `"not equal" is !=`},
	{syntaxError, `&&|\|\|`, `write "and" and "or", or & and | between masks`},
	{syntaxError, `\bis\b`, `there is no "is": write x == None or x != None`},
	{
		syntaxError, `^\s*(try|except|finally|raise)\b`,
		`there are no exceptions: fail("why") stops a script, and assert.fails expects an error`,
	},
	{syntaxError, `^\s*class\b`, `there are no classes: use a dict, or struct(a=1, b=2)`},
	{
		syntaxError, `^\s*(global|nonlocal)\b`,
		`a function cannot assign to outer variables: return the value, or change a list or dict`,
	},
	{syntaxError, `^\s*with\b`, `there is no "with": io.read and io.write open and close files themselves`},
	{syntaxError, `^\s*del\b`, `there is no del: use .pop(), or assign None to free a variable`},
	{syntaxError, `^\s*assert\s`, `write assert.true(condition), assert.eq(a, b) or assert.close(a, b)`},
	{syntaxError, `^\s*(print|help)\s+[^\s(=]`, `call it with parentheses`},
	{syntaxError, `^\s*function\b|@\(`, `define a function with "def f(X):" or "f = lambda X: ..."`},
	{`does not associate`, ``, `comparisons do not chain: write 0 < x and x < 1, or (0 < x) & (x < 1) for arrays`},
	{`^got for, want`, ``, `there are no generator expressions: put [ ] around it`},
	{`^unexpected (newline|EOF) in string`, `[\w)\]]'(\s|[*),]|$)`, `the transpose is A.T`},
	{syntaxError, `\[[^\]]*;`, `a matrix is written array([[1, 2], [3, 4]])`},
	{syntaxError, `\b\d+_\d`, `numbers have no underscores`},
	{`^got newline, want ':'`, ``, `end the line with a colon, and indent the block under it`},
	{syntaxError, `\w\([^()]*:`, `index with square brackets, counting from 0: X[:, 0]`},
	{`non-function \(array\)`, ``, `index with square brackets, counting from 0: a[0]`},
	{
		`^unknown binary op: list [-*/]+ (float|list|int)|^unknown binary op: (float|int) [-+*/]+ list`, ``,
		`a list is not an array: write array([...]) to compute with it`,
	},
	{
		`^list index: got (tuple|slice)|list index: got array`, ``,
		`a list is not an array: write array([...]) to index it like one`,
	},
	{`stack overflow`, ``, `a function is calling itself without end`},
}

func hint(message, line string) string {
	for _, h := range hints {
		if regexp.MustCompile(h.message).MatchString(message) && regexp.MustCompile(h.line).MatchString(line) {
			return h.advice
		}
	}
	return ""
}

// foreignNames says what to write for names from numpy and MATLAB.
var foreignNames = map[string]string{
	"np":         "numpy's functions are global here: sin(x), not np.sin(x)",
	"numpy":      "numpy's functions are global here",
	"math":       "its functions are global here: sqrt(x), not math.sqrt(x)",
	"plt":        "see help(plot)",
	"pd":         "see help(io) and help(table)",
	"random":     "see help(sample)",
	"rand":       "use sample.uniform(m, d)",
	"randn":      "use sample.normal(m, d)",
	"true":       "did you mean True?",
	"false":      "did you mean False?",
	"null":       "did you mean None?",
	"end":        "blocks end with their indentation, and the last element is a[-1]",
	"disp":       "use print",
	"fprintf":    "use print",
	"length":     "use len(a)",
	"numel":      "use a.size",
	"size":       "use a.shape",
	"isinstance": `compare type(x) with a name, such as "array"`,
	"open":       "use io.read and io.write",
	"map":        "write [f(x) for x in xs]",
	"filter":     "write [x for x in xs if f(x)]",
}

func (s *Scope) undefined(name string, more []string) string {
	if s.assigned[name] {
		return fmt.Sprintf("global variable %s referenced before assignment", name)
	}
	if advice, ok := foreignNames[name]; ok {
		return fmt.Sprintf("undefined: %s (%s)", name, advice)
	}
	names := s.Names()
	for _, module := range names { // a member of a module, without the module's name
		m, ok := s.Get(module).(starlark.HasAttrs)
		if ok && m.Type() == "module" && slices.Contains(m.AttrNames(), name) {
			return fmt.Sprintf("undefined: %s (did you mean %s.%[1]s?)", name, module)
		}
	}
	return "undefined: " + name + Suggest(name, append(more, names...))
}

// Suggest returns " (did you mean x?)" for the candidate nearest to a misspelt name, or "" if none is near.
func Suggest(name string, candidates []string) string {
	best, least := "", min(3, 1+(len(name)+1)/3)
	sorted := func(s string) string { return string(slices.Sorted(slices.Values([]rune(s)))) }
	for _, candidate := range candidates {
		if len(name) > 100 || candidate == name {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance == 2 && sorted(name) == sorted(candidate) { // two letters swapped
			distance = 1
		}
		nearer := distance < least || distance == least && best != "" && shared(name, candidate) > shared(name, best)
		if nearer && distance < len(name) {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %s?)", best)
}

// shared returns the length of the start that two names have in common.
func shared(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
