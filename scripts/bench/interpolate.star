# A sparse grid of 100,000 points in 20 inputs. Time the whole run.
weights = arange(1, 21)**-2.0
print(poly.interpolate(lambda X: 1 / (2 + X @ weights), 20, budget=100200))
