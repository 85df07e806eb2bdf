//go:build unix

package builtins

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/celltrace"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/numtest"
)

// learner stands for a method that learns from failed runs. It calls a function, and returns a command's facts.
var learner = Module{Name: "learner", Defs: []Def{
	{Sig: "call(f)", Fn: func(c *Call) (any, error) {
		defer celltrace.ExpectFailures(c)()
		return starlark.Call(c.Thread(), c.Callable("f"), nil, nil)
	}},
	{Sig: "outputs(f)", Fn: func(c *Call) (any, error) {
		return bind.ToData[interface{ Facts() models.About }]("f", "a command", c.Value("f")).Facts().OutputNames, nil
	}},
}}

func TestACommandInACampaign(t *testing.T) {
	var notes strings.Builder
	in := New(Options{Stderr: &notes, Modules: []Module{learner}})
	err := in.Exec(t.Context(), "campaign.star", `
f = io.command(["false"], outputs=["a", "b"], cache=None)
for x in range(5):
    assert.true(isnan(learner.call(lambda: f([[x]])[:, 1])[0]))
assert.eq(learner.outputs(f), ["a", "b"])
assert.fails(lambda: f(7), "1 of 1 runs failed")
learner.call(lambda: io.command(["false"], failed="error", cache=None)(1))`)
	numtest.Refused(t, err, "1 of 1 runs failed")
	if strings.Count(notes.String(), "\n") != 1 || !strings.Contains(in.Explain(err), "campaign.star:7") {
		t.Errorf("the notes are %q, and the error is %s", &notes, in.Explain(err))
	}
}
