package digest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The digests in these tests are the first 16 digits that sha256sum prints.
func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if got := File(t.Context(), path); got != "" {
		t.Errorf("a missing file has the digest %s", got)
	}
	for want, contents := range map[string]string{
		Empty:              "",
		"ba7816bf8f01cfea": "abc",
		"422a9e5e816110da": strings.Repeat("a", 1<<24+1), // more than a block
	} {
		if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := File(t.Context(), path); got != want {
			t.Errorf("%d bytes: got %s, want %s", len(contents), got, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := File(ctx, path); got != "" {
		t.Errorf("after an interruption, got %s", got)
	}
}

func TestTheDigestOfASetIsThatOfItsSortedJSON(t *testing.T) {
	const want = "21f76dfbfe6dfe21" // of {"a":"1","b":"2"}
	if got := (Set{"b": "2", "a": "1"}).Digest(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestChanged(t *testing.T) {
	before := Set{"same": "1", "edited": "2", "removed": "3"}
	after := Set{"same": "1", "edited": "4", "added": "5"}
	if got := before.Changed(after); !slices.Equal(got, []string{"added", "edited", "removed"}) {
		t.Errorf("got %q", got)
	}
}
