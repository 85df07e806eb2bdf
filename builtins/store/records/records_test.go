package records

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
)

type number struct {
	Header
	N int
}

func TestAFollowerSeesEachRecordOfItsLogOnce(t *testing.T) {
	log := Log[number]{Dir: t.TempDir(), Name: "numbers", Format: 1}
	other := Log[number]{Dir: log.Dir, Name: "others", Format: 1}
	follow := log.Follow()
	var got []int
	for n := range 3 {
		err := errors.Join(
			log.Append(&number{N: 2 * n}, &number{N: 2*n + 1}),
			other.Append(&number{N: -1}),
			follow(func(r *number) { got = append(got, r.N) }))
		if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, []int{0, 1, 2, 3, 4, 5}) {
		t.Errorf("got %v", got)
	}
}

func TestAWriterTriesAFailedBatchAgain(t *testing.T) {
	var written []int
	full := true
	failed := make(chan struct{})
	w := NewWriter(func(batch ...*int) error {
		if full {
			full = false
			return errors.New("the disk is full")
		}
		for _, n := range batch {
			written = append(written, *n)
		}
		return nil
	}, func() { close(failed) })
	w.Add(new(1))
	<-failed
	w.Add(new(2))
	err := w.Close()
	if err != nil || !slices.Equal(written, []int{1, 2}) {
		t.Errorf("wrote %v: %v", written, err)
	}
}

func TestDamageAndLaterFormatsAreRefusedByLine(t *testing.T) {
	for text, want := range map[string]string{
		`{"format":1}` + "\n" + `{"format":2,"N":"different"}`: "line 2: it is in format 2, from a later version",
		`{"format":1,"N":`: "line 1: unexpected EOF",
	} {
		numtest.Refused(t, Log[number]{Format: 1}.Decode(strings.NewReader(text), func(*number) {}), want)
	}
}
