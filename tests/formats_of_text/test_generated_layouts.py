"""Readings printed in generated layouts come back as they were, or are refused."""

import json
import os
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from enose.board.capture import capture
from enose.datasets.store import open_dataset
from enose.errors import EnoseError
from support.printed import from_file, from_port
from support.printing_board import PrintingBoard

FIRST_SEED = int(os.environ.get("ENOSE_SEED", 0))
NAMES = ["MQ2", "MQ-3", "CO", "alcohol", "TGS 2600", "A0", "Rs_ratio", "NO2", "Fumée", "voc raw"]
BANNERS = ["", "Nose v1.2 starting...\n", "ets Jun  8 2016 00:22:57\nrst:0x1,boot:0x13\nRo = 9.8\n"]


def generated(seed, samples=24, step_ms=1000):
    """A banner, the text of each sample, and the readings in it."""
    chance, numbers = random.Random(seed), np.random.default_rng(seed)
    names = chance.sample(NAMES, chance.randint(2, 5))
    decimals = chance.choice([0, 1, 2])
    levels = 40 * 3 ** numbers.permutation(len(names))
    values = np.round(levels * numbers.uniform(1, 1.15, (samples, len(names))), decimals)
    unit = chance.choice(["", "", " ppm", "ppm", " V", " kOhm"])
    separator = chance.choice([",", ", ", "\t", " ", ";", " | ", " / "])
    mark = chance.choice([":", ": ", " = ", "=", " -> "])
    kind = chance.choice(["table", "bare", "pairs", "block", "headed", "keyed", "json"])
    comma = kind in ("table", "bare") and separator in (";", "\t") and chance.random() < 0.5
    end = chance.choice(["", "", "\n", "\n------"]) if kind in ("block", "headed") else ""
    climate, timed = chance.random() < 0.4, chance.random() < 0.5 or step_ms != 1000
    banner = chance.choice(BANNERS)
    if kind == "table":
        header = (
            ["millis"] * timed + [name.replace(" ", "_") for name in names] + ["temp"] * climate
        )
        banner += separator.join(header) + "\n"
    elif kind == "keyed":
        banner += "millis," * timed + "sensor,value\n"

    def text_of(row, ms):
        cells = [f"{value:.{decimals}f}".replace(".", ".,"[comma]) + unit for value in row]
        before = [("millis", str(ms))] * timed
        pairs = [*before, *zip(names, cells, strict=True), *[("temp", f"2{ms % 7}")] * climate]
        if kind in ("table", "bare"):
            return separator.join(cell for name, cell in pairs if kind == "table" or name != "temp")
        if kind == "json":
            return json.dumps({"millis": ms, "gas": dict(zip(names, row.tolist(), strict=True))})
        if kind == "keyed":
            return "\n".join(f"{ms}," * timed + f"{n},{c}" for n, c in pairs[timed:])
        if kind == "headed":
            lines = [
                f"{name} sensor\nvalue{mark}{cell}" for name, cell in zip(names, cells, strict=True)
            ]
            return "\n".join([f"millis{mark}{ms}"] * timed + lines)
        return (separator if kind == "pairs" else "\n").join(n + mark + c for n, c in pairs)

    blocks = [text_of(row, 7000 + step_ms * at) + end + "\n" for at, row in enumerate(values)]
    return banner, blocks, values


def test_a_file_and_a_port_give_the_readings_or_a_refusal(tmp_path):
    seeds, refused = range(FIRST_SEED, FIRST_SEED + 80), []
    for seed in seeds:
        banner, blocks, values = generated(seed)
        about = f"seed {seed}: {banner + blocks[0]!r}"
        try:
            assert_array_equal(from_file(tmp_path / str(seed), banner, blocks)[1], values, about)
            assert_array_equal(from_port(banner, blocks)[1], values, about)
        except EnoseError as refusal:
            refused.append(f"{about}: {refusal}")
    assert len(refused) <= len(seeds) / 20, refused


@pytest.mark.skipif(os.name != "posix", reason="needs a pty")
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 6))
def test_a_pty_gives_what_a_file_does(tmp_path, seed):
    banner, blocks, values = generated(seed, samples=200, step_ms=50)

    def script():
        yield f"\n{banner}".encode()
        for block in blocks:
            yield from (block.replace("\n", "\r\n").encode(), 0.05)

    names, in_file = from_file(tmp_path, banner, blocks)
    with PrintingBoard(tmp_path / "tty", script) as board:
        capture(board.port, tmp_path / "captured", "air", seconds=1)
    dataset = open_dataset(tmp_path / "captured")
    assert list(dataset.channels) == names
    assert_array_equal(in_file, values)
    assert_array_equal(dataset.recordings[0].values, values[:20])
