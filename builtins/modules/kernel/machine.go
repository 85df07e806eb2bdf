package kernel

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/predictive"
)

// A machine is one kernel machine for all the outputs, or a Gaussian process for each.
type machine struct {
	model.Model
	models.About
	models.Intervals
	parts []*kernel.Machine // with the same centres
	score float64           // NaN unless it was cross-validated
}

func newMachine(parts []*kernel.Machine, a models.About, score float64) machine {
	joined, atCentres := kernel.Join(parts), a
	atCentres.Samples = parts[0].Centres
	return machine{joined, a, models.NewIntervals(joined, atCentres, predictive.Kernels(parts)), parts, score}
}

func (m machine) Core() model.Model { return m.Model }

func (m machine) String() string {
	first := m.parts[0]
	n := first.Centres.RawMatrix().Rows
	switch {
	case len(m.parts) > 1:
		return fmt.Sprintf("gaussian_process(one for each of %d outputs, %d centres)", len(m.parts), n)
	case first.Derivatives() > 0:
		return fmt.Sprintf("gaussian_process(%s, %d centres, %d derivatives)", first.Kind, n, first.Derivatives())
	case first.Variances != nil:
		return fmt.Sprintf("gaussian_process(%s, %d centres, noise %.1e)", first.Kind, n,
			math.Sqrt(first.Penalty*slices.Max(first.Variances)))
	case first.Kind == kernel.Polynomial:
		return fmt.Sprintf("kernel_ridge(polynomial, degree %d, penalty %g)", first.Degree, first.Penalty)
	}
	return fmt.Sprintf("kernel_ridge(%s, bandwidth %.4g, penalty %.4g)", first.Kind, first.Lengths[0], first.Penalty)
}

// deviations returns the root of each output's variance times a factor, or None for a ridge regression.
func (m machine) deviations(factor func(part *kernel.Machine) float64) any {
	var variances []float64
	for _, part := range m.parts {
		for _, variance := range part.Variances {
			variances = append(variances, factor(part)*variance)
		}
	}
	return models.PerOutput(variances, func(variance float64) any { return math.Sqrt(variance) })
}

func (m machine) coefficients() any {
	if len(m.parts) == 1 {
		return models.ReadOnly(m.parts[0].Coefficients)
	}
	all := mat.NewDense(m.parts[0].Centres.RawMatrix().Rows, len(m.parts), nil)
	for k, part := range m.parts {
		all.SetCol(k, mat.Col(nil, 0, part.Coefficients))
	}
	return models.ReadOnly(all)
}

// settingAttr declares a setting of the kernel: the one that all outputs have, or else a list of each output's.
func settingAttr(name, doc string, get func(part *kernel.Machine) any) bind.Attr {
	return bind.NewAttr(name, doc, func(m machine) any {
		first := get(m.parts[0])
		differs := func(part *kernel.Machine) bool { return !reflect.DeepEqual(get(part), first) }
		if slices.ContainsFunc(m.parts[1:], differs) {
			return models.PerOutput(m.parts, get)
		}
		return first
	})
}

func kernelModelType() *bind.Type {
	const doc = "A combination of kernels, from kernel.ridge or kernel.gp. Where the outputs of a Gaussian process " +
		"differ in a setting, its attribute is a list with an entry for each."
	t := models.NewType("kernel_model", doc, machine.String,
		[]bind.Attr{
			settingAttr("kernel", "The kernel's name.", func(m *kernel.Machine) any { return m.Kind }),
			settingAttr("length_scales", "One for each input.", func(m *kernel.Machine) any {
				return slices.Clone(m.Lengths)
			}),
			settingAttr("bandwidth", "The first of them, which in a ridge regression is all of them.",
				func(m *kernel.Machine) any { return m.Lengths[0] }),
			settingAttr("degree", "Of a polynomial kernel.", func(m *kernel.Machine) any { return m.Degree }),
			settingAttr("penalty", "What was added to the diagonal of the kernel matrix.", func(m *kernel.Machine) any {
				return m.Penalty
			}),
			bind.NewAttr("coefficients", "One for each centre.", machine.coefficients),
			bind.NewAttr("signal", "In a Gaussian process, the prior's standard deviation.", func(m machine) any {
				return m.deviations(func(*kernel.Machine) float64 { return 1 })
			}),
			bind.NewAttr("noise", "And that of the noise.", func(m machine) any {
				return m.deviations(func(part *kernel.Machine) float64 { return part.Penalty })
			}),
			bind.NewAttr("score", scoreDoc, func(m machine) any { return bind.OrNone(m.score) }),
		}, bind.Def{
			Sig: "variance(X)",
			Doc: "A Gaussian process's variance at the points, without the noise.",
			Example: "X = linspace(0, 1, 8)\ngp = kernel.gp(X, sin(3 * X))\n" +
				"assert.lt(gp.variance(0.5), gp.variance(2))",
			Fn: func(c *bind.Call) (any, error) {
				m := bind.Self[machine](c)
				inputs, _ := m.Dims()
				return models.Evaluate(c, model.Of(m.Model.(model.Uncertain).Variance), inputs, m.About)
			},
		})
	t.Adopt = func(general any) any {
		opened, _ := general.(models.Generic)
		parts := kernel.Split(opened.Model)
		if parts == nil {
			return nil
		}
		opened.Samples = parts[0].Centres
		return newMachine(parts, opened.About, math.NaN())
	}
	return t
}
