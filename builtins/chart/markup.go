package chart

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// Literal returns the label that shows a text exactly as it is.
func Literal(txt string) string { return strings.ReplaceAll(txt, "$", `\$`) }

// A passage is a part of a label: a formula, or else text.
type passage struct {
	text    string
	formula *node
}

// readLabel divides a label into text and the formulas between its dollar signs. \$ is a dollar sign. A formula with
// a mistake stays text, and the first such mistake is returned.
func readLabel(label string) (passages []passage, mistake error) {
	chars := []rune(label)
	var text []rune
	for i := 0; i < len(chars); i++ {
		if chars[i] == '\\' && i+1 < len(chars) && chars[i+1] == '$' {
			text = append(text, '$')
			i++
			continue
		}
		end := formulaEnd(chars, i)
		if end < 0 {
			text = append(text, chars[i])
			continue
		}
		source := restoreBackslashes(string(chars[i+1 : end]))
		if formula, err := parseFormula(source); err != nil {
			mistake = cmp.Or(mistake, fmt.Errorf("$%.60s$ is shown as text: %w", source, err))
			text = append(text, chars[i:end+1]...)
		} else {
			passages = append(passages, passage{text: string(text)}, passage{formula: formula})
			text = nil
		}
		i = end
	}
	return append(passages, passage{text: string(text)}), mistake
}

// formulaEnd returns the place of the dollar sign that closes a formula which opens at start, or -1. The rule is
// Pandoc's, which spares "$5 to $10", made stricter so that it also spares "cost ($) and price ($)" and "df$a, df$b".
func formulaEnd(chars []rune, start int) int {
	if chars[start] != '$' || start+1 == len(chars) || strings.ContainsRune(" $)]},.;:/", chars[start+1]) {
		return -1
	}
	if start > 0 {
		before := chars[start-1]
		endsWord := unicode.IsLetter(before) || unicode.IsDigit(before)
		continuesWord := strings.ContainsRune(`^_\{`, chars[start+1]) || unicode.IsControl(chars[start+1])
		if before == '$' || endsWord && !continuesWord {
			return -1
		}
	}
	for end := start + 1; end < len(chars); end++ {
		if chars[end] != '$' || chars[end-1] == '\\' {
			continue
		}
		if strings.ContainsRune(" ([/,", chars[end-1]) && chars[end-2] != '\\' {
			return -1
		}
		if end+1 < len(chars) && unicode.IsDigit(chars[end+1]) {
			return -1
		}
		return end
	}
	return -1
}

// restoreBackslashes undoes what a string that is not raw does to \alpha, \beta, \frac, \nu, \rho, \tau and \vec.
func restoreBackslashes(source string) string {
	const controls, letters = "\a\b\f\n\r\t\v", "abfnrtv"
	for i := range len(controls) {
		source = strings.ReplaceAll(source, controls[i:i+1], `\`+letters[i:i+1])
	}
	return source
}

// plain returns a label as characters alone, for a terminal.
func plain(label string) string {
	passages, _ := readLabel(label)
	var out strings.Builder
	for _, p := range passages {
		out.WriteString(p.text + p.formula.plain())
	}
	return out.String()
}

func (n *node) plain() string {
	if n == nil {
		return ""
	}
	switch n.kind {
	case symbolNode:
		if n.class == relation {
			return " " + n.text + " "
		}
		return n.text
	case spaceNode:
		if n.space > 0 {
			return " "
		}
		return ""
	case scriptNode:
		below := plainScript(n.below, "_", "0123456789+−=()aeijkmnoptx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₒₚₜₓ")
		above := plainScript(n.above, "^", "0123456789+−=()in′∘", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁱⁿ′°")
		return n.body.plain() + below + above
	case fractionNode:
		return bracketed(n.above.plain()) + "/" + bracketed(n.below.plain())
	case rootNode:
		return plainScript(n.above, "^", "0123456789n", "⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ") + "√" + bracketed(n.body.plain())
	case accentNode: // a combining character would take no cell of its own
		return n.text + "(" + n.body.plain() + ")"
	}
	var out strings.Builder
	for i, item := range n.items {
		if i > 0 && n.items[i-1].class == operator && item.class != opening {
			out.WriteByte(' ')
		}
		out.WriteString(item.plain())
	}
	return out.String()
}

// plainScript writes a script in small characters if there is one for each of its own, and otherwise after a sign.
func plainScript(script *node, sign, usual, small string) string {
	text := script.plain()
	var out []rune
	for _, char := range text {
		before, _, found := strings.Cut(usual, string(char))
		if !found {
			return sign + bracketed(text)
		}
		out = append(out, []rune(small)[len([]rune(before))])
	}
	return string(out)
}

func bracketed(text string) string {
	if len([]rune(text)) > 1 {
		return "(" + text + ")"
	}
	return text
}
