package uq

import (
	"fmt"
	"math"
	"slices"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/failure"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/table"
)

// A reliability is a result, with what names its inputs.
type reliability struct {
	*failure.Result
	dom    dist.Joint
	slice  slice
	inputs []string
	ofRuns bool
}

func (r reliability) String() string {
	remark := ""
	if !r.Converged {
		remark = ", converged=False"
	}
	return fmt.Sprintf("reliability(probability=%.4g, low=%.4g, high=%.4g, calls=%d%s%s)",
		r.Probability, r.Low, r.High, r.Calls, remark, result{ofRuns: r.ofRuns}.remark())
}

func numbers(name string, values []float64) *table.Column {
	return &table.Column{Name: name, DType: array.Double, Numbers: values}
}

// tableOf returns points with further columns, whose names give way to those of the inputs.
func (r reliability) tableOf(points [][]float64, further ...*table.Column) *table.Table {
	t := bind.Must(bounds.Table(r.slice.fill(costly.Matrix(points)), r.dom, r.inputs))
	for _, column := range further {
		column.Name = t.FreeName(column.Name)
		t = bind.Must(t.Assign(column))
	}
	return t
}

func (r reliability) regions() any {
	if r.Regions == nil {
		return nil
	}
	var points [][]float64
	share, distance := numbers("share", nil), numbers("distance", nil)
	for _, region := range r.Regions {
		points = append(points, region.Point)
		share.Numbers = append(share.Numbers, region.Share)
		distance.Numbers = append(distance.Numbers, linalg.Norm(region.Scores))
	}
	return r.tableOf(points, share, distance)
}

func (r reliability) point() any {
	if r.Regions == nil {
		return nil
	}
	return r.slice.fill(costly.Matrix([][]float64{r.Regions[0].Point})).RawRowView(0)
}

func (r reliability) runs() any {
	if r.Runs == nil {
		return nil
	}
	var columns []*table.Column
	for i, values := range r.Runs.Values {
		for k, value := range values {
			if k == len(columns) {
				blank := slices.Repeat([]float64{math.NaN()}, len(r.Runs.Values))
				columns = append(columns, numbers(fmt.Sprint("g", k+1), blank))
			}
			columns[k].Numbers[i] = value
		}
	}
	if len(columns) == 1 {
		columns[0].Name = "g"
	}
	return r.tableOf(r.Runs.Points, columns...)
}

func (r reliability) history() any {
	if r.History == nil {
		return nil
	}
	var rows [][]table.Field
	for _, stage := range r.History {
		rows = append(rows, []table.Field{
			{Name: "calls", Cell: stage.Calls}, {Name: "probability", Cell: stage.Probability},
			{Name: "low", Cell: stage.Low}, {Name: "high", Cell: stage.High},
		})
	}
	return table.FromRows(rows)
}

func reliabilityType() *bind.Type {
	attr := bind.NewAttr[reliability]
	return bind.NewType("reliability", "A probability of failure.", reliability.String, []bind.Attr{
		attr("probability", "The estimate. If no failure was found it is 0, and only .high tells anything.",
			func(r reliability) any { return r.Probability }),
		attr("low", "The lower end of its 95% interval.", func(r reliability) any { return r.Low }),
		attr("high", "The upper end.", func(r reliability) any { return r.High }),
		attr("beta", "The reliability index: the normal score beyond which that probability lies.",
			func(r reliability) any { return failure.Index(r.Probability) }),
		attr("calls", "The number of points at which g was called.", func(r reliability) any { return r.Calls }),
		attr("converged", "Whether tol was met, apart from a fitted model's own error, and the checks passed.",
			func(r reliability) any { return r.Converged }),
		attr("warnings", "A list of sentences that say what is wanting.",
			func(r reliability) any { return append([]string{}, r.Warnings...) }),
		attr("regions", "A table of each region's likeliest failure, its rough share of the probability, and its "+
			"distance from the median in normal scores; None if there is none.", reliability.regions),
		attr("x", "The first of those points, or None.", reliability.point),
		attr("runs", "With a budget, a table of the points and the values of g.", reliability.runs),
		attr("history", "With a budget, a table of the estimate after each batch.", reliability.history),
		attr("distribution", `What the inputs followed: "bounds" or "runs".`,
			func(r reliability) any { return result{ofRuns: r.ofRuns}.distribution() }),
	})
}
