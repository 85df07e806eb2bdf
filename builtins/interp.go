// Package builtins is what scripts see: the modules, and the interpreter that a Go program embeds.
//
//	in := builtins.New(builtins.Options{Stdout: os.Stdout, Stderr: os.Stderr})
//	if err := in.Exec(ctx, "example.star", source); err != nil {
//		log.Fatal(in.Explain(err))
//	}
package builtins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"sync"

	"go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/family"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
	"ersatz/builtins/progress"
)

// Options configure an interpreter. The zero value is a silent one on the CPU.
type Options struct {
	Stdout, Stderr io.Writer
	Args           []string // the script's own flags, for param
	Out            string   // the folder for outputs with relative paths
	Device         string   // the default for device=
	GPU            func() (dnn.Device, error)
	Library        fs.FS          // the scripts whose names start with LibraryPrefix
	Modules        []Module       // beside the standard ones
	Families       model.Families // of models, likewise
	Echo           Echo
	// UpdateBaselines makes assert.baseline store what it is given.
	UpdateBaselines bool
	Sweeps          SweepOptions
}

// Echo says which expression statements print their value. A chart that was not saved always does.
type Echo int

// The kinds of echo.
const (
	EchoNone Echo = iota
	EchoLast
	EchoAll // and sets _
)

// An Interpreter runs scripts, which share its global variables. Use it from one goroutine at a time.
type Interpreter struct {
	Options
	Scope *dialect.Scope
	// Rescued is what an interrupted training had reached, if the last Exec ended with one.
	Rescued starlark.Value

	modules  []*Module
	families model.Families
	builtins starlark.StringDict
	display  *progress.Display
	stream   *rand.Rand
	sources  map[string]string
	scopes   map[string]*dialect.Scope      // that each file ran in
	loaded   map[string]starlark.StringDict // nil while a file is loading
	params   params
	outputs  outputs
	sweeps   sweepState
	observe  func(b *builtin, args starlark.Tuple, kwargs []starlark.Tuple) // told of every call, in tests

	// lock is held by whoever runs Starlark code. Builtins release it while they compute, which is how the
	// cells of a sweep run in parallel although they share unfrozen values.
	lock sync.Mutex
}

// New returns an interpreter. It panics if two builtins have one name.
func New(o Options) *Interpreter {
	o.Stdout, o.Stderr, o.Device = cmp.Or(o.Stdout, io.Discard), cmp.Or(o.Stderr, io.Discard), cmp.Or(o.Device, "auto")
	in := &Interpreter{
		Options: o, display: progress.New(o.Stderr), stream: sample.Source(math.MaxUint64),
		sources: map[string]string{}, scopes: map[string]*dialect.Scope{}, loaded: map[string]starlark.StringDict{},
		outputs: outputs{written: map[string]bool{}},
	}
	in.families = family.Standard(o.Families...)
	in.modules = append(in.modules, standard...)
	for i := range o.Modules {
		in.modules = append(in.modules, &o.Modules[i])
	}
	in.builtins = guards()
	in.builtins["time"] = time.Module
	maps.Copy(in.builtins, constants)
	for _, m := range in.modules {
		m.install(in.builtins)
	}
	in.Scope = in.newScope()
	in.Scope.Show = in.show
	return in
}

func (in *Interpreter) newScope() *dialect.Scope { return dialect.NewScope(in.builtins) }

// A task is one thread of Starlark execution.
type task struct {
	*Interpreter
	ctx     context.Context
	thread  *starlark.Thread
	stream  *rand.Rand // for calls without a seed; nil where they are not allowed
	locked  bool
	nesting int // of builtins
	// inputs collects the digests of the files that a cell of a sweep reads. It is nil outside one.
	inputs map[string]string
}

const taskKey = "ersatz"

func taskOf(thread *starlark.Thread) *task { return thread.Local(taskKey).(*task) }

func (t *task) acquire() {
	if !t.locked {
		t.lock.Lock()
		t.locked = true
	}
}

func (t *task) release() {
	if t.locked {
		t.locked = false
		t.lock.Unlock()
	}
}

// spawn runs f as a new task that holds the lock and stops when ctx ends.
func (in *Interpreter) spawn(ctx context.Context, stream *rand.Rand, f func(t *task) error) (err error) {
	t := &task{Interpreter: in, ctx: ctx, stream: stream}
	t.thread = &starlark.Thread{Load: t.load, Print: func(_ *starlark.Thread, text string) { in.Println(text) }}
	t.thread.SetLocal(taskKey, t)
	defer context.AfterFunc(ctx, func() { t.thread.Cancel("interrupted") })()
	t.acquire()
	defer t.release()
	defer func() {
		if r := recover(); r != nil {
			err = recovered(r)
		}
	}()
	return f(t)
}

// ErrInterrupted is the error of code whose context ended.
var ErrInterrupted = errors.New("interrupted")

// run is spawn for a whole script or chunk.
func (in *Interpreter) run(ctx context.Context, f func(t *task) error) error {
	in.Rescued = nil
	in.outputs.protection = nil
	defer in.display.Watch()()
	err := in.spawn(work.With(ctx, &in.display.Board), in.stream, f)
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// Exec runs source text. The name appears in errors, and load finds files relative to it.
func (in *Interpreter) Exec(ctx context.Context, name, source string) error {
	return in.run(ctx, func(t *task) error { return t.exec(in.Scope, name, source) })
}

func (t *task) exec(scope *dialect.Scope, name, source string) error {
	t.sources[name], t.scopes[name] = dialect.Normalize(source), scope
	return scope.Exec(t.thread, name, t.sources[name])
}

// Call calls a function that a script defined.
func (in *Interpreter) Call(ctx context.Context, f starlark.Value, args ...starlark.Value) (result starlark.Value, err error) {
	err = in.run(ctx, func(t *task) error {
		result, err = starlark.Call(t.thread, f, args, nil)
		return err
	})
	return result, err
}

// Println writes a line of results.
func (in *Interpreter) Println(text string) { in.display.Print(in.Stdout, text+"\n") }

// note writes a line that is not a result.
func (in *Interpreter) note(format string, args ...any) {
	in.display.Print(in.Stderr, fmt.Sprintf(format+"\n", args...))
}

// show receives the value of each top-level expression statement.
func (in *Interpreter) show(thread *starlark.Thread, v starlark.Value, last bool) error {
	if v == starlark.None {
		return nil
	}
	if in.Echo == EchoAll {
		in.Scope.Set("_", v)
	}
	if drawn, err := taskOf(thread).showChart(v); drawn || err != nil {
		return err
	}
	if in.Echo == EchoAll || in.Echo == EchoLast && last {
		if err := dialect.CheckPrintable(v); err != nil {
			return err
		}
		in.Println(v.String())
	}
	return nil
}

// Run runs a script as a command: unknown flags are refused, if possible before it starts, and it fails
// if any cell of a sweep did.
func (in *Interpreter) Run(ctx context.Context, name, source string) error {
	if flags, complete := in.Flags(name, source); complete {
		known := make([]string, len(flags))
		for i, flag := range flags {
			known[i] = flag.Name
		}
		if err := in.checkFlags(known); err != nil {
			return err
		}
	} else {
		in.params.lateCheck = true
	}
	err := in.Exec(ctx, name, source)
	if errors.Is(err, errShardDone) {
		err = nil
	} else if err == nil && in.params.lateCheck {
		err = in.checkFlags(in.params.declared)
	}
	if err == nil {
		err = in.SweepFailures()
	}
	return err
}
