"""One recording as a CSV file: time_s, phase, a column for each channel, then any extras."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, csv

from enose.datasets.recording import Recording
from enose.errors import EnoseError
from enose.formats.csv_text import csv_lines
from enose.formats.parsing import read_sheet
from enose.formats.text import read_text, tidy
from enose_shared import climate, phases

AMOUNT_COLUMN = "sample_amount"
_EXTRAS = (*climate.CHANNELS, AMOUNT_COLUMN)
_Columns = tuple[NDArray[np.float64], pa.Array, dict[str, NDArray[np.float64]]]


def header_line(columns: Sequence[str]) -> bytes:
    return csv_lines([["time_s", "phase", *columns]])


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


def read_samples(path: Path, channels: Sequence[str], cut: bool = False) -> dict[str, Any]:
    """The fields of a `Recording` that its file holds. Of a cut one, the lines that are whole."""
    content = path.read_bytes()
    if cut:
        content = content[: content.rfind(b"\n") + 1]
        if content.count(b"\n") < 2:
            empty = np.empty((0, len(channels)))
            return {"time_s": empty[:, 0], "phase": np.empty(0, np.uint8), "values": empty}
    extras = [name for name in _EXTRAS if name not in channels]
    try:
        time_s, names, columns = _as_written(content, channels, extras)
    except pa.ArrowInvalid:
        time_s, names, columns = _as_saved_again(path, channels, extras)
    words = compute.ascii_lower(compute.ascii_trim_whitespace(names))
    phase = compute.index_in(words, pa.array(phases.NAMES))
    if phase.null_count:
        row = compute.index(phase.is_null(), True).as_py()
        raise EnoseError(
            f'{path}: the phase of sample {row + 1} is "{tidy(names[row].as_py())[:40]}". '
            f"Make it one of {', '.join(phases.NAMES)}."
        )
    if np.isnan(time_s).any() or (np.diff(time_s) < 0).any():
        raise EnoseError(
            f"{path}: time_s must be filled in and must not fall. Sort the rows by it."
        )
    values = np.column_stack([columns.pop(name) for name in channels])
    air = np.column_stack([columns.get(name, time_s * np.nan) for name in climate.CHANNELS])
    return {
        "time_s": time_s - time_s[0],
        "phase": phase.to_numpy().astype(np.uint8),
        "values": values,
        "climate": None if np.isnan(air).all() else air,
        "sample_amounts": columns.get(AMOUNT_COLUMN),
    }


def _as_written(content: bytes, channels: Sequence[str], extras: Sequence[str]) -> _Columns:
    header = content[: content.find(b"\n") + 1]
    names = [*channels, *(name for name in extras if name.encode() in header)]
    if header != header_line(names) or content[len(header) : len(header) + 1] in b"\r\n":
        raise pa.ArrowInvalid("another header, or no rows")
    types = {"time_s": pa.float64(), "phase": pa.string()}
    types |= {str(place): pa.float64() for place in range(len(names))}
    time_s, phase, *columns = csv.read_csv(
        pa.BufferReader(pa.py_buffer(content).slice(len(header))),
        csv.ReadOptions(column_names=list(types), use_threads=False),
        convert_options=csv.ConvertOptions(column_types=types),
    ).columns
    if time_s.null_count:
        raise pa.ArrowInvalid("rows of empty cells")
    arrays = {name: column.to_numpy() for name, column in zip(names, columns, strict=True)}
    return time_s.to_numpy(), phase.combine_chunks(), arrays


def _as_saved_again(path: Path, channels: Sequence[str], extras: Sequence[str]) -> _Columns:
    """By the importer's reader, which knows what spreadsheets make of a file."""
    sheet = read_sheet(read_text(path), str(path))
    names = [*channels, *(name for name in extras if name in map(str.lower, sheet.names))]
    time, phase, *columns = sheet.find_all(["time_s", "phase", *names])
    sheet.require_whole([time, *columns])
    arrays = dict(zip(names, sheet.values[:, columns].T, strict=True))
    return sheet.values[:, time], pa.array(sheet.texts(phase)), arrays
