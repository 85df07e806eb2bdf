// Package browser opens reports in Chromium, which must be on the PATH. ERSATZ names the program to test.
package browser

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runScript runs a script of testdata in a folder.
func runScript(t *testing.T, folder, script string, flags ...string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", script))
	check(t, err)
	command := exec.CommandContext(t.Context(), os.Getenv("ERSATZ"), append([]string{"run", path}, flags...)...)
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("$ERSATZ run %s: %v\n%s", script, err, output)
	}
}

func launch(t *testing.T) *rod.Browser {
	path, err := exec.LookPath("chromium")
	check(t, err)
	l := launcher.New().Bin(path).Leakless(false).NoSandbox(os.Geteuid() == 0)
	l.Set("disable-gpu").Set("disable-quic").Set("no-first-run").Set("disable-background-networking")
	l.Set("disable-component-update").Set("disable-sync")
	browser := rod.New().ControlURL(l.MustLaunch()).MustConnect().NoDefaultDevice()
	t.Cleanup(func() {
		browser.MustClose()
		l.Cleanup()
	})
	return browser
}

// open returns the page of a file. When the test ends, it must have logged nothing and asked for nothing else.
func open(t *testing.T, browser *rod.Browser, path string) *rod.Page {
	const patience = time.Minute
	page, address := browser.MustPage().Timeout(patience), "file://"+path
	var lock sync.Mutex
	var events []string
	note := func(event string) {
		lock.Lock()
		defer lock.Unlock()
		events = append(events, event)
	}
	go page.EachEvent(
		func(e *proto.NetworkRequestWillBeSent) { note(e.Request.URL) },
		func(e *proto.LogEntryAdded) { note(e.Entry.Text) },
		func(e *proto.RuntimeConsoleAPICalled) { note("console." + string(e.Type)) },
		func(e *proto.RuntimeExceptionThrown) { note(e.ExceptionDetails.Exception.Description) },
	)()
	t.Cleanup(func() {
		lock.Lock()
		defer lock.Unlock()
		if !slices.Equal(events, []string{address}) {
			t.Errorf("the requests and messages are %q, want only the page", events)
		}
	})
	return page.MustSetViewport(1280, 900, 1, false).MustNavigate(address).MustWaitLoad()
}

// evaluate sets result to that of a function in JavaScript, once the curves are drawn.
func evaluate(t *testing.T, page *rod.Page, function string, result any) {
	t.Helper()
	page.MustWait(`() => document.getElementById("profiler").getAttribute("aria-busy") === "false"`)
	check(t, json.Unmarshal([]byte(page.MustEval(function).JSON("", "")), result))
}
