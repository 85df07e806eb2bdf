"""Write the files here that come from numpy, scipy and h5py. octave.m writes the others."""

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
np.savez_compressed(
    "numpy.npz", **arrays, big=(counting / 8).astype(">f8"), half=(counting / 8).astype("f2"), other=np.array([1j])
)
scipy.io.savemat("scipy5.mat", {**arrays, "text": "h\u00e9llo", "other": {"field": 1}})
scipy.io.savemat("scipy7.mat", {**arrays, "text": "h\u00e9llo", "other": np.array([1j])}, do_compression=True)

with h5py.File("h5py.mat", "w", userblock_size=512) as file:
    for name, matlab_class in {"double": "double", "single": "single", "whole": "int16", "truth": "logical"}.items():
        data = arrays[name].T.astype("u1" if name == "truth" else arrays[name].dtype)
        options = {} if name == "single" else {"chunks": (3, 2, 1), "compression": "gzip", "shuffle": name == "whole"}
        file.create_dataset(name, data=data, **options).attrs["MATLAB_class"] = np.bytes_(matlab_class)
    file.create_group("other").attrs["MATLAB_class"] = np.bytes_("struct")
with open("h5py.mat", "r+b") as raw:
    raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
