package builtins

import (
	"fmt"
	"math"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins/num/par"
	"ersatz/builtins/simulator"
	"ersatz/builtins/sweep"
)

type command struct{ *simulator.Command }

func (f command) call(c *Call) (any, error) {
	for _, path := range f.Files() {
		c.dependOn(path)
	}
	return c.evaluate(f, max(1, len(f.Names)), about{inputs: f.Names})
}

// content makes a sweep depend on the program as well as on its arguments.
func (f command) content() starlark.Value {
	return ToValue([]any{f.Args, f.Names, f.Lenient, sweep.FileDigest(append(f.Files(), "")[0])})
}

func commandType() *Type {
	return newType("command", "A program as a function. Call it on points.", func(f command) string { return fmt.Sprintf("command(%q)", f.Args) }, []Attr{
		attr("args", "The program and its arguments.", func(f command) any { return f.Args }),
	})
}

var commandDef = Def{Sig: `command(args, names=None, timeout=3600, parallel=None, cache="ersatz-runs", failed="error")`,
	Doc: `A function that runs a program for each point, never through a shell.

{0}, {1}, ... in the arguments stand for the point's coordinates, as does {name} for each of names. Without any,
the coordinates are added at the end. They also come as a line on its standard input. The last line that it
prints is the value, or several.

Each run has timeout seconds, and parallel of them run at once; by default, one for each thread. A run that fails
is an error once the others have finished, or NaN with failed="nan".

Finished runs are kept in the folder cache, unless that is None, and count until the program or a file among its
arguments changes.`,
	Example: "f = io.command([\"echo\", \"{1}\"])\nassert.eq(f.args[0], \"echo\")",
	Fn: func(c *Call) (any, error) {
		if c.Value("args").Type() == "string" {
			failf(`args is a list, such as ["./simulator", "--speed", "{0}"]: no shell splits it`)
		}
		f := command{&simulator.Command{Args: listOf("args", c.Value("args"), toString), Parallel: par.Threads()}}
		seconds := c.Float("timeout")
		if len(f.Args) == 0 || !(seconds > 0) {
			failf("args must start with a program, and timeout must be positive")
		}
		f.Timeout, f.Lenient = time.Duration(math.Min(seconds, 1e9)*float64(time.Second)), c.Choice("failed", "error", "nan") == "nan"
		if c.Has("names") {
			f.Names = listOf("names", c.Value("names"), toString)
		}
		if c.Has("parallel") {
			f.Parallel = c.IntIn("parallel", 1, 4096)
		}
		if c.Has("cache") {
			f.Folder = c.outputPath(c.Text("cache"))
		}
		return f, nil
	}}
