package dnn

import (
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/num/formula"
	"ersatz/builtins/num/simd"
)

// An Activation names the function applied after every layer but the last, or spells it out: see Traced.
type Activation string

// ReLU is the paper's activation, and the one whose zeros the CPU skips.
const ReLU Activation = "relu"

// Activations lists the names of the built-in activations, and then of the registered ones.
var Activations []Activation

var definitions = map[Activation]formula.Activation{}

func init() {
	for _, a := range formula.Activations {
		RegisterActivation(Activation(a.Name), a.Formula)
	}
}

// RegisterActivation adds an activation, which needs no generated kernel but runs only on the CPU without one. Call it
// from an init function. A saved network holds just the name, so the program that opens it must register it too.
func RegisterActivation(name Activation, f *formula.Formula) {
	if slices.Contains(Activations, name) {
		panic(fmt.Sprintf("dnn: the activation %q is registered twice", name))
	}
	if f == nil || f.Value == nil || f.Slope == nil {
		panic(fmt.Sprintf("dnn: the activation %q needs a value and a slope", name))
	}
	Activations = append(Activations, name)
	definitions[name] = formula.Activation{Name: string(name), Formula: f}
}

// Compiled reports whether the activation has generated kernels, without which it cannot run on a GPU.
func (a Activation) Compiled() bool { return slices.Contains(simd.CompiledActivations, string(a)) }

// tracedPrefix starts an activation that is spelled out. No name has it, so a release that knows only names refuses
// a file with such an activation.
const tracedPrefix = "formula: "

// Traced returns the activation that computes a term from its formula's input. It holds the whole definition, so it
// needs no registration, and two are equal if their steps are.
func Traced(value *formula.Term) Activation { return Activation(tracedPrefix + value.Text()) }

// IsTraced reports whether the activation is spelled out, and not named.
func (a Activation) IsTraced() bool { return strings.HasPrefix(string(a), tracedPrefix) }

func (a Activation) define() (formula.Activation, error) {
	text, traced := strings.CutPrefix(string(a), tracedPrefix)
	if !traced {
		return definitions[a], oneOf("activation", a, Activations)
	}
	f, err := formula.Parse(text)
	if err != nil {
		return formula.Activation{}, fmt.Errorf("activation: %w", err)
	}
	return formula.Activation{Name: string(a), Formula: f}, nil
}

// definition returns the formula of an activation whose architecture has been checked.
func (a Activation) definition() formula.Activation {
	defined, err := a.define()
	if err != nil {
		panic(err)
	}
	return defined
}
