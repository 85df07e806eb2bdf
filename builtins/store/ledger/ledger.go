// Package ledger remembers which script wrote a file, so that it can tell its own untouched output from a file that
// is the user's.
package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ersatz/builtins/store/atomicfile"
)

// Folder holds an entry for each file beside it, under the same name. Entries are apart so that commands which run
// at once need no lock, and beside their files so that they move with them.
const Folder = ".ersatz-outputs"

const format = 1

// An Author is who writes a file, and what for.
type Author struct {
	Script string `json:"script"`
	// Subject tells apart the outputs of one script that must not replace each other, as "the model of y".
	Subject string `json:"subject,omitempty"`
}

type entry struct {
	Format int `json:"format"`
	Author
	SHA256 string `json:"sha256"`
}

// Check returns nil if the author may write the file: there is none, or it is as that author left it. Otherwise the
// error says whose it is.
func Check(path string, author Author) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	last, known := read(path)
	if !known || !info.Mode().IsRegular() || last.Script != author.Script {
		return fmt.Errorf("%s exists, and %s did not write it", path, author.Script)
	}
	sum, err := digest(path)
	switch {
	case err != nil:
		return err
	case sum != last.SHA256:
		return fmt.Errorf("%s has changed since %s wrote it", path, author.Script)
	case last.Subject == author.Subject:
		return nil
	case last.Subject == "":
		return fmt.Errorf("%s holds another output of %s", path, author.Script)
	}
	return fmt.Errorf("%s holds %s", path, last.Subject)
}

// Record notes that the author has just written the file.
func Record(path string, author Author) error {
	sum, err := digest(path)
	if err != nil {
		return err
	}
	text, err := json.Marshal(entry{format, author, sum})
	if err != nil {
		return err
	}
	return atomicfile.WriteText(entryPath(path), string(text)+"\n")
}

func entryPath(path string) string {
	return filepath.Join(filepath.Dir(path), Folder, filepath.Base(path)+".json")
}

// read returns a file's entry. One that cannot be read counts as none, which errs on the side of keeping the file.
func read(path string) (last entry, known bool) {
	text, err := os.ReadFile(entryPath(path))
	if err != nil {
		return entry{}, false
	}
	err = json.Unmarshal(text, &last)
	return last, err == nil && last.Format == format
}

func digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
