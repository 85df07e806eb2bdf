package uq

import (
	"context"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/uq"
	"ersatz/builtins/report"
)

// latest holds the indices that uq.sobol last gave for a model under its own distribution.
type latest struct {
	model       *bind.Object
	importances *report.Importances
}

func importancesOf(study *uq.Study, e uq.Estimate) *report.Importances {
	return &report.Importances{
		Estimate: e, Dependent: study.Dependent(), OfRuns: study.Law != nil, Unsupported: study.Unsupported,
	}
}

// remember keeps the result of a call of uq.sobol for Importances, if it is what that would compute.
func remember(c *bind.Call, study *uq.Study, e uq.Estimate) {
	if object, ok := bind.ObjectOf(c.Value("model")); ok && !c.Has("bounds") && !c.Has("correlation") {
		*bind.State[latest](c.Session()) = latest{object, importancesOf(study, e)}
	}
}

// Importances returns the function that gives the indices of uq.sobol for the model in an argument. It needs no lock.
func Importances(c *bind.Call, name string, domain dist.Joint) func(context.Context) (*report.Importances, error) {
	object, _ := bind.ObjectOf(c.Value(name))
	m, _ := bind.DataOf[models.Data](c.Value(name))
	known := *bind.State[latest](c.Session())
	return func(ctx context.Context) (*report.Importances, error) {
		if known.model == object {
			return known.importances, nil
		}
		study, err := studyOfModel(ctx, m, dist.Distribution{Marginals: domain, Copula: m.Facts().Copula}, nil)
		if err != nil {
			return nil, err
		}
		e, err := study.Sobol(ctx)
		return importancesOf(study, e), err
	}
}
