"""Runs that stand side by side in one table, as `S1_run1, S2_run1, S1_run2, S2_run2`."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from msgspec import structs

from enose.errors import EnoseError
from enose.formats.description import Field
from enose.formats.names import Role, words_of
from enose.formats.series import takes_turns
from enose.formats.sheet import Sheet
from enose.formats.text import Question, listed

_RUN = (
    r"(?i:run|trial|rep(?:eat|licate)?|sample|test|sniff|exp(?:eriment)?|cycle"
    r"|versuch|messung|essai|ensayo|ensaio|percobaan)[ _]?\d+"
)
_CODED_RUN = r"[^\W\d_]+\d\d+|R\d"  # such as P0101, which could also name a second board
_WORDED_RUN = r"[^\W\d_]{3,}(?:[ _-][^\W\d_]{3,})*(?:[ _]?\d+)?"
# What else tells like-named columns apart: a quantity, a sensor's make, or its place.
_OF_ONE_MOMENT = re.compile(
    r"\b(?:raw|adc|volt\w*|pp[mb]|k?ohms?|res\w*|ratio|val\w*|conc\w*|norm\w*|filt\w*|avg|mean"
    r"|min|max|std|delta|diff|ref|high|low|hot|cold|tgs|mics|bme|sgp|ccs|sensor|gas"
    r"|left|right|front|back|rear|top|bottom|upper|lower|(?:in|out)(?:let|side|door)?)\b"
)

Parts = dict[int, tuple[str, str]]  # the sensor and the run of each column


def with_runs(sheet: Sheet) -> Sheet:
    """The sheet with a `run` for each field, if it holds several runs of the same sensors."""
    coded = (found for found in _cuts(sheet, _CODED_RUN) if _are_alike(sheet, found))
    found = _repeated(sheet) or next(chain(_cuts(sheet, _RUN, may_touch=True), coded), {})
    return _with_parts(sheet, found)


def with_given_runs(sheet: Sheet, runs: str) -> Sheet:
    """Likewise, for the runs that the user names."""
    run = "|".join(re.escape(each.strip()) for each in runs.split(","))
    if found := next(_cuts(sheet, run, may_touch=True), None):
        return _with_parts(sheet, found)
    raise EnoseError(
        f"`runs`: {sheet.source} has the columns {listed(sheet.names)}. Name two runs or more, "
        "which start or end the names of the same sensors, as tea,rum for tea_S1 and rum_S1."
    )


def ask_about_runs(sheet: Sheet) -> None:
    """`tea_S1, rum_S1` may be two smells on one sensor, or two sensors."""
    gas = sheet.having(Role.GAS)
    is_told = sheet.having(Role.LABEL, Role.KEY) or any(each.run for each in sheet.fields)
    for found in _cuts(sheet, _WORDED_RUN) if sheet.header_line and not is_told else ():
        sensors, runs = ([*dict.fromkeys(found[c][at] for c in gas)] for at in (0, 1))
        of_sensors = all(re.fullmatch(r"[^\W\d](.?|.*\d.*)", name) for name in sensors)
        if len(sensors) == 1:  # `MQ2_LPG, MQ2_Smoke` are estimates, and start far apart
            of_sensors &= bool(
                np.ptp(sheet.values[0, gas]) < np.abs(sheet.values[0, gas]).max() / 4
            )
        words = " ".join(word for run in runs for word in words_of(run))
        if of_sensors and labels_of(runs) and not _OF_ONE_MOMENT.search(words):
            raise Question(
                f"{sheet.source} has {listed(sensors)} for each of {listed(runs)}, which could be "
                "runs side by side, or more sensors.",
                {"runs": ",".join(runs)},
                {"channels": ",".join(str(column + 1) for column in gas)},
            )


def labels_of(runs: Collection[str]) -> dict[str, str]:
    """Runs such as tea1, tea2 and rum1 are named after their smells. Others get no label."""
    labels = {run: re.sub(r"[\W_]*\d+$", "", run) for run in runs}
    return labels if len({label.lower() for label in labels.values()}) > 1 else {}


def _cuts(sheet: Sheet, run: str, may_touch: bool = False) -> Iterator[Parts]:
    """The ways in which each channel's name is a sensor's, with a `run` after or before it."""
    name, gap = (".*?", "[ _.-]*") if may_touch else (".+?", "[ _.-]+")
    for naming in (f"(?P<name>{name}){gap}(?P<run>{run})", f"(?P<run>{run}){gap}(?P<name>{name})"):
        parts = enumerate(re.fullmatch(naming, each) for each in sheet.given_names)
        found = {c: (part["name"] or "value", part["run"]) for c, part in parts if part}
        if _is_complete(sheet, found):
            yield found


def _is_complete(sheet: Sheet, found: Parts) -> bool:
    """Whether the channels are the same sensors in each of several runs."""
    gas = sheet.having(Role.GAS)
    sensors, runs = ({found[c][at] for c in gas if c in found} for at in (0, 1))
    whole = len({found.get(c) for c in gas}) == len(sensors) * len(runs)
    return len(runs) > 1 and {*gas} <= {*found} and whole


def _with_parts(sheet: Sheet, found: Parts) -> Sheet:
    fields = list(sheet.fields)
    for column, (sensor, run) in found.items():
        own = fields[column]
        fields[column] = Field(sensor, own.role, own.unit, own.column or own.name, run)
    return sheet.with_fields(fields)


def _repeated(sheet: Sheet) -> Parts:
    """The name and run of each column, where the header repeats itself for each run."""
    given = sheet.given_names
    stems = [re.sub(r"\.\d+$", "", name) for name in given]  # pandas writes the second A as A.1
    names = stems if {*stems} <= {*given} else given
    found = {
        column: (name, f"run{names[: column + 1].count(name)}")
        for column, name in enumerate(names)
        if name and names.count(name) > 1
    }
    if not _is_complete(sheet, found):
        return {}
    titled = any(
        len(re.findall(_RUN, a.text)) > 1 for a in sheet.non_data if a.line < sheet.lines[0]
    )
    timed = {*found} & {*sheet.having(Role.TIME)}
    return found if titled or timed or _are_alike(sheet, found) else {}


def _are_alike(sheet: Sheet, found: Parts) -> bool:
    """Whether there are three runs or more of several sensors, each at about its own level."""
    parts = [found[column] for column in sheet.having(Role.GAS)]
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
