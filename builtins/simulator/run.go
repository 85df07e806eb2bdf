package simulator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

// arguments puts the coordinates in place of {0}, {1}, ... or their names, or if there are none, at the end.
func (c *Command) arguments(coordinates []string) (args []string, err error) {
	if c.Names != nil && len(c.Names) != len(coordinates) {
		return nil, fmt.Errorf("there are %d names but the points have %d columns", len(c.Names), len(coordinates))
	}
	placed := false
	for _, arg := range c.Args[1:] {
		args = append(args, placeholder.ReplaceAllStringFunc(arg, func(mark string) string {
			name := mark[1 : len(mark)-1]
			j, notNumber := strconv.Atoi(name)
			if notNumber != nil {
				if j = slices.Index(c.Names, name); j < 0 {
					return mark
				}
			}
			if placed = true; j >= len(coordinates) {
				err = fmt.Errorf("the command has %s, but the points' columns are numbered 0 to %d", mark, len(coordinates)-1)
				return mark
			}
			return coordinates[j]
		}))
	}
	if !placed {
		args = append(args, coordinates...)
	}
	return args, err
}

// A tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	const most = 1 << 20
	if t.data = append(t.data, p...); len(t.data) > 2*most {
		t.data = append(t.data[:0], t.data[len(t.data)-most:]...)
	}
	return len(p), nil
}

func (t *tail) lastLine() string {
	text := bytes.TrimSpace(t.data)
	return strings.TrimSpace(string(text[bytes.LastIndexByte(text, '\n')+1:]))
}

// run runs the program at one point, which it also gets on its standard input.
func (c *Command) run(ctx context.Context, point string) (values []float64, err error) {
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	args, _ := c.arguments(strings.Fields(point)) // Eval has checked them
	cmd := exec.CommandContext(limited, c.Args[0], args...)
	var out, complaints tail
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(point+"\n"), &out, &complaints, time.Second
	killChildrenToo(cmd)
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("it passed its time limit of %v", c.Timeout)
	default:
		return nil, fmt.Errorf("%w %.300q", err, complaints.lastLine())
	}
	line := out.lastLine()
	for _, word := range strings.Fields(strings.NewReplacer(", ", " ", ";", " ", "D", "e").Replace(line)) {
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
