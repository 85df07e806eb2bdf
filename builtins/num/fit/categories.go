package fit

// Categories returns the names of each input that is a category, and nil for the others. It is nil if there is none.
func (s *Surrogate) Categories() [][]string {
	if !s.Domain.HasCategory() {
		return nil
	}
	names := make([][]string, len(s.Domain))
	for j, in := range s.Domain {
		names[j] = in.Spec().Labels
	}
	return names
}
