// Command ersatz is a workbench for approximating functions from samples: a Starlark prompt and script runner.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ersatz/builtins"
	"ersatz/builtins/dialect"
	"ersatz/builtins/version"
)

const usage = `Usage:
  ersatz                               the prompt
  ersatz run SCRIPT [--name value ...] runs a .star file, or a built-in script by name
  ersatz run                           lists the built-in scripts
  ersatz show NAME                     prints one, to copy and edit
  ersatz -c CODE                       runs a line of code
  ersatz test [PATH ...]               runs the test_* functions in *_test.star files
  ersatz help [NAME or WORDS]          describes a builtin, or searches
  ersatz devices                       shows the processors that Ersatz can use
  ersatz completion bash|zsh|fish      prints a completion script for the shell
  ersatz --version

run and test list their flags with --help.`

// Exit statuses.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported is a failure whose explanation has been printed.
var errReported = errors.New("failed")

// commands are the subcommands. Each gets the arguments after its name.
func commands() map[string]func(args []string) error {
	return map[string]func([]string) error{
		"run": runScript, "show": showScript, "test": runTests, "help": showHelp, "devices": showDevices,
		"completion": showCompletion, "__complete": completeCommand, runsCommand: runOrder,
	}
}

func main() {
	paceCollector()
	os.Exit(report(dispatch(os.Args[1:])))
}

func dispatch(args []string) error {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		if command := commands()[args[0]]; command != nil {
			return command(args[1:])
		}
		if _, err := findScript(args[0]); err == nil {
			return builtins.Usagef("to run a script, write: ersatz run %s", args[0])
		}
		return builtins.Usagef("there is no command %q%s\n%s", args[0], dialect.Suggest(args[0], commandNames()), usage)
	}
	flags, r := newFlags("ersatz")
	code := flags.StringP("code", "c", "", "run this `code`")
	showVersion := flags.Bool("version", false, "print the version")
	rest, err := parseKnown(flags, args)
	switch {
	case err != nil:
		return err
	case *showVersion:
		fmt.Println("ersatz", version.String())
		return nil
	case r.help:
		fmt.Println(usage)
		return nil
	case flags.Changed("code"):
		r.Args, r.Echo = rest, builtins.EchoLast
		return r.run("-c", *code)
	case len(rest) > 0:
		// Flags of the runner may stand before the command.
		if command := commands()[rest[0]]; command != nil && len(rest) < len(args) {
			at := slices.Index(args, rest[0])
			return command(slices.Delete(args, at, at+1))
		}
		return builtins.Usagef("unexpected argument %q\n%s", rest[0], usage)
	}
	r.interactive = true
	return r.run("", "")
}

// report prints an error, and returns the exit status for it.
func report(err error) int {
	switch usageError, isUsage := errors.AsType[builtins.UsageError](err); {
	case err == nil || errors.Is(err, pflag.ErrHelp):
		return 0
	case errors.Is(err, builtins.ErrInterrupted):
		complain(os.Stderr, "interrupted")
		return exitInterrupted
	case isUsage:
		complain(os.Stderr, "ersatz: "+usageError.Error())
		return exitUsage
	case !errors.Is(err, errReported):
		complain(os.Stderr, "ersatz: "+err.Error())
	}
	return exitFailure
}

func complain(w io.Writer, text string) { _, _ = fmt.Fprintln(w, text) }
