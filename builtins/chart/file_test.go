package chart

import (
	"bytes"
	"compress/zlib"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

func saved(t *testing.T, c *Chart, name string) []byte {
	path := filepath.Join(t.TempDir(), name)
	numtest.Must(c.Save(t.Context(), path))(t)
	return numtest.Must(os.ReadFile(path))(t)
}

// pageContents returns the operators of a PDF's page, which are its first stream.
func pageContents(t *testing.T, file []byte) string {
	_, stream, _ := bytes.Cut(file, []byte("stream\n"))
	inflated := numtest.Must(zlib.NewReader(bytes.NewReader(stream)))(t)
	return string(numtest.Must(io.ReadAll(inflated))(t))
}

func TestTextInAPDFCanBeSearched(t *testing.T) {
	c := scribble(Points, 2*maxVectorPoints, "Drag 温")
	c.Panels[0].X.Label = "αβ speed"
	c.Panels[0].Y.Label = "lift"
	file := saved(t, c, "a.pdf")
	page := pageContents(t, file)
	encoder := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder()
	for _, text := range []string{"Drag ", "αβ speed", "lift"} {
		if shown := "(" + numtest.Must(encoder.String(text))(t) + ") Tj"; !strings.Contains(page, shown) {
			t.Errorf("%q is not shown as text", text)
		}
	}
	if !strings.Contains(page, "/ActualText <FEFF6E29>") {
		t.Error("温, which no embedded font has, is not given as text")
	}
	for _, key := range []string{"/FontFile2", "/ToUnicode", "/Subtype /Image"} {
		if !bytes.Contains(file, []byte(key)) {
			t.Errorf("the file has no %s", key)
		}
	}
}

// areaOf returns the smallest rectangle that has the pixels of a colour, up to rounding, and their number. It leaves
// out the right of the image, where the colour bar is.
func areaOf(img image.Image, rgb [3]float64) (area image.Rectangle, pixels int) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() * 93 / 100 {
			c := color.NRGBAModel.Convert(img.At(x, y)).(color.NRGBA)
			if math.Abs(float64(c.R)-rgb[0])+math.Abs(float64(c.G)-rgb[1])+math.Abs(float64(c.B)-rgb[2]) <= 3 {
				area = area.Union(image.Rect(x, y, x+1, y+1))
				pixels++
			}
		}
	}
	return area, pixels
}

// The values are at the start, the middle and the end of the scale, and the fourth cannot be shown.
func TestAHeatMapHasItsFirstRowAtTheBottom(t *testing.T) {
	ramp := ramps[0]
	for name, heat := range map[string]Field{
		"linear": {Values: mat.NewDense(2, 2, []float64{-2, 0, 2, math.NaN()})},
		"log":    {Values: mat.NewDense(2, 2, []float64{1, 10, 100, 0}), Scale: Axis{Log: true}},
	} {
		heat.X, heat.Y = []float64{0, 1}, []float64{0, 1}
		heat.Scale.Ticks = []Tick{} // which keeps the colour bar at the very right
		c := &Chart{Panels: []Panel{{Fields: []Field{heat}}}, Size: []float64{4, 2}}
		img := numtest.Must(png.Decode(bytes.NewReader(saved(t, c, "a.png"))))(t)
		var cells []image.Rectangle
		for _, rgb := range [][3]float64{ramp[0], ramp[len(ramp)/2], ramp[len(ramp)-1]} {
			area, pixels := areaOf(img, rgb)
			if pixels < 10_000 || pixels < area.Dx()*area.Dy()*98/100 {
				t.Fatalf("%s: %d pixels of %v lie in %v", name, pixels, rgb, area)
			}
			cells = append(cells, area)
		}
		low, middle, high := cells[0], cells[1], cells[2]
		meet := func(a, b image.Point) bool { return a.Sub(b).In(image.Rect(-2, -2, 3, 3)) }
		centre := image.Pt(low.Max.X, low.Min.Y)
		if !meet(middle.Min, centre) || !meet(high.Max, centre) || !meet(low.Size(), middle.Size()) {
			t.Errorf("%s: the cells are at %v", name, cells)
		}
		missing := centre.Add(image.Pt(low.Dx()/2, -low.Dy()/2))
		if got := color.GrayModel.Convert(img.At(missing.X, missing.Y)); got != (color.Gray{Y: 255}) {
			t.Errorf("%s: the missing value is %v", name, got)
		}
	}
}
