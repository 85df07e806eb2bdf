package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/peterh/liner"
	"golang.org/x/term"

	"ersatz/builtins"
	"ersatz/builtins/dialect"
	"ersatz/builtins/progress"
)

// A lineReader is where the prompt's lines come from.
type lineReader interface {
	// read returns a line, and whether it was already waiting, as pasted and piped lines are. Ctrl-C gives
	// builtins.ErrInterrupted.
	read(prompt string) (line string, waiting bool, err error)
	close()
}

// typed reports whether the input comes from a terminal.
func typed() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// newLineReader returns the line editor if there is a terminal for it to draw on.
func newLineReader(in *builtins.Interpreter, interrupts <-chan os.Signal) lineReader {
	const narrowest = 20
	if columns, _, ok := progress.Terminal(os.Stdout); ok && columns >= narrowest && typed() &&
		liner.TerminalSupported() {
		return newEditor(in)
	}
	scanner := bufio.NewScanner(os.Stdin)
	scanner.Buffer(nil, dialect.MaxSource)
	return &plainReader{scanner: scanner, interrupts: interrupts}
}

// pasteTime is the longest that a line which was already waiting takes to read. No one types so fast.
const pasteTime = 25 * time.Millisecond

// An editor is liner, with completion and a history that lasts.
type editor struct {
	*liner.State
	history *os.File // nil if it cannot be written
	asked   time.Time
}

func newEditor(in *builtins.Interpreter) *editor {
	e := &editor{State: liner.NewLiner()}
	e.SetCtrlCAborts(true)
	e.SetMultiLineMode(true)
	e.SetTabCompletionStyle(liner.TabPrints)
	e.SetWordCompleter(func(line string, at int) (string, []string, string) {
		head := string([]rune(line)[:at])
		tail := string([]rune(line)[at:])
		switch {
		case strings.TrimSpace(head) == "":
			return head, []string{"    "}, tail
		case time.Since(e.asked) < pasteTime:
			return head, []string{"\t"}, tail
		}
		head, words := complete(in, head)
		return head, words, tail
	})
	e.openHistory()
	return e
}

// openHistory reads the history, and opens it for appending, which is safe beside other prompts.
func (e *editor) openHistory() {
	path, named := os.LookupEnv("ERSATZ_HISTORY")
	if home, err := os.UserHomeDir(); !named && err == nil {
		path = filepath.Join(home, ".ersatz_history")
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return // a prompt without a history is still a prompt
	}
	const recent = 1 << 18 // bytes
	start, _ := file.Seek(-recent, io.SeekEnd)
	text, _ := io.ReadAll(io.LimitReader(file, recent))
	for i, line := range strings.Split(string(text), "\n") {
		if line != "" && (i > 0 || start == 0) {
			e.AppendHistory(line)
		}
	}
	e.history = file
}

func (e *editor) read(prompt string) (string, bool, error) {
	e.asked = time.Now()
	line, err := e.Prompt(prompt)
	waiting := time.Since(e.asked) < pasteTime
	switch {
	case errors.Is(err, liner.ErrPromptAborted):
		return "", false, builtins.ErrInterrupted
	case errors.Is(err, io.EOF):
		fmt.Println()
	case strings.TrimSpace(line) != "":
		e.AppendHistory(line)
		_, _ = e.history.WriteString(line + "\n") // fails harmlessly without a file
	}
	return line, waiting, err
}

func (e *editor) close() {
	_ = e.Close()
	_ = e.history.Close() // there is nothing more to do about either
}

// A plainReader reads a pipe, or a terminal on which the editor cannot draw.
type plainReader struct {
	scanner    *bufio.Scanner
	interrupts <-chan os.Signal
	scanned    chan bool // not nil while a read is under way
}

func (p *plainReader) read(prompt string) (string, bool, error) {
	if typed() {
		fmt.Fprint(os.Stderr, prompt)
	}
	if p.scanned == nil {
		scanned := make(chan bool, 1)
		p.scanned = scanned
		go func() { scanned <- p.scanner.Scan() }()
	}
	asked := time.Now()
	select {
	case <-p.interrupts:
		complain(os.Stderr, "")
		return "", false, builtins.ErrInterrupted
	case ok := <-p.scanned:
		if p.scanned = nil; ok {
			return p.scanner.Text(), !typed() || time.Since(asked) < pasteTime, nil
		}
	}
	if err := p.scanner.Err(); err != nil {
		return "", false, fmt.Errorf("cannot read the input: %w", err)
	}
	return "", false, io.EOF
}

func (*plainReader) close() {}
