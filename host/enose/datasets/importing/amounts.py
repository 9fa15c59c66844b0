"""How much of the smell a recording holds: from its file's name, or from a column."""

import re
from dataclasses import replace

import numpy as np

from enose.datasets.conforming import in_amount_unit
from enose.datasets.importing.options import ImportOptions, captured
from enose.datasets.importing.sources import Source
from enose.datasets.recording import Dataset, Recording
from enose.datasets.table import FeatureTable
from enose.datasets.units import unit_named
from enose.datasets.wording import Notes
from enose.errors import EnoseError
from enose_shared.phases import EXPOSURE, STREAM

_AMOUNT = re.compile(r"(-?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?)[ _]?([^0-9]*)")


def with_named_amounts(
    data: Dataset | FeatureTable, source: Source, options: ImportOptions, notes: Notes
) -> Dataset | FeatureTable:
    """The data with the amounts that its names give, and in the unit that the options give."""
    if options.amount:
        names = [source.below]
        if isinstance(data, Dataset):
            names = [each.name if source.path.is_dir() else names[0] for each in data.recordings]
        amounts, units = zip(*(_amount_in(n, options.amount, notes) for n in names), strict=True)
        if len({*units} - {""}) > 1:
            raise EnoseError(f"The names in {source.title} give amounts in several units.")
        if isinstance(data, Dataset):
            pairs = zip(data.recordings, amounts, strict=True)
            recordings = tuple(replace(r, amount=own, sample_amounts=None) for r, own in pairs)
            data = replace(data, recordings=recordings, amount_unit=max(units))
        else:
            column = np.full(len(data.values), amounts[0], float)
            data = replace(data, amounts=column, amount_unit=units[0])
    unit = unit_named(options.amount_unit or "")
    return in_amount_unit(data, unit, source.title, "`amount_unit`")


def _amount_in(name: str, pattern: str, notes: Notes) -> tuple[float | None, str]:
    """The amount, and its unit if the capture ends with one."""
    if not (text := captured(pattern, name)):
        notes.add("No amount in the name", name)  # as for clean air
        return None, ""
    if not (found := _AMOUNT.fullmatch(text)):
        raise EnoseError(
            f'`amount` finds "{text}" in "{name}", which is no number. '
            "Capture the digits, as in '([0-9.]+)ppm'."
        )
    return float(found[1].replace(",", ".")), unit_named(found[2].strip("._"))


def with_one_amount(recording: Recording) -> Recording:
    """A sniff's amount is that under gas. A stream keeps one for each sample, if they differ."""
    amounts = recording.sample_amounts
    if amounts is None:
        return recording
    known = ~np.isnan(amounts)
    of_the_smell = known & np.isin(recording.phase, (EXPOSURE, STREAM))
    own = amounts[of_the_smell if of_the_smell.any() else known]
    if recording.phase[0] == STREAM and len(own) and np.ptp(own):
        return replace(recording, amount=float(own.mean()))
    middle = float(np.quantile(own, 0.5, method="higher")) if len(own) else None
    return replace(recording, amount=middle, sample_amounts=None)
