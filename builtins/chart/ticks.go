package chart

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// powerMark starts a tick label that is a power of ten, and is followed by the exponent. It is one of the
// codes that Unicode keeps out of all text.
const powerMark = "\ufdd0"

// ticker returns the ticks of an axis that has room for about so many labels.
func (a Axis) ticker(room int) plot.Ticker {
	return plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		var ticks []plot.Tick
		switch {
		case a.Categories != nil:
			for i, name := range a.Categories {
				ticks = append(ticks, plot.Tick{Value: float64(i), Label: name})
			}
		case a.Log && hi/lo > 3:
			ticks = logTicks(lo, hi, room)
		default:
			ticks = linearTicks(lo, hi, room)
		}
		return ticks
	})
}

// linearTicks are multiples of 1, 2 or 5 times a power of ten.
func linearTicks(lo, hi float64, room int) []plot.Tick {
	exponent := math.Floor(math.Log10((hi - lo) / float64(room)))
	step := math.Pow(10, exponent)
	for _, factor := range []float64{2, 2.5, 2} {
		if (hi-lo)/step > float64(room) {
			step *= factor
		}
	}
	size := max(-lo, hi)
	decimals := int(max(0, -math.Floor(math.Log10(step)+1e-9)))
	var ticks []plot.Tick
	for k := math.Ceil(lo / step); k*step <= hi && len(ticks) <= 2*room; k++ {
		x := k*step + 0
		label := strconv.FormatFloat(x, 'f', decimals, 64)
		if size >= 1e6 || size < 1e-3 {
			label = strconv.FormatFloat(x, 'g', int(math.Log10(size)-exponent)+2, 64)
		}
		if k == 0 {
			label = "0"
		}
		ticks = append(ticks, plot.Tick{Value: x, Label: label})
	}
	return ticks
}

// logTicks label powers of ten, and on a short axis also their doubles and halves.
func logTicks(lo, hi float64, room int) []plot.Tick {
	decades := math.Log10(hi) - math.Log10(lo)
	every := int(math.Ceil(decades / float64(room)))
	var ticks []plot.Tick
	for e := int(math.Floor(math.Log10(lo))); float64(e) <= math.Log10(hi); e++ {
		for digit := 1; digit < 10; digit++ {
			tick := plot.Tick{Value: float64(digit) * math.Pow10(e)}
			switch {
			case tick.Value < lo || tick.Value > hi || digit > 1 && decades > 7:
				continue
			case decades < 2 && (digit <= 2 || digit == 5):
				tick.Label = strconv.FormatFloat(tick.Value, 'g', 6, 64)
			case decades >= 2 && digit == 1 && e%every == 0:
				tick.Label = fmt.Sprint(powerMark, e)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}
