package builtins

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"time"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/simulator"
)

type command struct {
	*simulator.Command
	cache    string // as the script gave it
	lastCall *occasion
}

// An occasion lasts while a script or an entry at the prompt runs and writes no file. A command checks its stored
// runs once on each.
type occasion struct {
	ctx     context.Context
	written map[string]time.Time
}

func (c *Call) occasion() occasion {
	now := occasion{c.ctx, map[string]time.Time{}}
	for path := range c.outputs.written {
		if info, err := os.Stat(path); err == nil {
			now.written[path] = info.ModTime()
		}
	}
	return now
}

func (f command) call(c *Call) (any, error) {
	trace := c.trace()
	if trace != nil && trace.rehearsal {
		trace.first = f.Key()
		return nil, errRehearsed
	}
	now := occasion{c.ctx, f.lastCall.written} // the cells of a sweep share one, whatever they write
	if trace == nil {
		now = c.occasion()
	}
	if f.lastCall.ctx != nil && (now.ctx != f.lastCall.ctx || !maps.Equal(now.written, f.lastCall.written)) {
		f.Distrust()
	}
	*f.lastCall = now
	run := model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		Y, report, err := f.Eval(ctx, X)
		c.acquire()
		switch {
		case err != nil:
		case trace == nil:
			c.noteRuns(f.Name(), report)
		default:
			trace.addWitness(report.Witness)
			c.sweeps.simulators.addReport(f.Name(), report)
		}
		return Y, err
	})
	return c.evaluate(run, max(1, len(f.Names)), about{inputs: f.Names})
}

func (c *Call) noteRuns(program string, report simulator.Report) {
	for _, note := range report.Notes() {
		c.note("%s: %s", program, note)
	}
}

func commandType() *Type {
	summary := func(f command) string { return fmt.Sprintf("command(%q)", f.Args) }
	return newType("command", "A program as a function. Call it on points.", summary, []Attr{
		attr("args", "The program and its arguments.", func(f command) any { return f.Args }),
	})
}

var commandDef = Def{
	Sig: `command(args, names=None, timeout=3600, parallel=None, cache="ersatz-runs", failed="error", ` +
		`check="auto", reads=None, writes=None)`,
	Doc: `A function that runs a program for each point, never through a shell.

{0}, {1}, ... in the arguments stand for the point's coordinates, as does {name} for each of names; {{word}} passes
on {word}. Without any, the coordinates are added at the end. They also come as a line on its standard input. The
last line that it prints is the value, or several.

Each run has timeout seconds, and parallel of them run at once; by default, one for each thread. A run that fails
is an error once the others have finished, or NaN with failed="nan".

Finished runs are kept in the folder cache, unless that is None. They count until the program, or a file or folder
that the arguments name, changes. reads lists others that matter, and writes those that do not.

To catch any other change, one stored point is run again before the rest are reused: with check="auto", if that
takes at most 10 seconds or other runs are due anyway; or "always", or "never". docs/simulators.md has the rules.`,
	Example: "f = io.command([\"echo\", \"{1}\"])\nassert.eq(f.args[0], \"echo\")",
	Fn:      newCommand,
}

func newCommand(c *Call) (any, error) {
	if c.Value("args").Type() == "string" {
		failf(`args is a list, such as ["./simulator", "--speed", "{0}"]: no shell splits it`)
	}
	texts := func(name string) []string {
		if !c.Has(name) {
			return nil
		}
		return listOf(name, c.Value(name), toString)
	}
	const longestTimeout, mostParallel = 1e9, 4096 // the first, in seconds, fits a time.Duration
	seconds := c.Float("timeout")
	spec := simulator.Spec{
		Args:    listOf("args", c.Value("args"), toString),
		Names:   texts("names"),
		Reads:   texts("reads"),
		Writes:  texts("writes"),
		Timeout: time.Duration(math.Min(seconds, longestTimeout) * float64(time.Second)),
		Check:   simulator.Policy(c.Choice("check", "auto", "always", "never")),
	}
	if len(spec.Args) == 0 || !(seconds > 0) {
		failf("args must start with a program, and timeout must be positive")
	}
	cache := c.textOr("cache", "")
	if c.Has("cache") {
		spec.Folder = c.outputPath(cache)
	}
	f := &simulator.Command{Spec: spec, Parallel: par.Threads(), Lenient: c.Choice("failed", "error", "nan") == "nan"}
	if c.Has("parallel") {
		f.Parallel = c.IntIn("parallel", 1, mostParallel)
	}
	if c.trace() != nil && spec.Folder != "" {
		shared, key := c.sweeps.simulators.commands, fmt.Sprint(spec.Key(), f.Parallel, f.Lenient)
		if shared[key] == nil {
			shared[key] = f
		}
		f = shared[key]
	}
	return command{f, cache, &occasion{}}, nil
}
