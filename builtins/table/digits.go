package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/num/array"
)

// rounded returns a column's cells for reading. Its numbers all have one notation and one number of decimals, so that
// their points line up. Those that their file has as digits alone may be ids, and are shown so.
func (c *Column) rounded() []string {
	if ids := c.ids(); ids != nil {
		return ids
	}
	cells := make([]string, c.Len())
	notation, decimals := formatOf(c.Numbers)
	for i := range cells {
		switch {
		case c.IsText() || c.DType != array.Double:
			cells[i] = Text(c.Cell(i))
		case !math.IsNaN(c.Numbers[i]):
			cells[i] = strconv.FormatFloat(c.Numbers[i]+0, notation, decimals, 64)
		}
	}
	return cells
}

// ids returns the cells as their file has them, or nil unless those are all digits.
func (c *Column) ids() (cells []string) {
	if c.Own == nil || c.IsText() {
		return nil
	}
	for i, x := range c.Numbers {
		own := string(c.AppendOwn(nil, i))
		if math.IsNaN(x) {
			own = ""
		} else if own == "" || strings.Trim(own, "0123456789") != "" {
			return nil
		}
		cells = append(cells, own)
	}
	return cells
}

// formatOf returns how to write some numbers: with four digits of the greatest, three of the least, and two of their
// range unless that is only rounding. Zeros that all of them would end in are left off.
func formatOf(numbers []float64) (notation byte, decimals int) {
	const smallest, largest, widest, rounding = 1e-3, 1e6, 1e5, 1e-9
	numbers = slices.DeleteFunc(slices.Clone(numbers), func(x float64) bool { return math.IsNaN(0 * x) })
	least, greatest := math.Inf(1), 0.0
	for _, x := range numbers {
		if x != 0 {
			least, greatest = min(least, math.Abs(x)), max(greatest, math.Abs(x))
		}
	}
	if greatest == 0 {
		return 'f', 0
	}
	place := func(x float64) int { return int(math.Floor(math.Log10(x))) } // of the first digit
	last := min(place(greatest)-3, place(least)-2)
	ofRange := math.MaxInt16
	if spread := slices.Max(numbers)/2 - slices.Min(numbers)/2; spread > rounding*greatest {
		ofRange = place(spread)
	}
	if least < smallest || greatest >= largest || greatest > widest*least {
		return 'e', max(2, place(greatest)-ofRange+1)
	}
	decimals = max(0, -min(last, ofRange-1))
	needed := 0
	for _, x := range numbers {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(x, 'f', decimals, 64), ".")
		needed = max(needed, len(strings.TrimRight(fraction, "0")))
	}
	return 'f', needed
}
