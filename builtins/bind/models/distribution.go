package models

import (
	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/dist"
)

// DistributionFor is DomainFor with the argument "correlation".
func DistributionFor(c *bind.Call, names ...string) dist.Distribution {
	dom := DomainFor(c, names...)
	return dist.Distribution{Marginals: dom, Copula: bounds.Copula(c, dom)}
}
