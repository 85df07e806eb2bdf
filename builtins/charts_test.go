package builtins

import (
	"encoding/xml"
	"fmt"
	"image/png"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
)

// A drawing is the paths and the text of an SVG file.
type drawing struct {
	Paths []struct {
		Data   string `xml:"d,attr"`
		Fill   string `xml:"fill,attr"`
		Stroke string `xml:"stroke,attr"`
		Dashes string `xml:"stroke-dasharray,attr"`
	} `xml:"path"`
	Texts  []string   `xml:"text"`
	Images []struct{} `xml:"image"`
}

const chartRuns = `runs = table({"m": [1, 1, 1, 2, 2, 2], "e": [1, 2, 3, 2, 4, 6], "t": [0, 1, 2, 0, 1, 2]})
square = dict(xlim=(0, 10), ylim=(0, 10), color="red")
`

func drawn(t *testing.T, expression string) (d drawing) {
	t.Helper()
	t.Chdir(t.TempDir())
	if _, failure := run(t, Options{}, chartRuns+expression+`.save("a.svg")`); failure != "" {
		t.Fatal(failure)
	}
	if err := xml.Unmarshal(numtest.Must(os.ReadFile("a.svg"))(t), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// pieces returns the coordinates of each piece of the paths that have a colour, as x, y, x, y, ...
func (d drawing) pieces(colour string) (pieces [][]float64) {
	for _, path := range d.Paths {
		if path.Fill != colour && path.Stroke != colour {
			continue
		}
		for _, piece := range strings.Split(path.Data, "M")[1:] {
			var numbers []float64
			for _, digits := range regexp.MustCompile(`[-.\d]+`).FindAllString(piece, -1) {
				x, _ := strconv.ParseFloat(digits, 64)
				numbers = append(numbers, x)
			}
			pieces = append(pieces, numbers)
		}
	}
	return pieces
}

// axes returns the black lines that are too long for ticks: for each panel, its x axis and then its y axis.
func (d drawing) axes() [][]float64 {
	return slices.DeleteFunc(d.pieces("#000000"), func(p []float64) bool {
		return len(p) != 4 || math.Hypot(p[2]-p[0], p[3]-p[1]) < 40
	})
}

// red returns the red pieces of a single panel, in units that run from 0 to 10 along each axis.
func (d drawing) red() string {
	axes := d.axes()
	x, y := axes[0], axes[1]
	value := func(at, start, end float64) float64 { return math.Abs(math.Round(100*(at-start)/(end-start))) / 10 }
	var out strings.Builder
	for _, p := range d.pieces("#ff0000") {
		for i := 0; i < len(p); i += 2 {
			fmt.Fprintf(&out, "(%.3g %.3g)", value(p[i], x[0], x[2]), value(p[i+1], y[1], y[3]))
		}
		out.WriteByte(' ')
	}
	return out.String()
}

func (d drawing) count(text string) int {
	return len(slices.DeleteFunc(slices.Clone(d.Texts), func(other string) bool { return other != text }))
}

func TestChartsPutShapesAtTheirValues(t *testing.T) {
	const logSquare = `logx=True, logy=True, xlim=(1, 1e10), ylim=(1, 1e10)`
	for _, c := range [][2]string{
		{`plot.scatter([5], [5], yerr=(1, 3), **square)`, "(5 4)(5 8)"},
		{`plot.scatter([5, 6], [5, 6], xerr=[1, 2], **square)`, "(4 6)(8 6)"},
		{`plot.line(runs, "m", "e", yerr="std", **square)`, "(2 2)(2 6)"},
		{`plot.line(runs, "m", "e", yerr=("min", "q75"), **square)`, "(2 2)(2 5)"},
		{`plot.line(runs, "m", "e", each="t", **square)`, "(1 3)(2 6)"},
		{`plot.band([1, 3], [2, 3], [5, 7], **square)`, "(1 2)(3 3)(3 7)(1 5)"},
		{`plot.bar(["a", "b"], [[1, 2], [3, 4]], **square)`, "(1 0)(1.4 0)(1.4 4)(1 4)"},
		{`plot.bar(runs, "m", "e", horizontal=True, **square)`, "(0 8.6)(4 8.6)(4 9.4)(0 9.4)"},
		{`plot.bar([1, 1e3], logy=True, xlim=(0, 10), ylim=(1, 1e10), color="r")`, "(0.6 0)(1.4 0)(1.4 3)(0.6 3)"},
		{`plot.contour([0, 10], [0, 10], [[0, 1], [0, 1]], levels=[0.3], labels=False, color="r")`, "(3 10)(3 0)"},
		{`plot.contour([10, 0], [0, 10], [[0, 1], [0, 1]], levels=[0.3], labels=False, color="r")`, "(7 0)(7 10)"},
		{`plot.overlay([plot.line([1], **square), plot.hline(7, color="r")])`, "(0 7)(10 7)"},
		{
			`plot.overlay([plot.line([1], [1], ` + logSquare + `), plot.slope(-2, x=(10, 1e3), y=1e9, color="r")])`,
			"(1 9)(3 5)",
		},
	} {
		expression, want := c[0], c[1]
		if got := drawn(t, expression).red(); !strings.Contains(got, want) {
			t.Errorf("%s has no %s in %s", expression, want, got)
		}
	}
}

func TestASlopeLiesBesideItsData(t *testing.T) {
	d := drawn(t, `plot.line([1, 10, 100], [[1, 1], [0.1, 0.01], [0.01, 1e-4]], logx=True, logy=True, slope=-2,
		xlabel="m", marker="none")`)
	data, slope := d.pieces("#d55e00")[0], d.pieces("#3c3c3c")[0]
	gap := func(x, y float64) float64 { return y - data[1] - (x-data[0])*(data[5]-data[1])/(data[4]-data[0]) }
	first, last := gap(slope[0], slope[1]), gap(slope[2], slope[3])
	if math.Abs(first-last) > 0.05 || math.Abs(first) < 3 || math.Abs(first) > 25 || d.count("m") != 2 {
		t.Errorf("the slope is %g and %g from the data, and the text is %q", first, last, d.Texts)
	}
}

func TestPanelsLineUpAndShare(t *testing.T) {
	const parts = `[plot.line([0, 7], [0, 7**k], xlabel="time", ylabel="size") for k in range(4)]`
	axes := drawn(t, "plot.panels("+parts+")").axes()
	if axes[0][0] != axes[4][0] || axes[0][2] != axes[4][2] || axes[1][1] != axes[3][1] || axes[1][3] != axes[3][3] {
		t.Errorf("the axes are %v", axes)
	}
	d := drawn(t, "plot.panels("+parts+", sharex=True, sharey=True)")
	if d.count("time") != 2 || d.count("size") != 2 || d.count("300") != 2 || d.count("6") != 2 {
		t.Errorf("the text is %q", d.Texts)
	}
	d = drawn(t, `plot.panels([plot.heatmap([[0, k]]) for k in [1, 100]], sharecolor=True)`)
	if len(d.Images) != 3 || d.count("100") != 1 {
		t.Errorf("there are %d images, and the text is %q", len(d.Images), d.Texts)
	}
}

func TestADozenLinesDifferInGreyAndMatchTheirLegend(t *testing.T) {
	d := drawn(t, `plot.line([0, 1], [range(14), range(14)], label=list(range(14)), grid=False)`)
	var styles []string // a line's path comes before those of its markers
	for i, path := range d.Paths {
		if path.Stroke != "" && path.Stroke != "#000000" && strings.Count(path.Data, "L") == 1 {
			styles = append(styles, path.Stroke+" "+path.Dashes+" "+outlineOf(d.Paths[i+1].Data)+d.Paths[i+1].Fill[:1])
		}
	}
	if len(styles) != 28 || !slices.Equal(styles[:14], styles[14:]) {
		t.Fatalf("the styles are %q", styles)
	}
	inGrey := map[string]bool{}
	for _, style := range styles {
		inGrey[style[len("#rrggbb"):]] = true
	}
	if len(inGrey) != 14 {
		t.Errorf("only %d differ without colour", len(inGrey))
	}
}

// outlineOf returns a path's commands without their numbers.
func outlineOf(path string) string { return regexp.MustCompile(`[^A-Z]`).ReplaceAllString(path, "") }

func TestTheTextOfATableIsNoFormula(t *testing.T) {
	d := drawn(t, `plot.bar(table({"$a$": ["$b^2$"], r"\$c$": [1], "k": ["$d$"]}), "$a$", r"\$c$",
		by="k", title="$e$")`)
	for _, text := range []string{"$a$", "$b^2$", `\$c$`, "$d$", "e"} {
		if d.count(text) != 1 {
			t.Errorf("%s is not among %q", text, d.Texts)
		}
	}
}

func TestAChartHasItsSizeInPixels(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, Options{}, `plot.line([1, 2], size=(3, 2), dpi=100, out="a.png")`)
	file := numtest.Must(os.Open("a.png"))(t)
	defer file.Close()
	if size := numtest.Must(png.DecodeConfig(file))(t); size.Width != 300 || size.Height != 200 {
		t.Errorf("it has %d by %d pixels", size.Width, size.Height)
	}
}

func TestChartsExplainWhatTheyRefuse(t *testing.T) {
	for source, want := range map[string]string{
		`plot.line([1, 2], slope=-1)`:                                           "logx=True",
		`plot.line([1, 2], color="rad")`:                                        "did you mean red",
		`plot.line([1, 2, 3], yerr=[1, -1, 1])`:                                 "cannot be negative",
		`plot.line([1, 2], title="$\sigma$")`:                                   "an r in front",
		`plot.contour([1, 2, 3], [1, 2], eye(3))`:                               "a row for each of the 2",
		`plot.panels([plot.line([1]), plot.line([1], logy=True)], sharey=True)`: "cannot share",
		`plot.contour(table({"a": range(9), "b": range(9)}), "a", "b", "a")`:    "do not lie on a grid",
	} {
		if _, failure := run(t, Options{}, source); !strings.Contains(failure, want) {
			t.Errorf("%s: got %q, want %q", source, failure, want)
		}
	}
}
