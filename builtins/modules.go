package builtins

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/modules/algebra"
	"ersatz/builtins/modules/arrays"
	"ersatz/builtins/modules/assert"
	"ersatz/builtins/modules/calibrate"
	"ersatz/builtins/modules/dnn"
	"ersatz/builtins/modules/fitting"
	"ersatz/builtins/modules/funcs"
	"ersatz/builtins/modules/io"
	"ersatz/builtins/modules/kernel"
	"ersatz/builtins/modules/l1"
	"ersatz/builtins/modules/language"
	"ersatz/builtins/modules/math"
	"ersatz/builtins/modules/optimize"
	"ersatz/builtins/modules/plot"
	"ersatz/builtins/modules/poly"
	"ersatz/builtins/modules/quad"
	"ersatz/builtins/modules/reductions"
	"ersatz/builtins/modules/sample"
	"ersatz/builtins/modules/tables"
	"ersatz/builtins/modules/uq"
)

// standardModules lists the modules that every script sees.
func standardModules() []bind.Module {
	return []bind.Module{
		algebra.Module(),
		arrays.Module(),
		assert.Module(),
		calibrate.Module(),
		dnn.Module(),
		fitting.Module(),
		funcs.Module(),
		io.Module(),
		kernel.Module(),
		l1.Module(),
		language.Module(),
		math.Module(),
		optimize.Module(),
		plot.Module(),
		poly.Module(),
		quad.Module(),
		reductions.Module(),
		sample.Module(),
		tables.Module(),
		uq.Module(),
	}
}
