package simulator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Keep says which runs' folders stay. If it is "", runs have none and work where the script does.
type Keep string

// The choices.
const (
	KeepAll    Keep = "all"
	KeepFailed Keep = "failed"
	KeepNone   Keep = "none"
)

// The files in a run's folder that get what the program prints.
const (
	StdoutFile = "stdout.txt"
	StderrFile = "stderr.txt"
)

func (s Spec) hasFolders() bool { return s.Keep != "" }

func (s Spec) keepsFolder(r *Run) bool {
	return s.Keep == KeepAll || s.Keep == KeepFailed && r.Failure != ""
}

// isResult reports whether a path in a run's folder must be that run's own work.
func (s Spec) isResult(path string) bool {
	path = filepath.Clean(path)
	isRead := slices.ContainsFunc(s.Outputs, func(o Output) bool { return o.File == path })
	return s.hasFolders() && (isRead || path == StdoutFile || path == StderrFile)
}

// newName returns a name that no other has, and that sorts by time.
func newName() string {
	const letters = 8 // of 5 random bits each
	return time.Now().UTC().Format("20060102T150405-") + strings.ToLower(rand.Text()[:letters])
}

// makeFolder makes an empty folder for a run.
func (s Spec) makeFolder(id string) (string, error) {
	if s.Folder == "" {
		return os.MkdirTemp("", "ersatz-run-")
	}
	folder := filepath.Join(s.store().dir, "folders", id)
	return folder, os.MkdirAll(folder, 0o777)
}

// lay writes the deck of a point into a run's folder. Plain files are copied, since through a link a program that
// rewrites one would change it for all runs; a file system that can share their blocks does so.
func (d deck) lay(ctx context.Context, s Spec, folder, point string) error {
	for _, target := range slices.Sorted(maps.Keys(d)) {
		path := filepath.Join(folder, target)
		if err := cmp.Or(ctx.Err(), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
			return err
		}
		if err := d[target].write(s, path, point); err != nil {
			return err
		}
	}
	return nil
}

func (e entry) write(s Spec, path, point string) error {
	switch {
	case e.mode.IsDir():
		return os.MkdirAll(path, 0o777)
	case e.mode == fs.ModeSymlink:
		return os.Symlink(absolute(e.source), path)
	case e.template != nil:
		var text strings.Builder
		if err := e.template.fill(s, s.coordinates(point), func(piece string) { text.WriteString(piece) }); err != nil {
			return err
		}
		return e.create(path, strings.NewReader(text.String()))
	}
	source, err := os.Open(e.source)
	if err != nil {
		return err
	}
	defer source.Close()
	return e.create(path, source)
}

func (e entry) create(path string, contents io.Reader) error {
	const ownerWrites = 0o200
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.mode.Perm()|ownerWrites)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close())
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // without a working folder, the path itself fails where it is used
	return cmp.Or(full, path)
}

// targetOf returns where in a run's folder a path is, if it names part of the deck there or at its source.
func (d deck) targetOf(path string) (string, bool) {
	if _, found := d[filepath.Clean(path)]; found || path == "" {
		return path, found
	}
	for target := range d {
		if strings.TrimSuffix(target, filepath.Ext(target)) == path { // a job's name, although a folder has it too
			return path, true
		}
	}
	full := absolute(path)
	for _, target := range slices.Sorted(maps.Keys(d)) {
		if absolute(d[target].source) == full {
			return target, true
		}
	}
	return "", false
}

// programIn returns the program's path in a run's folder, if it is part of the deck, as a case's Allrun is.
func (s Spec) programIn(d deck) (string, bool) {
	if filepath.Base(s.Args[0]) == s.Args[0] { // PATH finds it
		return "", false
	}
	target, _ := d.targetOf(s.Args[0])
	e, found := d[filepath.Clean(target)]
	return filepath.Clean(target), found && e.mode.IsRegular()
}

// findProgram returns the file that is run, or of which each run has a copy.
func (s Spec) findProgram() (string, error) {
	d, _ := s.listDeck() // Eval reports the error
	if target, found := s.programIn(d); found {
		return exec.LookPath(absolute(d[target].source))
	}
	return exec.LookPath(s.Args[0])
}

// scriptEndings are those of files that an interpreter runs, and that look for others beside themselves.
var scriptEndings = []string{".py", ".sh", ".m", ".jl", ".r", ".pl", ".rb", ".js", ".jar", ".tcl", ".star", ".ps1"}

// relocate makes an argument that was written for the script's folder work in a run's. A script, and a file outside
// the script's folder, gets its full path. Any other file that it names joins the deck, so that runs share none.
func (d deck) relocate(s Spec, arg string) string {
	flag, path := "", arg
	if name, value, found := strings.Cut(arg, "="); found {
		flag, path = name+"=", value
	}
	if target, found := d.targetOf(path); found {
		return flag + target
	}
	if info, err := os.Stat(path); err == nil && !s.isResult(path) && !s.isOutput(path) {
		isScript := info.Mode()&0o111 != 0 || slices.Contains(scriptEndings, strings.ToLower(filepath.Ext(path)))
		if !filepath.IsAbs(path) && (!filepath.IsLocal(path) || info.Mode().IsRegular() && isScript) {
			return flag + absolute(path)
		}
	}
	for _, m := range mentions(arg) {
		info, err := os.Stat(m.path)
		if err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(m.path) {
			continue
		}
		if !d.covers(m.path) && !s.isResult(m.path) && !s.isOutput(m.path) {
			d[filepath.Clean(m.path)] = entry{source: m.path, mode: info.Mode()}
		}
	}
	return arg
}

// covers reports whether a path is in the deck, or below one of its links.
func (d deck) covers(path string) bool {
	for target, e := range d {
		if target == filepath.Clean(path) || e.mode == fs.ModeSymlink && isWithin(path, target) {
			return true
		}
	}
	return false
}

// prepare fills a run's folder, and returns the program and the arguments that work there.
func (c *Command) prepare(ctx context.Context, folder, point string, args []string) (string, []string, error) {
	d, err := c.readDeck()
	if err != nil {
		return "", nil, err
	}
	program := absolute(c.Program())
	if target, found := c.programIn(d); found {
		program = absolute(filepath.Join(folder, target))
	}
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = d.relocate(c.Spec, arg)
	}
	if err := d.lay(ctx, c.Spec, folder, point); err != nil {
		return "", nil, fmt.Errorf("cannot fill its folder: %w", err)
	}
	return program, args, nil
}
