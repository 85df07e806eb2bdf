package chart

import (
	"strings"
	"sync"
	"unicode"
)

// A class is the part that a symbol plays in a formula, which decides the space around it.
type class int

const (
	ordinary class = iota
	operator
	binary
	relation
	opening
	closing
	punctuation
)

// symbolNames has, for each class, TeX's names and their characters.
var symbolNames = [...]string{
	ordinary: `alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
		lambda λ mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ chi χ
		psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω
		infty ∞ ell ℓ partial ∂ nabla ∇ hbar ℏ Re ℜ Im ℑ forall ∀ exists ∃ emptyset ∅ prime ′ top ⊤ dagger †
		angle ∠ degree ° ldots … dots … cdots ⋯ | ‖ Vert ‖ vert | backslash \ % % $ $ # # & & _ _ AA Å neg ¬`,
	operator: `sum ∑ prod ∏ int ∫ iint ∬ oint ∮ bigcup ⋃ bigcap ⋂`,
	binary: `times × cdot ⋅ pm ± mp ∓ div ÷ ast ∗ star ⋆ circ ∘ bullet ∙ otimes ⊗ oplus ⊕ odot ⊙ cup ∪ cap ∩
		setminus ∖ wedge ∧ vee ∨`,
	relation: `le ≤ leq ≤ ge ≥ geq ≥ leqslant ⩽ geqslant ⩾ ne ≠ neq ≠ ll ≪ gg ≫ approx ≈ sim ∼ simeq ≃ cong ≅ equiv ≡
		propto ∝ lesssim ≲ gtrsim ≳ asymp ≍ in ∈ notin ∉ subset ⊂ subseteq ⊆ supset ⊃ to → rightarrow → leftarrow ←
		leftrightarrow ↔ Rightarrow ⇒ mapsto ↦ uparrow ↑ downarrow ↓ mid ∣ perp ⊥ parallel ∥ lt < gt >`,
	opening:     `{ { langle ⟨ lfloor ⌊ lceil ⌈ lvert | lVert ‖`,
	closing:     `} } rangle ⟩ rfloor ⌋ rceil ⌉ rvert | rVert ‖`,
	punctuation: `colon :`,
}

const functionNames = `log ln lg exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan min max sup inf
	lim liminf limsup arg det dim deg ker gcd Pr`

// A symbol is what a command or a character stands for.
type symbol struct {
	text  string
	class class
}

// symbols finds a symbol by its command, with the backslash, or by its character.
var symbols = sync.OnceValue(func() map[string]symbol {
	table := map[string]symbol{}
	for role, names := range symbolNames {
		words := strings.Fields(names)
		for i := 0; i < len(words); i += 2 {
			table[`\`+words[i]] = symbol{words[i+1], class(role)}
			table[words[i+1]] = table[`\`+words[i]]
		}
	}
	for _, name := range strings.Fields(functionNames) {
		table[`\`+name] = symbol{name, operator}
	}
	for chars, role := range map[string]class{
		"|‖": ordinary, "+−": binary, "=:": relation, "([": opening, ")]!": closing, ",;": punctuation,
	} {
		for _, char := range chars {
			table[string(char)] = symbol{string(char), role}
		}
	}
	table["-"] = table["−"]
	table["*"] = table["∗"]
	table["'"] = table["′"]
	return table
})

// An alphabet is a style of letters.
type alphabet int

const (
	upright alphabet = iota
	italic
	bold
	calligraphic
	blackboard
	mathematical // italic for Latin letters and small Greek ones, and otherwise upright
)

// letter returns the character and the style that show a character in the alphabet.
func (a alphabet) letter(char rune) (rune, alphabet) {
	isCapital := 'A' <= char && char <= 'Z'
	// Unicode gave some of these letters places of their own before it had the whole alphabets.
	from := func(first rune, early, theirs string) rune {
		if i := strings.IndexRune(early, char); i >= 0 {
			return []rune(theirs)[i]
		}
		return first + char - 'A'
	}
	switch {
	case a == blackboard && isCapital:
		return from('𝔸', "CHNPQRZ", "ℂℍℕℙℚℝℤ"), upright
	case a == blackboard && '0' <= char && char <= '9':
		return '𝟘' + char - '0', upright
	case a == calligraphic && isCapital:
		return from('𝒜', "BEFHILMR", "ℬℰℱℋℐℒℳℛ"), calligraphic
	case a <= bold:
		return char, a
	case unicode.Is(unicode.Latin, char) || unicode.Is(unicode.Greek, char) && unicode.IsLower(char):
		return char, italic
	}
	return char, upright
}
