//go:build unix

package simulator

import (
	"context"
	"os/exec"
	"slices"
	"syscall"
)

// runAsGroup runs a command so that, if ctx ends, it takes the processes that it started with it. They are asked
// first, which lets a launcher such as mpirun stop its workers, and killed once the program itself has gone.
func runAsGroup(ctx context.Context, cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err := cmd.Run()
	if ctx.Err() != nil && cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // none may be left
	}
	return err
}

// wasKilled reports whether a program, or the one that a shell script ran last, was told to stop. A crash is not that.
func wasKilled(exit *exec.ExitError) bool {
	const shellOffset = 128 // a shell's status is this plus the signal
	signal := syscall.Signal(exit.ExitCode() - shellOffset)
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		signal = status.Signal()
	}
	return slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, signal)
}
