package fit

// Caveats returns what a user of the surrogate should know: each output's estimated error, in its units and relative
// to its size, and the warnings. A surrogate of model format 1 has only the relative errors.
func (s *Surrogate) Caveats() (rmse, relative []float64, warnings []string) {
	for _, r := range s.Figures() {
		relative = append(relative, r.ErrorEstimate)
		if s.Region != nil {
			rmse = append(rmse, r.RMSE)
		}
	}
	return rmse, relative, s.Warnings
}
