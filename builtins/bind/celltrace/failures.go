package celltrace

import "ersatz/builtins/bind"

const failuresKey = "failures expected"

// ExpectFailures tells the simulators that a builtin calls, through any functions of the script, that it learns from
// failed runs. It must call the result when it is done.
func ExpectFailures(c *bind.Call) (restore func()) {
	before := c.Thread().Local(failuresKey)
	c.Thread().SetLocal(failuresKey, true)
	return func() { c.Thread().SetLocal(failuresKey, before) }
}

// FailuresExpected reports whether a failed run should give NaN, and not end the script.
func FailuresExpected(c *bind.Call) bool { return c.Thread().Local(failuresKey) != nil }
