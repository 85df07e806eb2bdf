package chart

import (
	"math"
	"strconv"
	"strings"
)

// A Tick is a mark on an axis. One without a label is a minor one.
type Tick struct {
	Value float64
	Label string
}

// NumberLabel returns a number as a label, with a true minus sign and any power of ten written out.
func NumberLabel(x float64) string { return numberLabel(strconv.FormatFloat(x, 'g', 6, 64)) }

func numberLabel(digits string) string {
	mantissa, exponent, isScaled := strings.Cut(digits, "e")
	if !isScaled {
		return strings.Replace(digits, "-", "−", 1)
	}
	power, _ := strconv.Atoi(exponent) // it comes from FormatFloat
	if mantissa == "1" || mantissa == "-1" {
		return "$" + mantissa + "0^{" + strconv.Itoa(power) + "}$"
	}
	return "$" + mantissa + `{\times}10^{` + strconv.Itoa(power) + "}$"
}

// ticks returns the ticks of an axis that has room for about so many labels.
func (r *ruler) ticks(room int) (ticks []Tick) {
	given := r.Ticks
	switch {
	case given != nil:
	case r.Categories != nil:
		for i, name := range r.Categories {
			given = append(given, Tick{float64(i), name})
		}
	case r.Log && r.hi/r.lo > 3:
		return logTicks(r.lo, r.hi, room)
	default:
		return linearTicks(r.lo, r.hi, room)
	}
	for _, tick := range given {
		if tick.Value >= r.lo && tick.Value <= r.hi {
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// labelled returns the ticks that have labels.
func labelled(ticks []Tick) (major []Tick) {
	for _, tick := range ticks {
		if tick.Label != "" {
			major = append(major, tick)
		}
	}
	return major
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that cuts a length into at most so many parts.
func roundStep(length float64, parts int) float64 {
	step := math.Pow(10, math.Floor(math.Log10(length/float64(parts))))
	for _, factor := range []float64{2, 2.5, 2} {
		if length/step > float64(parts)+1e-9 {
			step *= factor
		}
	}
	return step
}

// linearTicks are multiples of a round step.
func linearTicks(lo, hi float64, room int) []Tick {
	step := roundStep(hi-lo, room)
	exponent := math.Floor(math.Log10(step))
	size := max(-lo, hi)
	decimals := int(max(0, -math.Floor(math.Log10(step)+1e-9)))
	var ticks []Tick
	const slack = 1e-9 // keeps a tick at the very end
	for k := math.Ceil(lo/step - slack); k <= hi/step+slack && len(ticks) <= 2*room; k++ {
		x := k*step + 0
		label := strconv.FormatFloat(x, 'f', decimals, 64)
		if size >= 1e6 || size < 1e-3 {
			label = strconv.FormatFloat(x, 'g', int(math.Log10(size)-exponent)+2, 64)
		}
		if k == 0 {
			label = "0"
		}
		ticks = append(ticks, Tick{Value: x, Label: numberLabel(label)})
	}
	return ticks
}

// logTicks label powers of ten, and on a short axis also round numbers between them.
func logTicks(lo, hi float64, room int) (ticks []Tick) {
	decades := math.Log10(hi) - math.Log10(lo)
	every := int(math.Ceil(decades / float64(room)))
	const slack = 1 + 1e-9 // keeps a power of ten at the very end
	for e := int(math.Floor(math.Log10(lo))); float64(e) <= math.Log10(hi*slack); e++ {
		for digit := 1; digit < 10; digit++ {
			tick := Tick{Value: float64(digit) * math.Pow10(e)}
			isRound := digit <= 2 || digit == 5
			if 3*decades > float64(room+1) {
				isRound = digit == 1 || digit == 3
			}
			switch {
			case tick.Value*slack < lo || tick.Value > hi*slack || digit > 1 && (decades > 7 || every > 1):
				continue
			case decades < 2 && isRound:
				tick.Label = NumberLabel(tick.Value)
			case decades >= 2 && digit == 1 && e%every == 0:
				tick.Label = numberLabel("1e" + strconv.Itoa(e))
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}
