package dnn

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A Bayes is a posterior over networks, as in section 3.2 of Imaizumi and Fukumizu, and how to sample it.
// Under the prior, each weight and bias is zero with probability Sparsity, and otherwise uniform on
// [-Bound, Bound]. The noise is normal.
type Bayes struct {
	Architecture
	Bound, Sparsity float64
	Noise           float64   // its standard deviation; 0 infers it, under Jeffreys's prior
	Start           []float64 // the weights that every chain starts from; nil draws them
	Chains, Draws   int       // each chain also makes as many draws first, to warm up
	Keep            int       // the most draws that are returned
	Seed            uint64
}

// A Posterior is a set of draws, and how far they can be trusted. The diagnostics are the worst over the
// network's values at some samples, since the weights themselves have symmetries that no chain need cross.
type Posterior struct {
	*model.Ensemble // their mean
	Networks        []*Network
	RHat            float64 // the split potential scale reduction, which tends to 1
	Size            float64 // the effective number of draws
	Noise           float64 // the mean of its standard deviation
}

// The usual demands on the diagnostics.
const (
	maxRHat          = 1.05
	minEffectiveSize = 100
)

// Converged reports whether the chains agree, and have enough independent draws to show it.
func (p *Posterior) Converged() bool { return p.RHat < maxRHat && p.Size >= minEffectiveSize }

// Save implements model.Model.
func (p *Posterior) Save(w *model.Writer) {
	w.Describe("posterior", nil)
	w.Vector("figures", []float64{p.RHat, p.Size, p.Noise})
	for _, n := range p.Networks {
		w.Part(n)
	}
}

func openPosterior(r *model.Reader) (model.Part, error) {
	networks, err := model.OpenParts[*Network](r, 0, r.Parts())
	if err != nil {
		return nil, err
	}
	figures := r.Vector("figures")
	if len(figures) != 3 {
		return nil, errors.New("the posterior's figures do not suit it")
	}
	p := &Posterior{model.Mean(networks), networks, figures[0], figures[1], figures[2]}
	return p, p.Check()
}

func (b *Bayes) check(d Data) error {
	if err := b.Check(); err != nil {
		return err
	}
	kept := float64(b.Keep)*b.size() + float64(b.Chains*b.Draws*watched)
	return errors.Join(
		b.checkData(d),
		within("bound", b.Bound, 1e-300, 1e100),
		within("sparsity", b.Sparsity, 0, 0.999),
		within("noise", b.Noise, 0, 1e100),
		within("chains", float64(b.Chains), 1, 1000),
		within("draws", float64(b.Draws), 8, 1e7),
		within("keep", float64(b.Keep), 1, 1e5),
		limit.Check(8*kept, "keeping the draws"),
	)
}

// watched is the number of samples whose values the diagnostics follow.
const watched = 16

// Sample draws from the posterior by Markov chain Monte Carlo.
func (b Bayes) Sample(ctx context.Context, d Data) (*Posterior, error) {
	if err := b.check(d); err != nil {
		return nil, err
	}
	task := work.Start(ctx, "sampling", 2*b.Chains*b.Draws)
	defer task.End()
	every := par.Count(b.Draws, max(1, b.Keep/b.Chains))
	kept := make([][]*Network, b.Chains)
	traces := make([]*mat.Dense, b.Chains)
	noises := make([]float64, b.Chains)
	err := par.Try(ctx, b.Chains, func(i int) error {
		c := newChain(&b, d, rand.New(rand.NewPCG(b.Seed, uint64(i))))
		traces[i] = mat.NewDense(min(watched, len(c.r)), b.Draws, nil)
		for draw := -b.Draws; draw < b.Draws && ctx.Err() == nil; draw++ {
			c.advance(ctx, draw)
			task.Add(1)
			if draw < 0 {
				continue
			}
			for k := range traces[i].RawMatrix().Rows {
				traces[i].Set(k, draw, c.r[k*len(c.r)/traces[i].RawMatrix().Rows])
			}
			noises[i] += c.noise / float64(b.Draws*b.Chains)
			if draw%every == 0 {
				kept[i] = append(kept[i], &Network{Architecture: b.Architecture, Params: slices.Clone(c.w)})
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	p := &Posterior{Networks: slices.Concat(kept...), Noise: simd.Sum(noises)}
	p.Ensemble = model.Mean(p.Networks)
	p.RHat, p.Size = diagnose(traces)
	return p, nil
}

// A chain moves in variables u that are uniform on [-edge, edge], with w = u shrunk towards zero by dead.
// That one change of variables gives the sparse prior, so that no move has to jump between dimensions.
type chain struct {
	*Bayes
	fit        *residuals
	rng        *rand.Rand
	edge, dead float64
	u, w, r    []float64
	sse, noise float64
	stepSize   float64 // of a leapfrog step
}

func newChain(b *Bayes, d Data, rng *rand.Rand) *chain {
	c := &chain{Bayes: b, fit: newResiduals(b.Architecture, d), rng: rng, stepSize: b.Bound / 100}
	c.edge = b.Bound / (1 - b.Sparsity)
	c.dead = c.edge - b.Bound
	c.u = make([]float64, b.Count())
	c.w = make([]float64, b.Count())
	c.r = make([]float64, c.fit.count())
	for i := range c.u {
		w := min(1, b.Bound) * (2*rng.Float64() - 1)
		if b.Start != nil {
			w = b.Start[i]
		}
		c.u[i] = w + math.Copysign(c.dead, w)
	}
	c.measure()
	return c
}

func (c *chain) weights() []float64 {
	for i, u := range c.u {
		c.w[i] = math.Copysign(max(0, math.Abs(u)-c.dead), u)
	}
	return c.w
}

func (c *chain) measure() { c.sse = c.fit.errors(c.r, c.weights()) }

// advance makes one draw. Negative draws warm up: they tune the step size, and the first of them see more
// noise than there is, so that a chain from random weights is not caught by the nearest mode.
func (c *chain) advance(ctx context.Context, draw int) {
	const (
		targetAcceptance = 0.7 // near the best for Hamiltonian Monte Carlo
		slicesPerDraw    = 8   // each costs several passes over the samples
	)
	c.noise = c.Noise
	if c.Noise == 0 {
		chiSquared := 0.0
		for range c.r {
			z := c.rng.NormFloat64()
			chiSquared += z * z
		}
		c.noise = math.Sqrt(c.sse/chiSquared) + 1e-150
	}
	if early := -2*float64(draw)/float64(c.Draws) - 1; early > 0 && c.Start == nil {
		c.noise *= math.Pow(float64(len(c.r)), early/4)
	}
	acceptance := c.hamiltonian(ctx)
	if draw < 0 {
		gain := min(1, 3/math.Sqrt(float64(draw+c.Draws+1)))
		c.stepSize = min(c.edge, c.stepSize*math.Exp((acceptance-targetAcceptance)*gain))
	}
	for range min(len(c.u), slicesPerDraw) {
		c.slice(c.rng.IntN(len(c.u)))
	}
	c.measure()
}

// hamiltonian is a Hamiltonian Monte Carlo move that bounces off the bounds. It returns its probability of acceptance.
func (c *chain) hamiltonian(ctx context.Context) float64 {
	const (
		meanSteps  = 32
		divergence = 1e4 // a rise in energy from which a trajectory will not be accepted
	)
	start := slices.Clone(c.u)
	momentum := make([]float64, len(c.u))
	g := make([]float64, len(c.u))
	for i := range momentum {
		momentum[i] = c.rng.NormFloat64()
	}
	precision := 1 / (c.noise * c.noise)
	stepSize := c.stepSize * (0.5 + c.rng.Float64())
	sse := 0.0
	energy := c.sse*precision + simd.Dot(momentum, momentum)
	kick := func(by float64) {
		sse = c.fit.gradient(g, c.weights(), precision)
		for i, w := range c.w {
			if w != 0 {
				momentum[i] -= by * g[i]
			}
		}
	}
	kick(stepSize / 2)
	steps := 1 + c.rng.IntN(2*meanSteps)
	for ; steps > 0 && sse*precision < energy+divergence && ctx.Err() == nil; steps-- {
		for i, p := range momentum {
			u := c.u[i] + stepSize*p
			turns := math.Round(u / (2 * c.edge))
			c.u[i] = u - 2*c.edge*turns
			if math.Mod(turns, 2) != 0 {
				c.u[i] = -c.u[i]
				momentum[i] = -p
			}
		}
		kick(stepSize * min(1, float64(steps)/2))
	}
	acceptance := math.Exp(min(0, energy-sse*precision-simd.Dot(momentum, momentum)) / 2)
	if c.rng.Float64() < acceptance {
		c.sse = sse
		return acceptance
	}
	copy(c.u, start)
	if math.IsNaN(acceptance) {
		return 0
	}
	return acceptance
}

// slice redraws one variable by Neal's slice sampler, shrinking from its whole range. It needs no
// gradient, and so also crosses the plateaus of dead or saturated units.
func (c *chain) slice(i int) {
	const mostTries = 40
	start, sse := c.u[i], c.sse
	ceiling := sse + 2*c.noise*c.noise*c.rng.ExpFloat64()
	lo, hi := -c.edge, c.edge
	for range mostTries {
		c.u[i] = lo + (hi-lo)*c.rng.Float64()
		c.measure()
		if c.sse <= ceiling {
			return
		}
		if c.u[i] < start {
			lo = c.u[i]
		} else {
			hi = c.u[i]
		}
	}
	c.u[i], c.sse = start, sse
}
