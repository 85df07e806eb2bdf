package uq

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/uq"
)

// studyOf returns the study that the arguments describe, and what is known of the model.
func studyOf(c *bind.Call, name string) (*uq.Study, models.About) {
	f, d := models.Func(c, "model"), models.DistributionFor(c, "model")
	m, ok := bind.DataOf[models.Data](c.Value("model"))
	if !ok {
		return uq.Over(f, d), models.About{}
	}
	about := m.Facts()
	var declared []bool
	if c.Has("correlation") && d.Copula == nil { // independence is asked for, which the runs may lack
		declared = slices.Repeat([]bool{true}, len(d.Marginals))
	} else if c.Has("bounds") {
		declared = bounds.Declared(c, len(d.Marginals), about.InputNames)
	}
	study := bind.Must(studyOfModel(c.ReleaseLock(), m, d, declared))
	c.AcquireLock()
	if study.Unsupported > 0 {
		c.Warn("%s: the runs do not support %.0f%% of the inputs' distribution, so the result rests on a guess "+
			"there, and its errors are large", name, 100*study.Unsupported)
	}
	return study, about
}

// studyOfModel returns the study of a model, which heeds its runs if it has kept them.
func studyOfModel(ctx context.Context, m models.Data, d dist.Distribution, declared []bool) (*uq.Study, error) {
	r, err := models.RegionOf(ctx, m, d.Marginals)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return uq.Over(m.Core(), d), nil
	}
	return uq.OfFitted(ctx, m.Core(), d, r, declared)
}

// warnOfTies names the inputs whose shares the runs cannot tell apart.
func warnOfTies(c *bind.Call, study *uq.Study, about models.About) {
	if study.Law == nil {
		return
	}
	for _, tie := range study.Law.Ties() {
		var names []string
		for _, j := range tie.Members() {
			name := fmt.Sprint("input ", j)
			if about.InputNames != nil {
				name = fmt.Sprintf("%q", about.InputNames[j])
			}
			names = append(names, name)
		}
		c.Warn("uq.sobol: %s is determined by %s in every run, so the runs cannot tell their shares apart",
			names[0], strings.Join(names[1:], ", "))
	}
}
