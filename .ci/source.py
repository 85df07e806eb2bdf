"""Compile or run the exported source of every kind of model in each language. The argument is the ersatz command."""

import ctypes
import importlib.util
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import numpy.typing as npt
import scipy.io

Array = npt.NDArray[np.float64]
Arrays = dict[str, Array]

ROOT = Path(__file__).resolve().parents[1]
SCRIPT = """
load("%(root)s/scripts/tests/models.star", "every_model", "points")
load("%(root)s/scripts/tests/exports.star", "hard_models")
cases = {"every_" + name: (model, points) for name, model in every_model().items()} | hard_models()
for name, path in %(stored)s.items():
    cases[name] = io.read(path), io.read(path.rsplit("/", 1)[0] + "/values.npz")["points"]
for name, (model, X) in cases.items():
    for extension in [".c", ".f90", ".py", ".m", ".js"]:
        io.write(name + extension, model)
for stem in %(stems)s:
    for extension in [".c", ".f90", ".py", ".js"]:
        io.write(stem + extension, cases["every_fit"][0])
io.write("points.npz", {name: X for name, (model, X) in cases.items()})
io.write("values.npz", {name: model(X).reshape(len(X), -1) for name, (model, X) in cases.items()})
"""

# Names of files, and those of their functions in C, Fortran, Python and JavaScript.
AWKWARD = {
    "2 wing-lift": ["model_2_wing_lift"] * 4,
    "exp": ["exp_model", "exp_model", "exp", "exp"],
    "class": ["class_model", "class", "class_model", "class_model"],
    "y": ["y", "y_model", "y", "y"],
    "name": ["name", "name", "name", "name_model"],
    "portanc\u00e9_" + "w" * 40: ["portance_" + "w" * count for count in (40, 22, 40, 40)],
}

NODE = """
const fs = require("fs"), vm = require("vm"), assert = require("assert");
const results = {};
for (const [stem, [name, points]] of Object.entries(JSON.parse(fs.readFileSync("cases.json")))) {
  const required = require(`./${stem}.js`), page = vm.createContext({});
  const text = fs.readFileSync(`${stem}.js`, "utf8");
  assert(!/<\\/script|<!--/i.test(text));
  vm.runInContext(text, page); // as a script tag does
  assert.deepStrictEqual(Object.keys(page), [name]);
  assert.deepStrictEqual([...page[name](points[0])], required[name](points[0]));
  assert.throws(() => required([...points[0], 1]), TypeError);
  results[stem] = points.map((x) => required(x.map((a) => a ?? NaN)));
}
console.log(JSON.stringify(results));
"""

OCTAVE = """
for [X, name] = load("points.mat")
  values.(name) = feval(name, X);
  assert(size(feval(name, X(1, :))), [1, columns(values.(name))]);
  fail("feval(name, [X, X])", "a row for each point");
end
save("-v7", "octave.mat", "-struct", "values");
"""

FORTRAN_CALLER = """program caller
  use every_fit_interface
  double precision :: y(2)
  call every_fit((/ %r, %r /), y)
  print *, y
end program caller
"""


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def function_of(stem: str, language: int) -> str:
    return AWKWARD[stem][language] if stem in AWKWARD else stem


def joined(folder: Path, stems: Arrays, extension: str) -> str:
    """One file of all the models, which is quicker to compile and shows that their names do not clash."""
    (folder / f"all{extension}").write_bytes(b"".join((folder / f"{stem}{extension}").read_bytes() for stem in stems))
    return f"all{extension}"


def by_point(function: Callable[..., object], points: Array, outputs: int) -> Array:
    points, values = np.ascontiguousarray(points), np.empty((len(points), outputs))
    for x, y in zip(points, values, strict=True):
        function(ctypes.c_void_p(x.ctypes.data), ctypes.c_void_p(y.ctypes.data))
    return values


def in_c(folder: Path, points: Arrays, want: Arrays) -> Arrays:
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", joined(folder, points, ".c")]
    run(folder, "g++", "-x", "c++", "-fsyntax-only", *strict)
    run(folder, "gcc", "-std=c99", "-O2", "-Wstack-usage=200000", "-shared", "-fPIC", "-o", "c.so", *strict, "-lm")
    library = ctypes.CDLL(str(folder / "c.so"))
    return {stem: by_point(library[function_of(stem, 0)], X, want[stem].shape[1]) for stem, X in points.items()}


def in_fortran(folder: Path, points: Arrays, want: Arrays) -> Arrays:
    strict = ["gfortran", "-std=f95", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run(folder, *strict, "-O1", "-fcheck=bounds", "-shared", "-fPIC", "-o", "f.so", joined(folder, points, ".f90"))
    run(folder, *strict, "-cpp", "-fopenmp", "-fsyntax-only", "categories.f90", "named.f90")
    caller = FORTRAN_CALLER % tuple(points["every_fit"][0].tolist())
    (folder / "caller.f90").write_text(re.sub(r"(\d\.\d+)", r"\1d0", caller))
    run(folder, *strict, "-o", "caller", "every_fit.f90", "caller.f90")
    np.testing.assert_allclose([float(y) for y in run(folder, "./caller").split()], want["every_fit"][0], rtol=1e-10)
    library = ctypes.CDLL(str(folder / "f.so"))
    return {stem: by_point(library[function_of(stem, 1) + "_"], X, want[stem].shape[1]) for stem, X in points.items()}


def in_python(folder: Path, points: Arrays, want: Arrays) -> Arrays:
    values = {}
    for stem, X in points.items():
        spec = importlib.util.spec_from_file_location("exported", folder / f"{stem}.py")
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        function = getattr(module, function_of(stem, 2))
        values[stem] = function(X).reshape(len(X), -1)
        outputs = want[stem].shape[1]
        assert np.shape(function(X[0].squeeze().tolist())) == ((outputs,) if outputs > 1 else ())
        np.testing.assert_raises(ValueError, function, np.hstack([X, X]))

        call, expected = re.findall(r"# Example:\n(.*)# gives (.*?)\n", (folder / f"{stem}.py").read_text(), re.S)[0]
        shown = [float(y) for y in expected.removesuffix(", and so on").split(", ")]
        example = np.ravel(eval(call.replace("#", "").strip(), vars(module)))
        np.testing.assert_allclose(example[: len(shown)], shown, rtol=1e-4 if "single" in stem else 1e-9, err_msg=stem)
    return values


def in_octave(folder: Path, points: Arrays, want: Arrays) -> Arrays:
    points = {stem: X for stem, X in points.items() if stem not in AWKWARD}
    scipy.io.savemat(folder / "points.mat", points)
    with tempfile.TemporaryDirectory() as elsewhere:
        script = Path(elsewhere) / "check.m"
        script.write_text(OCTAVE)
        run(folder, "octave", "--no-gui", "--norc", "--no-history", "--quiet", str(script))
    values = scipy.io.loadmat(folder / "octave.mat")
    return {stem: values[stem] for stem in points}


def in_node(folder: Path, points: Arrays, want: Arrays) -> Arrays:
    cases = {stem: [function_of(stem, 3), X.tolist()] for stem, X in points.items()}
    (folder / "cases.json").write_text(json.dumps(cases).replace("NaN", "null"))
    return {stem: np.array(Y, dtype=float) for stem, Y in json.loads(run(folder, "node", "-e", NODE)).items()}


def compare(language: str, got: Arrays, want: Arrays) -> bool:
    """Each output must agree, relative to its largest value. The last point has a NaN."""
    errors = {}
    for stem, Y in got.items():
        assert np.isnan(Y[-1]).all(), f"{stem} in {language} loses a NaN"
        errors[stem] = np.max(np.abs(Y[:-1] - want[stem]) / np.abs(want[stem]).max(axis=0))
    singles = {stem: errors.pop(stem) for stem in got if "single" in stem}
    missed = {stem: error for stem, error in errors.items() if not error <= 1e-10}
    missed |= {stem: error for stem, error in singles.items() if not error <= 1e-6}
    worst = max(errors, key=lambda stem: errors[stem])
    print(f"{language}: {len(got)} models, at worst {errors[worst]:.1e} ({worst});", end=" ")
    print(f"single precision {max(singles.values()):.1e}", f"MISSED {missed}" if missed else "")
    return not missed


def check(folder: Path) -> bool:
    files = sorted(ROOT.glob("builtins/store/modelfile/testdata/format*/*.safetensors"))
    stored = {f"{path.parent.name}_{path.stem}": str(path) for path in files}
    script = SCRIPT % {"root": ROOT, "stored": json.dumps(stored), "stems": json.dumps(list(AWKWARD))}
    run(folder, str(Path(sys.argv[1]).resolve()), "-c", script)
    points, want = dict(np.load(folder / "points.npz")), dict(np.load(folder / "values.npz"))
    for stem in AWKWARD:
        points[stem], want[stem] = points["every_fit"], want["every_fit"]
    for stem, X in points.items():
        points[stem] = np.vstack([X, [*X[0, :-1], np.nan]])
    languages = {"C": in_c, "Fortran": in_fortran, "Python": in_python, "Octave": in_octave, "JavaScript": in_node}
    agreements = [compare(name, evaluate(folder, points, want), want) for name, evaluate in languages.items()]
    return all(agreements)


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(0 if check(Path(scratch)) else 1)
