package builtins

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ersatz/builtins/store/ledger"
)

// outputs is what an interpreter knows of the files that its scripts write.
type outputs struct {
	written    map[string]bool // by their paths under Options.Out
	protection *protection     // nil unless the running script has asked for it
}

// protection keeps a script from replacing files that are not its own.
type protection struct {
	script    string
	subjects  map[string]string // by path
	overwrite bool
}

func (p *protection) author(path string) ledger.Author {
	return ledger.Author{Script: p.script, Subject: p.subjects[path]}
}

func (p *protection) allow(path string) error {
	if p == nil || p.overwrite {
		return nil
	}
	if err := ledger.Check(path, p.author(path)); err != nil {
		return fmt.Errorf("%w; write to another name, or replace it with overwrite=True", err)
	}
	return nil
}

func (p *protection) record(path string) error {
	if p == nil {
		return nil
	}
	return ledger.Record(path, p.author(path))
}

var protectDef = Def{
	Sig: "protect(outputs={}, overwrite=False)",
	Doc: `From here on, the script replaces no file but its own untouched output, unless overwrite is true.

outputs names files that it will write. They are checked at once, before any long work. Each comes with a few words
on what it will hold, and one that this script wrote under other words is kept too.`,
	Example: `io.write("runs.csv", "x\n1\n")
io.protect({"model.safetensors": "the model of y"})
assert.fails(lambda: io.write("runs.csv", "x\n"), "did not write it")`,
	Fn: protectOutputs,
}

func protectOutputs(c *Call) (any, error) {
	script := strings.TrimPrefix(c.thread.CallStack()[0].Pos.Filename(), LibraryPrefix)
	p := &protection{
		script:    strings.TrimSuffix(filepath.Base(script), ".star"),
		subjects:  map[string]string{},
		overwrite: c.Bool("overwrite"),
	}
	names, subjects := toItems("outputs", c.Value("outputs"))
	for i, name := range names {
		path := c.outputPath(name)
		p.subjects[path] = toString("each value of outputs", subjects[i])
		check(p.allow(path))
	}
	c.outputs.protection = p
	return nil, nil
}

// outputPath returns where a file that a script names should be written.
func (in *Interpreter) outputPath(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(in.Out, name)
}

// writeOutput has write make the file that a script names, if it may, and returns its path.
func (c *Call) writeOutput(name string, write func(path string) error) string {
	path := c.outputPath(name)
	p := c.outputs.protection
	check(p.allow(path))
	check(write(path))
	c.acquire()
	c.outputs.written[path] = true
	check(p.record(path))
	return path
}

// inputPath returns where a file that a script names should be read. That is under Options.Out if the script has
// written it, or if it is only there.
func (c *Call) inputPath(name string) string {
	output := c.outputPath(name)
	if output == filepath.Clean(name) {
		return name
	}
	if c.outputs.written[output] {
		return output
	}
	there, err := os.Stat(output)
	if err != nil {
		return name
	}
	here, err := os.Stat(name)
	if err != nil {
		return output
	}
	if !os.SameFile(here, there) {
		c.warn("%s is read, and not %s, which this run has not written", name, output)
	}
	return name
}
