"""Check that ersatz and other programs read each other's workbooks. The argument is the ersatz command."""

import datetime
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import openpyxl
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

NUMBERS = [1 / 3, -2.5e-300, 1.2345678901234567e300, 123456789012345678.0, 0.1 + 0.2, None]
TEXTS = ["=1+1", "007", "1,5", "<b>&_x0041_", "two\nlines", "@é😀"]
RUNS = {
    "Run": ["007", "008", "009", "010"],
    "Inlet T": [300, 310.5, 320, 330],
    "Outlet T": [0.123456789012345, 2, None, 4],
    "Ratio": [150, 155.25, None, 165],
    "Done": [1, 0, 1, 1],
    "Day": ["2024-01-05", "2024-02-29 10:30:00", "1999-12-31", "2024-01-08"],
    "Alloy": ["mild steel", "mild steel", "1,5", "brass"],
}


def ersatz(folder: Path, script: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([Path(sys.argv[1]).resolve(), "-c", script], cwd=folder, capture_output=True, text=True)


def read(path: Path) -> dict[str, list[Any]]:
    script = f't = io.read("{path.name}")\nio.write("read.json", [(name, t[name]) for name in t.columns])'
    done = ersatz(path.parent, script)
    assert done.returncode == 0, done.stderr
    return dict(json.loads((path.parent / "read.json").read_text()))


def write_runs(path: Path, formulas: bool, from_1904: bool = False) -> None:
    """A workbook as an engineer keeps one, with RUNS on its second sheet."""
    book = openpyxl.Workbook()
    if from_1904:
        book.epoch = CALENDAR_MAC_1904
    cover = book.active
    cover.title = "Cover"
    for row in (["Heat exchanger study"], ["Version", 2], ["Date", datetime.date(2024, 1, 5)], ["Status", "draft"]):
        cover.append(row)
    sheet = book.create_sheet("Runs")
    rich = CellRichText("mild ", TextBlock(InlineFont(b=True), "steel"))
    rows = [
        ["Run", "Inlet", "Outlet", None, "Done", "Day", "Alloy"],
        [None, "T", "T", "Ratio"],
        [None, "K", "K", "-"],
        ["007", 300, 0.123456789012345, 150, True, datetime.date(2024, 1, 5), rich],
        ["008", 310.5, 2, 155.25, False, datetime.datetime(2024, 2, 29, 10, 30), None],
        ["009", 320, "FAILED", "#DIV/0!", True, datetime.date(1999, 12, 31), "1,5"],
        ["010", 330, 4, 165, True, datetime.date(2024, 1, 8), "brass"],
        ["Total", "=SUM(D8:D11)"],
    ]
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            sheet.cell(5 + i, 3 + j, value)
    if formulas:
        sheet["F8"], sheet["F9"], sheet["F10"] = "=D8/2", "=D9/2", "=D10/0"
    sheet["E8"].number_format = "0.0%"
    sheet["C2"], sheet["J9"], sheet["L8"] = "Runs of May", "check this one", "ask about the pump"
    for cells in ("C2:I2", "C5:C6", "E5:F5", "G5:G6", "H5:H6", "I5:I6", "I8:I9"):
        sheet.merge_cells(cells)
    sheet["Z500"].font = Font(bold=True)
    book.create_sheet("Empty")
    chart = BarChart()
    chart.add_data(Reference(sheet, 4, 8, 4, 11))
    book.create_chartsheet("Chart").add_chart(chart)
    book.save(path)


def write_theirs(folder: Path) -> None:
    write_runs(folder / "openpyxl.xlsx", formulas=False)
    write_runs(folder / "mac.xlsx", formulas=False, from_1904=True)
    write_runs(folder / "formulas.xlsx", formulas=True)
    with xlsxwriter.Workbook(folder / "zeros.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([["x", "y"], [1, "=2*A2"], [3, "=2*A3"]]):
            sheet.write_row(i, 0, row)


def write_ours(folder: Path) -> None:
    numbers = ", ".join("nan" if x is None else repr(x) for x in NUMBERS)
    texts = json.dumps(TEXTS, ensure_ascii=False)
    runs = f'table({{"x": [{numbers}], "=note": {texts}, "ok": arange(6) > 3}})'
    done = ersatz(folder, f'io.write("ours.xlsx", {{"Runs & more": {runs}, "A": eye(2)}})')
    assert done.returncode == 0, done.stderr


def save_in_libreoffice(folder: Path, *names: str) -> None:
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", *names]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def check_theirs(folder: Path) -> None:
    for name in ("openpyxl.xlsx", "mac.xlsx", "saved/formulas.xlsx", "saved/mac.xlsx"):
        got = read(folder / name)
        assert list(got.items()) == list(RUNS.items()), (name, got)
    for name, cell in (("formulas.xlsx", "F8"), ("zeros.xlsx", "B2")):
        message = ersatz(folder, f'io.read("{name}")').stderr
        assert f"the formula in {cell} has no stored value" in message, message
    print("we read the workbooks of openpyxl, XlsxWriter and LibreOffice")


def check_ours(path: Path, digits: int) -> None:
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Runs & more", "A"]
    x, notes, ok = book["Runs & more"].iter_cols()
    for cell, want in zip(x[1:], NUMBERS, strict=True):
        assert cell.value is want or f"{cell.value:.{digits}g}" == f"{want:.{digits}g}", (cell.value, want)
    assert [cell.value.replace("_x005F_", "_") for cell in notes] == ["=note", *TEXTS]  # openpyxl leaves that escape
    assert all(cell.data_type == "s" for cell in notes)
    truths = {"=FALSE()": False, "=TRUE()": True}  # as LibreOffice saves them
    assert [truths.get(cell.value, cell.value) for cell in ok[1:]] == [False] * 4 + [True] * 2
    assert list(book["A"].values) == [(1, 0), (0, 1)]


def main(folder: Path) -> None:
    write_theirs(folder)
    write_ours(folder)
    save_in_libreoffice(folder, "formulas.xlsx", "mac.xlsx", "ours.xlsx")
    check_theirs(folder)
    check_ours(folder / "ours.xlsx", digits=17)
    check_ours(folder / "saved/ours.xlsx", digits=14)  # LibreOffice saves 15
    print("openpyxl and LibreOffice read ours")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
