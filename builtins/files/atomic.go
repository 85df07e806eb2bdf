// Package files reads and writes the formats that scripts exchange with other programs.
package files

import (
	"io"

	"ersatz/builtins/store/atomicfile"
)

// WriteAtomically is atomicfile.Write.
func WriteAtomically(path string, write func(w io.Writer) error) error {
	return atomicfile.Write(path, write)
}

// WriteText is atomicfile.WriteText.
func WriteText(path, contents string) error { return atomicfile.WriteText(path, contents) }

func text(contents string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return err
	}
}
