package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.starlark.net/starlark"

	"ersatz/builtins"
)

// A tester runs scripted tests.
type tester struct {
	*runner
	filter, junit string
	verbose       bool
	pattern       *regexp.Regexp
	outcomes      []outcome
}

// An outcome is how one test went.
type outcome struct {
	file, name      string
	failure, output string
	seconds         float64
}

func newTestFlags() (*pflag.FlagSet, *tester) {
	flags, r := newFlags("test")
	t := &tester{runner: r}
	flags.StringVarP(&t.filter, "filter", "k", "", "run only the tests whose names match this regular `expression`")
	flags.BoolVarP(&t.verbose, "verbose", "v", false, "list every test, with what it prints")
	flags.BoolVar(&r.UpdateBaselines, "update", false, "store the values of assert.baseline that are missing or differ")
	flags.StringVar(&t.junit, "junit", "", "write a JUnit XML report to this `file`")
	return flags, t
}

func runTests(args []string) error {
	flags, t := newTestFlags()
	err := flags.Parse(args)
	if err == nil {
		t.pattern, err = regexp.Compile(t.filter)
	}
	if err != nil {
		return builtins.Usagef("%w", err)
	}
	if t.help {
		fmt.Print("Usage: ersatz test [PATH ...] [flags]\n\n"+
			"Runs the test_* functions in *_test.star files, each in a fresh interpreter.\n\n", flags.FlagUsages())
		return nil
	}
	if err := t.apply(); err != nil {
		return err
	}
	paths, err := findTests(flags.Args())
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	for _, path := range paths {
		t.runFile(ctx, path)
		if ctx.Err() != nil {
			return builtins.ErrInterrupted
		}
	}
	return t.conclude()
}

// findTests returns the files that are named, and the *_test.star files under the folders that are.
func findTests(roots []string) (paths []string, err error) {
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
				return filepath.SkipDir
			case !entry.IsDir() && (path == root || strings.HasSuffix(path, "_test.star")) &&
				!slices.Contains(paths, path):
				paths = append(paths, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// runFile runs a file's tests. The file runs again for each, so that none sees what another did.
func (t *tester) runFile(ctx context.Context, path string) {
	var names []string
	listed := false
	for first := true; first || len(names) > 0 && ctx.Err() == nil; first = false {
		var output strings.Builder
		options := t.Options
		began := time.Now()
		options.Stdout, options.Stderr = &output, &output
		in := builtins.New(options)
		name := "(top level)"
		source, err := in.ReadScript(path)
		if err == nil {
			err = in.Exec(ctx, path, source)
		}
		if err == nil && !listed {
			names = t.testsIn(in, path)
			listed = true
			if len(names) == 0 {
				return
			}
		}
		if listed {
			name, names = names[0], names[1:]
		}
		if err == nil {
			_, err = in.Call(ctx, in.Scope.Get(name))
		}
		o := outcome{file: path, name: name, output: output.String(), seconds: time.Since(began).Seconds()}
		err = cmp.Or(err, in.SweepFailures())
		if err != nil {
			o.failure = in.Explain(err)
		}
		if ctx.Err() == nil {
			t.record(o)
		}
	}
}

// testsIn returns the names of the tests that a file defines and the filter takes, in the file's order.
func (t *tester) testsIn(in *builtins.Interpreter, path string) []string {
	variables := in.Scope.Variables()
	names := slices.DeleteFunc(variables.Keys(), func(name string) bool {
		f, ok := variables[name].(*starlark.Function)
		return !ok || !strings.HasPrefix(name, "test_") || f.Position().Filename() != path ||
			!t.pattern.MatchString(name)
	})
	line := func(name string) int32 { return variables[name].(*starlark.Function).Position().Line }
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(line(a), line(b)) })
	return names
}

func (t *tester) record(o outcome) {
	t.outcomes = append(t.outcomes, o)
	if o.failure == "" && !t.verbose && (!t.UpdateBaselines || o.output == "") {
		return
	}
	verdict := "ok"
	if o.failure != "" {
		verdict = "FAIL"
	}
	fmt.Printf("%-4s %s %s (%.2fs)\n", verdict, o.file, o.name, o.seconds)
	for line := range strings.Lines(o.output + o.failure) {
		fmt.Println("    " + strings.TrimSuffix(line, "\n"))
	}
}

func (t *tester) conclude() error {
	if t.junit != "" {
		if err := writeJUnit(t.junit, t.outcomes); err != nil {
			return err
		}
	}
	if len(t.outcomes) == 0 {
		return errors.New("found no tests: they are functions named test_* in files named *_test.star")
	}
	failed := len(slices.DeleteFunc(slices.Clone(t.outcomes), func(o outcome) bool { return o.failure == "" }))
	fmt.Printf("%d passed, %d failed\n", len(t.outcomes)-failed, failed)
	if failed > 0 {
		return errReported
	}
	return nil
}
