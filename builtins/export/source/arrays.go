package source

import (
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/num/ops"
)

// An arraySyntax is how a language that works on arrays, with a row for each point, spells its statements.
type arraySyntax struct {
	// Formats of expressions. That of a slice gets the array, its first column and the count of those up to its last.
	slice, gather, sum, times, call string
	zeros                           string    // a column of them
	concat                          [2]string // before and after the parts
	continues                       string    // ends a line between them
	terminator                      string    // ends a statement
	start, finish                   string    // of a function; the first is a format of its name
}

// blockRows returns how many points are evaluated at once, so that no array takes much more than 2 MiB.
func (p *program) blockRows() int { return max(1, 1<<18/p.widest) }

// A term is an expression with the nodes whose variables it reads.
type term struct {
	expression
	reads []*ops.Node
}

// An arrayWriter writes the statements of a function from x to y.
type arrayWriter struct {
	*arraySyntax
	program *program
	body    *page
	terms   map[*ops.Node]term
	uses    map[*ops.Node]int // that no statement has made yet
	free    []string          // variables that nothing needs any more
	count   int               // of all variables
}

func (s *arraySyntax) function(p *program, name string, result *ops.Node) *page {
	w := &arrayWriter{
		arraySyntax: s, program: p, body: &page{language: p.language},
		terms: map[*ops.Node]term{}, uses: map[*ops.Node]int{},
	}
	order, indexed := ops.Order(result), map[*ops.Node]bool{}
	for _, n := range order {
		for _, arg := range n.Args {
			w.uses[arg]++
			indexed[arg] = indexed[arg] || n.Op == ops.OpColumns
		}
	}
	w.body.raw(s.start, name)
	w.body.nested(func() {
		for _, n := range order {
			if n.Op == ops.OpConstant {
				continue
			}
			t := w.compute(n)
			isNoted := n.Note != "" && n.Op != ops.OpCall // whose note heads its function
			if isNoted {
				w.body.comment(n.Note + ".")
			}
			isShared := w.uses[n] > 1 || indexed[n]
			switch {
			case n == result:
				w.assign("y", t)
			case n.Op != ops.OpInput && (isNoted || isShared || len(t.text) > longestExpression):
				t = term{atom("%s", w.store(t)), []*ops.Node{n}}
			}
			w.terms[n] = t
		}
	})
	w.body.raw("%s", s.finish)
	return w.body
}

// store assigns a term to a variable, and returns that. Reusing those that are free lets go of their memory.
func (w *arrayWriter) store(t term) string {
	for _, n := range t.reads {
		w.uses[n]--
		if w.uses[n] == 0 {
			w.free = append(w.free, w.terms[n].text)
		}
	}
	if len(w.free) == 0 {
		w.count++
		w.free = append(w.free, fmt.Sprint("v", w.count))
	}
	name := w.free[len(w.free)-1]
	w.free = w.free[:len(w.free)-1]
	w.assign(name, t)
	return name
}

func (w *arrayWriter) assign(name string, t term) {
	if strings.Contains(t.text, "\n") { // it has its own layout
		w.body.raw("%s = %s%s", name, t.text, w.terminator)
		return
	}
	w.body.statement("%s = %s%s", name, t.text, w.terminator)
}

// argument returns one of an operation.
func (w *arrayWriter) argument(n *ops.Node, user ops.Op) term {
	if n.Op != ops.OpConstant {
		return w.terms[n]
	}
	var e expression
	if n.Width == 1 {
		e = w.program.literal(n.Values[0])
	} else {
		e = atom("%s", w.program.vector(n.Values, user))
	}
	if user == ops.OpConcat {
		e = w.program.apply(ops.Add, atom("%s", w.zeros), e)
	}
	return term{expression: e}
}

func (w *arrayWriter) compute(n *ops.Node) term {
	var t term
	args := make([]expression, len(n.Args))
	for k, arg := range n.Args {
		given := w.argument(arg, n.Op)
		args[k] = given.expression
		t.reads = append(t.reads, given.reads...)
	}
	t.expression = w.operation(n, args)
	return t
}

func (w *arrayWriter) operation(n *ops.Node, args []expression) expression {
	p := w.program
	switch {
	case n.Op == ops.OpInput:
		return atom("x")
	case n.IsSlice():
		return atom(w.slice, args[0].text, n.Indices[0]+p.language.base, n.Indices[0]+n.Width)
	case n.Op == ops.OpColumns:
		return atom(w.gather, args[0].text, indices(p, "positions", n.Indices))
	case n.Op == ops.OpConcat:
		return w.join(args)
	case n.Op == ops.OpSum:
		return atom(w.sum, args[0].text)
	case n.Op == ops.OpCall:
		return atom(w.call, p.parts[n.Body], args[0].text)
	case n.Op == ops.OpTimes && n.Fused:
		start := slices.Concat(args[1:], []expression{p.literal(0)})[0]
		return atom("@fused_product(%s, %s, %s)", args[0].text, p.matrix(n.Matrix), start.text)
	case n.Op == ops.OpTimes:
		return expression{fmt.Sprintf(w.times, args[0].within(atomic), p.matrix(n.Matrix)), multiplicative}
	case n.Op == ops.OpTimesSparse:
		starts, columns := indices(p, "starts", n.Sparse.Starts), indices(p, "positions", n.Sparse.Columns)
		return atom("@sparse_product(%s, %s, %s, %s)", args[0].text, starts, columns, p.weights(n.Sparse.Weights))
	}
	return p.apply(n.Op, args...)
}

// join sets parts side by side. If they are long, each has a line.
func (w *arrayWriter) join(parts []expression) expression {
	texts := make([]string, len(parts))
	for k, part := range parts {
		texts[k] = part.text
	}
	list := strings.Join(texts, ", ")
	if len(list) > longestExpression {
		nextLine := w.continues + "\n    "
		list = nextLine + strings.Join(texts, ","+nextLine)
	}
	return atom("%s", w.concat[0]+list+w.concat[1])
}
