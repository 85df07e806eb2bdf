package io

import (
	"context"
	"fmt"
	"maps"
	"os"
	"time"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/simulator"
	"ersatz/builtins/store/digest"
)

type command struct {
	*simulator.Command
	cache    string     // as the script gave it
	failed   string     // likewise, or ""
	domain   dist.Joint // nil without bounds
	lastCall *occasion
	told     map[string]bool // the topics of the notes that campaigns have given
}

// Facts returns what is known of the inputs and outputs. The names of a curve's values are known after the first run.
func (f command) Facts() models.About {
	about := models.About{InputNames: f.Names, OutputNames: f.OutputNames(context.Background()), Bounds: f.domain}
	for range f.domain {
		about.Declared = append(about.Declared, true)
	}
	return about
}

func (f command) failMode(c *bind.Call) simulator.FailMode {
	switch {
	case f.failed == "nan":
		return simulator.FailNaN
	case f.failed == "" && celltrace.FailuresExpected(c):
		return simulator.FailLearn
	}
	return simulator.FailError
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
	if now.ctx != f.lastCall.ctx {
		clear(f.told)
	}
	*f.lastCall = now
	mode, inCampaign := f.failMode(c), celltrace.FailuresExpected(c)
	run := model.Of(func(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
		Y, report, err := f.Eval(ctx, X, mode)
		c.AcquireLock()
		switch {
		case err != nil:
		case trace == nil && inCampaign:
			for _, note := range report.NewNotes(f.told) {
				c.Session().Note("%s: %s", f.Name(), note)
			}
		case trace == nil:
			celltrace.NoteRuns(c, f.Name(), report)
		default:
			trace.AddWitness(report.Witness)
			celltrace.SimulatorsOf(c.Session()).AddReport(f.Name(), report)
		}
		return Y, err
	})
	about := models.About{InputNames: f.Names, Bounds: f.domain}
	return models.Evaluate(c, run, max(1, len(f.Names), len(f.domain)), about)
}

func listOrNone[T any](list []T) any {
	if len(list) == 0 {
		return nil
	}
	return list
}

func commandType() *bind.Type {
	summary := func(f command) string { return fmt.Sprintf("command(%q)", f.Args) }
	const doc = "A program as a function. " + models.CallDoc
	t := bind.NewType("command", doc, summary, []bind.Attr{
		bind.NewAttr("args", "The program and its arguments.", func(f command) any { return f.Args }),
		bind.NewAttr("inputs", "The inputs' names, or None.", func(f command) any { return listOrNone(f.Names) }),
		bind.NewAttr("outputs", "A name for each value, or None. Those of a curve or a whole table need a run.",
			func(f command) any { return listOrNone(f.OutputNames(context.Background())) }),
		bind.NewAttr("bounds", "The domain, or None.", func(f command) any { return listOrNone(bounds.Of(f.domain)) }),
		bind.NewAttr("parallel", "How many runs go at once.", func(f command) any { return f.Parallel }),
		bind.NewAttr("runs", "A table of the points run so far: inputs, outputs, failure, seconds and folder.",
			func(f command) any { return bind.Must(f.Runs(context.Background())) }),
	})
	t.Call = &bind.Def{Sig: "model(X=None, **inputs)", Fn: func(c *bind.Call) (any, error) {
		return bind.Self[command](c).call(c)
	}}
	t.Content = commandContent
	return t
}

// commandContent returns what a script has said of a command. Its files are for each cell's witness to watch.
func commandContent(data any, q bind.Inquiry) starlark.Value {
	f := data.(command)
	q.Simulator(f.Key())
	lenient := f.failed == "nan"
	if q.Format1 {
		return bind.ToValue([]any{f.Args, f.Names, lenient, digest.File(q.Context, f.Program())})
	}
	q.Name("the cache= of "+f.Name(), starlark.String(f.cache))
	content := []any{f.Args, f.Names, lenient, f.cache, f.Reads}
	if lenient { // the time limit then decides which values are NaN
		content = append(content, f.Timeout.Seconds())
	}
	if handling := f.Handling(); handling != "" {
		content = append(content, handling)
	}
	if f.domain != nil { // which says what a category's positions mean, and which the script may read
		content = append(content, bounds.Of(f.domain))
	}
	return bind.ToValue(content)
}
