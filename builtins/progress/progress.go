// Package progress shows the tasks of a work.Board: as a bar on a terminal, and as an occasional plain line
// in a log.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"ersatz/builtins/num/work"
)

// A Display owns the line on which progress appears.
type Display struct {
	Board work.Board

	out      io.Writer
	mu       sync.Mutex
	drawn    bool
	lastLine time.Time
}

// How long a task runs before it is shown, and how often a log hears of it.
const (
	barDelay    = 500 * time.Millisecond
	logDelay    = 3 * time.Second
	logInterval = 15 * time.Second
)

// New returns a display that writes to out.
func New(out io.Writer) *Display { return &Display{out: out} }

// Terminal returns the size of the terminal behind w, and whether there is one that can be drawn on.
func Terminal(w io.Writer) (columns, rows int, ok bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	columns, rows, err := term.GetSize(int(file.Fd()))
	return columns, rows, err == nil && columns > 0
}

// Watch keeps the display current until stop is called.
func (d *Display) Watch() (stop func()) {
	done := make(chan struct{})
	const redrawInterval = 100 * time.Millisecond // looks continuous, and costs nothing
	ticker := time.NewTicker(redrawInterval)
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			select {
			case <-ticker.C:
				d.draw()
			case <-done:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		wg.Wait()
		d.Print(d.out, "")
	}
}

// Print writes text to w with the bar out of the way. It is safe for concurrent use.
func (d *Display) Print(w io.Writer, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.erase()
	_, _ = io.WriteString(w, text) // a closed pipe ends the process by its signal
}

func (d *Display) erase() {
	if d.drawn {
		_, _ = io.WriteString(d.out, "\r\x1b[K")
		d.drawn = false
	}
}

// draw shows the oldest task, which contains the others.
func (d *Display) draw() {
	d.mu.Lock()
	defer d.mu.Unlock()
	tasks := d.Board.Tasks()
	if len(tasks) == 0 || time.Since(tasks[0].Started) < barDelay {
		d.erase()
		return
	}
	task := tasks[0]
	share := task.Share()
	elapsed := time.Since(task.Started)
	status := fmt.Sprintf("%3.0f%%  %s", 100*share, elapsed.Round(time.Second))
	const longestEstimate = 1e9 // seconds, which a Duration can hold
	if left := elapsed.Seconds() * (1 - share) / share; left < longestEstimate {
		status += fmt.Sprintf(", about %s left", time.Duration(left+1)*time.Second)
	}
	columns, _, terminal := Terminal(d.out)
	if !terminal {
		if elapsed > logDelay && time.Since(d.lastLine) > logInterval {
			_, _ = fmt.Fprintf(d.out, "%s %s\n", task.Name, status)
			d.lastLine = time.Now()
		}
		return
	}
	const widestBar, statusColumns = 30, 36
	width := max(0, min(widestBar, columns-len(task.Name)-statusColumns))

	full := int(share * float64(width))
	line := []rune(task.Name + " " + strings.Repeat("█", full) + strings.Repeat("░", width-full) + " " + status)
	_, _ = fmt.Fprintf(d.out, "\r%s\x1b[K", string(line[:min(len(line), columns-1)]))
	d.drawn = true
}
