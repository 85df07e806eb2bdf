package calibrate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/calibrate"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
	"ersatz/builtins/table"
)

type posterior struct {
	*calibrate.Result
	names []string
	prior dist.Joint
}

// each returns a figure of each parameter's draws, which it may change.
func (p *posterior) each(figure func(x []float64) float64) []float64 {
	figures := make([]float64, len(p.names))
	for j := range figures {
		figures[j] = figure(mat.Col(nil, j, p.Draws))
	}
	return figures
}

func centre(x []float64) []float64 {
	floats.AddConst(-stat.Mean(x, nil), x)
	return x
}

func (p *posterior) mean() []float64 {
	return p.each(func(x []float64) float64 { return stat.Mean(x, nil) })
}

func (p *posterior) std() []float64 {
	return p.each(func(x []float64) float64 { return linalg.Norm(centre(x)) / math.Sqrt(float64(len(x)-1)) })
}

func (p *posterior) quantile(share float64) []float64 {
	return p.each(func(x []float64) float64 {
		slices.Sort(x)
		return stat.Quantile(share, stat.Empirical, x, nil)
	})
}

// usualLevel is the share of the posterior between low and high, as it is for a prediction.
const usualLevel = 0.95

func (p *posterior) low() []float64  { return p.quantile((1 - usualLevel) / 2) }
func (p *posterior) high() []float64 { return p.quantile((1 + usualLevel) / 2) }

func (p *posterior) diagnosed(get func(d calibrate.Diagnosis) float64) []float64 {
	var figures []float64
	for _, d := range p.Diagnoses {
		figures = append(figures, get(d))
	}
	return figures
}

func (p *posterior) rHat() []float64 {
	return p.diagnosed(func(d calibrate.Diagnosis) float64 { return d.RHat })
}

func (p *posterior) bulk() []float64 {
	return p.diagnosed(func(d calibrate.Diagnosis) float64 { return d.Bulk })
}

func (p *posterior) correlation() *array.Array {
	var R mat.SymDense
	stat.CorrelationMatrix(&R, p.Draws, nil)
	return array.OfDense(mat.DenseCopyOf(&R))
}

// likeliest returns the most frequent value of an integer or a category, with its share of the draws.
func (p *posterior) likeliest(j int) string {
	if dist.Count(p.prior[j]) == 0 {
		return ""
	}
	x := mat.Col(nil, j, p.Draws)
	counts, value := map[float64]int{}, x[0]
	for _, level := range x {
		counts[level]++
		if counts[level] > counts[value] {
			value = level
		}
	}
	name := fmt.Sprintf("%.0f", value)
	if category, is := p.prior[j].(dist.Category); is {
		name = category.Names[int(value)]
	}
	return fmt.Sprintf("%s (%.0f%%)", name, 100*float64(counts[value])/float64(len(x)))
}

func (p *posterior) table() *table.Table {
	mean, std, low, high := p.mean(), p.std(), p.low(), p.high()
	hasLevels := slices.ContainsFunc(p.prior, func(m dist.Marginal) bool { return dist.Count(m) > 0 })
	var rows [][]table.Field
	for j, name := range p.names {
		if dist.IsCategory(p.prior[j]) { // names have no mean
			mean[j], std[j], low[j], high[j] = math.NaN(), math.NaN(), math.NaN(), math.NaN()
		}
		row := []table.Field{
			{Name: "input", Cell: name},
			{Name: "mean", Cell: mean[j]}, {Name: "std", Cell: std[j]},
			{Name: "low", Cell: low[j]}, {Name: "high", Cell: high[j]},
			{Name: "r_hat", Cell: p.Diagnoses[j].RHat}, {Name: "effective_size", Cell: int(p.Diagnoses[j].Bulk)},
		}
		if hasLevels {
			row = append(row, table.Field{Name: "likeliest", Cell: p.likeliest(j)})
		}
		rows = append(rows, row)
	}
	return table.FromRows(rows)
}

func (p *posterior) String() string {
	remark := ""
	if !p.Fits {
		remark = ", fits=False"
	}
	return fmt.Sprintf("calibration(mean=%s, std=%s, converged=%s%s)",
		bind.ToValue(p.mean()), bind.ToValue(p.std()), bind.ToValue(p.Converged), remark)
}

func posteriorType() *bind.Type {
	attr := bind.NewAttr[*posterior]
	return bind.NewType("calibration_result", "The posterior of the calibrated inputs. Its vectors have an entry for "+
		"each, in which a category counts by its position.", (*posterior).String, []bind.Attr{
		attr("inputs", "Their names; x1, x2, ... if they have none.", func(p *posterior) any { return p.names }),
		attr("mean", "The mean.", func(p *posterior) any { return p.mean() }),
		attr("std", "The standard deviation.", func(p *posterior) any { return p.std() }),
		attr("low", "The lower end of the central 95% interval.", func(p *posterior) any { return p.low() }),
		attr("high", "The upper end.", func(p *posterior) any { return p.high() }),
		attr("best", "The draw that fits best.", func(p *posterior) any { return slices.Clone(p.Best) }),
		attr("correlation", "The matrix of correlations.", func(p *posterior) any { return p.correlation() }),
		attr("draws", "An array with a row for each draw, chain after chain.", func(p *posterior) any {
			return array.OfDense(p.Draws).Freeze()
		}),
		attr("draws_table", "The draws as a table, with names for categories.", func(p *posterior) any {
			return bind.Must(bounds.Table(mat.DenseCopyOf(p.Draws), p.prior, p.names))
		}),
		attr("table", "A summary with a row for each input.", func(p *posterior) any { return p.table() }),
		attr("noise", "The median of the inferred noise, as an array if each output has its own; None if it was given.",
			func(p *posterior) any {
				if len(p.Noise) > 1 {
					return slices.Clone(p.Noise)
				}
				return models.PerOutput(p.Noise, func(noise float64) any { return noise })
			}),
		attr("converged", "Whether every R-hat is below 1.01 and every effective size at least 400, for the noise "+
			"and the likelihood too, and at most 1% of the trajectories diverged.",
			func(p *posterior) any { return p.Converged }),
		attr("r_hat", "The rank-normalised split R-hat.", func(p *posterior) any { return p.rHat() }),
		attr("effective_size", "The effective number of draws, for the bulk.",
			func(p *posterior) any { return p.bulk() }),
		attr("tail_size", "The same for the 5% and 95% quantiles.", func(p *posterior) any {
			return p.diagnosed(func(d calibrate.Diagnosis) float64 { return d.Tail })
		}),
		attr("divergences", "How many trajectories diverged.", func(p *posterior) any { return p.Divergences }),
		attr("chains", "How many chains share the draws.", func(p *posterior) any { return p.Chains }),
		attr("fits", "False if no inputs explain the observations within the noise.",
			func(p *posterior) any { return p.Fits }),
		attr("unsupported", "The share of the posterior where a model's runs give no support.",
			func(p *posterior) any { return p.Unsupported }),
		attr("uninformed", "The names of the inputs of which the observations say next to nothing.",
			func(p *posterior) any { return model.Pick(p.names, p.Uninformed) }),
		attr("inseparable", "Lists of the names of inputs of which they fix only a combination.",
			func(p *posterior) any {
				var groups [][]string
				for _, group := range p.Inseparable {
					groups = append(groups, model.Pick(p.names, group))
				}
				return groups
			}),
		attr("warnings", "Sentences on all that was found amiss.", func(p *posterior) any { return p.Warnings }),
	}, bind.Def{
		Sig: "interval(level=0.95)",
		Doc: "The lower and the upper ends of the central intervals that hold the share level.",
		Example: "p = calibrate(lambda X: X[:, 0], 0, noise=1, bounds=[(-9, 9)], draws=1000)\n" +
			"low, high = p.interval(0.9)\nassert.close(high, [1.645], atol=0.3)",
		Fn: func(c *bind.Call) (any, error) {
			p, level := bind.Self[*posterior](c), c.Float("level")
			if !(level > 0 && level < 1) {
				bind.Failf("level must be above 0 and below 1, got %g", level)
			}
			return [][]float64{p.quantile((1 - level) / 2), p.quantile((1 + level) / 2)}, nil
		},
	})
}
