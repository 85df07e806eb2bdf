package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ersatz/builtins"
)

// shellScripts make each shell ask "ersatz __complete" about the words before the cursor, and offer files too.
var shellScripts = map[string]string{
	"bash": `_ersatz() {
    local IFS=$'\n'
    COMPREPLY=($(compgen -W "$(ersatz __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}")" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _ersatz ersatz`,
	"zsh": `_ersatz() {
    compadd -- ${(f)"$(ersatz __complete "${(@)words[2,CURRENT-1]}")"}
    _files
}
compdef _ersatz ersatz`,
	"fish": `complete -c ersatz -a '(ersatz __complete (commandline -opc)[2..])'`,
}

func showCompletion(args []string) error {
	script := shellScripts[strings.Join(args, " ")]
	if script == "" {
		return builtins.Usagef("write ersatz completion bash, zsh or fish")
	}
	fmt.Println(script)
	return nil
}

func commandNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(commands())), func(name string) bool { return name[0] == '_' })
}

// completeCommand prints the words that may follow the given ones.
func completeCommand(before []string) error {
	var words []string
	addFlags := func(flags *pflag.FlagSet) {
		flags.VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				words = append(words, "--"+f.Name)
			}
		})
	}
	switch {
	case len(before) == 0:
		words = append(commandNames(), "--version")
	case before[len(before)-1] == "--device":
		words = []string{"auto", "cpu", "gpu"}
	case before[0] == "completion":
		words = slices.Sorted(maps.Keys(shellScripts))
	case before[0] == "help":
		for _, e := range builtins.New(builtins.Options{}).Entries() {
			words = append(words, e.Name)
		}
	case before[0] == "test":
		flags, _ := newTestFlags()
		addFlags(flags)
	case before[0] == "show" || before[0] == "run" && len(before) == 1:
		words = scriptNames()
	case before[0] == "run":
		flags, r := newFlags("run")
		addFlags(flags)
		if name, err := findScript(before[1]); err == nil {
			in := builtins.New(r.Options)
			source, _ := in.ReadScript(name) // an unreadable script just has no flags to offer
			declared, _ := in.Flags(name, source)
			for _, flag := range declared {
				words = append(words, "--"+flag.Name)
			}
		}
	}
	fmt.Println(strings.Join(words, "\n"))
	return nil
}
