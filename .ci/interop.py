"""Check that other programs read what ersatz writes. The argument is the ersatz command."""

import glob
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import safetensors.numpy
import scipy.io

SCRIPT = """
load("%s", "every_model", "points")
values = {"points": points}
for name, model in every_model().items():
    io.write(name + ".onnx", model)
    io.write(name + ".safetensors", model)
    values[name] = model(points).reshape(len(points), -1)
io.write("values.npz", values)

inputs = {"x": (0, 1), "material": ("category", ["steel", "brass", "tin"]), "n": ("integer", 1, 4)}
P = sample.latin(40, bounds=inputs, seed=1)
runs = sample.table(P, inputs).assign(y=P[:, 0] * P[:, 2] + where(P[:, 1] == 1, 5, 0))
io.write("mixed.onnx", fit(runs, "y", effort=0.01, quiet=True))

A = arange(24).reshape(2, 3, 4) / 7
arrays = {"double": A, "single": A.astype("single"), "whole": arange(6).reshape(2, 3) - 3, "truth": A > 1}
io.write("arrays.npz", arrays)
io.write("arrays.safetensors", arrays)
io.write("arrays.mat", arrays | {"text": "h\\u00e9llo"})
io.write("table.csv", table({"x": arange(3) / 7, "note": ["a, b", "=1+1", 'say "c"']}))
sweep(lambda m: {"root": sqrt(m)}, {"m": [2, 3]}, trials=2, out="cells")
"""


def check_models(folder: Path) -> None:
    values = dict(np.load(folder / "values.npz"))
    points = values.pop("points")
    for name, want in values.items():
        onnx.checker.check_model(folder / f"{name}.onnx", full_check=True)
        safetensors.numpy.load_file(folder / f"{name}.safetensors")
        dtype, tolerance = (np.float32, 1e-6) if name == "single" else (np.float64, 1e-10)
        got = onnxruntime.InferenceSession(folder / f"{name}.onnx").run(None, {"X": points.astype(dtype)})[0]
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=name)
    print(f"onnxruntime agrees on {len(values)} models")


def check_categories(folder: Path) -> None:
    session = onnxruntime.InferenceSession(folder / "mixed.onnx")
    categories = json.loads(session.get_modelmeta().custom_metadata_map["categories"])
    assert categories == [None, ["brass", "steel", "tin"], None]
    points = np.array([[0.5, categories[1].index(name), 3] for name in ("steel", "brass", "tin")])
    np.testing.assert_allclose(session.run(None, {"X": points})[0].ravel(), [1.5, 6.5, 1.5], rtol=1e-9)
    print("onnxruntime takes categories by position")


def check_data(folder: Path) -> None:
    a = np.arange(24).reshape(2, 3, 4) / 7
    want = {"double": a, "single": a.astype(np.float32), "whole": np.arange(6).reshape(2, 3) - 3, "truth": a > 1}
    mat = scipy.io.loadmat(folder / "arrays.mat")
    assert mat["text"][0] == "h\u00e9llo"
    mat["truth"] = mat["truth"].astype(bool)
    for found in (np.load(folder / "arrays.npz"), safetensors.numpy.load_file(folder / "arrays.safetensors"), mat):
        for name, array in want.items():
            np.testing.assert_array_equal(found[name], array, strict=True)
    table = pd.read_csv(folder / "table.csv", float_precision="round_trip")
    assert table.to_dict("list") == {"x": [0, 1 / 7, 2 / 7], "note": ["a, b", "'=1+1", 'say "c"']}
    cells = pd.concat(pd.read_json(f, lines=True, precise_float=True) for f in glob.glob(f"{folder}/cells/cells-*"))
    rows = pd.json_normalize(cells.to_dict("records"), "rows", ["trial", "code", ["settings", "m"]])
    assert sorted(rows["root"]) == [2**0.5, 2**0.5, 3**0.5, 3**0.5]
    print("numpy, scipy, safetensors and pandas read our files")


with tempfile.TemporaryDirectory() as scratch:
    models = Path(__file__).resolve().parents[1] / "scripts/tests/models.star"
    subprocess.run([sys.argv[1], "--out", scratch, "-c", SCRIPT % models], check=True, stdout=subprocess.DEVNULL)
    check_models(Path(scratch))
    check_categories(Path(scratch))
    check_data(Path(scratch))
