//go:build !unix

package simulator

import (
	"context"
	"os/exec"
)

// runAsGroup has no process groups to use here, so only the program itself is killed.
func runAsGroup(_ context.Context, cmd *exec.Cmd) error { return cmd.Run() }

// wasKilled has no signals to go by here.
func wasKilled(*exec.ExitError) bool { return false }
