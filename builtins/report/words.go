package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// figure returns a number to so many digits, as a reader would write it.
func figure(x float64, digits int) string {
	const leastPlain, mostPlain = 1e-4, 1e9
	text := strconv.FormatFloat(x, 'e', digits-1, 64)
	rounded, _ := strconv.ParseFloat(text, 64)
	switch size := math.Abs(rounded); {
	case size == 0:
		return "0"
	case size >= leastPlain && size < mostPlain:
		text = withCommas(strconv.FormatFloat(size, 'f', -1, 64))
		if x < 0 {
			text = "-" + text
		}
	default:
		text = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(text)
	}
	return strings.ReplaceAll(text, "-", "−")
}

// withCommas groups the thousands of a number without a sign.
func withCommas(number string) string {
	point := strings.IndexByte(number+".", '.')
	for at := point - 3; at > 0; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}

// percent returns a share to two digits.
func percent(share float64) string {
	const least = 1e-5
	if share < least {
		return "under 0.001%"
	}
	return figure(100*share, 2) + "%"
}

// count returns so many of a noun.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return withCommas(strconv.Itoa(n)) + " " + noun + "s"
}

// list joins the first few of some names.
func list(names []string, most int) string {
	if len(names) > most+1 {
		names = append(names[:most:most], fmt.Sprint(len(names)-most, " more"))
	}
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// namesOf returns the names of so many things.
func namesOf(n int, name func(i int) string) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = name(i)
	}
	return names
}

// A number is written to JSON as null if it is not finite.
type number float64

// MarshalJSON implements json.Marshaler.
func (x number) MarshalJSON() ([]byte, error) {
	const digits = 9 // more than any chart or label shows
	if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(x), 'g', digits, 64), nil
}

func numbers(values []float64) []number {
	converted := make([]number, len(values))
	for i, x := range values {
		converted[i] = number(x)
	}
	return converted
}
