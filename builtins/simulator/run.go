package simulator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

var errNoNumbers = errors.New("the last line of its output should be its results")

// A tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	const most = 1 << 20
	t.data = append(t.data, p...)
	if len(t.data) > 2*most {
		t.data = append(t.data[:0], t.data[len(t.data)-most:]...)
	}
	return len(p), nil
}

func (t *tail) lastLine() string {
	text := bytes.TrimSpace(t.data)
	return strings.TrimSpace(string(text[bytes.LastIndexByte(text, '\n')+1:]))
}

// grace is how long a program has to end when told to, and its children to let go of its output.
const grace = time.Second

// run runs the program at one point, which it also gets on its standard input.
func (s Spec) run(ctx context.Context, point string) ([]float64, error) {
	args, err := s.arguments(point)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	var out, complaints tail
	cmd := exec.CommandContext(limited, s.Args[0], args...)
	cmd.Stdin = strings.NewReader(point + "\n")
	cmd.Stdout = &out
	cmd.Stderr = &complaints
	cmd.WaitDelay = grace
	err = runAsGroup(limited, cmd)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay) && limited.Err() == nil:
		return parseValues(out.lastLine())
	case ctx.Err() != nil:
		return nil, errors.New("it was interrupted")
	case limited.Err() != nil:
		return nil, fmt.Errorf("it passed its time limit of %v", s.Timeout)
	}
	return nil, fmt.Errorf("%w %.300q", err, complaints.lastLine())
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
