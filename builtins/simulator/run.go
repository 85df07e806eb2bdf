package simulator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ersatz/builtins/store/records"
)

var errNoNumbers = errors.New("the last line of its output should be its results")

// longestTail is how much of the end of a stream is searched for its last line, in bytes.
const longestTail = 1 << 20

// A stream takes what a program prints: all of it in a file, or without one, its end.
type stream struct {
	file *os.File
	tail []byte
}

func openStream(folder, name string) (*stream, error) {
	if folder == "" {
		return &stream{}, nil
	}
	file, err := os.Create(filepath.Join(folder, name))
	return &stream{file: file}, err
}

func (s *stream) writer() io.Writer {
	if s.file != nil {
		return s.file
	}
	return s
}

func (s *stream) Write(p []byte) (int, error) {
	s.tail = append(s.tail, p...)
	if len(s.tail) > 2*longestTail {
		s.tail = append(s.tail[:0], s.tail[len(s.tail)-longestTail:]...)
	}
	return len(p), nil
}

func (s *stream) Close() { _ = s.file.Close() } // only the program has written to it, if there is one

func (s *stream) lastLine() string {
	if info, err := s.file.Stat(); err == nil {
		end := io.NewSectionReader(s.file, max(0, info.Size()-longestTail), longestTail)
		s.tail, _ = io.ReadAll(end) // what cannot be read counts as not printed
	}
	text := bytes.TrimSpace(s.tail)
	return strings.TrimSpace(string(text[bytes.LastIndexByte(text, '\n')+1:]))
}

// grace is how long a program has to end when told to, and its children to let go of its output.
const grace = time.Second

// signalLag is how much later than the program a Slurm task may hear that both are to stop. A program that stops
// in good order must not be taken to have finished.
const signalLag = 250 * time.Millisecond

// run runs the program at a run's point, which it also gets on its standard input, and fills in the values. It returns
// the run's folder, if it has one.
func (c *Command) run(ctx context.Context, r *Run) (folder string, err error) {
	program := c.Args[0]
	args, err := c.arguments(r.Point)
	if err == nil && c.hasFolders() {
		folder, err = c.makeFolder(r.ID)
	}
	if err == nil && c.hasFolders() {
		program, args, err = c.prepare(ctx, folder, r.Point, args)
	}
	if err != nil {
		return folder, failure{err, CauseSetup}
	}
	began := time.Now()
	printed, complaint, err := c.execute(ctx, folder, r.Point, program, args)
	r.Origin = records.Took(time.Since(began))
	if c.order != "" {
		time.Sleep(signalLag)
		if ctx.Err() != nil {
			err = errInterrupted
		}
	}
	if err != nil {
		return folder, err
	}
	r.Values, r.Spans, err = c.results(context.WithoutCancel(ctx), folder, printed)
	if err != nil && (setupTrouble().MatchString(complaint) || setupTrouble().MatchString(printed)) {
		err = failure{fmt.Errorf("%w, after %.300q", err, cmp.Or(complaint, printed)), CauseSetup}
	}
	return folder, err
}

// execute runs a program to its end, and returns the last lines of its standard output and error.
func (s Spec) execute(ctx context.Context, folder, point, program string, args []string) (string, string, error) {
	limited, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	out, err := openStream(folder, StdoutFile)
	if err != nil {
		return "", "", failure{err, CauseSetup}
	}
	defer out.Close()
	complaints, err := openStream(folder, StderrFile)
	if err != nil {
		return "", "", failure{err, CauseSetup}
	}
	defer complaints.Close()
	launch := func() error {
		cmd := exec.CommandContext(limited, program, args...)
		cmd.Dir = folder
		cmd.Stdin = strings.NewReader(strings.Join(s.coordinates(point), " ") + "\n")
		cmd.Stdout = out.writer()
		cmd.Stderr = complaints.writer()
		cmd.WaitDelay = grace
		return runAsGroup(limited, cmd)
	}
	// A program that was just copied is busy while another run, between fork and exec, holds the copy open.
	const pause = 10 * time.Millisecond
	err = launch()
	for began := time.Now(); errors.Is(err, syscall.ETXTBSY) && time.Since(began) < grace; err = launch() {
		time.Sleep(pause)
	}
	printed, complaint := out.lastLine(), complaints.lastLine()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay) && limited.Err() == nil:
		err = nil
	case ctx.Err() != nil:
		err = errInterrupted
	case limited.Err() != nil:
		err = failure{fmt.Errorf("it passed its time limit of %v", s.Timeout), CauseTimeout}
	default:
		err = exitFailure(err, complaint, printed)
	}
	return printed, complaint, err
}

// separators turns commas and semicolons into blanks, and Fortran's exponents into Go's.
var separators = strings.NewReplacer(", ", " ", ";", " ", "D", "e")

func parseValues(line string) (values []float64, err error) {
	for word := range strings.FieldsSeq(separators.Replace(line)) {
		for number := range strings.SplitSeq(word, ",") {
			y, err := strconv.ParseFloat(number, 64)
			if err != nil || math.IsNaN(0*y) {
				return nil, fmt.Errorf("%w, as finite numbers, but is %.100q", errNoNumbers, line)
			}
			values = append(values, y)
		}
	}
	if values == nil {
		return nil, fmt.Errorf("%w, but it printed nothing", errNoNumbers)
	}
	return values, nil
}
