"""The schematic, the bill of materials and the board file describe one circuit."""

import csv
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

from enose.hardware.board_file import load_board

FOLDER = Path(__file__).parents[2] / "hardware"


def words_in(svg):
    return " ".join(ElementTree.parse(svg).getroot().itertext()).split()


def test_the_stored_pictures_are_what_their_source_draws(tmp_path):
    runpy.run_path(str(FOLDER / "schematic.py"))["draw"](tmp_path)
    for name in ("schematic.svg", "starter.svg"):
        assert words_in(tmp_path / name) == words_in(FOLDER / name)


def test_the_bill_of_materials_has_the_schematics_parts_and_the_boards_values():
    with (FOLDER / "bom.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["references"]]
    assert all(len(row["references"].split()) == int(row["quantity"]) for row in rows)
    parts = {name: row["part"] for row in rows for name in row["references"].split()}
    drawn = words_in(FOLDER / "schematic.svg")
    assert set(parts) == {word for word in drawn if re.fullmatch(r"([CDFJMQRSUY]|SW)\d+", word)}
    for number, channel in enumerate(load_board("reference").channels, 1):
        assert parts[f"S{number}"] == channel.sensor
        assert parts[f"R{number}"] == f"{channel.load_ohm / 1000:g}k"
