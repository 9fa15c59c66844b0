"""Opening a dataset folder, and saying what it holds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from enose.datasets.folder import DatasetFolder
from enose.datasets.index import INDEX_FILE
from enose.datasets.recording import Dataset
from enose.datasets.table import UNGROUPED, FeatureTable, join_tables, sensor_of, spelled_alike
from enose.datasets.wording import counted, listed
from enose.errors import EnoseError

_WHY_LEFT_OUT = {"cut": "cut short", "gaps": "with too many gaps", "excluded": "excluded"}


def open_dataset(path: str | Path) -> Dataset | FeatureTable:
    """The folder's whole recordings or its table, in the order they were added."""
    folder = DatasetFolder(path)
    if not (entries := folder.whole_entries):
        raise EnoseError(
            f"{path} has no recording to use. `enose recordings` lists those left out; "
            "add some with `enose capture` or `enose import`."
        )
    if folder.header.kind != "table" and (bare := [e.name for e in entries if not e.label]):
        raise EnoseError(f"{folder.path / INDEX_FILE} has no label for {listed(bare)}. Fill it in.")
    data = _table_of(folder) if folder.header.kind == "table" else folder.dataset(entries)
    folder.notes.tell()
    return data


def _table_of(folder: DatasetFolder) -> FeatureTable:
    return spelled_alike(join_tables(list(map(folder.table, folder.whole_entries))), folder.notes)


def describe_dataset(path: str | Path) -> dict[str, Any]:
    """What `enose info` prints. The counts are of the whole recordings."""
    folder = DatasetFolder(path)
    header, entries, whole = folder.header, folder.entries, folder.whole_entries
    for entry in whole:
        folder.require_file(entry)
    folder.check([entry for entry in whole if not entry.faults], {})
    grouped = any(entry.group for entry in whole)
    summary: dict[str, Any] = {
        "path": str(folder.path),
        "version": header.version,
        "kind": header.kind,
        "simulated": header.simulated,
        "recordings": len(whole),
        "samples": sum(entry.samples for entry in whole),
        "channels": list(header.channels),
        "units": list(header.units),
        "labels": _tally(entry.label for entry in whole),
        "groups": _tally(entry.group or UNGROUPED for entry in whole if grouped),
        "faults": _tally(name for entry in whole for name in folder.faults_of(entry)),
        "missed_samples": sum(entry.missed_samples for entry in entries),
        **{status: sum(entry.status == status for entry in entries) for status in _WHY_LEFT_OUT},
        **_amount_summary([entry.amount for entry in whole], header.amount_unit),
    }
    if header.kind == "table" and whole:
        summary |= describe_table(_table_of(folder))
    elif rate_hz := folder.rate_hz():
        summary["rate_hz"] = rate_hz
    return summary


def describe_table(table: FeatureTable) -> dict[str, Any]:
    """A table's share of that summary. Each row counts as a recording."""
    return {
        "kind": "table",
        "recordings": len(table.values),
        "samples": len(table.values),
        "channels": list(dict.fromkeys(map(sensor_of, table.names))),
        "features": len(table.names),
        "labels": _tally(table.labels.tolist()),
        "groups": {} if table.groups is None else _tally(table.groups.tolist()),
        **_amount_summary([] if table.amounts is None else table.amounts, table.amount_unit),
    }


def _amount_summary(
    amounts: Sequence[float | None] | NDArray[np.float64], unit: str
) -> dict[str, Any]:
    known = np.ma.masked_invalid(np.array(amounts, float)).compressed()
    if not len(known):
        return {}
    span = {"count": len(known), "lowest": float(known.min()), "highest": float(known.max())}
    return {"amounts": span, "amount_unit": unit}


def _tally(names: Iterable[str]) -> dict[str, int]:
    return dict(natsorted(Counter(names).items()))


def summary_text(summary: Mapping[str, Any]) -> str:
    """The result of `describe_dataset`, for a person."""
    if "features" in summary:
        size = (
            f"{counted(summary['recordings'], 'row')} of {counted(summary['features'], 'feature')}"
        )
    else:
        noun = {"cycles": "sniff", "streams": "stream"}.get(summary["kind"], "recording")
        size = f"{counted(summary['recordings'], noun)}, {counted(summary['samples'], 'sample')}"
    if "rate_hz" in summary:
        size += f" at {summary['rate_hz']:g} Hz"
    units = " and ".join(filter(None, dict.fromkeys(summary.get("units", ()))))
    lines = [
        f"{summary['path']}: {size}{' (simulated)' if summary.get('simulated') else ''}",
        f"Channels: {listed(summary['channels'], 24)}{units and f' (in {units})'}",
    ]
    for title in ("labels", "groups"):
        if counts := [f"{name} ({count:,})" for name, count in summary[title].items()]:
            lines.append(f"{title.title()}: {listed(counts, 50 if title == 'labels' else 12)}")
    if amounts := summary.get("amounts"):
        span = f"{amounts['lowest']:g} to {amounts['highest']:g} {summary['amount_unit']}"
        lines.append(f"Amounts: {span.strip()}, in {amounts['count']:,}")
    if faults := [f"{name} ({count:,})" for name, count in summary.get("faults", {}).items()]:
        lines.append(
            f"Dead or stuck sensors, kept out of training: {listed(faults)}. "
            "`enose recordings` shows where."
        )
    if left_out := [f"{summary[s]:,} {why}" for s, why in _WHY_LEFT_OUT.items() if summary.get(s)]:
        lines.append(f"Not trained on: {', '.join(left_out)}")
    if summary.get("missed_samples"):
        lines.append(f"Lost in capture: {counted(summary['missed_samples'], 'sample')}")
    return "\n".join(lines)
