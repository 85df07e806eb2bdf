// Package bind has all that a module needs to show Go to scripts: Def, Call, Type, conversions and help.
// Its subpackages have what several modules share.
package bind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"reflect"
	"sync"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/work"
	"ersatz/builtins/progress"
)

// A Session is what the builtins of one interpreter share.
type Session struct {
	Stdout, Stderr io.Writer
	Library        fs.FS          // the scripts whose names start with LibraryPrefix
	Scope          *dialect.Scope // of the main script
	// Rescued is what a long builtin had reached, if the last Run ended in it.
	Rescued starlark.Value
	// Observe, unless nil, is told of every call of a builtin.
	Observe func(b *Builtin, args starlark.Tuple, kwargs []starlark.Tuple)

	modules         []*Module
	types           map[reflect.Type]*Type
	states          sync.Map // by reflect.Type
	builtins        starlark.StringDict
	display         *progress.Display
	stream          *rand.Rand
	sources         map[string]string
	scopes          map[string]*dialect.Scope      // that each file ran in
	loaded          map[string]starlark.StringDict // nil while a file is loading
	flags, switches []string                       // that the script has declared, and those of them that need no value

	// lock is held by whoever runs Starlark code. Builtins release it while they compute, which is how the
	// cells of a sweep run in parallel although they share unfrozen values.
	lock sync.Mutex
}

// NewSession returns a session with the given modules. It panics if two builtins have one name.
func NewSession(stdout, stderr io.Writer, modules []Module) *Session {
	in := &Session{
		Stdout:   stdout,
		Stderr:   stderr,
		types:    map[reflect.Type]*Type{},
		builtins: starlark.StringDict{},
		display:  progress.New(stderr),
		stream:   sample.Source(math.MaxUint64),
		sources:  map[string]string{},
		scopes:   map[string]*dialect.Scope{},
		loaded:   map[string]starlark.StringDict{},
	}
	for i := range modules {
		m := &modules[i]
		in.modules = append(in.modules, m)
		m.install(in.builtins)
		for _, t := range m.Types {
			in.types[t.goType] = t
		}
	}
	in.Scope = in.newScope()
	return in
}

// State returns the session's one value of type T, which starts as zero. A module keeps its options and its memory
// there, under a type of its own. The session's lock guards what is in it.
func State[T any](in *Session) *T {
	key := reflect.TypeFor[T]()
	state, ok := in.states.Load(key)
	if !ok {
		state, _ = in.states.LoadOrStore(key, new(T))
	}
	return state.(*T)
}

// Builtin returns the global builtin, module or constant of a name, or nil.
func (in *Session) Builtin(name string) starlark.Value { return in.builtins[name] }

// File returns the scope that a file ran in, and its text.
func (in *Session) File(name string) (*dialect.Scope, string) {
	return in.scopes[name], in.sources[name]
}

// WithLock runs f with the lock, for a goroutine that runs no script.
func (in *Session) WithLock(f func()) {
	in.lock.Lock()
	defer in.lock.Unlock()
	f()
}

// A task is one thread of Starlark execution.
type task struct {
	*Session
	ctx     context.Context
	thread  *starlark.Thread
	stream  *rand.Rand // for calls without a seed; nil where they are not allowed
	locked  bool
	nesting int // of builtins
}

func (in *Session) newScope() *dialect.Scope { return dialect.NewScope(in.builtins) }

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

// ErrInterrupted is the error of code whose context ended.
var ErrInterrupted = errors.New("interrupted")

func (t *task) exec(scope *dialect.Scope, name, source string) error {
	t.sources[name] = dialect.Normalize(source)
	t.scopes[name] = scope
	return scope.Exec(t.thread, name, t.sources[name])
}

// Println writes a line of results.
func (in *Session) Println(text string) { in.display.Print(in.Stdout, text+"\n") }

// Note writes a line that is not a result.
func (in *Session) Note(format string, args ...any) {
	in.display.Print(in.Stderr, fmt.Sprintf(format+"\n", args...))
}

// ContextOf returns the context of the script that a thread runs.
func ContextOf(thread *starlark.Thread) context.Context { return taskOf(thread).ctx }

// spawn runs f as a new task that holds the lock and stops when ctx ends.
func (in *Session) spawn(ctx context.Context, stream *rand.Rand, f func(t *task) error) (err error) {
	t := &task{Session: in, ctx: ctx, stream: stream}
	t.thread = &starlark.Thread{Load: t.load, Print: func(_ *starlark.Thread, text string) { in.Println(text) }}
	t.thread.SetLocal(taskKey, t)
	defer context.AfterFunc(ctx, func() { t.thread.Cancel("interrupted") })()
	t.acquire()
	defer t.release()
	defer Catch(&err)
	return f(t)
}

// Run runs f on a new thread, as a whole script or an entry at the prompt, and shows its progress.
func (in *Session) Run(ctx context.Context, f func(thread *starlark.Thread) error) error {
	in.Rescued = nil
	defer in.display.Watch()()
	err := in.spawn(work.With(ctx, &in.display.Board), in.stream, func(t *task) error { return f(t.thread) })
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// Exec runs source text in the main scope, on a thread that Run gave.
func (in *Session) Exec(thread *starlark.Thread, name, source string) error {
	return taskOf(thread).exec(in.Scope, name, source)
}
