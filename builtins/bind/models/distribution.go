package models

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/dist"
)

// DistributionFor is DomainFor with the argument "correlation", which is by default that of the model.
func DistributionFor(c *bind.Call, names ...string) dist.Distribution {
	dom := DomainFor(c, names...)
	var a About
	for _, name := range names {
		if m, ok := bind.DataOf[Data](c.Value(name)); ok {
			a = m.Facts()
			break
		}
	}
	return dist.Distribution{Marginals: dom, Copula: a.CopulaOr(c, dom)}
}

// CopulaOr returns the argument "correlation" for a domain, or else the model's own. New bounds leave that in force,
// since a copula holds whatever the marginals are.
func (a About) CopulaOr(c *bind.Call, dom dist.Joint) *dist.Copula {
	if c.Takes("correlation") && c.Has("correlation") {
		return bounds.NamedCopula(c, dom, a.InputNames)
	}
	bounds.CheckCoupled(dom, a.Copula)
	return a.Copula
}
