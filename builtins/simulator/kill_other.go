//go:build !unix

package simulator

import "os/exec"

// killChildrenToo has no process groups to use here, so only the program itself is killed.
func killChildrenToo(*exec.Cmd) {}
