package ledger

import (
	"os"
	"path/filepath"
	"testing"

	"ersatz/builtins/num/numtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyItsAuthorMayReplaceAnUntouchedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	author := Author{"fit", "the model of y"}
	must(t, Check(path, author))

	must(t, os.WriteFile(path, []byte("one"), 0o600))
	numtest.Refused(t, Check(path, author), "fit did not write it")

	must(t, Record(path, author))
	must(t, Check(path, author))
	numtest.Refused(t, Check(path, Author{"fit", "the model of z"}), "holds the model of y")
	numtest.Refused(t, Check(path, Author{"design", "the model of y"}), "design did not write it")

	// An edit that keeps the size and the time is still an edit.
	before := numtest.Must(os.Stat(path))(t).ModTime()
	must(t, os.WriteFile(path, []byte("two"), 0o600))
	must(t, os.Chtimes(path, before, before))
	numtest.Refused(t, Check(path, author), "has changed since fit wrote it")
}

func TestADamagedEntryKeepsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	author := Author{Script: "design"}
	must(t, os.WriteFile(path, []byte("one"), 0o600))
	must(t, Record(path, author))
	must(t, os.WriteFile(entryPath(path), []byte("{"), 0o600))
	numtest.Refused(t, Check(path, author), "did not write it")
}

// The fixture's digest is the one that FIPS 180 gives for "abc".
func TestFormat1(t *testing.T) {
	must(t, Check("testdata/format1/abc.txt", Author{"fit", "the model of y"}))
}
