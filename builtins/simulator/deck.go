package simulator

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ersatz/builtins/num/limit"
)

// A Source is a file or a folder of a deck.
type Source struct {
	Path string `json:"path"`
	// As is its path in a run's folder. By default a file keeps its name, less an ending such as .template, and a
	// folder's contents go to the top.
	As   string `json:"as,omitempty"`
	Link bool   `json:"link,omitempty"` // it is linked, and neither copied nor filled in
}

var templateEndings = []string{".template", ".tmpl", ".tpl"}

func withoutEnding(path string) string {
	if ending := filepath.Ext(path); slices.Contains(templateEndings, ending) {
		return strings.TrimSuffix(path, ending)
	}
	return path
}

// A deck is what a run's folder starts with, by the paths in there.
type deck map[string]entry

type entry struct {
	source   string
	mode     fs.FileMode // ModeSymlink for what is to be linked
	template *template   // nil for what is copied
}

// listDeck returns the deck without its templates. It leaves out old copies of the files that results are read from.
func (s Spec) listDeck() (deck, error) {
	d := deck{}
	for _, source := range s.Deck {
		found, err := s.listSource(source)
		if err != nil {
			return nil, err
		}
		for target, e := range found {
			other, taken := d[target]
			switch {
			case s.isResult(target):
			case taken && (!e.mode.IsDir() || !other.mode.IsDir()):
				return nil, fmt.Errorf("both %s and %s would be %s in a run's folder", other.source, e.source, target)
			default:
				d[target] = e
			}
		}
	}
	return d, s.checkLinks(d)
}

// checkLinks refuses to have anything written below a link, since it would land in the original, which runs share.
func (s Spec) checkLinks(d deck) error {
	for link, e := range d {
		if e.mode != fs.ModeSymlink {
			continue
		}
		if slices.ContainsFunc(s.Outputs, func(o Output) bool { return isWithin(o.File, link) }) {
			return fmt.Errorf("%s is linked, so all runs would share the results in it", e.source)
		}
		for target := range d {
			if target != link && isWithin(target, link) {
				return fmt.Errorf("%s is linked, so the deck cannot put %s in it", e.source, target)
			}
		}
	}
	return nil
}

func isWithin(path, folder string) bool {
	inside, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(inside)
}

func (s Spec) listSource(source Source) (deck, error) {
	info, err := os.Stat(source.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the deck: %w", err)
	}
	target := source.As
	switch {
	case source.Link:
		return deck{s.linkTarget(source): {source: source.Path, mode: fs.ModeSymlink}}, nil
	case info.Mode().IsRegular():
		if target == "" {
			target = withoutEnding(filepath.Base(source.Path))
		}
		if s.isResult(target) {
			return nil, fmt.Errorf("%s is both in the deck and where results are read, so a run that wrote none "+
				"would go unnoticed", target)
		}
		return deck{target: {source: source.Path, mode: info.Mode()}}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("the deck %s is not a plain file or a folder", source.Path)
	}
	w := s.walk(source.Path, info)
	if w.entries > mostEntries {
		return nil, fmt.Errorf("the deck %s has over %d entries; move what is only read to link=",
			source.Path, mostEntries)
	}
	d := deck{}
	for _, path := range slices.Concat(w.folders, slices.Sorted(maps.Keys(w.files))) {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the deck: %w", err)
		}
		isLinked := func(other Source) bool { return other.Link && isWithin(path, other.Path) }
		if !slices.ContainsFunc(s.Deck, isLinked) {
			inside, _ := filepath.Rel(source.Path, path) // the walk joined them
			// In this order x.template replaces an x beside it, which is left from a trial by hand.
			d[filepath.Join(target, withoutEnding(inside))] = entry{source: path, mode: info.Mode()}
		}
	}
	return d, nil
}

// linkTarget returns where a link goes: to its place in the deck's folder if it lies in one, or else to the top.
func (s Spec) linkTarget(link Source) string {
	if link.As != "" {
		return link.As
	}
	for _, source := range s.Deck {
		if inside, err := filepath.Rel(source.Path, link.Path); err == nil && !source.Link && filepath.IsLocal(inside) {
			return filepath.Join(source.As, inside)
		}
	}
	return filepath.Base(link.Path)
}

// readDeck returns the deck as it is now. Each run reads it anew, so that its record tells of the files that it got.
func (c *Command) readDeck() (deck, error) {
	d, err := c.listDeck()
	if err != nil {
		return nil, err
	}
	for _, target := range slices.Sorted(maps.Keys(d)) {
		e := d[target]
		if !e.mode.IsRegular() {
			continue
		}
		e.template, err = c.readTemplate(e.source)
		if err != nil {
			return nil, err
		}
		d[target] = e
	}
	return d, nil
}

// readTemplate returns nil for a file that is binary or has no double braces. A large one is searched only once.
func (c *Command) readTemplate(path string) (*template, error) {
	const large = 1 << 20 // bytes, below which a search costs less than starting a program
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return nil, err
	}
	stamp := file{root: path, size: info.Size(), modified: info.ModTime()}.stamp()
	if known, _ := c.plainFiles.Load(path); known == stamp && info.Size() > large {
		return nil, nil
	}
	if marked, err := hasBraces(source); err != nil || !marked {
		c.plainFiles.Store(path, stamp)
		return nil, err
	}
	if err := limit.Check(float64(info.Size()), "the template %s", path); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		c.plainFiles.Store(path, stamp)
		return nil, err
	}
	return parseTemplate(path, string(text), c.Names)
}

// hasBraces reports whether two opening braces come before any zero byte, which marks a binary file.
func hasBraces(source io.Reader) (bool, error) {
	block := make([]byte, 1<<16) // it starts with the last byte of the block before
	for block[0] = ' '; ; {
		n, err := source.Read(block[1:])
		switch {
		case bytes.IndexByte(block[:n+1], 0) >= 0:
			return false, nil
		case bytes.Contains(block[:n+1], []byte("{{")):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		}
		block[0] = block[n]
	}
}

// checkPoints refuses, before any run starts, points that cannot be written and inputs that reach the program nowhere.
func (c *Command) checkPoints(d deck, points []string) error {
	if _, err := c.arguments(points[0]); err != nil {
		return err
	}
	used := map[int]bool{}
	for _, target := range slices.Sorted(maps.Keys(d)) {
		t := d[target].template
		if t == nil {
			continue
		}
		for row, point := range points {
			if err := t.fill(c.Spec, c.coordinates(point), func(string) {}); err != nil {
				return fmt.Errorf("at row %d: %w", row, err)
			}
		}
		for _, p := range t.places {
			used[p.column] = true
		}
	}
	coordinates := c.coordinates(points[0])
	for _, arg := range c.Args[1:] {
		_, columns, _ := c.fill(arg, coordinates) // an argument that is wrong has been refused
		for _, column := range columns {
			used[column] = true
		}
	}
	if !c.hasDeck() && (c.Kinds == nil || len(used) == 0) { // they are added at the end, or read from its input
		return nil
	}
	for j := range coordinates {
		if !used[j] {
			return fmt.Errorf("the input %s is used nowhere: write {{%[1]s}} in a deck, or {%[1]s} in an argument",
				c.inputName(j))
		}
	}
	return nil
}

// hasDeck reports whether any file may have placeholders.
func (s Spec) hasDeck() bool {
	return slices.ContainsFunc(s.Deck, func(source Source) bool { return !source.Link })
}
