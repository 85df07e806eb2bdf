package source

import "ersatz/builtins/num/ops"

// A plan says which nodes of a function are stored. The others are computed element by element inside the one loop that
// needs them, so a sum over thousands of centres or terms takes no memory.
type plan struct {
	order   []*ops.Node
	stored  map[*ops.Node]bool
	indexed map[*ops.Node]bool // it must be an array, even of one element
	uses    map[*ops.Node]int
	until   map[*ops.Node]int // the position in the order of the last stored node that needs it
	places  map[*ops.Node]place
}

// A site is the loop in which a stored node reads one of its arguments, or for an operation on elements all of them.
type site struct {
	owner *ops.Node
	part  int
}

// A place is where a node is stored inside another that it is a part of, which saves a copy.
type place struct {
	whole  *ops.Node
	offset int
}

// largestLoop bounds the nodes of a loop, and so the arrays that wait for it.
const largestLoop = 100

// byElement reports whether a product is computed as a dot product for each of its elements. Otherwise each element of
// its argument is added to all of them, which compilers vectorise. It is the narrow side that gets stored.
func byElement(n *ops.Node) bool {
	const muchWider = 4
	return n.Op == ops.OpTimes && len(n.Args) == 1 && n.Width >= muchWider*n.Args[0].Width
}

// accumulates reports whether a node is a sum over the elements of its argument.
func accumulates(n *ops.Node) bool { return n.Op == ops.OpSum || n.Op == ops.OpTimes && !byElement(n) }

// isWhole reports whether the elements of a node cannot be computed one at a time.
func isWhole(n *ops.Node) bool {
	return accumulates(n) || n.Op == ops.OpConcat || n.Op == ops.OpCall && n.Width > 1
}

// isAtHand reports whether the elements of a node are there to be read, in any loop.
func isAtHand(n *ops.Node) bool { return n.Op == ops.OpInput || n.Op == ops.OpConstant || n.IsSlice() }

func newPlan(result *ops.Node) *plan {
	p := &plan{
		order: ops.Order(result), stored: map[*ops.Node]bool{result: true}, indexed: map[*ops.Node]bool{},
		uses: map[*ops.Node]int{}, until: map[*ops.Node]int{}, places: map[*ops.Node]place{},
	}
	sites, sizes := map[*ops.Node]site{}, map[site]int{}
	for position := len(p.order) - 1; position >= 0; position-- { // so each node comes after all that use it
		n := p.order[position]
		if isWhole(n) || sizes[sites[n]] >= largestLoop {
			p.stored[n] = true
		}
		if n.Op == ops.OpInput || isAtHand(n) && n != result && !p.indexed[n] {
			delete(p.stored, n)
		}
		own, needed := site{n, 0}, position
		if !p.stored[n] {
			own, needed = sites[n], p.until[n]
		}
		if !isAtHand(n) {
			sizes[own]++
		}
		for k, arg := range n.Args {
			p.uses[arg]++
			p.until[arg] = max(p.until[arg], needed)
			reader := own
			switch {
			case accumulates(n) || n.Op == ops.OpConcat:
				reader = site{n, k}
			case !n.OnElements():
				p.stored[arg], p.indexed[arg] = true, true
			case arg.Width < n.Width:
				p.stored[arg] = true
			}
			if other, seen := sites[arg]; seen && other != reader {
				p.stored[arg] = true
			}
			sites[arg] = reader
		}
	}
	for _, n := range p.order {
		if n.Op == ops.OpConcat {
			p.placeParts(n)
		}
	}
	return p
}

// placeParts finds the stored parts of a concatenation that need no array of their own.
func (p *plan) placeParts(whole *ops.Node) {
	offset := 0
	for _, part := range whole.Args {
		_, isPlaced := p.places[part]
		if p.stored[part] && !isPlaced && !p.indexed[part] && part.Op != ops.OpCall && part.Op != ops.OpConcat {
			p.places[part] = place{whole, offset}
			p.until[whole] = max(p.until[whole], p.until[part])
		}
		offset += part.Width
	}
}
