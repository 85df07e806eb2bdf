// Package digest gives short names to contents, so that a stored result can say what it was computed from.
package digest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// A Set holds a digest of each of several things, by a name that a user would know.
type Set map[string]string

// Digest stands for all of them.
func (s Set) Digest() string {
	text, _ := json.Marshal(s) // sorted by key, and cannot fail
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// Changed returns the names, sorted, that the sets give different digests or that only one of them has.
func (s Set) Changed(other Set) []string {
	both := Set{}
	maps.Copy(both, s)
	maps.Copy(both, other)
	maps.DeleteFunc(both, func(name, _ string) bool { return s[name] == other[name] })
	return slices.Sorted(maps.Keys(both))
}

// Empty is the digest of a file with nothing in it.
const Empty = "e3b0c44298fc1c14"

// File returns the digest of a file's contents, or "" if it cannot be read or ctx ends.
func File(ctx context.Context, path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	const block = 1 << 24 // takes some tens of milliseconds
	hash := sha256.New()
	for ctx.Err() == nil {
		n, err := io.Copy(hash, io.LimitReader(file, block))
		if err != nil {
			break
		}
		if n < block {
			return fmt.Sprintf("%.8x", hash.Sum(nil))
		}
	}
	return ""
}
