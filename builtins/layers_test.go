package builtins

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"ersatz/builtins/num/numtest"
)

// A layer's packages may import those of the layers that it stands on, and whatever those may. They may import each
// other only if it stands on itself. A path is relative to builtins, and * stands for one folder.
type layer struct{ name, packages, on string }

var layers = []layer{
	// The mathematics.
	{"base", "lazy num/accurate num/formula num/limit num/par num/work", ""},
	{"simd", "num/simd num/simd/gen", "base"},
	{"linalg", "num/linalg num/numtest num/ops num/ortho", "simd"},
	{"arrays", "num/array num/coord num/l1", "linalg"},
	{"dist", "num/dist", "arrays"},
	{"model", "num/dist/disttest num/model num/sample", "dist"},
	{"tools", "num/funcs num/laplace num/model/modeltest num/quad num/transform", "model"},
	{"families", "num/family/*", "families tools"},
	{"region", "num/region", "families"},
	{"intervals", "num/predictive num/profile", "region"},
	{"costly", "num/costly", "region"},
	{"studies", "num/fit num/uq", "costly"},
	{"decisions", "num/calibrate num/failure num/optimize num/refine", "decisions studies"},
	{"list", "num/family", "studies"},
	{"gpu", "../gpu", "families"},

	// Services, which know no family.
	{"plumbing", "progress store/atomicfile store/digest table version", "arrays"},
	{"records", "chart slurm store/ledger store/records", "plumbing"},
	{"simulator", "simulator", "files records"},
	{"sweep", "sweep", "simulator"},
	{"formats", "formats formats/*", "formats plumbing"},
	{"files", "files", "formats"},
	{"export", "export export/*", "export model plumbing"},
	{"modelfile", "store/modelfile", "export files"},
	{"report", "report", "export intervals studies"},

	// What scripts see.
	{"starlark", starlarkPath, ""},
	{"dialect", "dialect", "base starlark"},
	{"bind", "bind", "dialect model plumbing"},
	{"shared", "bind/*", "bind intervals modelfile shared sweep"},
	{"modules", "modules/*", "decisions modules report shared"},
	{"interpreter", ".", "modules list"},
	{"scripts", "../scripts", ""},
	{"command", "../cmd/*", "gpu interpreter scripts"},
}

// starlarkPath stands for all of that module's packages.
const starlarkPath = "go.starlark.net"

// layerOf returns the name of the layer of a folder in this repository, or "".
func layerOf(folder string) string {
	for _, l := range layers {
		for pattern := range strings.FieldsSeq(l.packages) {
			if ok, _ := path.Match(path.Join("builtins", pattern), folder); ok {
				return l.name
			}
		}
	}
	return ""
}

// standsOn reports whether the packages of one layer may import those of another.
func standsOn(upper, lower string) bool {
	i := slices.IndexFunc(layers, func(l layer) bool { return l.name == upper })
	return slices.ContainsFunc(strings.Fields(layers[i].on), func(name string) bool {
		return name == lower || name != upper && standsOn(name, lower)
	})
}

// mayImport reports whether a file may import a path. A test may use any package of ours to set itself up.
func mayImport(file, imported string) bool {
	from := layerOf(path.Dir(file))
	folder, ours := strings.CutPrefix(imported, "ersatz/")
	switch {
	case imported == "C" || strings.HasPrefix(imported, "gorgonia"):
		return from == "gpu"
	case strings.HasPrefix(imported, starlarkPath):
		return standsOn(from, "starlark")
	case !ours:
		return true
	case strings.HasSuffix(file, "_test.go"):
		return from == "scripts" || standsOn(from, "starlark") || !standsOn(layerOf(folder), "starlark")
	}
	return standsOn(from, layerOf(folder))
}

func TestImportsFollowTheLayers(t *testing.T) {
	var files []string
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "testdata" || name != "." && name[0] == '.') {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".go") {
			files = append(files, name)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	for _, name := range files {
		if layerOf(path.Dir(name)) == "" {
			t.Fatalf("%s is in no layer", path.Dir(name))
		}
	}
	for _, name := range files {
		file := numtest.Must(parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly))(t)
		for _, spec := range file.Imports {
			if !mayImport(name, strings.Trim(spec.Path.Value, `"`)) {
				t.Errorf("%s, in the layer %q, may not import %s", name, layerOf(path.Dir(name)), spec.Path.Value)
			}
		}
	}
}

func TestLayersRefuseWhatTheyShould(t *testing.T) {
	for file, imported := range map[string]string{
		"builtins/num/fit/a.go":        "go.starlark.net/starlark",
		"builtins/num/fit/a_test.go":   "ersatz/builtins",
		"builtins/num/model/a.go":      "ersatz/builtins/num/family/poly",
		"builtins/chart/a.go":          "ersatz/builtins/files",
		"builtins/files/a.go":          "ersatz/builtins/num/model",
		"builtins/bind/models/a.go":    "ersatz/builtins/num/fit",
		"builtins/bind/a.go":           "ersatz/builtins/modules/io",
		"builtins/modules/dnn/a.go":    "ersatz/gpu",
		"builtins/num/family/dnn/a.go": "C",
	} {
		if mayImport(file, imported) {
			t.Errorf("%s may import %s", file, imported)
		}
	}
}
