"""Bringing readings to the channel names, units and rate of a dataset or model, or refusing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from enose.datasets.recording import Dataset, Recording
from enose.datasets.table import FeatureTable
from enose.datasets.units import factor, split_unit, units_of
from enose.datasets.wording import Notes
from enose.errors import EnoseError

SAME_RATE_RATIO = 1.25  # a sketch that loops on delay() keeps its rate no better
# Within this, a dataset keeps each recording as it came, and they are thinned for a model only.
MAX_RATE_RATIO = 2.5
Data = TypeVar("Data", bound=Dataset | FeatureTable)


def respelled(names: Sequence[str], wanted: Sequence[str]) -> tuple[str, ...]:
    """The names, each as `wanted` spells it where they differ only in letter case or unit."""
    spelled = list(names)
    for key in (str.casefold, lambda name: split_unit(name)[0].casefold()):
        missing = set(wanted).difference(spelled)
        if not missing:
            break
        spare = set(spelled).difference(wanted)
        keys = [key(name) if name in spare else None for name in spelled]
        for name in missing:
            if keys.count(key(name)) == 1 == sum(key(other) == key(name) for other in missing):
                spelled[keys.index(key(name))] = name
    return tuple(spelled)


def unit_factors(
    channels: Sequence[str], units: Sequence[str], wanted: Sequence[str], source: str, target: str
) -> NDArray[np.float64]:
    """What brings each channel from `units` to the `wanted` ones. "" agrees only with ""."""
    factors = [factor(*pair) for pair in zip(units, wanted, strict=True)]
    if None in factors:
        place = factors.index(None)
        own, other = (unit or "no stated unit" for unit in (units[place], wanted[place]))
        only = "" if units[place] and wanted[place] else units[place] or wanted[place]
        cure = only and f'If both are in {only}, give `unit="{only}"`. '
        raise EnoseError(
            f"{source} has {channels[place]} in {own}, and {target} has it in {other}. {cure}"
            "Counts or volts become ohms with `board`: give it each time, or never."
        )
    return np.array(factors)


def in_units(dataset: Dataset, wanted: Sequence[str], source: str, target: str) -> Dataset:
    """The dataset in the `wanted` unit for each channel. The last two name both in a refusal."""
    factors = unit_factors(dataset.channels, dataset.units, wanted, source, target)
    if (factors != 1).any():
        recordings = (replace(r, values=_scaled(r.values, factors)) for r in dataset.recordings)
        dataset = replace(dataset, recordings=tuple(recordings))
    return replace(dataset, units=tuple(wanted))


def _scaled(values: NDArray[np.float64], factors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rounded, or 1.1 kilohms would be stored as 1100.0000000000002 ohms."""
    return np.where(factors > 1, np.round(values * factors, 6), values * factors)


def amount_factor(unit: str, wanted: str, source: str, target: str) -> float:
    """What brings amounts to the `wanted` unit. Amounts that name no unit agree with any."""
    if (scale := factor(unit or wanted, wanted or unit)) is None:
        raise EnoseError(
            f"{source} has amounts in {unit}, and {target} has them in {wanted}. "
            "Give them in one unit."
        )
    return scale


def in_amount_unit(data: Data, wanted: str, source: str, target: str) -> Data:
    """The data with its amounts in the `wanted` unit, or in its own if that is ""."""
    scale = amount_factor(data.amount_unit, wanted, source, target)
    changes: dict[str, Any] = {"amount_unit": wanted or data.amount_unit}
    if scale != 1 and isinstance(data, Dataset):
        changes["recordings"] = tuple(
            replace(
                each,
                amount=each.amount and each.amount * scale,
                sample_amounts=None if each.sample_amounts is None else each.sample_amounts * scale,
            )
            for each in data.recordings
        )
    elif isinstance(data, FeatureTable) and data.amounts is not None:
        changes["amounts"] = data.amounts * scale
    return replace(data, **changes)


def usual_rate_hz(recordings: Sequence[Recording]) -> float | None:
    """The median rate, or the slower of two."""
    rates_hz = sorted(filter(None, (each.rate_hz for each in recordings)))
    return rates_hz[(len(rates_hz) - 1) // 2] if rates_hz else None


def at_rate(
    dataset: Dataset,
    rate_hz: float | None,
    target: str,
    notes: Notes,
    kept_ratio: float = SAME_RATE_RATIO,
) -> Dataset:
    """The dataset with what is over `kept_ratio` times `rate_hz` thinned to it.

    A recording that is far slower is refused.
    """
    recordings = []
    for each in dataset.recordings:
        own_hz = each.rate_hz
        ratio = own_hz / rate_hz if own_hz and rate_hz else 1
        if ratio < 1 / MAX_RATE_RATIO:
            raise EnoseError(
                f"{each.name} is sampled at {own_hz:g} Hz, and {target} at {rate_hz:g} Hz. Faster "
                "readings can be thinned, but slower ones cannot be filled in. Leave it out, or "
                "train at its rate: import it into a new dataset, and add the faster ones to that."
            )
        if rate_hz and ratio > kept_ratio:
            notes.add(f"Thinned to the {rate_hz:g} Hz of {target}", each.name)
            recordings.append(_thinned(each, rate_hz))
            continue
        if not 1 / SAME_RATE_RATIO <= ratio <= SAME_RATE_RATIO:
            notes.add(f"Not at the {rate_hz:g} Hz of {target}", f"{each.name} ({own_hz:g} Hz)")
        recordings.append(each)
    return replace(dataset, recordings=tuple(recordings))


def _thinned(recording: Recording, rate_hz: float) -> Recording:
    """The first sample of each period. A mean would have less noise than a slow board gives."""
    ticks, firsts = np.unique(np.floor(recording.time_s * rate_hz + 1e-3), return_index=True)
    return replace(recording.samples(firsts), time_s=np.round(ticks / rate_hz, 6))


def factors_for_model(
    channels: Sequence[str], units: Sequence[str], model_units: Sequence[str]
) -> NDArray[np.float64]:
    """What brings each channel from `units` to a model's, or an `EnoseError`.

    Where either names no unit it is 1, and the model's own limits on the level judge the readings.
    """
    wanted = _agreed(units, model_units)
    return unit_factors(channels, units, wanted, "The data", "the model")


def _agreed(units: Sequence[str], model_units: Sequence[str]) -> list[str]:
    return [own and (other or own) for own, other in zip(units, model_units, strict=True)]


def in_model_terms(
    dataset: Dataset,
    channels: Sequence[str],
    units: Sequence[str] = (),
    rate_hz: float | None = None,
    notes: Notes | None = None,
) -> Dataset:
    """The dataset under the names, in the units and at the rate of a model, or an `EnoseError`.

    `units` are those of the first of the model's `channels`.
    """
    stated = [*units, *[""] * (len(channels) - len(units))]
    unit_in_model = dict(zip(channels, units_of(channels, stated), strict=True))
    dataset = renamed(dataset, respelled(dataset.channels, channels))
    wanted = _agreed(dataset.units, [unit_in_model.get(name, "") for name in dataset.channels])
    dataset = in_units(dataset, wanted, "The data", "the model")
    return at_rate(dataset, rate_hz, "the model", notes or Notes())


def renamed(dataset: Dataset, channels: tuple[str, ...]) -> Dataset:
    """The dataset with other names for its channels. Each keeps the unit that its name gave."""
    new_name = dict(zip(dataset.channels, channels, strict=True))
    recordings = tuple(
        replace(each, faults={new_name[name]: code for name, code in each.faults.items()})
        for each in dataset.recordings
    )
    units = units_of(dataset.channels, dataset.units)
    return replace(dataset, channels=channels, recordings=recordings, units=units)
