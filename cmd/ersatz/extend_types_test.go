package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ersatz/builtins"
	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
)

// A spring is a Go value of an embedding program.
type spring struct{ stiffness float64 }

// A shownVee is a vee as scripts see it.
type shownVee struct {
	vee
	models.About
}

func (v shownVee) Core() model.Model { return v.vee }

func springType() *bind.Type {
	stiffness := bind.NewAttr("stiffness", "In N/m.", func(s spring) any { return s.stiffness })
	force := bind.Def{
		Sig: "force(x)",
		Doc: "Hooke's law.",
		Fn:  func(c *bind.Call) (any, error) { return bind.Self[spring](c).stiffness * c.Float("x"), nil },
	}
	summary := func(s spring) string { return fmt.Sprintf("spring(%g)", s.stiffness) }
	return bind.NewType("spring", "A linear spring.", summary, []bind.Attr{stiffness}, force)
}

func veeType() *bind.Type {
	slope := bind.NewAttr("slope", "To the right of 0.", func(v shownVee) any { return v.B })
	t := models.NewType("vee", "a + b |x|.", func(shownVee) string { return "vee()" }, []bind.Attr{slope})
	return models.Opens(t, func(v vee, a models.About) shownVee { return shownVee{v, a} })
}

func labOptions(types ...*bind.Type) builtins.Options {
	newSpring := func(c *bind.Call) (any, error) { return spring{c.Float("stiffness")}, nil }
	newVee := func(c *bind.Call) (any, error) {
		X, Y, about := models.Samples(c)
		fitted := bind.Must(fitVee(c.ReleaseLock(), model.Samples{X: X, Y: Y}))
		return shownVee{fitted.Model.(vee), about}, nil
	}
	lab := bind.Module{
		Name:  "lab",
		Types: types,
		Defs:  []bind.Def{{Sig: "spring(stiffness)", Fn: newSpring}, {Sig: "vee(X, y)", Fn: newVee}},
	}
	return builtins.Options{Modules: []bind.Module{lab}, Families: model.Families{veeFamily}}
}

func TestAnEmbedderDeclaresAType(t *testing.T) {
	runEmbedded(t, labOptions(springType()), `
s = lab.spring(4)
assert.eq([type(s), str(s), s.stiffness, s.force(0.5)], ["spring", "spring(4)", 4, 2])
assert.fails(lambda: s.stifness, "this spring has no .stifness.*stiffness")

def cell(x):
    return {"force": s.force(x)}

assert.eq(sweep(cell, {"x": [1, 2]}, out="forces")["force"], [4, 8])
s = lab.spring(5)
assert.fails(lambda: sweep(cell, {"x": [1, 2]}, out="forces"), "before a change to: s")
`)
}

func TestAnEmbedderDeclaresAModelType(t *testing.T) {
	runEmbedded(t, labOptions(veeType()), `
x = linspace(-1, 1, 9)
fitted = lab.vee(table({"x": x, "y": 3 + 2 * abs(x)}), "y")
io.write("vee.safetensors", fitted)
for v in [fitted, io.read("vee.safetensors")]:
    assert.eq([type(v), v.inputs], ["vee", ["x"]])
    assert.close(v.slope, 2)
    assert.close(v(table({"x": [-0.5, 0.25]})), [4, 3.5])
    assert.close(v.gradient(-0.5), [-2])
    assert.close(uq.moments(v, bounds=(-1, 1)).mean, 4, rtol=1e-3)
`)
	// An interpreter that has the family but not the type still opens the file.
	in := builtins.New(labOptions())
	err := in.Exec(t.Context(), "test.star", `
v = io.read("vee.safetensors")
assert.eq(type(v), "model")
assert.close(v(0.5), 4)
`)
	if err != nil {
		t.Error(in.Explain(err))
	}
}

func readPastTheEnd(i int) { _ = make([]int, i)[i] }

func TestAPanicKeepsItsStack(t *testing.T) {
	for name, loop := range map[string]func(){
		"directly":    func() { readPastTheEnd(1) },
		"in parallel": func() { par.For(8, readPastTheEnd) },
	} {
		faulty := bind.Def{Sig: "faulty()", Fn: func(*bind.Call) (any, error) {
			loop()
			return nil, nil
		}}
		in := builtins.New(builtins.Options{Modules: []bind.Module{{Name: "lab", Defs: []bind.Def{faulty}}}})
		err := in.Exec(t.Context(), "test.star", "lab.faulty()")
		if !errors.Is(err, builtins.ErrInternal) {
			t.Fatalf("%s: got %v", name, err)
		}
		text := in.Explain(err)
		if !strings.HasPrefix(text, "test.star:1:11: lab.faulty: internal error") ||
			!strings.Contains(text, "readPastTheEnd") {
			t.Errorf("%s: got %s", name, text)
		}
	}
}
