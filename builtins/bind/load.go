package bind

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"go.starlark.net/starlark"

	"ersatz/builtins/dialect"
)

// LibraryPrefix starts the name of a script in Session.Library.
const LibraryPrefix = "ersatz:"

// ReadScript returns the text of a file, or of a script in the library.
func (in *Session) ReadScript(name string) (string, error) {
	var file fs.File
	var err error
	if inside, ok := strings.CutPrefix(name, LibraryPrefix); ok && in.Library != nil {
		file, err = in.Library.Open(inside)
	} else {
		file, err = os.Open(name)
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, dialect.MaxSource+1)) // Exec refuses the excess
	return string(text), err
}

// Beside returns the name of a file that a script refers to.
func Beside(script, name string) string {
	switch inside, embedded := strings.CutPrefix(script, LibraryPrefix); {
	case filepath.IsAbs(name) || strings.HasPrefix(name, LibraryPrefix):
		return name
	case embedded:
		return LibraryPrefix + path.Join(path.Dir(inside), name)
	}
	return filepath.Join(filepath.Dir(script), name)
}

// load runs a file, once, and returns its variables. A file that has changed since, as it may at a
// prompt, runs again.
func (t *task) load(thread *starlark.Thread, name string) (starlark.StringDict, error) {
	name = Beside(thread.CallFrame(0).Pos.Filename(), name)
	source, err := t.ReadScript(name)
	if err != nil {
		return nil, err
	}
	switch variables, seen := t.loaded[name]; {
	case seen && variables == nil:
		return nil, errors.New("the files load each other in a circle")
	case seen && t.sources[name] == dialect.Normalize(source):
		return variables, nil
	case thread.CallStackDepth() > 100:
		return nil, fmt.Errorf("loads nest more than %d deep", 100)
	}
	t.loaded[name] = nil
	scope := t.newScope()
	if err := t.exec(scope, name, source); err != nil {
		delete(t.loaded, name)
		return nil, err
	}
	t.loaded[name] = scope.Variables()
	t.loaded[name].Freeze()
	return t.loaded[name], nil
}
