package refine

import "fmt"

// warnings returns what the campaign has to add to those of its last fit.
func (c *campaign) warnings() (warnings []string) {
	last := c.Rounds[len(c.Rounds)-1]
	if failed := len(c.Runs.Points) - len(c.Runs.Good()); failed > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of the %d runs failed. The error is for the %.0f%% of the inputs "+
			"where runs seem to succeed; elsewhere the model is a guess.", failed, len(c.Runs.Points), 100*c.Viable))
	}
	if c.Converged || c.Targets == nil {
		return warnings
	}
	if c.meetsTargets(last) {
		return append(warnings, fmt.Sprintf("%d runs are too few to confirm the error. Raise the budget.", last.Runs))
	}
	worst := 0
	for k, rmse := range last.RMSE {
		if rmse/c.target(k) > last.RMSE[worst]/c.target(worst) {
			worst = k
		}
	}
	return append(warnings, fmt.Sprintf("The target was not reached: after %d runs the error of %s is %.2g, "+
		"and not %.2g.", last.Runs, c.OutputName(worst), last.RMSE[worst], c.target(worst)))
}
