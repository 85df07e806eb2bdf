package kernel

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
)

// FitProcesses returns a Gaussian process for each column of Y, since outputs seldom share their length scales.
func FitProcesses(ctx context.Context, X, Y *mat.Dense, kinds []Kind) ([]*Machine, error) {
	machines := make([]*Machine, Y.RawMatrix().Cols)
	err := par.Try(ctx, len(machines), func(k int) (err error) {
		machines[k], err = FitProcess(ctx, X, model.Column(mat.Col(nil, k, Y)), kinds)
		return err
	})
	return machines, err
}

// FitEnhanced is FitProcesses for samples with gradients, in which NaN marks a derivative that is not known.
func FitEnhanced(ctx context.Context, s model.Samples, kinds []Kind) ([]*Machine, error) {
	machines := make([]*Machine, s.Y.RawMatrix().Cols)
	err := par.Try(ctx, len(machines), func(k int) (err error) {
		machines[k], err = fitEnhanced(ctx, s.Output(k), kinds)
		return err
	})
	return machines, err
}

// Join returns the model with the outputs of all the machines.
func Join(machines []*Machine) model.Model {
	if len(machines) == 1 {
		return machines[0]
	}
	var stack model.Stack
	for _, m := range machines {
		stack = append(stack, m)
	}
	return stack
}

// Split returns the machines that Join was given, or nil for another model.
func Split(joined model.Model) (machines []*Machine) {
	if m, ok := joined.(*Machine); ok {
		return []*Machine{m}
	}
	stack, _ := joined.(model.Stack)
	for _, member := range stack {
		m, ok := member.(*Machine)
		if !ok || len(m.Variances) != 1 || machines != nil && !mat.Equal(m.Centres, machines[0].Centres) {
			return nil
		}
		machines = append(machines, m)
	}
	return machines
}
