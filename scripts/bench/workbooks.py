"""Time reading and writing workbooks beside pandas with its fastest engines, calamine and XlsxWriter."""

import os
import tempfile

import harness
import numpy as np
import pandas as pd

flags = harness.parser(__doc__)
flags.add_argument("--rows", type=int, nargs="+", default=[3_000, 100_000], help="of the tables")
args = flags.parse_args()


def runs(rows: int) -> pd.DataFrame:
    """Five inputs with three decimals, a category, and four outputs with every digit."""
    rng = np.random.default_rng(0)
    inputs = {f"x{j}": rng.uniform(0, 100, rows).round(3) for j in range(5)}
    outputs = {f"y{j}": rng.normal(size=rows) for j in range(4)}
    return pd.DataFrame(inputs | {"material": rng.choice(["steel", "brass", "tin"], rows)} | outputs)


def compare(rows: int) -> None:
    frame = runs(rows)
    repeats = 5 if rows <= 10_000 else 2
    their_write = harness.seconds(lambda: frame.to_excel("theirs.xlsx", index=False, engine="xlsxwriter"), repeats)
    their_read = harness.seconds(lambda: pd.read_excel("theirs.xlsx", engine="calamine"), repeats)
    own_read, own_write = harness.run_script(
        args.ersatz,
        f"""t = io.read("theirs.xlsx")
[seconds(lambda: io.read("theirs.xlsx"), {repeats}), seconds(lambda: io.write("ours.xlsx", t), {repeats})]""",
    )
    ours, theirs = (pd.read_excel(name, engine="calamine") for name in ("ours.xlsx", "theirs.xlsx"))
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    for name, own, peer in (("read", own_read, their_read), ("write", own_write, their_write)):
        harness.row(f"{name} {rows:,} rows of 10", 1e3 * own, 1e3 * peer, f"{peer / own:.1f}x")


harness.header("Workbook", "Ersatz, ms", "pandas", "Gain")
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for count in args.rows:
        compare(count)
