//go:build !unix

package simulator

import (
	"context"
	"os/exec"
)

// runAsGroup has no process groups to use here, so only the program itself is killed.
func runAsGroup(_ context.Context, cmd *exec.Cmd) error { return cmd.Run() }
