package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/ops"
)

// A loopSyntax is how a language that works on one point spells its statements.
type loopSyntax struct {
	element, cell string // formats of an array and an index, and of a matrix, a row and a column
	counted       string // of the start of a loop, given its counter and its length
	between       string // likewise, given its first index and the one after its last
	end           string // ends a loop
	call          string // format of a function, its argument and its result
	terminator    string // ends a statement
	// declare writes a function around its statements.
	declare func(out *page, f *routine)
}

// A routine is a function from the array x to y, which is a number or an array.
type routine struct {
	name            string
	inputs, outputs int
	scalars         []string
	counters        []string
	arrays          []*buffer
	body            *page
}

// A buffer is an array that holds one node after another.
type buffer struct {
	name  string
	size  int
	until int // the position in the plan up to which it is taken
}

// isLarge reports whether the buffer takes more than 64 KiB, and so stays off the stack.
func (b *buffer) isLarge() bool { return b.size > 8192 }

// An index is a counter, if there is one, plus an offset.
type index struct {
	counter string
	offset  int
}

func (i index) plus(offset int) index { return index{i.counter, i.offset + offset} }

func (i index) String() string {
	switch {
	case i.counter == "":
		return strconv.Itoa(i.offset)
	case i.offset == 0:
		return i.counter
	}
	return fmt.Sprintf("%s + %d", i.counter, i.offset)
}

// A variable is where a node is stored.
type variable struct {
	name    string
	isArray bool
	offset  int
}

// A loopWriter writes the statements of a routine.
type loopWriter struct {
	*loopSyntax
	*plan
	*routine
	program     *program
	reserved    map[*ops.Node]variable
	variables   map[*ops.Node]variable   // of the nodes that have been computed
	known       map[*ops.Node]expression // in the current loop
	temporaries int                      // likewise
	results     int                      // the scalars that outlast their loops
}

func (s *loopSyntax) function(p *program, name string, result *ops.Node) *page {
	if result.Op == ops.OpInput {
		result = ops.Concat(result)
	}
	f := &routine{name: name, outputs: result.Width, body: &page{language: p.language}}
	w := &loopWriter{loopSyntax: s, plan: newPlan(result), routine: f, program: p, variables: map[*ops.Node]variable{}}
	w.reserved = map[*ops.Node]variable{result: {name: "y", isArray: result.Width > 1}}
	for position, n := range w.order {
		if n.Op == ops.OpInput {
			f.inputs = n.Width
			w.variables[n] = variable{name: "x", isArray: true}
		} else if w.stored[n] {
			w.store(n, w.reserve(n, position))
		}
	}
	out := &page{language: p.language}
	s.declare(out, f)
	return out
}

// reserve returns the variable in which a node is to be stored.
func (w *loopWriter) reserve(n *ops.Node, position int) variable {
	if inside, isPlaced := w.places[n]; isPlaced {
		v := w.reserve(inside.whole, position)
		v.offset = inside.offset
		return v
	}
	if _, isReserved := w.reserved[n]; !isReserved {
		w.reserved[n] = w.allocate(n, position)
	}
	return w.reserved[n]
}

// allocate returns a new scalar, or an array that nothing needs any more.
func (w *loopWriter) allocate(n *ops.Node, position int) variable {
	if n.Width == 1 && !w.indexed[n] {
		w.results++
		w.scalars = append(w.scalars, fmt.Sprint("s", w.results))
		return variable{name: w.scalars[len(w.scalars)-1]}
	}
	free := slices.IndexFunc(w.arrays, func(b *buffer) bool { return b.until < position })
	if free < 0 {
		free = len(w.arrays)
		w.arrays = append(w.arrays, &buffer{name: fmt.Sprint("v", free+1)})
	}
	b := w.arrays[free]
	b.size, b.until = max(b.size, n.Width), w.until[n]
	return variable{name: b.name, isArray: true}
}

func (w *loopWriter) first() index { return index{offset: w.program.language.base} }

func (w *loopWriter) at(v variable, i index) expression {
	if v.isArray {
		return atom(w.element, v.name, i.plus(v.offset))
	}
	return atom("%s", v.name)
}

func (w *loopWriter) assign(target, value expression) {
	w.body.statement("%s = %s%s", target.text, value.text, w.terminator)
}

// temporary returns a scalar with a value, which lasts to the end of the loop.
func (w *loopWriter) temporary(value expression) expression {
	w.temporaries++
	t := atom("t%d", w.temporaries)
	if !slices.Contains(w.scalars, t.text) {
		w.scalars = append(w.scalars, t.text)
	}
	w.assign(t, value)
	return t
}

func (w *loopWriter) block(counter, start string, body func(i index)) {
	if !slices.Contains(w.counters, counter) {
		w.counters = append(w.counters, counter)
	}
	w.body.raw("%s", start)
	w.body.nested(func() { body(index{counter: counter}) })
	w.body.raw("%s", w.end)
}

func (w *loopWriter) repeat(counter string, times int, body func(i index)) {
	if times == 1 {
		body(w.first())
		return
	}
	w.block(counter, fmt.Sprintf(w.counted, counter, times), body)
}

// loop starts an outer one.
func (w *loopWriter) loop(times int, body func(i index)) {
	w.known, w.temporaries = map[*ops.Node]expression{}, 0
	w.repeat("i", times, body)
}

func (w *loopWriter) note(n *ops.Node) {
	if n.Note != "" && n.Op != ops.OpCall { // whose note heads its function
		w.body.comment(n.Note + ".")
	}
}

// store writes the statements that compute a node into a variable.
func (w *loopWriter) store(n *ops.Node, v variable) {
	w.note(n)
	switch {
	case n.Op == ops.OpConcat:
		offset := 0
		for _, part := range n.Args {
			if w.places[part] != (place{n, offset}) {
				w.loop(part.Width, func(i index) { w.assign(w.at(v, i.plus(offset)), w.value(part, i, n.Op)) })
			}
			offset += part.Width
		}
	case accumulates(n):
		w.accumulate(n, v)
	case isWhole(n):
		w.body.raw(w.call, w.program.parts[n.Body], w.variables[n.Args[0]].name, v.name)
	default:
		w.loop(n.Width, func(i index) { w.assign(w.at(v, i), w.compute(n, i)) })
	}
	w.variables[n] = v
}

func (w *loopWriter) accumulate(n *ops.Node, v variable) {
	w.loop(n.Width, func(i index) {
		start := w.program.literal(0)
		if len(n.Args) > 1 {
			start = w.value(n.Args[1], i, n.Op)
		}
		w.assign(w.at(v, i), start)
	})
	w.loop(n.Args[0].Width, func(i index) {
		x, sum := w.operand(n.Args[0], i, n.Op), w.at(v, w.first())
		switch {
		case n.Op == ops.OpSum:
			w.assign(sum, w.program.apply(ops.Add, sum, x))
		case n.Width == 1:
			w.addProduct(n, sum, x, atom(w.element, w.program.weights(mat.Col(nil, 0, n.Matrix)), i))
		default:
			if _, isStored := w.variables[n.Args[0]]; !isStored {
				x = w.temporary(x)
			}
			weights := w.program.matrix(n.Matrix)
			w.repeat("k", n.Width, func(k index) { w.addProduct(n, w.at(v, k), x, atom(w.cell, weights, i, k)) })
		}
	})
}

// addProduct adds a term to a sum of the node n.
func (w *loopWriter) addProduct(n *ops.Node, sum, x, weight expression) {
	if n.Fused {
		w.assign(sum, w.program.apply(ops.OpMulAdd, x, weight, sum))
		return
	}
	w.assign(sum, w.program.apply(ops.Add, sum, w.program.apply(ops.Mul, x, weight)))
}

// value returns element i of a node, for an operation that takes it.
func (w *loopWriter) value(n *ops.Node, i index, user ops.Op) expression {
	if n.Width == 1 {
		i = w.first()
	}
	if v, isStored := w.variables[n]; isStored {
		return w.at(v, i)
	}
	switch {
	case n.Op == ops.OpConstant && slices.Min(n.Values) == slices.Max(n.Values):
		return w.program.literal(n.Values[0])
	case n.Op == ops.OpConstant:
		return atom(w.element, w.program.vector(n.Values, user), i)
	case n.IsSlice():
		return w.compute(n, i)
	}
	if e, isKnown := w.known[n]; isKnown {
		return e
	}
	e := w.compute(n, i)
	isNoted := n.Note != "" && n.OnElements()
	if isNoted {
		w.note(n)
	}
	if isNoted || w.uses[n] > 1 && !isSum(n) {
		e = w.temporary(e)
	}
	w.known[n] = e
	return e
}

// operand is value for a part of a longer expression.
func (w *loopWriter) operand(n *ops.Node, i index, user ops.Op) expression {
	e := w.value(n, i, user)
	if len(e.text) > longestExpression {
		return w.temporary(e)
	}
	return e
}

// isSum reports whether an element of a node is summed in a temporary of its own.
func isSum(n *ops.Node) bool { return n.Op == ops.OpTimes || n.Op == ops.OpTimesSparse }

// compute returns element i of a node that is not whole, after writing the statements that it needs.
func (w *loopWriter) compute(n *ops.Node, i index) expression {
	p, x := w.program, w.variables[n.Args[0]]
	if isSum(n) && !w.stored[n] {
		w.note(n)
	}
	switch {
	case n.IsSlice():
		return w.at(x, i.plus(n.Indices[0]))
	case n.Op == ops.OpColumns:
		return atom(w.element, x.name, fmt.Sprintf(w.element, indices(p, "positions", n.Indices), i))
	case n.Op == ops.OpCall:
		return atom("%s(%s)", p.parts[n.Body], x.name)
	case n.Op == ops.OpTimes:
		sum, weights := w.temporary(p.literal(0)), p.matrix(n.Matrix.T())
		w.repeat("k", n.Args[0].Width, func(k index) { w.addProduct(n, sum, w.at(x, k), atom(w.cell, weights, i, k)) })
		return sum
	case n.Op == ops.OpTimesSparse:
		return w.sparseRow(n, x, i)
	}
	args := make([]expression, len(n.Args))
	for k, arg := range n.Args {
		args[k] = w.operand(arg, i, n.Op)
	}
	return p.apply(n.Op, args...)
}

func (w *loopWriter) sparseRow(n *ops.Node, x variable, i index) expression {
	p := w.program
	starts, columns := indices(p, "starts", n.Sparse.Starts), indices(p, "positions", n.Sparse.Columns)
	sum, weights := w.temporary(p.literal(0)), p.weights(n.Sparse.Weights)
	from, to := fmt.Sprintf(w.element, starts, i), fmt.Sprintf(w.element, starts, i.plus(1))
	w.block("k", fmt.Sprintf(w.between, "k", from, to), func(k index) {
		element := atom(w.element, x.name, fmt.Sprintf(w.element, columns, k))
		w.addProduct(n, sum, element, atom(w.element, weights, k))
	})
	return sum
}

// declarations writes statements that each declare a line of names.
func declarations(out *page, format string, names []string) {
	for _, line := range fill(names, ", ") {
		out.raw(format, line)
	}
}

// statements writes the body of a routine.
func (f *routine) statements(out *page) { out.raw("%s", strings.TrimSuffix(f.body.String(), "\n")) }
