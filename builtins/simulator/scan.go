package simulator

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ersatz/builtins/lazy"
	"ersatz/builtins/store/digest"
)

// A file is one that the command names, as a scan found it.
type file struct {
	root     string // the mention that led to it: its own path, or a folder's
	size     int64
	modified time.Time
	digest   string
	settled  bool // it was old enough, when it was digested, that another write must change its time
}

// stamp changes whenever the file is written. It is "" for a missing file.
func (f file) stamp() string {
	if f.root == "" {
		return ""
	}
	return fmt.Sprint(f.size, "@", f.modified.UnixNano())
}

// A snapshot holds files by path.
type snapshot map[string]file

func (s snapshot) digests() digest.Set {
	set := digest.Set{}
	for path, f := range s {
		set[path] = f.digest
	}
	return set
}

// byRoot returns one digest for each file or folder that was mentioned.
func (s snapshot) byRoot(skip func(path string) bool) digest.Set {
	folders := map[string]digest.Set{}
	roots := digest.Set{}
	for path, f := range s {
		switch {
		case skip(path):
		case f.root == path:
			roots[path] = f.digest
		case folders[f.root] == nil:
			folders[f.root] = digest.Set{path: f.digest}
		default:
			folders[f.root][path] = f.digest
		}
	}
	for root, files := range folders {
		roots[root] = files.Digest()
	}
	return roots
}

// digestAll fills in the digests, taking those of an earlier snapshot for files that have not been written since.
func (s snapshot) digestAll(ctx context.Context, earlier snapshot) {
	const coarsestClock = 2 * time.Second // of file systems in use
	for path, f := range s {
		old := earlier[path]
		if old.settled && old.stamp() == f.stamp() {
			f.digest = old.digest
			f.settled = true
		} else {
			aged := time.Since(f.modified).Abs() > coarsestClock
			f.digest = digest.File(ctx, path)
			f.settled = aged && f.digest != ""
		}
		s[path] = f
	}
}

// mostEntries is the size of the largest folder that is watched, with all below it.
const mostEntries = 20_000

// bookkeeping matches the names in a folder that belong to tools, Ersatz among them, and not to the simulation.
var bookkeeping = lazy.Regexp(
	`^(\.git|__pycache__|\.ersatz.*|(cells|adopted)-\d{8}T.*\.jsonl|code-[0-9a-f]{16}\.json)$`)

// isOutput reports whether the user has said that the program only writes a path.
func (s Spec) isOutput(path string) bool {
	return slices.ContainsFunc(s.Writes, func(output string) bool {
		output = filepath.Clean(output)
		path := filepath.Clean(path)
		return path == output || strings.HasPrefix(path, output+string(filepath.Separator))
	})
}

// list returns the files that are mentioned, without digests, and the folders that are too large to watch.
func (s Spec) list(mentioned []mention) (files snapshot, unwatched []string) {
	files = snapshot{}
	for _, m := range mentioned {
		info, err := os.Stat(m.path)
		switch {
		case err != nil || s.isOutput(m.path):
		case info.Mode().IsRegular():
			files[m.path] = file{root: m.path, size: info.Size(), modified: info.ModTime()}
		case info.IsDir() && m.folder && filepath.Clean(m.path) != "/": // which is more often a division
			w := s.walk(m.path, info)
			if w.entries > mostEntries {
				unwatched = append(unwatched, m.path)
				continue
			}
			for path, f := range w.files {
				if _, listed := files[path]; !listed {
					files[path] = f
				}
			}
		}
	}
	return files, unwatched
}

// A walk lists the files below a folder, following links.
type walk struct {
	Spec
	root    string
	files   snapshot
	folders []string
	entries int
	seen    []fs.FileInfo // folders not to enter: the cache, and those that the walk is inside
}

func (s Spec) walk(root string, info fs.FileInfo) *walk {
	w := &walk{Spec: s, root: root, files: snapshot{}}
	if cache, err := os.Stat(s.Folder); err == nil && !os.SameFile(cache, info) {
		w.seen = append(w.seen, cache)
	}
	w.folder(root, info)
	return w
}

func (w *walk) folder(dir string, info fs.FileInfo) {
	if slices.ContainsFunc(w.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return
	}
	w.folders = append(w.folders, dir)
	w.seen = append(w.seen, info)
	defer func() { w.seen = w.seen[:len(w.seen)-1] }()
	entries, _ := os.ReadDir(dir) // what we cannot read, nor can the program
	w.entries += len(entries)
	for _, entry := range entries {
		if w.entries > mostEntries {
			return
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil || bookkeeping().MatchString(entry.Name()) || w.isOutput(path) || w.isOldResult(path):
		case info.IsDir():
			w.folder(path, info)
		case info.Mode().IsRegular():
			w.files[path] = file{root: w.root, size: info.Size(), modified: info.ModTime()}
		}
	}
}

// isOldResult reports whether a file in a deck's folder is one that each run must write for itself.
func (w *walk) isOldResult(path string) bool {
	return slices.ContainsFunc(w.Deck, func(source Source) bool {
		inside, err := filepath.Rel(source.Path, path)
		return err == nil && source.Path == w.root && !source.Link && w.isResult(filepath.Join(source.As, inside))
	})
}

// pointFiles returns digests of the files and folders that the command names at one point alone.
func (s Spec) pointFiles(ctx context.Context, point string) digest.Set {
	files, _ := s.list(s.pointMentions(point))
	files.digestAll(ctx, nil)
	return files.byRoot(func(string) bool { return false })
}
