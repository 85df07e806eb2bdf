package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"ersatz/builtins"
	"ersatz/builtins/dialect"
	"ersatz/builtins/lazy"
	"ersatz/builtins/version"
)

// A repl reads statements, runs them and prints their values.
type repl struct {
	in         *builtins.Interpreter
	lines      lineReader
	interrupts chan os.Signal
	held       *string // a line that ended a block, and starts the next statement
	count      int
	failed     bool
}

// prompt runs the REPL until its input ends. With input from a pipe, any error makes it fail.
func prompt(in *builtins.Interpreter) error {
	in.Echo, in.Scope.Lenient = builtins.EchoAll, true
	r := &repl{in: in, interrupts: make(chan os.Signal, 1)}
	signal.Notify(r.interrupts, os.Interrupt)
	r.lines = newLineReader(in, r.interrupts)
	defer r.lines.close()
	if typed() {
		complain(os.Stderr, "Ersatz "+version.Number+". Try help(), Tab, %who and %time; Ctrl-D leaves.")
	}
	r.rescue()
	for {
		text, err := r.statement()
		switch command := strings.TrimSpace(text); {
		case errors.Is(err, builtins.ErrInterrupted) && typed():
		case errors.Is(err, io.EOF) || r.leaves(command):
			if r.failed && !typed() {
				return errReported
			}
			return nil
		case err != nil:
			return err
		case command != "":
			if err := r.run(text); errors.Is(err, builtins.ErrInterrupted) && !typed() {
				return err
			}
		}
	}
}

func (r *repl) leaves(command string) bool {
	name := strings.TrimSuffix(command, "()")
	return (name == "exit" || name == "quit") && r.in.Scope.Get(name) == nil
}

// continuation matches the lines that belong to the block above them.
var continuation = lazy.Regexp(`^(\s|#|$|else\b|elif\b)`)

// oneLineIf matches a statement that an else on the next line would continue.
var oneLineIf = lazy.Regexp(`^if\b`)

// statement reads lines until they make a statement. A block ends at a line that is not indented, or at an
// empty one that was typed: in pasted or piped code an empty line means nothing.
func (r *repl) statement() (string, error) {
	var text strings.Builder
	settled := 0 // the length of the whole lines, outside any bracket, that the block has so far
	for state := dialect.Complete; ; {
		line, waiting, err := r.line(text.Len() > 0)
		if errors.Is(err, io.EOF) && text.Len() > 0 {
			return text.String(), nil
		}
		if err != nil {
			return "", err
		}
		if state == dialect.OpenBlock && strings.TrimSpace(line) == "" && !waiting {
			return text.String(), nil
		}
		if state == dialect.OpenBlock && !continuation().MatchString(line) {
			r.held = &line
			return text.String(), nil
		}
		if text.Len() == 0 && !strings.HasSuffix(strings.TrimSpace(line), ":") {
			line = strings.TrimLeft(line, " \t") // a stray indent is no error at a prompt
		}
		text.WriteString(line + "\n")
		if text.Len() > dialect.MaxSource {
			return "", fmt.Errorf("a statement may have at most %d bytes", dialect.MaxSource)
		}
		state = dialect.Classify(text.String()[settled : text.Len()-1])
		if state == dialect.OpenLine {
			continue
		}
		if settled > 0 || waiting && oneLineIf().MatchString(text.String()) {
			state = dialect.OpenBlock
		}
		settled = text.Len()
		if state == dialect.Complete {
			return text.String(), nil
		}
	}
}

func (r *repl) line(continued bool) (line string, waiting bool, err error) {
	if r.held != nil {
		line, r.held = *r.held, nil
		return line, true, nil
	}
	if continued {
		return r.lines.read("... ")
	}
	return r.lines.read(">>> ")
}

// run runs a statement or one of the prompt's own commands, and reports what went wrong.
func (r *repl) run(text string) error {
	alive, release := terminable()
	defer release()
	ctx, stop := r.interruptible(alive)
	err := r.dispatch(ctx, text)
	stop()
	if alive.Err() != nil {
		r.lines.close()
		os.Exit(exitInterrupted)
	}
	if errors.Is(err, builtins.ErrInterrupted) {
		complain(os.Stderr, "interrupted")
	} else if err != nil {
		complain(os.Stderr, r.in.Explain(err))
		r.failed = true
	}
	if err != nil {
		r.rescue()
	}
	return err
}

const promptCommands = "%who lists the variables, %time CODE times it, %run FILE runs it, and NAME? describes it"

// question matches a request for help.
var question = lazy.Regexp(`^([\w.]+)\?$|^\?\s*([\w.]+)$`)

func (r *repl) dispatch(ctx context.Context, text string) error {
	r.count++
	name := fmt.Sprintf("<input %d>", r.count)
	trimmed := strings.TrimSpace(text)
	if match := question().FindStringSubmatch(trimmed); match != nil {
		return r.in.Exec(ctx, name, "help("+match[1]+match[2]+")")
	}
	command, argument, _ := strings.Cut(trimmed, " ")
	argument = strings.TrimSpace(argument)
	switch {
	case command == "%who" || command == "%whos":
		r.in.Println(listVariables(r.in.Scope.Variables()))
		return nil
	case command == "%time":
		began := time.Now()
		err := r.in.Exec(ctx, name, argument)
		elapsed := time.Since(began)
		complain(os.Stderr,
			"took "+elapsed.Round(max(time.Microsecond,
				min(time.Millisecond, elapsed/1000).Truncate(time.Millisecond))).String())
		return err
	case command == "%run":
		path, err := findScript(strings.Trim(argument, `"'`))
		if err == nil {
			text, err = r.in.ReadScript(path)
		}
		if err != nil {
			return err
		}
		return r.in.Exec(ctx, path, text)
	case strings.HasPrefix(command, "%"):
		return fmt.Errorf("there is no command %s: %s", command, promptCommands)
	}
	return r.in.Exec(ctx, name, text)
}

// rescue puts what a stopped training or campaign had reached within reach.
func (r *repl) rescue() {
	if r.in.Rescued != nil {
		r.in.Scope.Set("_", r.in.Rescued)
		complain(os.Stderr, fmt.Sprintf("_ is the best so far: %.200s", r.in.Rescued))
		r.in.Rescued = nil
	}
}

// interruptible returns a context that Ctrl-C ends. The third Ctrl-C ends the process, and not the second,
// since the variables are lost with it.
func (r *repl) interruptible(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	done := make(chan struct{})
	go func() {
		for presses := 1; ; presses++ {
			select {
			case done <- struct{}{}:
				return
			case <-r.interrupts:
			}
			cancel()
			if presses == 2 {
				complain(os.Stderr, "stopping; one more Ctrl-C leaves Ersatz")
			} else if presses > 2 {
				r.lines.close()
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx, func() {
		<-done
		cancel()
	}
}

func listVariables(variables starlark.StringDict) string {
	delete(variables, "_")
	if len(variables) == 0 {
		return "There are no variables yet."
	}
	var lines []string
	width := 0
	for name := range variables {
		width = max(width, len(name))
	}
	for _, name := range variables.Keys() {
		lines = append(lines, fmt.Sprintf("%-*s  %s", width, name, builtins.Outline(variables[name])))
	}
	return strings.Join(lines, "\n")
}
