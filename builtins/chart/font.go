package chart

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavumathtexgyre"
	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansitalic"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// A typeface is a font. One that is built in has a name and its file, for embedding.
type typeface struct {
	*sfnt.Font
	name string
	file []byte
}

// builtInFonts are Liberation Sans, whose widths are those of Arial, so that an SVG file looks right anywhere, and
// DejaVu Sans, which has most alphabets and mathematical signs. They are parsed on first use.
var builtInFonts = sync.OnceValue(func() []*typeface {
	faces := []*typeface{
		{name: "LiberationSans", file: liberationsansregular.TTF},
		{name: "DejaVuSans", file: dejavusans.TTF},
	}
	for _, face := range faces {
		face.Font, _ = sfnt.Parse(face.file) // a test draws with both
	}
	return faces
})

// mathFonts have the alphabets of formulas, and are parsed on first use too.
var mathFonts = sync.OnceValue(func() map[alphabet]*typeface {
	faces := map[alphabet]*typeface{
		italic:       {name: "LiberationSansItalic", file: liberationsansitalic.TTF},
		bold:         {name: "LiberationSansBold", file: liberationsansbold.TTF},
		calligraphic: {name: "DejaVuMath", file: dejavumathtexgyre.TTF},
	}
	for _, face := range faces {
		face.Font, _ = sfnt.Parse(face.file) // a test draws with each
	}
	return faces
})

// A glyph is the picture of a character, in units of the font's size.
type glyph struct {
	char    rune
	face    *typeface // nil for a box, or for a character that has no picture
	advance vg.Length
	outline vg.Path
	bounds  vg.Rectangle // of the outline
}

// glyph returns the font's picture of a character, or nil.
func (t *typeface) glyph(char rune) *glyph {
	const em = 2048 // a size at which outlines need no rounding
	var buffer sfnt.Buffer
	index, err := t.GlyphIndex(&buffer, char)
	if err != nil || index == 0 {
		return nil
	}
	advance, err := t.GlyphAdvance(&buffer, index, fixed.I(em), font.HintingNone)
	if err != nil {
		return nil
	}
	segments, err := t.LoadGlyph(&buffer, index, fixed.I(em), nil)
	if err != nil || len(segments) == 0 && !unicode.IsSpace(char) { // such as an emoji that is a bitmap
		return nil
	}
	length := func(x fixed.Int26_6) vg.Length { return vg.Length(x) / vg.Length(fixed.I(em)) }
	g := &glyph{char: char, face: t, advance: length(advance)}
	bounds := segments.Bounds()
	g.bounds.Min = vg.Point{X: length(bounds.Min.X), Y: -length(bounds.Max.Y)}
	g.bounds.Max = vg.Point{X: length(bounds.Max.X), Y: -length(bounds.Min.Y)}
	var last vg.Point
	for _, segment := range segments {
		var p [3]vg.Point
		for i, arg := range segment.Args {
			p[i] = vg.Point{X: length(arg.X), Y: -length(arg.Y)}
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			g.outline.Move(p[0])
		case sfnt.SegmentOpLineTo:
			g.outline.Line(p[0])
		case sfnt.SegmentOpQuadTo: // as the same curve of degree three, which every format has
			g.outline.CubeTo(last.Add(p[0].Scale(2)).Scale(1.0/3), p[1].Add(p[0].Scale(2)).Scale(1.0/3), p[1])
		case sfnt.SegmentOpCubeTo:
			g.outline.CubeTo(p[0], p[1], p[2])
		}
		last = g.outline[len(g.outline)-1].Pos
	}
	return g
}

// boxGlyph stands for a character that no font has. It is as wide as an ideograph.
func boxGlyph(char rune) *glyph {
	const low, high, thickness = 0.12, 0.88, 0.06
	g := &glyph{char: char, advance: 1}
	square := func(corners ...vg.Point) {
		g.outline = appendPolygon(g.outline, corners...)
	}
	at := func(x, y vg.Length) vg.Point { return vg.Point{X: x, Y: y - low} }
	square(at(low, low), at(high, low), at(high, high), at(low, high))
	const a, b = low + thickness, high - thickness
	square(at(a, a), at(a, b), at(b, b), at(b, a)) // the other way round, which makes a hole
	return g
}

// isScript reports whether a character is a superscript or a subscript.
func isScript(char rune) bool {
	return strings.ContainsRune("¹²³", char) || '⁰' <= char && char <= 'ₜ'
}

// A fontSet finds a glyph for every character of one chart.
type fontSet struct {
	builtIn []*typeface
	glyphs  map[rune]*glyph
	letters map[styledChar]*glyph // of formulas
	missing map[rune]bool         // those that have a box
}

type styledChar struct {
	char  rune
	style alphabet
}

func newFontSet(builtIn []*typeface) *fontSet {
	return &fontSet{
		builtIn: builtIn, glyphs: map[rune]*glyph{}, letters: map[styledChar]*glyph{}, missing: map[rune]bool{},
	}
}

func (f *fontSet) glyph(char rune) *glyph {
	if f.glyphs[char] == nil {
		f.glyphs[char] = f.find(char)
	}
	return f.glyphs[char]
}

// styled returns a character in an alphabet, or upright if the alphabet lacks it.
func (f *fontSet) styled(char rune, style alphabet) *glyph {
	if style == upright {
		return f.glyph(char)
	}
	key := styledChar{char, style}
	if f.letters[key] == nil {
		f.letters[key] = mathFonts()[style].glyph(char)
	}
	if f.letters[key] == nil {
		return f.glyph(char)
	}
	return f.letters[key]
}

func (f *fontSet) find(char rune) *glyph {
	faces := f.builtIn
	if isScript(char) { // only the last has them all, and those of one exponent must line up
		faces = faces[len(faces)-1:]
	}
	for _, face := range faces {
		if g := face.glyph(char); g != nil {
			return g
		}
	}
	switch {
	case unicode.IsSpace(char):
		return &glyph{char: char, advance: 1}
	case unicode.In(char, unicode.Cf, unicode.Variation_Selector):
		return &glyph{char: char}
	}
	f.missing[char] = true
	return boxGlyph(char)
}

// cover looks in the folders for fonts with those characters of the texts that the built-in fonts lack. It returns
// the ones that are still missing.
func (f *fontSet) cover(ctx context.Context, texts, folders []string) []rune {
	for _, text := range texts {
		for _, char := range printable(text) {
			f.glyph(char)
		}
	}
	if len(f.missing) == 0 {
		return nil
	}
	for _, path := range fontFiles(folders) {
		if len(f.missing) > 0 && ctx.Err() == nil {
			f.borrow(path)
		}
	}
	return slices.Sorted(maps.Keys(f.missing))
}

// borrow takes what is missing from a font file. One that cannot be read has nothing to give.
func (f *fontSet) borrow(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	collection, err := sfnt.ParseCollectionReaderAt(file)
	if err != nil {
		return
	}
	first, err := collection.Font(0)
	if err != nil {
		return
	}
	face := &typeface{Font: first}
	for char := range f.missing {
		if g := face.glyph(char); g != nil {
			f.glyphs[char] = g
			delete(f.missing, char)
		}
	}
}

// systemFontFolders are where Linux, macOS and Windows keep fonts.
func systemFontFolders() []string {
	folders := []string{"/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"}
	if home, err := os.UserHomeDir(); err == nil {
		for _, folder := range []string{".fonts", ".local/share/fonts", "Library/Fonts"} {
			folders = append(folders, filepath.Join(home, folder))
		}
	}
	if windows := os.Getenv("WINDIR"); windows != "" {
		folders = append(folders, filepath.Join(windows, "Fonts"))
	}
	return folders
}

// fontFiles lists the fonts in some folders, with the plainest first.
func fontFiles(folders []string) []string {
	var plain, styled []string
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // most folders are absent
			name := strings.ToLower(filepath.Base(path))
			inName := func(word string) bool { return strings.Contains(name, word) }
			switch {
			case !slices.Contains([]string{".ttf", ".otf", ".ttc"}, filepath.Ext(name)):
			case inName("lastresort"): // it has a placeholder for everything
			case slices.ContainsFunc([]string{"bold", "black", "italic", "oblique", "light", "thin", "serif"}, inName):
				styled = append(styled, path)
			default:
				plain = append(plain, path)
			}
			return nil
		})
	}
	return append(plain, styled...)
}
