"""Runs that stand side by side in one table, as `S1_run1, S2_run1, S1_run2, S2_run2`."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from enose.formats.description import Field
from enose.formats.names import Role
from enose.formats.series import takes_turns
from enose.formats.sheet import Sheet

_RUN = (
    r"(?i:run|trial|rep(?:eat|licate)?|sample|test|sniff|exp(?:eriment)?|cycle"
    r"|versuch|messung|essai|ensayo|ensaio|percobaan)[ _]?\d+"
)
# The first two are certain. Others, such as P0101, could also name a second board.
_NAMINGS = (
    rf"(?P<name>.*?)[ _.-]*(?P<run>{_RUN})",
    rf"(?P<run>{_RUN})[ _.-]*(?P<name>.*)",
    r"(?P<name>.+)[ _.-](?P<run>[^\W\d_]+\d\d+|R\d)",
    r"(?P<run>[^\W\d_]+\d\d+|R\d)[ _.-](?P<name>.+)",
)


def with_runs(sheet: Sheet) -> Sheet:
    """The sheet with a `run` for each field, if it holds several runs of the same sensors."""
    gas = sheet.having(Role.GAS)
    found = _repeated(sheet) or _named(sheet)
    sensors, runs = ({found[c][at] for c in gas if c in found} for at in (0, 1))
    if len(runs) < 2 or len({found.get(c) for c in gas}) != len(sensors) * len(runs):
        return sheet
    return sheet.with_fields(
        [
            Field(found[c][0], each.role, each.unit, each.column or each.name, found[c][1])
            if c in found
            else each
            for c, each in enumerate(sheet.fields)
        ]
    )


def _repeated(sheet: Sheet) -> dict[int, tuple[str, str]]:
    """The name and run of each column, where the header repeats itself for each run."""
    given, gas = sheet.given_names, sheet.having(Role.GAS)
    stems = [re.sub(r"\.\d+$", "", name) for name in given]  # pandas writes the second A as A.1
    names = stems if {*stems} <= {*given} else given
    found = {
        column: (name, f"run{names[: column + 1].count(name)}")
        for column, name in enumerate(names)
        if name and names.count(name) > 1
    }
    if not gas or not {*gas} <= {*found}:
        return {}
    titled = any(
        len(re.findall(_RUN, a.text)) > 1 for a in sheet.non_data if a.line < sheet.lines[0]
    )
    timed = {*found} & {*sheet.having(Role.TIME)}
    return found if titled or timed or _are_alike(sheet, [found[c] for c in gas]) else {}


def _named(sheet: Sheet) -> dict[int, tuple[str, str]]:
    """Likewise, where each name has a part for the sensor and one for the run."""
    names, gas = sheet.given_names, sheet.having(Role.GAS)
    for number, naming in enumerate(_NAMINGS if gas else ()):
        parts = {c: part for c, name in enumerate(names) if (part := re.fullmatch(naming, name))}
        found = {c: (part["name"] or "value", part["run"]) for c, part in parts.items()}
        if {*gas} <= {*found} and (number < 2 or _are_alike(sheet, [found[c] for c in gas])):
            return found
    return {}


def _are_alike(sheet: Sheet, parts: list[tuple[str, str]]) -> bool:
    """Whether there are three runs or more of several sensors, each at about its own level."""
    sensors = np.unique([name for name, _ in parts], return_inverse=True)[1]
    levels = np.fmax.reduce(sheet.values[:2, sheet.having(Role.GAS)])
    several = len({run for _, run in parts}) > 2 and sensors.any()
    if not several or (np.diff(sensors) != 0).all():
        return bool(several and takes_turns(levels, sensors, margin=1))
    return bool(
        np.mean([np.ptp(levels[sensors == each]) for each in set(sensors)]) < np.ptp(levels) / 2
    )


def split_runs(sheet: Sheet) -> dict[str, Sheet]:
    """A sheet for each run, without the empty rows below it. With no runs, the sheet under ""."""
    sheets = {}
    for run in dict.fromkeys(each.run for each in sheet.fields if each.run):
        kept = [c for c, each in enumerate(sheet.fields) if each.run in (run, "")]
        own = replace(
            sheet.with_fields([structs.replace(sheet.fields[c], run="") for c in kept]),
            given_names=[sheet.names[c] for c in kept],
            columns=[sheet.columns[c] for c in kept],
            values=sheet.values[:, kept],
            is_text=sheet.is_text[:, kept],
        )
        filled = np.flatnonzero(~np.isnan(own.values[:, own.having(Role.GAS)]).all(axis=1))
        sheets[run] = own.rows(np.arange(filled.max(initial=0) + 1))
    return sheets or {"": sheet}
