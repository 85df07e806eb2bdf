package assert

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
	"ersatz/builtins/store/atomicfile"
)

// Options are the module's part of a session's State.
type Options struct {
	UpdateBaselines bool // assert.baseline stores what it is given
}

// baselineFormat is the version of the baseline files that this release writes.
const baselineFormat = 1

type baselines struct {
	Format int                 `json:"format"`
	Values map[string]baseline `json:"values"`
}

type baseline struct {
	Shape []int     `json:"shape"`
	Data  []float64 `json:"data"`
}

var baselineDef = bind.Def{
	Sig: "baseline(name, value, rtol=1e-9, atol=None, msg=None)",
	Doc: `A number or an array is close to the one stored under a name.

The values of x_test.star are kept beside it in x_test.baseline.json. A missing one fails; ersatz test --update
stores those that are missing or differ.`,
	Example: "# In a test: assert.baseline(\"error\", 1.8e-8, rtol=0.1)\n" +
		"assert.fails(lambda: assert.baseline(\"new\", 1), \"--update\")",
	Fn: func(c *bind.Call) (any, error) {
		name := c.Text("name")
		value := c.Array("value")
		if slices.ContainsFunc(value.Floats(), func(x float64) bool { return math.IsNaN(x - x) }) {
			return nil, failure(c, "a baseline must be finite, got "+brief(bind.ToValue(value)))
		}
		// The outermost frame is the test's own, even if a loaded helper makes the check.
		path := strings.TrimSuffix(c.Script(), ".star") + ".baseline.json"
		stored := bind.Must(readBaselines(path))
		problem := fmt.Sprintf("%s has no baseline %q", path, name)
		if old, ok := stored.Values[name]; ok {
			want := bind.Must(array.Vector(old.Data).Reshape(old.Shape...))
			problem = notClose(c, value, want)
			if problem == "" && value.Axes() != want.Axes() {
				problem = "got an array, want a number"
			}
		}
		switch {
		case problem == "":
			return nil, nil
		case !bind.State[Options](c.Session()).UpdateBaselines:
			return nil, failure(c, problem+"; if the value is right, store it with ersatz test --update")
		}
		stored.Values[name] = baseline{append([]int{}, value.Shape...), value.Floats()}
		c.Session().Note("updated the baseline %q in %s", name, path)
		return nil, atomicfile.WriteText(path, string(bind.Must(json.MarshalIndent(stored, "", "  ")))+"\n")
	},
}

func readBaselines(path string) (baselines, error) {
	stored := baselines{baselineFormat, map[string]baseline{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err == nil && (stored.Format != baselineFormat || stored.Values == nil) {
		err = fmt.Errorf("it is in format %d, and this version of Ersatz reads format %d", stored.Format,
			baselineFormat)
	}
	if err != nil {
		return stored, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return stored, nil
}
