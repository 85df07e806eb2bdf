package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/array"
)

// An Entry is the documentation of one builtin or method.
type Entry struct {
	Name string // as in dnn.train or table.filter
	*Def
}

// Signature returns the entry's full name and its parameters.
func (e Entry) Signature() string { return e.Name + e.Sig[len(e.Def.Name()):] }

// Summary returns the first line of a text.
func Summary(doc string) string {
	line, _, _ := strings.Cut(doc, "\n")
	return line
}

func (m *Module) entries() []Entry {
	var entries []Entry
	for i := range m.Defs {
		entries = append(entries, Entry{m.qualify(m.Defs[i].Name()), &m.Defs[i]})
	}
	return entries
}

func (t *Type) entries() []Entry {
	var entries []Entry
	for i := range t.Methods {
		entries = append(entries, Entry{t.Name + "." + t.Methods[i].Name(), &t.Methods[i]})
	}
	return entries
}

// chapters returns the modules in reading order: the global ones first.
func (in *Session) chapters() []*Module {
	return slices.SortedStableFunc(slices.Values(in.modules), func(a, b *Module) int {
		rank := func(m *Module) int {
			if m.Global {
				return 0
			}
			return 1
		}
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name))
	})
}

// Entries returns every builtin and method.
func (in *Session) Entries() []Entry {
	var entries []Entry
	for _, m := range in.chapters() {
		entries = append(entries, m.entries()...)
		for _, t := range m.Types {
			entries = append(entries, t.entries()...)
		}
	}
	return entries
}

// wrapSignature breaks a long signature between its parameters.
func wrapSignature(signature string) string {
	var b strings.Builder
	width := 0
	for _, part := range strings.SplitAfter(signature, ", ") {
		width += len(part)
		if width > 100 {
			width = 4 + len(part)
			part = "\n    " + part
		}
		b.WriteString(part)
	}
	return strings.ReplaceAll(b.String(), ", \n", ",\n")
}

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

func (e Entry) help() string {
	return fmt.Sprintf("%s\n\n%s\n\nExample:\n%s", wrapSignature(e.Signature()), e.Doc, indent(e.Example))
}

// listing lays out names beside their summaries.
func listing(rows [][2]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = fmt.Sprintf("  %-*s  %s", width, row[0], Summary(row[1]))
	}
	return strings.Join(lines, "\n")
}

func rowsOf(entries []Entry) [][2]string {
	var rows [][2]string
	for _, e := range entries {
		rows = append(rows, [2]string{e.Name, e.Doc})
	}
	return rows
}

func (m *Module) help() string { return m.Doc + "\n\n" + listing(rowsOf(m.entries())) }

func (t *Type) help() string {
	var rows [][2]string
	for _, a := range t.Attrs {
		rows = append(rows, [2]string{"." + a.Name, a.Doc})
	}
	for _, d := range t.Methods {
		rows = append(rows, [2]string{"." + d.Name() + "()", d.Doc})
	}
	return t.Name + ": " + t.Doc + "\n\n" + listing(rows)
}

// Help returns the help on a name, or else the results of a search for it, and whether anything was found.
// The empty topic gives an overview.
func (in *Session) Help(topic string) (text string, found bool) {
	var pages, names []string
	var overview, matches [][2]string
	words := strings.Fields(strings.ToLower(topic))
	search := func(name, doc string, more ...string) {
		names = append(names, name)
		text := strings.ToLower(strings.Join(append(more, name, doc), " "))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			matches = append(matches, [2]string{name, doc})
		}
	}
	for _, e := range in.Entries() {
		search(e.Name, e.Doc, e.Sig)
		if e.Name == topic {
			pages = append(pages, e.help())
		}
	}
	for _, m := range in.chapters() {
		overview = append(overview, [2]string{m.Name, m.Doc})
		search(m.Name, m.Doc)
		if m.Name == topic {
			pages = append(pages, m.help())
		}
		for _, t := range m.Types {
			search(t.Name, t.Doc, t.help())
			if t.Name == topic {
				pages = append(pages, t.help())
			}
		}
	}
	switch {
	case len(words) == 0:
		return "Ersatz approximates functions from samples. Its chapters:\n\n" + listing(overview) +
			"\n\nhelp(\"poly\") lists a chapter, help(poly.cs) describes a function, and help(\"any " +
			"words\") searches.", true
	case len(pages) > 0:
		return strings.Join(pages, "\n\n"), true
	case starlark.Universe.Has(topic) || topic == "json" || topic == "time":
		return topic + " is Starlark's own, and much like Python's: see " +
			"https://github.com/google/starlark-go/blob/master/doc/spec.md", true
	case len(matches) > 0:
		return fmt.Sprintf("These mention %q:\n%s", topic, listing(matches)), true
	}
	return fmt.Sprintf("there is no help on %q%s", topic, dialect.Suggest(topic, names)), false
}

// HelpOn is Help for a value.
func (in *Session) HelpOn(v starlark.Value) (text string, found bool) {
	switch v := v.(type) {
	case starlark.NoneType:
		return in.Help("")
	case starlark.String:
		return in.Help(string(v))
	case *ModuleValue:
		return v.module.help(), true
	case *Builtin:
		return Entry{v.name, in.declared(v).def}.help(), true
	case *starlark.Builtin:
		return in.Help(v.Name())
	case *starlark.Function:
		return strings.TrimSpace(fmt.Sprintf("%s(%s)\n\n%s", v.Name(), strings.Join(in.Parameters(v), ", "),
			v.Doc())), true
	case ArrayValue:
		return ArrayType.help(), true
	case interface{ base() *Object }:
		return v.base().typ.help(), true
	case starlark.HasAttrs:
		return fmt.Sprintf("This %s has: %s", v.Type(), strings.Join(v.AttrNames(), ", ")), true
	}
	return "This is a value of type " + v.Type() + ".", true
}

// Reference returns the documentation of every builtin as Markdown.
func (in *Session) Reference() string {
	var b strings.Builder
	b.WriteString("# Reference\n\nThis page is what `ersatz help --markdown` prints, and each example in it runs as " +
		"a test.\n\n")
	for _, m := range in.chapters() {
		fmt.Fprintf(&b, "- [%s](#%[1]s): %s\n", m.Name, Summary(m.Doc))
	}
	// Documentation is plain text. Its indented parts are tables, and the rest must not be read as markup.
	prose := func(doc string) string {
		paragraphs := strings.Split(doc, "\n\n")
		for i, p := range paragraphs {
			paragraphs[i] = strings.NewReplacer("*", `\*`, "<", `\<`, "|", `\|`, "_", `\_`).Replace(p)
			if strings.HasPrefix(p, "  ") {
				paragraphs[i] = "```\n" + p + "\n```"
			}
		}
		return strings.Join(paragraphs, "\n\n")
	}
	write := func(level string, entries []Entry) {
		for _, e := range entries {
			fmt.Fprintf(&b, "\n%s %s\n\n```\n%s\n```\n\n%s\n\n```python\n%s\n```\n", level, e.Name,
				wrapSignature(e.Signature()), prose(e.Doc), e.Example)
		}
	}
	for _, m := range in.chapters() {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n", m.Name, prose(m.Doc))
		write("###", m.entries())
		for _, t := range m.Types {
			fmt.Fprintf(&b, "\n### The type %s\n\n%s\n", t.Name, prose(t.Doc))
			if len(t.Attrs) > 0 {
				b.WriteString("\n| Attribute | Meaning |\n|---|---|\n")
			}
			for _, a := range t.Attrs {
				fmt.Fprintf(&b, "| `.%s` | %s |\n", a.Name, prose(a.Doc))
			}
			write("####", t.entries())
		}
	}
	return b.String()
}

// Outline describes a value in one short line.
func Outline(v starlark.Value) string {
	if a, ok := v.(ArrayValue); ok {
		return fmt.Sprintf("array%s, %s", array.ShapeString(a.Shape), a.DType)
	}
	if o, ok := ObjectOf(v); ok && o.typ.Outline != nil {
		return o.typ.Outline(o.data)
	}
	if n := starlark.Len(v); n > 10 && v.Type() != "string" {
		return fmt.Sprintf("%s of %d", v.Type(), n)
	}
	return fmt.Sprintf("%.90s", Summary(dialect.Repr(v)))
}

// Parameters returns the names of a function's parameters, as far as they are known.
func (in *Session) Parameters(f starlark.Value) []string {
	switch f := f.(type) {
	case *Builtin:
		names, positional := in.declared(f).def.Parameters()
		if f.def == nil && positional > 0 { // the first is the receiver
			return names[1:]
		}
		return names
	case *starlark.Function:
		var names []string
		for i := range f.NumParams() {
			name, _ := f.Param(i)
			names = append(names, name)
		}
		return names
	}
	return nil
}
