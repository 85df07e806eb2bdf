// Package builtins is the interpreter that a Go program embeds.
//
//	in := builtins.New(builtins.Options{Stdout: os.Stdout, Stderr: os.Stderr})
//	if err := in.Exec(ctx, "example.star", source); err != nil {
//		log.Fatal(in.Explain(err))
//	}
//
// What scripts see is under modules, and what a module is made of is in bind.
package builtins

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/dialect"
	"ersatz/builtins/modules/assert"
	dnnmodule "ersatz/builtins/modules/dnn"
	"ersatz/builtins/modules/language"
	"ersatz/builtins/modules/sweep"
	"ersatz/builtins/num/family"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
)

// Options configure an interpreter. The zero value is a silent one on the CPU. Only Echo may change after New.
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
	// Rescued is what a training or a campaign of runs had reached, if the last Exec ended in it.
	Rescued starlark.Value

	session *bind.Session
}

// New returns an interpreter. It panics if two builtins have one name.
func New(o Options) *Interpreter {
	o.Stdout = cmp.Or(o.Stdout, io.Discard)
	o.Stderr = cmp.Or(o.Stderr, io.Discard)
	o.Device = cmp.Or(o.Device, "auto")

	session := bind.NewSession(o.Stdout, o.Stderr, append(standardModules(), o.Modules...))
	session.Library = o.Library
	language.SetArgs(session, o.Args)
	models.SetFamilies(session, family.Standard(o.Families...))
	outputs.SetUp(session, o.Out)
	sweep.SetUp(session, o.Sweeps)
	*bind.State[dnnmodule.Devices](session) = dnnmodule.Devices{Default: o.Device, GPU: o.GPU}
	*bind.State[assert.Options](session) = assert.Options{UpdateBaselines: o.UpdateBaselines}

	in := &Interpreter{Options: o, Scope: session.Scope, session: session}
	in.Scope.Show = in.show
	return in
}

func (in *Interpreter) run(ctx context.Context, f func(thread *starlark.Thread) error) error {
	outputs.Unprotect(in.session)
	err := in.session.Run(ctx, f)
	in.Rescued = in.session.Rescued
	return err
}

// Exec runs source text. The name appears in errors, and load finds files relative to it.
func (in *Interpreter) Exec(ctx context.Context, name, source string) error {
	return in.run(ctx, func(thread *starlark.Thread) error { return in.session.Exec(thread, name, source) })
}

// Call calls a function that a script defined.
func (in *Interpreter) Call(ctx context.Context, f starlark.Value, args ...starlark.Value) (starlark.Value, error) {
	var result starlark.Value
	err := in.run(ctx, func(thread *starlark.Thread) (err error) {
		result, err = starlark.Call(thread, f, args, nil)
		return err
	})
	return result, err
}

// Run runs a script as a command: unknown flags are refused, if possible before it starts, and it fails
// if any cell of a sweep did.
func (in *Interpreter) Run(ctx context.Context, name, source string) error {
	flags, complete := in.Flags(name, source)
	if complete {
		known := make([]string, len(flags))
		for i, flag := range flags {
			known[i] = flag.Name
		}
		if err := language.CheckFlags(in.session, known); err != nil {
			return err
		}
	}
	err := in.Exec(ctx, name, source)
	if errors.Is(err, sweep.ErrShardDone) {
		err = nil
	} else if err == nil && !complete {
		err = language.CheckFlags(in.session, in.session.DeclaredFlags())
	}
	if err != nil {
		return err
	}
	return in.SweepFailures()
}

// show receives the value of each top-level expression statement.
func (in *Interpreter) show(thread *starlark.Thread, v starlark.Value, last bool) error {
	if v == starlark.None {
		return nil
	}
	if in.Echo == EchoAll {
		in.Scope.Set("_", v)
	}
	if o, ok := bind.ObjectOf(v); ok && o.Declaration().Show != nil {
		return o.Declaration().Show(bind.ContextOf(thread), in.session, o.Data())
	}
	if in.Echo == EchoAll || in.Echo == EchoLast && last {
		if err := dialect.CheckPrintable(v); err != nil {
			return err
		}
		in.Println(v.String())
	}
	return nil
}

// Explain returns an error of Exec, Call or Run as a user should see it: with its place, its source line and a hint.
func (in *Interpreter) Explain(err error) string { return in.session.Explain(err) }

// SweepFailures returns an error if any cell of a sweep has failed.
func (in *Interpreter) SweepFailures() error { return sweep.Failures(in.session) }

// Println writes a line of results.
func (in *Interpreter) Println(text string) { in.session.Println(text) }

// ReadScript returns the text of a file, or of a script in the library.
func (in *Interpreter) ReadScript(name string) (string, error) { return in.session.ReadScript(name) }

// Flags returns the flags that a script and the files that it loads declare, without running them. It
// reports whether those are all: a name may be computed.
func (in *Interpreter) Flags(name, source string) (flags []Flag, complete bool) {
	return language.Flags(in.session, name, source)
}

// Help returns the help on a name, or else the results of a search for it, and whether anything was found.
// The empty topic gives an overview.
func (in *Interpreter) Help(topic string) (text string, found bool) { return in.session.Help(topic) }

// Entries returns every builtin and method.
func (in *Interpreter) Entries() []Entry { return in.session.Entries() }

// Reference returns the documentation of every builtin as Markdown.
func (in *Interpreter) Reference() string { return in.session.Reference() }

// Parameters returns the names of a function's parameters, as far as they are known.
func (in *Interpreter) Parameters(f starlark.Value) []string { return in.session.Parameters(f) }
