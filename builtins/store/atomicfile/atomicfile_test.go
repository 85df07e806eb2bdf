package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"ersatz/builtins/num/numtest"
)

func mustWrite(t *testing.T, path, contents string) {
	t.Helper()
	if err := WriteText(path, contents); err != nil {
		t.Fatal(err)
	}
}

func checkContents(t *testing.T, path, want string) {
	t.Helper()
	if got := string(numtest.Must(os.ReadFile(path))(t)); got != want {
		t.Errorf("the file has %.20q, want %q", got, want)
	}
}

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "a.txt")
	mustWrite(t, path, "old")
	err := Write(path, func(w io.Writer) error {
		numtest.Must(w.Write(make([]byte, 1<<20)))(t) // more than is buffered
		checkContents(t, path, "old")
		return errors.New("disk full")
	})
	numtest.Refused(t, err, "a.txt: disk full")
	checkContents(t, path, "old")
	if left := numtest.Must(os.ReadDir(filepath.Dir(path)))(t); len(left) != 1 {
		t.Errorf("the folder has %v", left)
	}
}

func TestLinksAndPermissionsAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no Unix permissions, and links need a privilege")
	}
	target := filepath.Join(t.TempDir(), "target")
	link := filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o600), os.Symlink(target, link)); err != nil {
		t.Fatal(err)
	}
	mustWrite(t, link, "new")
	checkContents(t, target, "new")
	if mode := numtest.Must(os.Stat(target))(t).Mode(); mode != 0o600 {
		t.Errorf("the mode is %v", mode)
	}
}

func TestAFolderIsNotReplaced(t *testing.T) {
	numtest.Refused(t, WriteText(t.TempDir(), "text"), "not a plain file")
}
