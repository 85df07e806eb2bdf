package formula

// Guarded returns a formula of the same value, without a slope, in which a branch stays finite where it is not
// chosen: there, each argument that could make an operation overflow or leave its domain is 1. An export needs
// that, since it weighs the branches by 0 and 1.
func (f *Formula) Guarded() *Formula {
	return Trace(func(z *Term) (value, slope *Term) {
		everywhere := branch{copies: map[*Term]*Term{f.Terms[0]: z}, formula: z.formula}
		return everywhere.copy(f.Value), nil
	})
}

// A branch is the part of its parent where a < b, or the rest.
type branch struct {
	parent  *branch // nil for the whole line
	a, b    *Term
	below   bool
	copies  map[*Term]*Term // of the terms that are right in this branch
	formula *Formula
}

func (in *branch) copy(t *Term) *Term {
	for wider := in; wider != nil; wider = wider.parent {
		if known := wider.copies[t]; known != nil {
			return known
		}
	}
	result := &Term{Op: t.Op, Number: t.Number}
	for i, arg := range t.deciding() {
		arg = in.copy(arg)
		if arg.Op != Constant && isRisky(t.Op, i) {
			arg = in.guard(arg)
		}
		result.Args = append(result.Args, arg)
	}
	if t.Op == Select {
		for i, arg := range t.Args[2:] {
			part := branch{in, result.Args[0], result.Args[1], i == 0, map[*Term]*Term{}, in.formula}
			result.Args = append(result.Args, part.copy(arg))
		}
	}
	in.copies[t] = in.formula.add(result)
	return result
}

// guard returns t within the branch, and 1 outside it.
func (in *branch) guard(t *Term) *Term {
	for ; in.parent != nil; in = in.parent {
		if in.below {
			t = in.a.Below(in.b, t, 1)
		} else {
			t = in.a.Below(in.b, 1, t)
		}
	}
	return t
}

// isRisky reports whether a modest value of an argument can make the operation's result infinite or NaN.
func isRisky(op Op, arg int) bool {
	switch op {
	case Div:
		return arg == 1
	case Sqrt, Exp, Expm1, Log, Log1p, Pow:
		return true
	default:
		return false
	}
}
