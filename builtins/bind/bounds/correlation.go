package bounds

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/num/dist"
)

// CorrelationDoc describes the argument "correlation".
const CorrelationDoc = `correlation is the matrix of a Gaussian copula: the correlations of the inputs' normal scores.`

// Copula returns the argument "correlation" for a domain, or nil if the inputs are independent.
func Copula(c *bind.Call, dom dist.Joint) *dist.Copula {
	if !c.Has("correlation") {
		return nil
	}
	R := c.Matrix("correlation")
	if rows, columns := R.Dims(); rows != len(dom) || columns != len(dom) {
		bind.Failf("correlation is %d x %d, but there are %d inputs", rows, columns, len(dom))
	}
	return bind.Must(dist.NewCopula(R))
}
