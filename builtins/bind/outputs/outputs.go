// Package outputs says where the files of a script go, and keeps it from replacing those that are not its own.
package outputs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ersatz/builtins/bind"
	"ersatz/builtins/store/ledger"
)

// state is what an interpreter knows of the files that its scripts write.
type state struct {
	folder     string          // for relative paths
	written    map[string]bool // by their paths under the folder
	protection *protection     // nil unless the running script has asked for it
}

func stateOf(in *bind.Session) *state { return bind.State[state](in) }

// SetUp gives a session the folder for outputs with relative paths.
func SetUp(in *bind.Session, folder string) {
	*stateOf(in) = state{folder: folder, written: map[string]bool{}}
}

// Written returns the paths that the session's scripts have written.
func Written(in *bind.Session) map[string]bool { return stateOf(in).written }

// Unprotect ends what a script asked for with io.protect.
func Unprotect(in *bind.Session) { stateOf(in).protection = nil }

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

// ProtectDef declares io.protect.
var ProtectDef = bind.Def{
	Sig: "protect(outputs={}, overwrite=False)",
	Doc: `From here on, the script replaces no file but its own untouched output, unless overwrite is true.

outputs names files that it will write. They are checked at once, before any long work. Each comes with a few words
on what it will hold, and one that this script wrote under other words is kept too.`,
	Example: `io.write("runs.csv", "x\n1\n")
io.protect({"model.safetensors": "the model of y"})
assert.fails(lambda: io.write("runs.csv", "x\n"), "did not write it")`,
	Fn: protectOutputs,
}

func protectOutputs(c *bind.Call) (any, error) {
	script := strings.TrimPrefix(c.Script(), bind.LibraryPrefix)
	p := &protection{
		script:    strings.TrimSuffix(filepath.Base(script), ".star"),
		subjects:  map[string]string{},
		overwrite: c.Bool("overwrite"),
	}
	names, subjects := bind.ToItems("outputs", c.Value("outputs"))
	for i, name := range names {
		path := Path(c.Session(), name)
		p.subjects[path] = bind.ToString("each value of outputs", subjects[i])
		bind.Check(p.allow(path))
	}
	stateOf(c.Session()).protection = p
	return nil, nil
}

// Path returns where a file that a script names should be written.
func Path(in *bind.Session, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(stateOf(in).folder, name)
}

// Write has write make the file that a script names, if it may, and returns its path.
func Write(c *bind.Call, name string, write func(path string) error) string {
	path := Path(c.Session(), name)
	p := stateOf(c.Session()).protection
	bind.Check(p.allow(path))
	bind.Check(write(path))
	c.AcquireLock()
	stateOf(c.Session()).written[path] = true
	bind.Check(p.record(path))
	return path
}

// InputPath returns where a file that a script names should be read. That is under the folder if the script has
// written it, or if it is only there.
func InputPath(c *bind.Call, name string) string {
	output := Path(c.Session(), name)
	if output == filepath.Clean(name) {
		return name
	}
	if stateOf(c.Session()).written[output] {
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
		c.Warn("%s is read, and not %s, which this run has not written", name, output)
	}
	return name
}
