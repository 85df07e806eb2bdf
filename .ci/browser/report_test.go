package browser

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
)

const hostile = "</script><b>"

// A shown value is a prediction that is on the page.
type shown struct {
	Point   []float64
	Output  int
	Y, Half float64
	Outside bool
	Text    string // of one that is written out
}

func read(t *testing.T, page *rod.Page) []shown {
	t.Helper()
	function, err := os.ReadFile("testdata/read.js")
	check(t, err)
	var result struct {
		Shown  []shown
		Faults []string
	}
	_, body, _ := strings.Cut(string(function), "\n") // the driver takes a function without its comment
	evaluate(t, page, body, &result)
	if len(result.Faults) > 0 {
		t.Errorf("drawn wrongly: %q", result.Faults)
	}
	return result.Shown
}

// explore uses each control as a reader would, and returns all that the page has shown.
func explore(t *testing.T, page *rod.Page) []shown {
	all := read(t, page)
	start := all[0].Point
	latest := all
	moved := func(control string) {
		t.Helper()
		now := read(t, page)
		if slices.Equal(now[0].Point, latest[0].Point) && now[len(now)-1].Output == latest[len(latest)-1].Output {
			t.Errorf("%s changed nothing", control)
		}
		latest, all = now, append(all, now...)
	}
	for j, slider := range page.MustElements("input[type=range]") {
		box := slider.MustScrollIntoView().MustShape().Box()
		page.Mouse.MustMoveTo(box.X+box.Width/2, box.Y+box.Height/2).MustDown("left")
		page.Mouse.MustMoveTo(box.X+box.Width*[]float64{0.8, 0.2}[j%2], box.Y+box.Height/2).MustUp("left")
		moved("a slider")
		slider.MustType(input.ArrowLeft)
		moved("an arrow key")
	}
	for _, menu := range page.MustElements("select") {
		key := input.End
		if menu.MustEval("() => this.selectedIndex === this.length - 1").Bool() {
			key = input.Home
		}
		menu.MustType(key)
		moved("a menu")
	}
	if choices := page.MustElements("label.output"); len(choices) > 0 {
		choices.Last().MustClick()
		moved("a choice of output")
	}
	page.MustElement("#input-0").MustSelectAllText().MustInput(strconv.FormatFloat(start[0]+0.0123, 'g', -1, 64))
	moved("a typed number")
	page.MustElement("#reset").MustClick()
	if now := read(t, page); !slices.Equal(now[0].Point, start) {
		t.Errorf("the reset went to %v, want %v", now[0].Point, start)
	}
	return all
}

type expectation struct {
	Values, HalfWidths [][]float64
	Outside            []bool
}

func expect(t *testing.T, folder, name string, all []shown) (e expectation) {
	var points [][]float64
	for _, s := range all {
		points = append(points, s.Point)
	}
	text, err := json.Marshal(points)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(folder, "points.json"), text, 0o600))
	runScript(t, folder, "expect.star", "--model", name+".safetensors")
	text, err = os.ReadFile(filepath.Join(folder, "expected.json"))
	check(t, err)
	check(t, json.Unmarshal(text, &e))
	return e
}

func compareValues(t *testing.T, all []shown, e expectation) {
	const tolerance, written = 1e-10, 0.005 // the second is for three digits
	for i, s := range all {
		want := e.Values[i][s.Output]
		if !(math.Abs(s.Y-want) <= tolerance*max(1, math.Abs(want))) {
			t.Fatalf("output %d at %v is %v, want %v", s.Output, s.Point, s.Y, want)
		}
		got, err := strconv.ParseFloat(strings.NewReplacer("−", "-", ",", "").Replace(s.Text), 64)
		if s.Text != "" && (err != nil || math.Abs(got-want) > written*math.Abs(want)) {
			t.Fatalf("output %d at %v reads %q, want %v", s.Output, s.Point, s.Text, want)
		}
	}
}

// compareBands holds them to what docs/report.md says, and returns how many points have no support.
func compareBands(t *testing.T, all []shown, e expectation) (outside int) {
	var ratios []float64
	disagreements := 0
	for i, s := range all {
		if e.Outside[i] {
			outside++
		}
		if s.Outside != e.Outside[i] {
			disagreements++
		}
		if want := e.HalfWidths[i][s.Output]; s.Half != 0 || want != 0 { // a constant output has no band
			ratios = append(ratios, s.Half/want)
		}
	}
	slices.Sort(ratios)
	least, tenth, median := ratios[0], ratios[len(ratios)/10], ratios[len(ratios)/2]
	t.Logf("%d values, %d outside, %d marks disagree; band over predict: least %.2f, first decile %.2f, median %.2f",
		len(all), outside, disagreements, least, tenth, median)
	if !(least >= 0.5) || tenth < 0.99 || median > 1.6 || disagreements > len(all)/50 {
		t.Error("the band is not near enough to the model's")
	}
	return outside
}

func TestReports(t *testing.T) {
	folder := t.TempDir()
	old, err := os.ReadFile("../../builtins/store/modelfile/testdata/format1/fit.safetensors")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(folder, "old.safetensors"), old, 0o600))
	runScript(t, folder, "models.star")
	browser := launch(t)

	for _, c := range []struct {
		name             string
		band, hasOutside bool
		texts            map[string]string // by selector
	}{
		{"scalar", true, true, map[string]string{
			"h1": hostile + "y", "#panel-0 label": hostile, ".warnings": hostile, ".bars": hostile, ".flag": "row 5",
		}},
		{"categorical", true, true, map[string]string{"#input-3": hostile, "#panel-3": "<!--<script>"}},
		{"curve", true, false, map[string]string{"#held-out": "Worst"}},
		{"process", true, false, map[string]string{".lead": "no estimate"}},
		{"polynomial", true, false, nil},
		{"network", false, false, map[string]string{"#profiler": "There is no band"}},
		{"format1", false, false, map[string]string{".basis": "Fit it again"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			page := open(t, browser, filepath.Join(folder, c.name+".html"))
			all := explore(t, page)
			e := expect(t, folder, c.name, all)
			compareValues(t, all, e)
			if c.band && compareBands(t, all, e) == 0 && c.hasOutside {
				t.Error("no point was without support")
			}
			for selector, want := range c.texts {
				if got := page.MustElement(selector).MustProperty("textContent").Str(); !strings.Contains(got, want) {
					t.Errorf("%s has the text %q, want %q in it", selector, got, want)
				}
			}
			if len(page.MustElements("script")) != 2 || page.MustHas("b:not(figcaption > b)") {
				t.Error("a name became markup")
			}
			const phone = 380
			page.MustSetViewport(phone, 800, 1, false)
			if width := page.MustEval("() => document.documentElement.scrollWidth").Int(); width > phone {
				t.Errorf("on a phone the page is %d pixels wide", width)
			}
		})
	}
}
