"""Time exported C, compiled with -O2, against Ersatz itself on one thread. It needs Go and gcc.

Ersatz is timed inside Go, without a script's overhead: one point a call, and each point of a batch of 10,000.
"""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import harness

MODELS = """
def f(X):
    return exp(X[:, 0] * X[:, 1]) + sin(3 * X[:, 2]) / (2 + sum(X**2, axis=1))

def runs(count, inputs, noise=0):
    X = sample.latin(count, inputs, seed=1)
    return X, f(X) + noise * sample.normal(count, seed=2)

X, y = runs(100, 5)
t, many = linspace(0, 1, 1000), poly.total_degree(10, 9)
for name, model in {
    "fit": fit(X, y, effort=0.1, quiet=True),
    "curve_1000": fit(X, exp(-(2 + X[:, :1]) * t) + X[:, 1:2] * t, families=["poly"], quiet=True),
    "gp_100": kernel.gp(*runs(100, 5, 0.01)),
    "gp_stiff_300": kernel.gp(*runs(300, 3)),
    "ridge_3000": kernel.ridge(bandwidth=1, penalty=0.01, *runs(3000, 10, 0.01)),
    "poly_56": poly.lstsq(X, y, poly.total_degree(5, 3)),
    "poly_92378": poly.polynomial(sample.normal(len(many), seed=1), many),
    "tanh_3x50": dnn.train(X, y, width=[50] * 3, activation="tanh", precision="double", epochs=1),
    "relu_4x200_single": dnn.train(X, y, width=[200] * 4, epochs=1),
    "sparse_network": dnn.emulate(poly.lstsq(X, y, poly.total_degree(5, 3)), delta=1e-6),
}.items():
    io.write(name + ".safetensors", model)
    io.write(name + ".c", model)
"""

CALLER = """
#include <stdio.h>
#include <time.h>
void MODEL(const double *x, double *y);
int main(void) {
    static double x[16], y[1000];
    long calls = 0;
    while (clock() < CLOCKS_PER_SEC / 4)
        for (int i = 0; i < 256; i++, calls++) {
            for (int j = 0; j < 16; j++) x[j] = ((i * 37 + j * 101) & 255) / 128.0 - 1;
            MODEL(x, y);
        }
    printf("%g", 1e6 * clock() / CLOCKS_PER_SEC / calls);
}
"""


def ersatz_times(folder: Path) -> dict[str, float]:
    """Microseconds for each point, by the name of the model and the size of the batch."""
    command = ["go", "test", "./builtins/store/modelfile", "-run=^$", "-bench=Eval", "-benchtime=0.25s", "-cpu=1"]
    root, environment = Path(__file__).resolve().parents[2], os.environ | {"ERSATZ_MODELS": str(folder)}
    text = subprocess.check_output(command, cwd=root, env=environment, text=True)
    return {name: float(ns) / 1e3 for name, ns in re.findall(r"BenchmarkEval/(\S+).*\s(\S+) ns/point", text)}


def main() -> None:
    flags = harness.parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([flags.ersatz, "--out", scratch, "-c", MODELS], check=True, stdout=subprocess.DEVNULL)
        ours = ersatz_times(folder)
        harness.header("Model", "C, µs", "Ersatz, µs", "C / Ersatz", "In a batch, µs", "File, kB", "gcc, s")
        for source in sorted(folder.glob("*.c")):
            name, program = source.stem, folder / source.stem
            began = time.perf_counter()
            command = ["gcc", "-std=c99", "-O2", f"-DMODEL={name}", "-o", str(program), str(source), "-xc", "-", "-lm"]
            subprocess.run(command, input=CALLER, text=True, check=True)
            compiling = time.perf_counter() - began
            c, one, batch = float(subprocess.check_output([program])), ours[f"{name}/1"], ours[f"{name}/10000"]
            harness.row(name, c, one, c / one, batch, source.stat().st_size / 1e3, compiling)


if __name__ == "__main__":
    main()
