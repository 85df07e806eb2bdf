package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"ersatz/builtins"
	"ersatz/builtins/dialect"
	"ersatz/builtins/simulator"
	"ersatz/gpu"
	"ersatz/scripts"
)

// A runner holds the flags that every way of running code has.
type runner struct {
	builtins.Options
	threads           int
	interactive, help bool
	reuse, recompute  bool
	shard             string
}

func newFlags(name string) (*pflag.FlagSet, *runner) {
	r := &runner{Options: builtins.Options{
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
		Library: scripts.Files,
		GPU:     sync.OnceValues(gpu.Open),
	}}
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.IntVar(&r.threads, "threads", 0, "use this `many` threads (default: all cores)")
	flags.StringVar(&r.Device, "device", "auto", "where networks train: auto, cpu or `gpu`")
	flags.StringVar(&r.Out, "out", "", "write the script's files under this `folder`")
	flags.BoolVarP(&r.help, "help", "h", false, "show this help")
	if name != "test" {
		flags.BoolVarP(&r.interactive, "interactive", "i", false, "go on to the prompt afterwards")
		flags.BoolVar(&r.reuse, "reuse", false, "take a sweep's stored results although the script has changed")
		flags.BoolVar(&r.recompute, "recompute", false, "compute them anew, beside the old ones")
	}
	if name == "run" {
		flags.IntVar(&r.Sweeps.Slurm, "slurm", 0,
			"send sweeps and simulator runs to Slurm, as arrays of at most this `many` tasks")
		flags.StringArrayVar(&r.Sweeps.Sbatch, "sbatch", nil,
			"pass this `option` to sbatch, as in --sbatch=--time=60; so does all after --")
		flags.StringVar(&r.shard, "shard", "", "compute only shard `i/n` of a sweep")
		flags.IntVar(&r.Sweeps.SlurmSweep, "slurm-sweep", 0, "")
		_ = flags.MarkHidden("slurm-sweep") // it exists
	}
	return flags, r
}

// parseKnown parses the flags of the set, wherever they stand, and returns the other arguments in order.
// Those belong to the script, which alone knows whether they take values.
func parseKnown(flags *pflag.FlagSet, args []string) (rest []string, err error) {
	var known []string
	for i := 0; i < len(args); i++ {
		name, _, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		var flag *pflag.Flag
		if strings.HasPrefix(args[i], "--") {
			flag = flags.Lookup(name)
		} else if strings.HasPrefix(args[i], "-") && len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		}
		if flag == nil {
			rest = append(rest, args[i])
			continue
		}
		known = append(known, args[i])
		if !joined && flag.NoOptDefVal == "" && i+1 < len(args) {
			i++
			known = append(known, args[i])
		}
	}
	if err := flags.Parse(known); err != nil {
		return nil, builtins.Usagef("%w", err)
	}
	return rest, nil
}

// apply checks the flags, and puts them into effect.
func (r *runner) apply() error {
	const mostThreads, mostTasks = 4096, 1_000_000
	s := &r.Sweeps
	if r.shard != "" {
		// i may count from 0 or from 1, as schedulers differ: n is the same shard as 0.
		if _, err := fmt.Sscanf(r.shard+"\n", "%d/%d\n", &s.Shard,
			&s.Shards); err != nil || s.Shards < 1 || s.Shards > mostTasks || s.Shard < 0 || s.Shard > s.Shards {
			return builtins.Usagef("--shard is i/n, with i from 1 to n or from 0 to n-1, got %q", r.shard)
		}
		s.Shard %= s.Shards
	}
	switch {
	case r.threads < 0 || r.threads > mostThreads:
		return builtins.Usagef("--threads must be from 1 to %d, got %d", mostThreads, r.threads)
	case !slices.Contains([]string{"auto", "cpu", "gpu"}, r.Device):
		return builtins.Usagef("--device must be auto, cpu or gpu, got %q", r.Device)
	case r.reuse && r.recompute:
		return builtins.Usagef("give --reuse or --recompute, not both")
	case s.Slurm < 0 || s.Slurm > mostTasks:
		return builtins.Usagef("--slurm must be from 1 to %d, got %d", mostTasks, s.Slurm)
	case s.Slurm == 0 && len(s.Sbatch) > 0:
		return builtins.Usagef("options for sbatch need --slurm")
	case r.reuse:
		s.Changed = "reuse"
	case r.recompute:
		s.Changed = "recompute"
	}
	runtime.GOMAXPROCS(r.threads) // 0 changes nothing
	return nil
}

// run runs a script, unless it has no name, and then the prompt if that was asked for.
func (r *runner) run(name, source string) error {
	if err := r.apply(); err != nil {
		return err
	}
	in := builtins.New(r.Options)
	var err error
	if name != "" {
		ctx, stop := interruptible()
		err = in.Run(ctx, name, source)
		stop()
	}
	if _, isUsage := errors.AsType[builtins.UsageError](err); isUsage {
		return err
	}
	if err != nil && !errors.Is(err, builtins.ErrInterrupted) {
		complain(os.Stderr, in.Explain(err))
		err = errReported
	}
	if r.interactive {
		return prompt(in)
	}
	return err
}

func runScript(args []string) error {
	flags, r := newFlags("run")
	var forSbatch []string
	if at := slices.Index(args, "--"); at >= 0 {
		args, forSbatch = args[:at], args[at+1:]
	}
	rest, err := parseKnown(flags, args)
	if err != nil {
		return err
	}
	if len(rest) == 0 {
		fmt.Print("Built-in scripts, for ersatz run NAME:\n\n", listScripts(), "\nFlags of the runner:\n",
			flags.FlagUsages())
		return nil
	}
	name, err := findScript(rest[0])
	if err != nil {
		return err
	}
	r.Args = rest[1:]
	r.Sweeps.Sbatch = append(r.Sweeps.Sbatch, forSbatch...)
	source, err := builtins.New(r.Options).ReadScript(name)
	if err != nil {
		return err
	}
	if r.help {
		fmt.Print(scriptHelp(r, rest[0], name, source), "\nFlags of the runner:\n", flags.FlagUsages())
		return nil
	}
	if r.Sweeps.Slurm > 0 {
		r.Sweeps.Command, err = taskCommand(flags, rest)
		if err != nil {
			return err
		}
		r.Sweeps.RunsCommand = []string{r.Sweeps.Command[0], runsCommand}
	}
	return r.run(name, source)
}

// runsCommand is the subcommand of a Slurm task that runs a simulator.
const runsCommand = "__runs"

// runOrder runs a shard of the points in a file.
func runOrder(args []string) error {
	flags, r := newFlags("run")
	rest, err := parseKnown(flags, args)
	if err := cmp.Or(err, r.apply()); err != nil {
		return err
	}
	if len(rest) != 1 || r.Sweeps.Shards == 0 {
		return builtins.Usagef("%s takes a file and --shard", runsCommand)
	}
	ctx, stop := interruptible()
	defer stop()
	return simulator.RunTask(ctx, rest[0], r.Sweeps.Shard, r.Sweeps.Shards)
}

// taskCommand returns the command line that a Slurm task runs: this one, less what is for Slurm itself.
func taskCommand(flags *pflag.FlagSet, rest []string) ([]string, error) {
	self, err := os.Executable()
	command := append([]string{self, "run"}, rest...)
	flags.Visit(func(f *pflag.Flag) {
		if !slices.Contains([]string{"slurm", "sbatch", "interactive", "shard"}, f.Name) {
			command = append(command, "--"+f.Name+"="+f.Value.String())
		}
	})
	return command, err
}

// findScript returns the name of a file, or else of a built-in script.
func findScript(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		return name, nil
	}
	builtIn := scriptNames()
	short := strings.TrimSuffix(strings.TrimPrefix(name, builtins.LibraryPrefix), ".star")
	if slices.Contains(builtIn, short) {
		return builtins.LibraryPrefix + short + ".star", nil
	}
	if _, err := os.Stat(name + ".star"); err == nil {
		return name + ".star", nil
	}
	return "", builtins.Usagef("there is no file or built-in script %q%s; ersatz run lists the built-in ones", name,
		dialect.Suggest(name, builtIn))
}

func scriptNames() []string {
	var names []string
	for _, pattern := range []string{"*.star", "*/*.star"} {
		paths, _ := fs.Glob(scripts.Files, pattern) // the patterns are well formed
		for _, path := range paths {
			names = append(names, strings.TrimSuffix(path, ".star"))
		}
	}
	return names
}

// openingComment returns the comment that a script starts with.
func openingComment(source string) string {
	var b strings.Builder
	for line := range strings.Lines(dialect.Normalize(source)) {
		text, ok := strings.CutPrefix(line, "#")
		if !ok {
			break
		}
		if !strings.HasPrefix(text, "!") {
			b.WriteString(strings.TrimPrefix(text, " "))
		}
	}
	return b.String()
}

func listScripts() string {
	var b strings.Builder
	for _, name := range scriptNames() {
		source, _ := scripts.Files.ReadFile(name + ".star") // it was just listed
		line, _, _ := strings.Cut(openingComment(string(source)), "\n")
		fmt.Fprintf(&b, "  %-26s %s\n", name, line)
	}
	return b.String()
}

func scriptHelp(r *runner, typed, name, source string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage: ersatz run %s [flags]\n\n%s", typed, openingComment(source))
	flags, _ := builtins.New(r.Options).Flags(name, source)
	if len(flags) > 0 {
		b.WriteString("\nFlags of the script:\n")
	}
	for _, flag := range flags {
		if flag.Default != "" && flag.Default != "None" && flag.Default != "False" && flag.Default != `""` {
			flag.Help += " (default " + flag.Default + ")"
		}
		fmt.Fprintf(&b, "      --%-16s %s\n", flag.Name, strings.TrimSpace(flag.Help))
	}
	return b.String()
}

func showScript(args []string) error {
	if len(args) != 1 {
		return builtins.Usagef("write ersatz show NAME, with one of these:\n%s", listScripts())
	}
	name, err := findScript(builtins.LibraryPrefix + args[0])
	if err != nil {
		return builtins.Usagef("there is no built-in script %q%s", args[0], dialect.Suggest(args[0], scriptNames()))
	}
	source, err := scripts.Files.ReadFile(strings.TrimPrefix(name, builtins.LibraryPrefix))
	fmt.Print(string(source))
	return err
}
