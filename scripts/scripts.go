// Package scripts holds the scripts that are built into the ersatz command.
package scripts

import "embed"

// Files are the scripts, by their path in this folder.
//
//go:embed *.star examples/*.star paper/*.star
var Files embed.FS
