"""Write the files here that come from scipy and h5py. octave.m writes the others."""

from typing import Any

import h5py
import numpy as np
import scipy.io

counting = np.arange(24).reshape(2, 3, 4)
arrays = {
    "double": counting / 8,
    "fortran": np.asfortranarray(counting / 8),
    "single": (counting / 8).astype(np.float32),
    "whole": (counting - 12).astype(np.int16),
    "truth": counting % 3 == 0,
}
scipy.io.savemat("scipy5.mat", {**arrays, "text": "h\u00e9llo", "other": np.array([1j])})
scipy.io.savemat("scipy7.mat", {**arrays, "text": "h\u00e9llo", "other": np.array([1j])}, do_compression=True)

with h5py.File("h5py.mat", "w", userblock_size=512) as file:
    for name, matlab_class in {"double": "double", "single": "single", "whole": "int16", "truth": "logical"}.items():
        data = arrays[name].T.astype("u1" if name == "truth" else arrays[name].dtype)
        options = {} if name == "single" else {"chunks": (3, 2, 1), "compression": "gzip", "shuffle": name == "whole"}
        file.create_dataset(name, data=data, **options).attrs["MATLAB_class"] = np.bytes_(matlab_class)
    file.create_dataset("other", data=np.array([[1j]])).attrs["MATLAB_class"] = np.bytes_("double")


def cell(rows: list[list[Any]]) -> np.ndarray:
    """Return a cell array."""
    out = np.empty((len(rows), len(rows[0])), dtype=object)
    for i, j in np.ndindex(out.shape):
        out[i, j] = rows[i][j]
    return out


def structs(rows: list[list[tuple[Any, Any]]]) -> np.ndarray:
    """Return a struct array with the fields name and at."""
    return np.array(rows, dtype=[("name", object), ("at", object)])


nested = {
    "names": np.array(["speed", "mass "]),
    "accents": np.array(["\u00e9t\u00e9", "\u03b1\u03b2c"]),
    "pages": np.array([["ae", "bf"], ["cg", "dh"]]),  # cat(3, ['ab'; 'cd'], ['ef'; 'gh'])
    "setup": {"title": "beam", "mesh": {"sizes": np.array([[1.0, 2, 3]])}, "root": np.array([[1j]]), "after": 2.0},
    "runs": structs([[("a", 1.0), ("b", cell([["c", 2.0]]))]]),
    "grid": structs([[("a", 1.0), ("b", 2.0)], [("c", 3.0), ("d", 4.0)]]),
    "cells": cell([[1.0, "two", np.zeros((0, 0))], [np.array([[1j]]), cell([["deep"]]), {"x": 6.0}]]),
    "none": np.empty((0, 0), dtype=object),
    "stamp": cell([[np.array([[2**60 + 1]], dtype="u8"), ""]]),
}
scipy.io.savemat("nested5.mat", nested)
scipy.io.savemat("nested7.mat", nested, do_compression=True)


def store(group: h5py.Group, name: str, value: dict | np.ndarray | str | float) -> h5py.HLObject:
    """Store a value as MATLAB 7.3 does, and return the dataset or group."""
    refs = group.file.require_group("#refs#")

    def references(values: np.ndarray) -> np.ndarray:
        out = np.empty(values.shape, dtype=h5py.ref_dtype)
        for index in np.ndindex(values.shape):
            place = refs.create_group(str(len(refs)))
            out[index] = store(place, "value", values[index]).ref
        return out.T

    if isinstance(value, dict) or getattr(value, "dtype", np.dtype(float)).names:
        node, matlab_class = group.create_group(name), "struct"
        fields = list(value) if isinstance(value, dict) else value.dtype.names
        letters = np.empty(len(fields), dtype=h5py.vlen_dtype(np.dtype("S1")))
        for i, field in enumerate(fields):
            letters[i] = np.array(list(field), dtype="S1")
            if isinstance(value, dict):
                store(node, field, value[field])
            else:
                node.create_dataset(field, data=references(value[field]))
        node.attrs["MATLAB_fields"] = letters
    else:
        data = np.asarray(value)
        matlab_class = {"U": "char", "O": "cell", "u": "uint64"}.get(data.dtype.kind, "double")
        if matlab_class == "char":
            texts = np.atleast_1d(data)
            codes = np.array([[ord(c) for c in text] for text in texts.flat], dtype="u2")
            data = codes.reshape(*texts.shape, codes.shape[1])
        data = np.atleast_2d(data)
        if data.size == 0:
            node = group.create_dataset(name, data=np.array(data.shape, dtype="u8"))
            node.attrs["MATLAB_empty"] = np.uint8(1)
        else:
            node = group.create_dataset(name, data=references(data) if matlab_class == "cell" else data.T)
    node.attrs["MATLAB_class"] = np.bytes_(matlab_class)
    return node


with h5py.File("nested73.mat", "w", userblock_size=512) as file:
    for name, value in nested.items():
        store(file, name, value)

with h5py.File("unwritten73.mat", "w", userblock_size=512) as file:
    file.create_dataset("part", (4, 3), "f8", chunks=(2, 2), fillvalue=-7.5)[2:, :2] = [[1, 2], [3, 4]]
    file.create_dataset("large", (1500, 1000), "f8", chunks=(10, 10), compression="gzip")[1499, 999] = 5
    file.create_dataset("never", (2, 1), ">i2", chunks=(1, 1), fillvalue=300)
    file.create_dataset("plain", (2, 1), "f4", fillvalue=np.nan)

with h5py.File("cycle73.mat", "w", userblock_size=512) as file:
    loop = file.create_dataset("loop", (1, 1), dtype=h5py.ref_dtype)
    loop[0, 0] = loop.ref

# Each level refers twice to the one below: 2**50 cells in a few kilobytes.
with h5py.File("doubling73.mat", "w", userblock_size=512) as file:
    level = file.create_dataset("#refs#/0", data=[[1.0]])
    for depth in range(1, 51):
        level = file.create_dataset(f"#refs#/{depth}", data=[[level.ref, level.ref]], dtype=h5py.ref_dtype)
    file["tree"] = level

for name in ["h5py", "nested73", "unwritten73", "cycle73", "doubling73"]:
    with open(f"{name}.mat", "r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
