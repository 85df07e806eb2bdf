"""Write numpy.npz."""

import numpy as np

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
