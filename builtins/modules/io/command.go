package io

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"time"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/simulator"
	"ersatz/builtins/store/digest"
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

func currentOccasion(c *bind.Call) occasion {
	now := occasion{c.Context(), map[string]time.Time{}}
	for path := range outputs.Written(c.Session()) {
		if info, err := os.Stat(path); err == nil {
			now.written[path] = info.ModTime()
		}
	}
	return now
}

func (f command) call(c *bind.Call) (any, error) {
	trace := celltrace.Of(c)
	if trace != nil && trace.Rehearsal {
		trace.First = f.Key()
		return nil, celltrace.ErrRehearsed
	}
	now := occasion{c.Context(), f.lastCall.written} // the cells of a sweep share one, whatever they write
	if trace == nil {
		now = currentOccasion(c)
	}
	if f.lastCall.ctx != nil && (now.ctx != f.lastCall.ctx || !maps.Equal(now.written, f.lastCall.written)) {
		f.Distrust()
	}
	*f.lastCall = now
	run := model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		Y, report, err := f.Eval(ctx, X)
		c.AcquireLock()
		switch {
		case err != nil:
		case trace == nil:
			celltrace.NoteRuns(c, f.Name(), report)
		default:
			trace.AddWitness(report.Witness)
			celltrace.SimulatorsOf(c.Session()).AddReport(f.Name(), report)
		}
		return Y, err
	})
	return models.Evaluate(c, run, max(1, len(f.Names)), models.About{InputNames: f.Names})
}

func commandType() *bind.Type {
	summary := func(f command) string { return fmt.Sprintf("command(%q)", f.Args) }
	t := bind.NewType("command", "A program as a function. Call it on points.", summary, []bind.Attr{
		bind.NewAttr("args", "The program and its arguments.", func(f command) any { return f.Args }),
	})
	t.Call = &bind.Def{Sig: "model(X)", Fn: func(c *bind.Call) (any, error) { return bind.Self[command](c).call(c) }}
	t.Content = commandContent
	return t
}

// commandContent returns what a script has said of a command. Its files are for each cell's witness to watch.
func commandContent(data any, q bind.Inquiry) starlark.Value {
	f := data.(command)
	q.Simulator(f.Key())
	if q.Format1 {
		return bind.ToValue([]any{f.Args, f.Names, f.Lenient, digest.File(q.Context, f.Program())})
	}
	q.Name("the cache= of "+f.Name(), starlark.String(f.cache))
	content := []any{f.Args, f.Names, f.Lenient, f.cache, f.Reads}
	if f.Lenient { // the time limit then decides which values are NaN
		content = append(content, f.Timeout.Seconds())
	}
	return bind.ToValue(content)
}

var commandDef = bind.Def{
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

func newCommand(c *bind.Call) (any, error) {
	if c.Value("args").Type() == "string" {
		bind.Failf(`args is a list, such as ["./simulator", "--speed", "{0}"]: no shell splits it`)
	}
	texts := func(name string) []string {
		if !c.Has(name) {
			return nil
		}
		return bind.ListOf(name, c.Value(name), bind.ToString)
	}
	const longestTimeout, mostParallel = 1e9, 4096 // the first, in seconds, fits a time.Duration
	seconds := c.Float("timeout")
	spec := simulator.Spec{
		Args:    bind.ListOf("args", c.Value("args"), bind.ToString),
		Names:   texts("names"),
		Reads:   texts("reads"),
		Writes:  texts("writes"),
		Timeout: time.Duration(math.Min(seconds, longestTimeout) * float64(time.Second)),
		Check:   simulator.Policy(c.Choice("check", "auto", "always", "never")),
	}
	if len(spec.Args) == 0 || !(seconds > 0) {
		bind.Failf("args must start with a program, and timeout must be positive")
	}
	cache := c.TextOr("cache", "")
	if c.Has("cache") {
		spec.Folder = outputs.Path(c.Session(), cache)
	}
	f := &simulator.Command{Spec: spec, Parallel: par.Threads(), Lenient: c.Choice("failed", "error", "nan") == "nan"}
	if c.Has("parallel") {
		f.Parallel = c.IntIn("parallel", 1, mostParallel)
	}
	if celltrace.Of(c) != nil && spec.Folder != "" {
		shared := celltrace.SimulatorsOf(c.Session()).Commands
		key := fmt.Sprint(spec.Key(), f.Parallel, f.Lenient)
		if shared[key] == nil {
			shared[key] = f
		}
		f = shared[key]
	}
	return command{f, cache, &occasion{}}, nil
}
