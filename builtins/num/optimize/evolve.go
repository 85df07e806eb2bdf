package optimize

import (
	"context"
	"math"
	"slices"
)

// An evolution is differential evolution that learns its two rates from the children that succeed, and whose population
// shrinks as it goes (after Tanabe and Fukunaga's L-SHADE, 2014).
type evolution struct {
	*search
	population []trial     // best first
	archive    [][]float64 // parents that were replaced
	memory     []rates
}

// rates are the scale of a mutation, and the share of the inputs that take it.
type rates struct{ mutation, crossover float64 }

// evolve starts from the best of some sorted trials, and returns the best that it reaches.
func (s *search) evolve(ctx context.Context, sorted []trial, tolerance float64, report func(float64)) (trial, error) {
	const memories, smallest = 6, 8
	d := len(s.box.axes)
	largest, allowed := min(60+14*d, 300), min(10_000*d, 200_000)
	e := evolution{search: s, population: slices.Clone(sorted[:largest])}
	e.memory = slices.Repeat([]rates{{0.5, 0.5}}, memories)
	for generation, used := 0, 0; used < allowed && !e.hasConverged(tolerance); generation++ {
		if err := e.breed(ctx, generation%memories); err != nil {
			return trial{}, err
		}
		used += len(e.population)
		share := min(1, float64(used)/float64(allowed))
		e.population = e.population[:largest-int(share*float64(largest-smallest))]
		report(share)
	}
	return e.population[0], nil
}

// hasConverged reports whether the better half of the population is of one value. A descent then does the rest.
func (e *evolution) hasConverged(tolerance float64) bool {
	best, middle := e.population[0], e.population[len(e.population)/2]
	if middle.violation > 0 {
		return middle.violation-best.violation < tolerance*best.violation
	}
	size := min(e.scales[0], math.Abs(best.values[0])+tolerance*e.scales[0])
	return middle.values[0]-best.values[0] <= tolerance*size
}

// breed makes one generation, and writes the rates that succeeded to a slot of the memory.
func (e *evolution) breed(ctx context.Context, slot int) error {
	used, U := make([]rates, len(e.population)), make([][]float64, len(e.population))
	for i, parent := range e.population {
		used[i] = e.drawRates()
		U[i] = e.child(parent.u, used[i])
	}
	children, err := e.try(ctx, U...)
	if err != nil {
		return err
	}
	var successes, mutations, squares, crossovers float64
	for i, child := range children {
		order := compareTrials(child, e.population[i])
		if order < 0 {
			e.remember(e.population[i].u)
			successes++
			mutations += used[i].mutation
			squares += used[i].mutation * used[i].mutation
			crossovers += used[i].crossover
		}
		if order <= 0 {
			e.population[i] = child
		}
	}
	if successes > 0 {
		e.memory[slot] = rates{squares / mutations, crossovers / successes}
	}
	slices.SortFunc(e.population, compareTrials)
	return nil
}

func (e *evolution) remember(u []float64) {
	if len(e.archive) < len(e.population) {
		e.archive = append(e.archive, u)
		return
	}
	e.archive[e.rng.IntN(len(e.archive))] = u
}

// drawRates returns rates near some that have succeeded: a Cauchy draw for the mutation, and a normal one.
func (e *evolution) drawRates() (r rates) {
	const spread = 0.1
	centre := e.memory[e.rng.IntN(len(e.memory))]
	for r.mutation <= 0 {
		r.mutation = min(1, centre.mutation+spread*math.Tan(math.Pi*(e.rng.Float64()-0.5)))
	}
	r.crossover = max(0, min(centre.crossover+spread*e.rng.NormFloat64(), 1))
	return r
}

// child moves a parent towards one of the elite, and by the difference of two others.
func (e *evolution) child(parent []float64, r rates) []float64 {
	const eliteShare = 0.15
	size := len(e.population)
	elite := e.population[e.rng.IntN(2+int(eliteShare*float64(size)))].u
	plus := e.population[e.rng.IntN(size)].u
	var minus []float64
	if pick := e.rng.IntN(size + len(e.archive)); pick < size {
		minus = e.population[pick].u
	} else {
		minus = e.archive[pick-size]
	}
	u, certain := slices.Clone(parent), e.rng.IntN(len(parent))
	for k := range u {
		if k != certain && e.rng.Float64() >= r.crossover {
			continue
		}
		u[k] += r.mutation * (elite[k] - parent[k] + plus[k] - minus[k])
		if bound := e.window.clamp(k, u[k]); bound != u[k] {
			u[k] = (parent[k] + bound) / 2
		}
	}
	return u
}
