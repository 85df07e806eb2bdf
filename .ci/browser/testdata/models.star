# Saves a model of each kind, and writes the report on what its file holds.
HOSTILE = "</script><b>"

def keep(name, model):
    io.write(name + ".safetensors", model)
    io.write(name + ".html", io.read(name + ".safetensors"))

def noise(count, seed):
    return sample.uniform(count, 1, seed=seed)[:, 0]

# A hostile name, a logarithmic input whose bounds go beyond the runs, and an outlier.
X = sample.sobol(48, bounds=[(0, 2), ("loguniform", 0.1, 3)])
y = sin(2 * X[:, 0]) + log(X[:, 1]) + 0.05 * noise(48, 1) + 9 * (arange(48) == 5)
runs = table({HOSTILE: X[:, 0], "mass": X[:, 1], HOSTILE + "y": y})
keep("scalar", fit(runs, HOSTILE + "y", bounds={"mass": ("loguniform", 0.1, 10)}, effort=0.01, quiet=True, warn=False))

# A category, a whole number, an input that follows another, and two outputs.
X = sample.sobol(60, bounds=[(1, 2), ("integer", 1, 6), ("integer", 0, 2)])
runs = table({
    "length": X[:, 0],
    "width": 2 * X[:, 0] + 0.1 * noise(60, 2),
    "fins": X[:, 1],
    "metal": [["steel", HOSTILE, "<!--<script>"][int(k)] for k in X[:, 2]],
    "heat": X[:, 0] * sqrt(X[:, 1]) + X[:, 2]**2 + 0.1 * noise(60, 3),
    "cost": X[:, 0]**2 + X[:, 1] + 0.1 * noise(60, 4),
})
keep("categorical", fit(runs, ["heat", "cost"], bounds={"fins": ("integer", 1, 6)}, families=["poly"], quiet=True,
                        warn=False))

X = sample.sobol(40, 2)
t = linspace(0, 1, 30)[None, :]
keep("curve", fit(X, exp(X[:, :1]) * sin(3 * t) + (X[:, 1:] + 0.1 * noise(40, 5)[:, None]) * t, families=["poly"],
                  quiet=True, warn=False))

y = exp(X[:, 0]) * sin(2 * X[:, 1]) + 0.05 * noise(40, 6)
keep("process", kernel.gp(X, y))
keep("polynomial", poly.fit(X, y))
keep("network", dnn.train(X, y, layers=1, width=8, epochs=50, precision="double"))
keep("format1", io.read("old.safetensors"))
