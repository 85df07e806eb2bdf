//go:build unix

package simulator

import (
	"os/exec"
	"syscall"
)

// killChildrenToo makes a cancelled command take the processes that it started with it.
func killChildrenToo(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
