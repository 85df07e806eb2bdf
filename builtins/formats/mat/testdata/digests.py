"""Print the name, shape and checksum of each value in the given MAT files, as scipy and h5py read them."""

import sys
import zlib
from pathlib import Path

import h5py
import numpy as np
import scipy.io


def show(place: str, value: np.ndarray) -> None:
    """Print a line for each array and string within a value."""
    if isinstance(value, scipy.io.matlab.MatlabOpaque):
        print(f"  {place} ?")
    elif value.dtype.names:
        for i, element in enumerate(value.ravel()):
            for field in value.dtype.names:
                show(f"{place}[{i}].{field}" if value.size > 1 else f"{place}.{field}", element[field])
    elif value.dtype.kind == "U":
        print(f"  {place} text {zlib.crc32(value.item().encode()):08x}")
    else:
        print(f"  {place} {value.shape} {zlib.crc32(value.astype('<f8').tobytes()):08x}")


for path in map(Path, sys.argv[1:]):
    print(path.name)
    if h5py.is_hdf5(path):
        for name, dataset in h5py.File(path).items():
            data = dataset[()].T
            is_text = dataset.attrs["MATLAB_class"] == b"char"
            show(f".{name}", np.array("".join(map(chr, data.flat))) if is_text else data)
    else:
        for name, data in scipy.io.loadmat(path).items():
            if not name.startswith("__"):
                show(f".{name}", data)
