// Package files reads and writes the formats that scripts exchange with other programs.
package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// WriteAtomically replaces the file at path by what write produces, making its folder if need be. The old
// file stays whole if anything fails, even the power.
func WriteAtomically(path string, write func(w io.Writer) error) error {
	if err := replace(path, write); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // its path may be the temporary one
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func replace(path string, write func(w io.Writer) error) (err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		return errors.New("it is not a plain file")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".ersatz-%x.tmp", rand.Uint64()))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		_ = file.Close() // fails harmlessly after the Close below
		if err != nil {
			_ = os.Remove(temporary)
		}
	}()
	if statErr == nil {
		if err := file.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	for _, step := range []func() error{func() error { return write(buffered) }, buffered.Flush, file.Sync, file.Close} {
		if err := step(); err != nil {
			return err
		}
	}
	return os.Rename(temporary, path)
}

// WriteText is WriteAtomically for a string.
func WriteText(path, contents string) error { return WriteAtomically(path, text(contents)) }

func text(contents string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return err
	}
}
