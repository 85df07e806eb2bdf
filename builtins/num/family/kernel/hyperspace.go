package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/sample"
)

// A Recipe says what a Gaussian process learns beside a length scale for each input, and the noise.
type Recipe struct {
	Kind       Kind
	Directions int     // so many combinations of the inputs, along which it may vary faster
	Reach      float64 // the length of a direction, by its prior
	Warped     bool    // a monotone map of each input
	Additive   bool    // a sum of functions of one input each
	Linear     bool    // those are lines
	// Cautious expects some noise, and like length scales. That suits real runs, but not formulas.
	Cautious bool
	// Ordinary takes the likeliest mean, and not the samples' own, which is biased if they gather in one place.
	Ordinary bool
	// Exact expects no noise, which a few samples could not rule out by themselves.
	Exact bool
}

func (r Recipe) String() string {
	text := string(r.Kind)
	if r.Directions == 1 {
		text += ", 1 direction"
	} else if r.Directions > 1 {
		text += fmt.Sprintf(", %d directions", r.Directions)
	}
	if r.Warped {
		text += ", warped"
	}
	if r.Linear {
		text += ", trend"
	} else if r.Additive {
		text += ", additive"
	}
	return "Gaussian process (" + text + ")"
}

// A hyperspace lays the hyperparameters of a recipe out in one vector, and gives their prior.
type hyperspace struct {
	Recipe
	box      []coord.Map // takes each input's range to [-1, 1]
	widths   []float64   // the unit of each length scale
	shortest []float64   // and its least value
}

// hyperparameters are the parts of that vector. Those that a recipe lacks are empty.
type hyperparameters struct {
	lengths    []float64 // the logarithm of each length scale above its least
	noise      []float64 // that of the ratio of the noise's variance to the signal's
	directions []float64 // by input and then direction
	warps      []float64 // two exponents for each input, before warpExponent
	additive   []float64 // the logarithms of the additive part's size, and of the decay of its terms
	amplitudes []float64 // and of each input's share
}

// newHyperspace takes the inputs' ranges from the points, widened to a domain unless that is nil.
func newHyperspace(r Recipe, X *mat.Dense, domain dist.Joint) *hyperspace {
	// unvarying stretches the length scale of an input that is constant in the samples, until the process does not
	// depend on it. Any shorter scale would invent an effect, as the process fell back to its mean.
	const unvarying = 1e20
	const tail = 1e-3 // of an unbounded input, which its range leaves out
	s := &hyperspace{Recipe: r}
	for j, in := range dist.Around(X) {
		low, high := in.Support()
		if domain != nil {
			low, high = min(low, domain[j].Quantile(tail)), max(high, domain[j].Quantile(1-tail))
		}
		box := coord.Between(low, high)
		width, gap := box.Scale, medianGap(mat.Col(nil, j, X))
		if r.Warped {
			width, gap = 1, gap/box.Scale
		}
		if gap == 0 {
			width *= unvarying
		}
		// Below half the spacing of an input's levels, the likelihood is flat and nothing is known between them.
		s.box, s.widths, s.shortest = append(s.box, box), append(s.widths, width), append(s.shortest, gap/2)
	}
	return s
}

// medianGap returns the median distance between neighbouring values that differ, or 0 if none do.
func medianGap(x []float64) float64 {
	x = sample.Levels(x)
	gaps := make([]float64, len(x)-1)
	for i := range gaps {
		gaps[i] = x[i+1] - x[i]
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2]
}

func (s *hyperspace) sizes() []int {
	d := len(s.box)
	sizes := []int{d, 1, d * s.Directions, 0, 0, 0}
	if s.Warped {
		sizes[3] = 2 * d
	}
	if s.Additive {
		sizes[4], sizes[5] = 2, d
	}
	return sizes
}

func (s *hyperspace) split(x []float64) hyperparameters {
	var h hyperparameters
	parts := []*[]float64{&h.lengths, &h.noise, &h.directions, &h.warps, &h.additive, &h.amplitudes}
	for i, size := range s.sizes() {
		*parts[i], x = x[:size], x[size:]
	}
	return h
}

// startNoise is the ratio of the noise to the signal from which a search starts.
const startNoise = 1e-2

// start returns the point with one length scale, in units of the box's diagonal, and nothing else learnt yet.
func (s *hyperspace) start(length float64) []float64 {
	total := 0
	for _, size := range s.sizes() {
		total += size
	}
	x := make([]float64, total)
	h := s.split(x)
	for j := range h.lengths {
		h.lengths[j] = math.Log(length * math.Sqrt(float64(len(s.box))))
	}
	h.noise[0] = math.Log(startNoise)
	if s.Exact {
		h.noise[0] = exactCentre
	}
	copy(h.additive, []float64{additiveCentre, decayCentre})
	return x
}

// extend returns a start that has the length scales and the noise of a plain process. Its directions are small and
// random, since at zero they have no gradient.
func (s *hyperspace) extend(plain []float64, rng *rand.Rand) []float64 {
	x := s.start(1)
	copy(x, plain)
	h := s.split(x)
	for i := range h.directions {
		h.directions[i] = 0.3 * rng.NormFloat64() * math.Exp(-h.lengths[i/s.Directions])
	}
	return x
}

// The hyperparameters' priors are normal, with these centres and standard deviations. The centre for the lengths
// grows with the box's diagonal, so that many inputs do not make every pair of points look unrelated.
const (
	lengthSpread    = 2.0
	cautiousSpread  = 1.4
	noiseCentre     = -5.0  // of a cautious recipe, whose prior on the noise has exponential tails
	exactCentre     = -18.0 // of the noise of an exact recipe
	exactSpread     = 4.0
	warpSpread      = 0.4
	additiveCentre  = -2.0
	additiveSpread  = 2.0
	decayCentre     = -0.5
	decaySpread     = 0.7
	amplitudeSpread = 1.0
)

// penalty returns the negative logarithm of the prior at x, and adds its gradient to g unless that is nil.
func (s *hyperspace) penalty(x, g []float64) (total float64) {
	if g == nil {
		g = make([]float64, len(x))
	}
	normal := func(x, g []float64, centre, spread float64) {
		for i := range x {
			z := (x[i] - centre) / spread
			total += z * z / 2
			g[i] += z / spread
		}
	}
	h, into := s.split(x), s.split(g)
	diagonal, spread := math.Sqrt(float64(len(s.box))), lengthSpread
	if s.Cautious {
		spread = cautiousSpread
		offset := h.noise[0] - noiseCentre
		total += math.Hypot(offset, 2)
		into.noise[0] += offset / math.Hypot(offset, 2)
	}
	if s.Exact {
		normal(h.noise, into.noise, exactCentre, exactSpread)
	}
	normal(h.lengths, into.lengths, math.Log(diagonal)+0.5, spread)
	normal(h.directions, into.directions, 0, s.Reach/diagonal)
	normal(h.warps, into.warps, 0, warpSpread)
	normal(h.amplitudes, into.amplitudes, 0, amplitudeSpread)
	if s.Additive {
		normal(h.additive[:1], into.additive[:1], additiveCentre, additiveSpread)
		normal(h.additive[1:], into.additive[1:], decayCentre, decaySpread)
	}
	return total
}

// warpReach bounds the logarithm of a warp's exponents, so that no step of a search makes it a jump.
const warpReach = 2.5

func warpExponent(x float64) float64 { return math.Exp(warpReach * math.Tanh(x/warpReach)) }

// warpSlope is the derivative of the logarithm of warpExponent.
func warpSlope(x float64) float64 { return 1 - math.Pow(math.Tanh(x/warpReach), 2) }

// prior returns the process with the hyperparameters x, before it has seen any values.
func (s *hyperspace) prior(x []float64) *Process {
	h, d := s.split(x), len(s.box)
	m := &Machine{Kernel: Kernel{Kind: s.Kind}, Penalty: leastPenalty + math.Exp(h.noise[0])}
	p := &Process{embedding: &embedding{Inputs: d}, machine: m}
	for j, box := range s.box {
		origin := box.Centre
		if s.Warped {
			reach := box.Scale * (1 + 2*warpMargin)
			a, b := warpExponent(h.warps[2*j]), warpExponent(h.warps[2*j+1])
			p.embedding.Warps = append(p.embedding.Warps, warp{origin - reach, origin + reach, a, b})
			origin = 0
		}
		m.Origin = append(m.Origin, origin)
		m.Lengths = append(m.Lengths, s.shortest[j]+s.widths[j]*math.Exp(h.lengths[j]))
	}
	if s.Directions > 0 {
		p.embedding.Directions = mat.NewDense(d, s.Directions, slices.Clone(h.directions))
		m.Origin = append(m.Origin, make([]float64, s.Directions)...)
		m.Lengths = append(m.Lengths, slices.Repeat([]float64{1}, s.Directions)...)
	}
	if s.Additive {
		p.additive = s.additivePrior(h)
	}
	return p
}

func (s *hyperspace) additivePrior(h hyperparameters) *additive {
	const features, fewestTerms, mostTerms = 160, 3, 12 // a feature costs as much as an input of the kernel
	a := &additive{Coordinates: s.box, Terms: max(fewestTerms, min(features/len(s.box), mostTerms))}
	if s.Linear {
		a.Terms = 1
	}
	for _, amplitude := range h.amplitudes {
		for b := range a.Terms {
			a.Scales = append(a.Scales, math.Exp(h.additive[0]+amplitude-float64(b)*math.Exp(h.additive[1])))
		}
	}
	return a
}
