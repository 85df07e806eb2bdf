package io

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/par"
	"ersatz/builtins/simulator"
)

var commandDef = bind.Def{
	Sig: `command(args, names=None, timeout=3600, parallel=None, cache="ersatz-runs", failed=None, ` +
		`check="auto", reads=None, writes=None, bounds=None, deck=None, link=None, result=None, outputs=None, ` +
		`keep=None, retry=False)`,
	Doc: `A function that runs a program for each point, never through a shell. docs/simulators.md has the rules.

bounds is a dict of the inputs, which may be integers or categories; names gives their names alone. {name}, or {0},
{1}, ..., in the arguments stands for an input, and {{word}} passes on {word}. With neither those nor a deck, the
inputs are added at the end. They also come as a line on its standard input.

deck is an input file, a list of them, or a case folder. Each run gets a copy in a folder of its own, with values for
{{name}}, {{name:8}} (8 columns) or {{name:.3f}}. What link lists is linked there. keep says which folders stay: "all",
"failed" or "none".

The values are on the last line that it prints, or in the file result. outputs lists columns of that table, whose last
row is read, or is a dict of patterns by name, such as {"stress": "MAX STRESS"}. An entry may also be a dict with file,
pattern or column, and row, which is a number or "all" for a curve.

Each run has timeout seconds, and parallel of them run at once; by default, one for each thread. A run that fails
is an error once the others have finished. With failed="nan", and in refine, minimize and uq.failure unless
failed="error", it gives NaN, and is not run again without retry.

Finished runs are kept in the folder cache, unless that is None. They count until the program, the deck, or a file or
folder that the arguments name, changes. reads lists others that matter, and writes those that do not.

To catch any other change, one stored point is run again before the rest are reused: with check="auto", if that
takes at most 10 seconds or other runs are due anyway; or "always", or "never".`,
	Example: "f = io.command([\"echo\", \"{1}\"])\nassert.eq(f.args[0], \"echo\")",
	Fn:      newCommand,
}

func newCommand(c *bind.Call) (any, error) {
	const mostParallel = 4096
	f := command{
		Command:  &simulator.Command{Spec: toSpec(c), Parallel: par.Threads(), Retry: c.Bool("retry")},
		cache:    c.TextOr("cache", ""),
		lastCall: &occasion{},
		told:     map[string]bool{},
	}
	f.declareInputs(c)
	if c.Has("failed") {
		f.failed = c.Choice("failed", "error", "nan")
	}
	if c.Has("parallel") {
		f.Parallel = c.IntIn("parallel", 1, mostParallel)
	}
	session := c.Session()
	f.Note = func(text string) { session.Note("%s", text) }
	f.Cluster = *bind.State[simulator.Cluster](session)
	if f.Cluster.Tasks > 0 && f.Folder != "" {
		f.Parallel = f.Cluster.Tasks
	}
	if celltrace.Of(c) != nil && f.Folder != "" {
		shared := celltrace.SimulatorsOf(session).Commands
		key := fmt.Sprintf("%s %d %t %q", f.Key(), f.Parallel, f.Retry, f.Labels)
		if shared[key] == nil {
			shared[key] = f.Command
		}
		f.Command = shared[key]
	}
	return f, nil
}

func texts(c *bind.Call, name string) []string {
	if !c.Has(name) {
		return nil
	}
	return bind.ListOf(name, c.Value(name), bind.ToString)
}

func toSpec(c *bind.Call) simulator.Spec {
	if c.Value("args").Type() == "string" {
		bind.Failf(`args is a list, such as ["./simulator", "--speed", "{0}"]: no shell splits it`)
	}
	const longestTimeout = 1e9 // seconds, which fit a time.Duration
	seconds := c.Float("timeout")
	spec := simulator.Spec{
		Args:    bind.ListOf("args", c.Value("args"), bind.ToString),
		Names:   texts(c, "names"),
		Reads:   texts(c, "reads"),
		Writes:  texts(c, "writes"),
		Timeout: time.Duration(math.Min(seconds, longestTimeout) * float64(time.Second)),
		Check:   simulator.Policy(c.Choice("check", "auto", "always", "never")),
		Deck:    slices.Concat(toSources(c, "deck"), toSources(c, "link")),
		Outputs: toOutputs(c),
	}
	if len(spec.Args) == 0 || !(seconds > 0) {
		bind.Failf("args must start with a program, and timeout must be positive")
	}
	if c.Has("cache") {
		spec.Folder = outputs.Path(c.Session(), c.Text("cache"))
	}
	if c.Has("keep") {
		spec.Keep = simulator.Keep(c.Choice("keep", "all", "failed", "none"))
	} else if len(spec.Deck) > 0 || len(spec.Outputs) > 0 && spec.Outputs[0].File != "" {
		spec.Keep = simulator.KeepAll
		if spec.Folder == "" { // nobody would look for them among the temporary files
			spec.Keep = simulator.KeepFailed
		}
	}
	return spec
}

// declareInputs reads the argument "bounds".
func (f *command) declareInputs(c *bind.Call) {
	if !c.Has("bounds") {
		return
	}
	if f.Names == nil {
		f.Names = bounds.Names(c)
	}
	f.domain = bounds.NamedDomain(c, len(f.Names), f.Names, nil)
	f.Labels = make([][]string, len(f.domain))
	for j, in := range f.domain {
		kind := simulator.Real
		if category, is := in.(dist.Category); is {
			kind = simulator.Category
			f.Labels[j] = category.Names
		} else if dist.Count(in) > 0 {
			kind = simulator.Integer
		}
		f.Kinds = append(f.Kinds, kind)
		for _, label := range f.Labels[j] {
			bind.Check(simulator.CheckLabel(label))
		}
	}
}

// inRunFolder returns a path that must lie in a run's folder.
func inRunFolder(name, path string) string {
	if !filepath.IsLocal(path) {
		bind.Failf("%s must be a path inside the run's own folder, got %q", name, path)
	}
	return filepath.Clean(path)
}

// toSources converts a path, a list of them, or a dict of them by their paths in a run's folder.
func toSources(c *bind.Call, name string) (sources []simulator.Source) {
	add := func(path, as string) {
		path = filepath.Clean(outputs.InputPath(c, path))
		sources = append(sources, simulator.Source{Path: path, As: as, Link: name == "link"})
	}
	if _, isDict := c.Value(name).(*starlark.Dict); isDict {
		targets, paths := bind.ToItems(name, c.Value(name))
		for i, target := range targets {
			add(bind.ToString("each value of "+name, paths[i]), inRunFolder("each key of "+name, target))
		}
		return sources
	}
	for _, path := range texts(c, name) {
		if path == "" {
			bind.Failf("%s has an empty path", name)
		}
		add(path, "")
	}
	return sources
}

const lastRow = -1

// toOutputs converts the arguments "result" and "outputs".
func toOutputs(c *bind.Call) (list []simulator.Output) {
	file := ""
	if c.Has("result") {
		file = toResultFile("result", c.Value("result"))
	}
	if _, isDict := c.Value("outputs").(*starlark.Dict); isDict {
		names, entries := bind.ToItems("outputs", c.Value("outputs"))
		for i, name := range names {
			o := simulator.Output{Name: name, File: cmp.Or(file, simulator.StdoutFile), Row: lastRow}
			list = append(list, toOutput(o, entries[i]))
		}
	} else {
		for _, name := range texts(c, "outputs") {
			list = append(list, simulator.Output{Name: name, File: file, Column: name, Row: lastRow})
		}
	}
	seen := map[string]bool{}
	for _, o := range list {
		if o.Name == "" || seen[o.Name] {
			bind.Failf("each of outputs needs a name of its own, got %q", o.Name)
		}
		seen[o.Name] = true
	}
	if list == nil && file != "" {
		return []simulator.Output{{File: file, Row: lastRow}}
	}
	return list
}

func toResultFile(name string, v starlark.Value) string {
	path := bind.ToString(name, v)
	streams := map[string]string{"stdout": simulator.StdoutFile, "stderr": simulator.StderrFile}
	return cmp.Or(streams[path], inRunFolder(name, path))
}

// toOutput completes an output from its entry, which is a pattern or a dict.
func toOutput(o simulator.Output, entry starlark.Value) simulator.Output {
	subject := fmt.Sprintf("the output %q", o.Name)
	keys, values := []string{"pattern"}, []starlark.Value{entry}
	if entry.Type() != "string" {
		keys, values = bind.ToItems(subject, entry)
	}
	for i, key := range keys {
		name, v := fmt.Sprintf("the %s of %s", key, subject), values[i]
		isText := v.Type() == "string"
		switch bind.Choose("each key of "+subject, key, "file", "pattern", "column", "row"); {
		case key == "file":
			o.File = toResultFile(name, v)
		case key == "pattern":
			o.Pattern = bind.ToString(name, v)
			if _, err := simulator.CompilePattern(o.Pattern); err != nil {
				bind.Failf("%s: %w", name, err)
			}
		case key == "column" && isText:
			o.Column = bind.ToString(name, v)
		case key == "column":
			o.Position = new(bind.ToInt(name, v))
		case isText:
			o.Curve = bind.Choose(name, bind.ToString(name, v), "all") == "all"
		default:
			o.Row = bind.ToInt(name, v)
		}
	}
	switch hasColumn := slices.Contains(keys, "column"); {
	case hasColumn && o.Pattern != "":
		bind.Failf("%s has both a column and a pattern", subject)
	case !hasColumn && o.Pattern == "":
		o.Column = o.Name
	}
	return o
}
