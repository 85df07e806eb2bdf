//go:build unix

package simulator

import (
	"context"
	"os/exec"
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
