package io

import (
	"context"
	"slices"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/bind/outputs"
	"ersatz/builtins/files"
	"ersatz/builtins/modules/uq"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/region"
	"ersatz/builtins/report"
	"ersatz/builtins/store/atomicfile"
)

func isPage(name string) bool {
	return slices.Contains([]string{".html", ".htm"}, files.Extension(name))
}

// writeReport writes the report on the model in the argument "value".
func writeReport(c *bind.Call, name string, m models.Data) error {
	about := m.Facts()
	subject := report.Subject{
		Model: m.Core(), Inputs: about.InputNames, Outputs: about.OutputNames, Domain: about.Bounds,
		Widths: func(ctx context.Context, level float64) (*region.Widths, error) {
			return models.WidthsOf(ctx, m, level)
		},
	}
	if subject.Domain == nil {
		d, _ := m.Dims()
		subject.Domain = dist.Cube(d)
	}
	subject.Importances = uq.Importances(c, "value", subject.Domain)

	ctx := c.ReleaseLock()
	subject.Region = bind.Must(models.RegionOf(ctx, m, subject.Domain))
	page, err := report.New(ctx, subject)
	if err != nil {
		return err
	}
	c.AcquireLock()
	outputs.Write(c, name, func(path string) error {
		return atomicfile.Write(path, page.Write)
	})
	return nil
}
