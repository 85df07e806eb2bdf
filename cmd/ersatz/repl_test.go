//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A terminal is ersatz at the other end of a pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	file   *os.File
	chunks chan string
	unread string
}

func startTerminal(t *testing.T, cmd *exec.Cmd, columns uint16) *terminal {
	t.Helper()
	cmd.Env = append(os.Environ(), "TERM=xterm", "ERSATZ_HISTORY="+filepath.Join(cmd.Dir, "history"))
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: columns})
	if err != nil {
		t.Fatal(err)
	}
	term := &terminal{t: t, cmd: cmd, file: file, chunks: make(chan string, 1<<16)}
	t.Cleanup(func() {
		_ = file.Close()
		_ = cmd.Wait()
	})
	go func() {
		defer close(term.chunks)
		for buffer := make([]byte, 1<<16); ; {
			n, err := file.Read(buffer)
			term.chunks <- string(buffer[:n])
			if err != nil {
				return
			}
		}
	}()
	return term.expect(`>>> `)
}

func startPrompt(t *testing.T, dir string, args ...string) *terminal {
	t.Helper()
	return startTerminal(t, command(t, dir, args...), 100)
}

// expect reads up to the first match of a pattern.
func (term *terminal) expect(pattern string) *terminal {
	term.t.Helper()
	for re, deadline := regexp.MustCompile(pattern), time.After(30*time.Second); ; {
		if at := re.FindStringIndex(term.unread); at != nil {
			term.unread = term.unread[at[1]:]
			return term
		}
		select {
		case chunk, open := <-term.chunks:
			if term.unread += chunk; open {
				continue
			}
		case <-deadline:
		}
		term.t.Fatalf("want %q, got %q", pattern, term.unread)
	}
}

// paste sends text at once.
func (term *terminal) paste(text string) *terminal {
	term.t.Helper()
	if _, err := term.file.WriteString(strings.ReplaceAll(text, "\n", "\r")); err != nil {
		term.t.Fatal(err)
	}
	return term
}

// press sends keys after a pause, as a person does.
func (term *terminal) press(keys string) *terminal {
	term.t.Helper()
	time.Sleep(4 * pasteTime)
	return term.paste(keys)
}

// answers types a line, and waits for a line of output and the next prompt.
func (term *terminal) answers(line, want string) *terminal {
	term.t.Helper()
	return term.press(line + "\n").expect(`\n` + want + `\r\n`).expect(`>>> `)
}

func TestPromptKeepsVariables(t *testing.T) {
	t.Parallel()
	term := startPrompt(t, t.TempDir())
	term.paste("n = 1\ndef f(): return n\nn = 2\n").answers("f()", "2").answers("_ + 40", "42")
	term.paste("x = 0\nx += 1\n").answers("x", "1")
	term.answers(`"%.2f" % (1/3), "{:.3g}".format(1/3)`, `\("0.33", "0.333"\)`)
	term.press("X = zeros((500, 8))\n%who\n").expect(`\nX +array\(500, 8\), double`)
	term.answers("%time 6 * 7", `42\r\ntook [\d.]+.?s`)
	term.press("dnn.train?\n").expect("L\\+1 activated layers")
	term.press("sinn(1)\n").expect(`did you mean sin`).answers("n", "2")
	term.press("plot.line([1, 4, 9])\n").expect(`[⠁-⣿]{5}`).expect(">>> ")
	term.press("\x04")
	if term.cmd.Wait() != nil {
		t.Errorf("Ctrl-D gave %v", term.cmd.ProcessState)
	}
}

func TestPromptTakesBlocks(t *testing.T) {
	t.Parallel()
	term := startPrompt(t, t.TempDir())
	term.press("for i in [1, 2]:\n").expect(`\.\.\. `).press("\t").press("print(7 * i)\n").answers("", `7\r\n14`)
	term.press("total = (1 +\n").expect(`\.\.\. `).press("2)\n").answers("total", "3")
	term.press("def g():\n").expect(`\.\.\. `).press("\x03").expect(`\^C\r\n[^:]*>>> `).answers("total", "3")
}

const awkward = "def f(x):\n\ty = 2 * x\t# twice\n\n\tif y > 2:\n\t\treturn y\n\n# a comment\n\treturn 0\n" +
	"if f(1): r = 1\nelse: r = f(4)\ns = '''a\n\nb'''\nprint('result', r, len(s))\n"

func TestCodeGivesOneResult(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	startPrompt(t, dir).paste(awkward).expect(`\nresult 8 4\r`)
	write(t, filepath.Join(dir, "code.star"), awkward)
	piped := command(t, dir)
	piped.Stdin = strings.NewReader(awkward)
	for _, cmd := range []*exec.Cmd{piped, command(t, dir, "run", "code.star"), command(t, dir, "-c", awkward)} {
		if got := output(t, cmd); got != "result 8 4\n" {
			t.Errorf("%v printed %q", cmd.Args, got)
		}
	}
}

func TestPromptCompletes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "résumé runs.star"), "answer = 42")
	term := startPrompt(t, dir)
	term.press("len(linsp\t").press("(0, 1, nu\t").answers("7))", "7")
	term.press("len(poly.hyperb\t").answers("(8, 26))", "3023")
	term.press("A = eye(3)\n").press("A.sha\t").answers("", `\(3, 3\)`)
	term.press(`load("rés`+"\t").press(`", "answer")`+"\n").answers("answer", "42")
	term.press("sample.\t").press("\t").expect(`(?s)chebyshev +halton +next.*christoffel +latin`)
}

func TestPromptRemembers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startPrompt(t, dir).answers("111 * 3", "333").answers("222 * 2", "444")
	if err := first.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	startPrompt(t, dir).answers("\x1b[A", "444").press("\x12111").answers("", "333")
}

func TestCtrlCKeepsTheBestNetwork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "setup.star"), "X = sample.uniform(500, 2)")
	term := startPrompt(t, dir, "run", "-i", "setup.star")
	term.press("dnn.train(X, X[:, 0], epochs=1e8, tol=0)\n").expect(`training [█░]`).press("\x03").expect(`best so far`)
	term.answers("_.status, _.loss < _.history[0], len(X)", `\("interrupted", True, 500\)`)
	term.press("while print('looping') or True:\n  while True: pass\n").press("\n").expect(`\nlooping`)
	term.press("\x03").expect("interrupted").answers("len(X)", "500")
}

func TestPromptWithoutAnEditor(t *testing.T) {
	t.Parallel()
	startTerminal(t, command(t, t.TempDir()), 0).answers("6 * 7", "42")

	var results strings.Builder
	cmd := command(t, t.TempDir())
	cmd.Stdout = &results
	startTerminal(t, cmd, 80).press("6 * 7\n").expect(">>> ").press("\x04")
	if err := cmd.Wait(); err != nil || results.String() != "42\n" {
		t.Errorf("with its output piped, the prompt gave %q, %v", &results, err)
	}

	cmd = command(t, t.TempDir())
	cmd.Stdin = strings.NewReader("len('" + strings.Repeat("x", 10_000) + "')")
	if got := output(t, cmd); got != "10000\n" {
		t.Errorf("a long line gave %q", got)
	}
}
