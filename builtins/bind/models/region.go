package models

import (
	"context"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/region"
	"ersatz/builtins/num/work"
)

// RegionOf returns the region of a model's runs, or nil if it has kept none or has too many inputs to survey. dom
// stands in for bounds that it lacks.
func RegionOf(ctx context.Context, m Data, dom dist.Joint) (*region.Region, error) {
	const mostInputs = 1000
	if s, ok := m.Core().(interface{ Surveyed() *region.Region }); ok && s.Surveyed() != nil {
		return s.Surveyed(), nil
	}
	about := m.Facts()
	if about.Samples == nil || len(dom) > mostInputs {
		return nil, nil
	}
	if about.Bounds != nil {
		dom = about.Bounds
	}
	return region.Survey(work.With(ctx, &work.Board{}), about.Samples, dom, about.Declared)
}
