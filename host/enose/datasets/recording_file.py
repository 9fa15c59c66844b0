"""One recording as a CSV file: time_s, phase, a column for each channel, then any extras."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from enose.datasets.recording import Recording
from enose.datasets.stored_columns import Wanted, read_columns
from enose.errors import EnoseError
from enose.formats.csv_text import csv_lines
from enose_shared import climate, phases

AMOUNT_COLUMN = "sample_amount"
_KEYS = ("time_s", "phase")
_OTHERS = (*_KEYS, *climate.CHANNELS, AMOUNT_COLUMN)


def header_line(columns: Sequence[str]) -> bytes:
    return csv_lines([[*_KEYS, *columns]])


def sample_line(time_s: float, phase: int, values: Sequence[float]) -> bytes:
    cells = [repr(float(time_s)), phases.NAMES[phase], *(repr(float(v)) for v in values)]
    return (",".join(cells) + "\n").encode()


def write_recording(path: Path, channels: Sequence[str], recording: Recording) -> None:
    columns = dict(zip(channels, recording.values.T, strict=True))
    if recording.climate is not None:
        for name, column in zip(climate.CHANNELS, recording.climate.T, strict=True):
            columns.setdefault(name, column)
    if recording.sample_amounts is not None:
        columns.setdefault(AMOUNT_COLUMN, recording.sample_amounts)
    arrays = [recording.time_s, pa.array(phases.NAMES).take(recording.phase), *columns.values()]
    table = pa.table(arrays, names=[""] * len(arrays))
    with path.open("wb") as file:
        file.write(header_line(list(columns)))
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style="none"))


def count_samples(path: Path) -> int:
    """The whole lines below the header."""
    if not path.exists():
        return 0
    with path.open("rb") as file:
        return max(sum(block.count(b"\n") for block in iter(lambda: file.read(2**18), b"")) - 1, 0)


def ends_in_a_cell(path: Path) -> bool:
    """Whether the file's last line is not ended, so that its last number may lack digits."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 1, 0))
        return file.read() not in b"\r\n\0"


def read_samples(
    path: Path, channels: tuple[str, ...], cut: bool = False, rows: slice | None = None
) -> dict[str, Any]:
    """The fields of a `Recording` that its file holds, in all of its rows or in these.

    Of a `cut` one, the lines that are whole are read.
    """
    with path.open("rb") as file:
        lines = rows and (file.readline(), *islice(file, rows.start, rows.stop, rows.step))
        content = b"".join(lines) if lines else file.read()
    if cut:
        content = content[: content.rfind(b"\n") + 1]
        if content.count(b"\n") < 2:
            empty = np.empty((0, len(channels)))
            return {"time_s": empty[:, 0], "phase": np.empty(0, np.uint8), "values": empty}
    values, numbers, texts = read_columns(
        content, Wanted(channels, _OTHERS, _KEYS, ("phase",)), path
    )
    words, codes = texts["phase"]
    names = [word.lower() for word in words.tolist()]
    for place in (place for place, name in enumerate(names) if name not in phases.NAMES):
        raise EnoseError(
            f"{path}: the phase of sample {np.argmax(codes == place) + 1} is "
            f'"{words[place][:40]}". Make it one of {", ".join(phases.NAMES)}.'
        )
    time_s, air = numbers["time_s"], None
    if np.isnan(time_s[0]) or not (time_s[1:] >= time_s[:-1]).all():
        raise EnoseError(
            f"{path}: time_s must be filled in and must not fall. Sort the rows by it."
        )
    if numbers.keys() & climate.CHANNELS:
        air = np.column_stack([numbers.get(name, time_s * np.nan) for name in climate.CHANNELS])
    return {
        "time_s": time_s - time_s[0],
        "phase": np.array([phases.NAMES.index(name) for name in names], np.uint8).take(codes),
        "values": values,
        "climate": None if air is None or np.isnan(air).all() else air,
        "sample_amounts": numbers.get(AMOUNT_COLUMN),
    }
