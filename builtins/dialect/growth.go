package dialect

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"ersatz/builtins/num/limit"
)

// One step such as [0] * 10**9 or a += range(10**9) can take all the memory, and nothing interrupts it. So the
// operands of such steps pass through filters, which let numbers through as they are.

const (
	// MaxList is the longest list that one step may make. Arrays are for more.
	MaxList = 50_000_000
	// maxText is the longest string, and the size from which Starlark refuses any repetition by itself.
	maxText = 1 << 30
)

// CheckLength returns an error if a list of n elements would be too long.
func CheckLength(n float64) error {
	if n > MaxList {
		return fmt.Errorf("a list may have at most %d elements, not %.0f; use an array", MaxList, n)
	}
	return nil
}

func checkText(bytes float64) error {
	if bytes > maxText {
		return fmt.Errorf("a string may have at most %d bytes, not %.0f", maxText, bytes)
	}
	return limit.Check(bytes, "the string")
}

// filters returns those that watch for growth, by name.
func filters() map[string]func(starlark.Value) (starlark.Value, error) {
	return map[string]func(starlark.Value) (starlark.Value, error){
		// Either side of *.
		"factor": func(v starlark.Value) (starlark.Value, error) { return watchSequence(v), nil },
		// The right side of *=, whose left side is out of sight.
		"multiplier": func(v starlark.Value) (starlark.Value, error) {
			if _, ok := v.(starlark.Int); ok {
				return watched{operand: v}, nil
			}
			return watchSequence(v), nil
		},
		// The right side of +=.
		"addend": func(v starlark.Value) (starlark.Value, error) {
			if !isNumber(v) && starlark.Len(v) > MaxList {
				return watched{operand: v}, nil
			}
			return v, nil
		},
		// The x of f(*x).
		"arguments": func(v starlark.Value) (starlark.Value, error) { return v, CheckLength(float64(starlark.Len(v))) },
		"method":    func(v starlark.Value) (starlark.Value, error) { return watchMethod(v), nil },
	}
}

func watchSequence(v starlark.Value) starlark.Value {
	switch v.(type) {
	case *starlark.List, starlark.Tuple, starlark.String, starlark.Bytes:
		return watched{operand: v}
	}
	return v
}

// A watched is an operand that checks the size of the result before its operator applies.
type watched struct {
	Opaque
	operand starlark.Value
}

func (w watched) String() string { return w.operand.String() }
func (watched) Type() string     { return "operand" }

func (w watched) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if also, ok := other.(watched); ok {
		other = also.operand
	}
	x, y := w.operand, other
	if side == starlark.Right {
		x, y = y, x
	}
	var err error
	if op == syntax.STAR {
		err = checkRepetition(x, y)
	} else if list, ok := x.(*starlark.List); ok {
		err = CheckLength(float64(list.Len()) + float64(starlark.Len(y)))
	}
	if err != nil {
		return nil, err
	}
	return starlark.Binary(op, x, y)
}

// checkRepetition returns an error if x * y is a sequence that is too long.
func checkRepetition(x, y starlark.Value) error {
	if _, ok := x.(starlark.Int); ok {
		x, y = y, x
	}
	count, ok := y.(starlark.Int)
	if !ok || isNumber(x) {
		return nil
	}
	size := float64(starlark.Len(x)) * float64(count.Float())
	if size >= maxText {
		return nil
	}
	switch x.(type) {
	case *starlark.List, starlark.Tuple:
		return CheckLength(size)
	case starlark.String, starlark.Bytes:
		return checkText(size)
	}
	return nil
}

// growingMethods are those of lists, sets and strings whose result can be far larger than what they are given.
var growingMethods = map[string]func(receiver starlark.Value, args starlark.Tuple) error{
	"extend": checkCollected, "union": checkCollected, "update": checkCollected, "symmetric_difference": checkCollected,
	"difference": checkCollected, "intersection": checkCollected, "issubset": checkCollected,
	"join": checkJoin, "replace": checkReplace,
}

// watchMethod returns one of the growing methods with a check in front, or any other value as it is.
func watchMethod(v starlark.Value) starlark.Value {
	method, ok := v.(*starlark.Builtin)
	if !ok || method.Receiver() == nil || growingMethods[method.Name()] == nil {
		return v
	}
	return starlark.NewBuiltin(method.Name(), func(
		thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
	) (starlark.Value, error) {
		if err := growingMethods[method.Name()](method.Receiver(), args); err != nil {
			return nil, fmt.Errorf("%s: %w", method.Name(), err)
		}
		return method.CallInternal(thread, args, kwargs)
	})
}

func checkCollected(_ starlark.Value, args starlark.Tuple) error {
	total := 0.0
	for _, v := range args {
		total += float64(starlark.Len(v))
	}
	return CheckLength(total)
}

func checkJoin(separator starlark.Value, args starlark.Tuple) error {
	if len(args) != 1 {
		return nil
	}
	parts, ok := args[0].(starlark.Iterable)
	if !ok {
		return nil
	}
	bytes := 0.0
	for part := range starlark.Elements(parts) {
		text, ok := part.(starlark.String)
		if !ok {
			break // where join fails
		}
		bytes += float64(len(text) + starlark.Len(separator))
	}
	return checkText(bytes)
}

func checkReplace(receiver starlark.Value, args starlark.Tuple) error {
	text, _ := receiver.(starlark.String)
	var old, replacement string
	most := -1
	if starlark.UnpackPositionalArgs("replace", args, nil, 2, &old, &replacement, &most) != nil {
		return nil //nolint:nilerr // replace itself reports it
	}
	count := strings.Count(string(text), old)
	if most >= 0 {
		count = min(count, most)
	}
	return checkText(float64(len(text)) + float64(count)*float64(len(replacement)-len(old)))
}

// watchGrowth filters the operands of *, *= and += in a resolved file, unless they are surely numbers.
func watchGrowth(file *syntax.File) {
	k := inferKinds(file)
	// A node is seen before its parts, and so while their kinds are not yet hidden by filters.
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.AssignStmt:
			k.watchAssignment(node)
		case *syntax.BinaryExpr:
			k.watchProduct(node)
		}
		return true
	})
}

func (k kinds) watchProduct(e *syntax.BinaryExpr) {
	if e.Op != syntax.STAR || k.of(e) != unknown {
		return
	}
	x, xIsName := e.X.(*syntax.Ident)
	y, yIsName := e.Y.(*syntax.Ident)
	if xIsName && yIsName && x.Name == y.Name {
		return
	}
	for _, factor := range []*syntax.Expr{&e.X, &e.Y} {
		if k.of(*factor) == unknown {
			*factor = filtered("factor", e.OpPos, *factor)
		}
	}
}

func (k kinds) watchAssignment(a *syntax.AssignStmt) {
	name, toName := a.LHS.(*syntax.Ident)
	_, computed := a.RHS.(*syntax.BinaryExpr) // and so no range
	switch {
	case a.Op == syntax.PLUS_EQ && !computed && min(k.of(a.LHS), k.of(a.RHS)) == unknown:
		a.RHS = filtered("addend", a.OpPos, a.RHS)
	case a.Op == syntax.STAR_EQ && toName:
		// Nothing is multiplied in place, and in x = x * y a whole y passes as it is.
		same := *name
		a.Op = syntax.EQ
		a.RHS = &syntax.BinaryExpr{X: &same, OpPos: a.OpPos, Op: syntax.STAR, Y: a.RHS}
	case a.Op == syntax.STAR_EQ && k.of(a.RHS) != fraction:
		a.RHS = filtered("multiplier", a.OpPos, a.RHS)
	}
}
