package chart

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"

	"ersatz/builtins/num/numtest"
)

func scribble(kind Kind, n int, title string) *Chart {
	rng := numtest.Random(1)
	series := Series{Kind: kind, X: numtest.Uniform(rng, n), Y: numtest.Uniform(rng, n)}
	return &Chart{Panels: []Panel{{Title: title, Series: []Series{series}}}}
}

func TestTicks(t *testing.T) {
	var labels []string
	for _, tick := range append(linearTicks(-0.1, 1.05, 6), logTicks(0.009, 2, 6)...) {
		if tick.Label != "" {
			labels = append(labels, plain(tick.Label))
		}
	}
	if got, want := fmt.Sprint(labels), "[0 0.2 0.4 0.6 0.8 1.0 10⁻² 10⁻¹ 10⁰]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEveryCharacterHasAPicture(t *testing.T) {
	const drawn = "m⁻²10³x₁αβЖ∂≤∞℃ש"
	fonts := newFontSet(builtInFonts())
	if boxed := fonts.cover(t.Context(), []string{drawn, "温"}, nil); string(boxed) != "温" {
		t.Errorf("boxes stand for %q", boxed)
	}
	for _, char := range drawn + "温" {
		if g := fonts.glyph(char); len(g.outline) == 0 || g.advance <= 0 {
			t.Errorf("%c is dropped", char)
		}
	}
}

func TestMissingCharactersComeFromInstalledFonts(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "wide.ttf"), builtInFonts()[1].file, 0o600); err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]string{folder: "", t.TempDir(): "⁻"} {
		boxed := newFontSet(builtInFonts()[:1]).cover(t.Context(), []string{"m⁻"}, []string{folder})
		if string(boxed) != want {
			t.Errorf("boxes stand for %q, want %q", boxed, want)
		}
	}
}

func TestTextStaysTextBesideDenseData(t *testing.T) {
	const title = "m⁻² 10⁻³ <温>"
	path := filepath.Join(t.TempDir(), "a.svg")
	numtest.Must(scribble(Points, 2*maxVectorPoints, title).Save(t.Context(), path))(t)
	file := string(numtest.Must(os.ReadFile(path))(t))
	if !strings.Contains(file, html.EscapeString(title)+"</text>") || !strings.Contains(file, "<image") {
		t.Error("want the title as text, and the points as an image")
	}
}

func TestALineCoversItsPixelsAndNoOthers(t *testing.T) {
	r := newRaster(t.Context(), vg.Rectangle{Max: vg.Point{X: 100, Y: 100}}, 1)
	r.SetColor(Palette[0])
	r.SetLineWidth(2)
	var path vg.Path
	path.Move(vg.Point{X: 10, Y: 90})
	path.Line(vg.Point{X: 90, Y: 10})
	path.Line(vg.Point{X: 90, Y: 90})
	r.Stroke(path)
	for i := 12; i < 80; i++ {
		on := min(r.pixels.RGBAAt(i, i).A, r.pixels.RGBAAt(89, i).A, r.pixels.RGBAAt(90, i).A)
		off := max(r.pixels.RGBAAt(i+3, i).A, r.pixels.RGBAAt(i-3, i).A, r.pixels.RGBAAt(91, i).A)
		if on != 255 || off != 0 {
			t.Fatalf("in row %d the line covers %d of its pixels and %d of others", i, on, off)
		}
	}
}

// A fuse is a context that is cancelled after it has been polled so many times.
type fuse struct {
	context.Context
	cancel func()
	polls  int
}

func (f *fuse) Err() error {
	f.polls--
	if f.polls < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

func TestAnInterruptedChartLeavesNoFile(t *testing.T) {
	for _, name := range []string{"a.png", "a.svg", "a.pdf"} {
		ctx, cancel := context.WithCancel(t.Context())
		folder := t.TempDir()
		_, err := scribble(Line, 5000, "").Save(&fuse{ctx, cancel, 2500}, filepath.Join(folder, name))
		numtest.Refused(t, err, "canceled")
		if left := numtest.Must(os.ReadDir(folder))(t); len(left) > 0 {
			t.Errorf("the folder has %v", left)
		}
	}
}

func BenchmarkPNG(b *testing.B) {
	for name, kind := range map[string]Kind{"line": Line, "scatter": Points} {
		for _, n := range []int{5000, 100_000, 1_000_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				c := scribble(kind, n, "")
				path := filepath.Join(b.TempDir(), "a.png")
				for b.Loop() {
					numtest.Must(c.Save(b.Context(), path))(b)
				}
			})
		}
	}
}
