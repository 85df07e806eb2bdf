"""Write mixed.safetensors."""

import json
import struct

import numpy as np

singles = np.array([1, -2.5, 2.0**127, 2.0**-133, np.inf], dtype="<f4")
tensors = {
    "brain": ("BF16", 5, singles.view("<u2")[1::2].tobytes()),
    "eight": ("F8_E4M3", 2, b"\x38\x40"),
    "single": ("F32", 5, singles.tobytes()),
}
header, body = {}, b""
for name, (dtype, count, content) in tensors.items():
    header[name] = {"dtype": dtype, "shape": [count], "data_offsets": [len(body), len(body) + len(content)]}
    body += content
text = json.dumps(header).encode()
with open("mixed.safetensors", "wb") as raw:
    raw.write(struct.pack("<Q", len(text)) + text + body)
