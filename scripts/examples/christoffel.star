# Weighted least squares at Christoffel points stays stable where plain least squares at uniform points does not.
#
#   ersatz run examples/christoffel

f = lambda X: 1 / (1 + 2 * sum(X**2, axis=1))
ratio, rows = param("ratio", 3, "points for each term"), []
for degree in range(4, param("degree", 28, "the highest total degree") + 1, 4):
    I = poly.total_degree(2, degree)
    m = ratio * len(I)
    chosen, X = sample.christoffel(m, I, seed=1), sample.uniform(m, 2, seed=1)
    weighted = poly.lstsq(chosen.points, f(chosen.points), I, weights=chosen.weights)
    rows.append({"degree": degree, "points": m, "uniform": quad.error(f, poly.lstsq(X, f(X), I)).rel_l2,
                 "christoffel": quad.error(f, weighted).rel_l2})
print(table(rows))
