package source

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/ops"
)

// A program is a model's numbers and functions in one language.
type program struct {
	language  *language
	tables    []*table
	functions []*page // each after those that it calls. The last is @evaluate.
	widest    int     // the most numbers that a step holds for one point

	ctx      context.Context
	contents map[[sha256.Size]byte]*table
	parts    map[*ops.Node]string // the names of the functions, by their bodies
	counts   map[string]int       // of the names that begin with a word
	writing  string               // the function that is being written
	numbers  int                  // in all tables
	err      error
}

// A table is a vector, or a matrix by rows.
type table struct {
	name   string
	shape  []int
	values []float64
	whole  bool
	user   string // the first function that needs it
}

func compile(ctx context.Context, l *language, result *ops.Node) (*program, error) {
	p := &program{
		language: l, ctx: ctx,
		contents: map[[sha256.Size]byte]*table{}, parts: map[*ops.Node]string{}, counts: map[string]int{},
	}
	p.define("@evaluate", "The whole model", ops.Simplify(result))
	return p, p.err
}

func (p *program) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// define adds a function, after those that it calls.
func (p *program) define(name, note string, result *ops.Node) {
	for _, n := range ops.Order(result) {
		p.widest = max(p.widest, n.Width)
		if n.Sparse != nil {
			p.widest = max(p.widest, len(n.Sparse.Weights))
		}
		if n.Op == ops.OpCall {
			p.parts[n.Body] = "@" + p.numbered(n.Role)
			p.define(p.parts[n.Body], n.Note, n.Body)
		}
	}
	if p.fail(p.ctx.Err()); p.err != nil {
		return
	}
	p.writing = name
	function := &page{language: p.language}
	if note != "" {
		function.comment(note + ".")
	}
	function.WriteString(p.language.function(p, name, result).String())
	p.functions = append(p.functions, function)
}

func (p *program) numbered(word string) string {
	p.counts[word]++
	return word + strconv.Itoa(p.counts[word])
}

// add returns how code refers to a table. Equal ones are shared.
func (p *program) add(t *table) string {
	const bytesPerNumber = 150 // as text, of which there are a few copies on the way to the file
	content := fmt.Append(nil, t.shape, t.whole)
	for _, x := range t.values {
		content = binary.LittleEndian.AppendUint64(content, math.Float64bits(x))
		p.check(x)
	}
	key := sha256.Sum256(content)
	if p.contents[key] == nil {
		t.name, t.user = p.numbered(t.name), p.writing
		p.contents[key] = t
		p.tables = append(p.tables, t)
		p.numbers += len(t.values)
		p.fail(limit.Check(bytesPerNumber*float64(p.numbers), "the source code of %d numbers", p.numbers))
	}
	return p.language.tables + p.contents[key].name
}

// vector returns the table of a constant, named for the operation that first takes it.
func (p *program) vector(values []float64, user ops.Op) string {
	name := "values"
	switch user {
	case ops.Add, ops.Sub:
		name = "offsets"
	case ops.Mul, ops.Div:
		name = "scales"
	}
	return p.add(&table{name: name, shape: []int{len(values)}, values: values})
}

func (p *program) matrix(a mat.Matrix) string {
	rows, columns := a.Dims()
	return p.add(&table{name: "weights", shape: []int{rows, columns}, values: mat.DenseCopyOf(a).RawMatrix().Data})
}

func (p *program) weights(values []float64) string {
	return p.add(&table{name: "weights", shape: []int{len(values)}, values: values})
}

// indices returns a table of positions, counted as the language does.
func indices[T int | int32](p *program, name string, positions []T) string {
	t := &table{name: name, shape: []int{len(positions)}, whole: true}
	for _, position := range positions {
		t.values = append(t.values, float64(int(position)+p.language.base))
	}
	return p.add(t)
}

// check fails if the language cannot spell a number.
func (p *program) check(x float64) {
	if p.language.numbers.infinity == "" && !(math.Abs(x) <= math.MaxFloat64) {
		p.fail(fmt.Errorf("the model holds the number %v, which this language cannot spell", x))
	}
}

// texts returns the numbers of a table as the language spells them.
func (p *program) texts(t *table) []string {
	texts := make([]string, len(t.values))
	for i, x := range t.values {
		if t.whole {
			texts[i] = strconv.Itoa(int(x))
		} else {
			texts[i] = p.language.numbers.spell(x)
		}
	}
	return texts
}

// data writes the tables, under a heading for each function.
func (p *program) data(out *page, write func(t *table)) {
	for k, t := range p.tables {
		if len(p.functions) > 1 && (k == 0 || t.user != p.tables[k-1].user) {
			out.comment("For " + t.user + ".")
		}
		write(t)
	}
}

// logic writes the helpers that are called, and then the functions.
func (p *program) logic(out *page) {
	var code strings.Builder
	for _, function := range p.functions {
		code.WriteString(function.String() + "\n")
	}
	all := code.String()
	for _, h := range slices.Backward(p.language.helpers) { // each may call those before it
		if strings.Contains(all, "@"+h.name+"(") {
			all = h.code + "\n\n" + all
		}
	}
	out.raw("%s", strings.TrimSuffix(all, "\n"))
}

// numerals say how numbers are spelt.
type numerals struct {
	infinity, nan string // empty if they cannot be
	fortran       bool
}

// spell returns the shortest text that gives back the number, and that is not taken for an integer.
func (n numerals) spell(x float64) string {
	const leastNormal = 0x1p-1022
	switch {
	case math.IsNaN(x):
		return n.nan
	case math.IsInf(x, 1):
		return n.infinity
	case math.IsInf(x, -1):
		return "-" + n.infinity
	case n.fortran && math.Abs(x) < leastNormal: // which compilers take for an underflow
		return "0d0"
	}
	text := strconv.FormatFloat(x, 'g', -1, 64)
	switch {
	case n.fortran && strings.Contains(text, "e"):
		return strings.Replace(text, "e", "d", 1)
	case n.fortran:
		return text + "d0"
	case !strings.ContainsAny(text, ".e"):
		return text + ".0"
	}
	return text
}
