"""Recordings and datasets in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

_OF_EACH_SAMPLE = ("time_s", "phase", "values", "climate", "sample_amounts")


@dataclass(frozen=True)
class Recording:
    """One sniff, or one stretch of a plain stream."""

    name: str
    label: str
    group: str | None
    time_s: NDArray[np.float64]  # from 0, rising
    phase: NDArray[np.uint8]  # one of enose_shared.phases for each sample
    values: NDArray[np.float64]  # samples x channels; NaN where a reading is missing
    climate: NDArray[np.float64] | None = None  # samples x enose_shared.climate.CHANNELS
    amount: float | None = None  # how much of the smell, in the dataset's `amount_unit`
    sample_amounts: NDArray[np.float64] | None = None  # where it changes; `amount` is their mean
    made: datetime | None = None  # when it began, with a time zone
    faults: Mapping[str, int] = field(default_factory=dict)  # channel: code of enose_shared.health

    @cached_property
    def rate_hz(self) -> float | None:
        """The usual samples per second, to four digits. None for a single moment."""
        steps_s = self.time_s[1:] - self.time_s[:-1]
        steps_s = np.sort(steps_s[steps_s > 0])  # np.median takes ten times as long on a short one
        return float(f"{1 / steps_s[len(steps_s) // 2]:.4g}") if len(steps_s) else None

    def samples(self, chosen: slice | NDArray[np.intp]) -> "Recording":
        """The recording with only these samples, at the times that they had."""
        arrays = {name: getattr(self, name) for name in _OF_EACH_SAMPLE}
        return replace(self, **{n: own[chosen] for n, own in arrays.items() if own is not None})


@dataclass(frozen=True)
class Dataset:
    """Whole recordings of the same channels: cut, gappy and excluded ones are left out."""

    channels: tuple[str, ...]
    recordings: tuple[Recording, ...]
    simulated: bool = False
    units: tuple[str, ...] = ()  # of each channel, or none if the source names none
    amount_unit: str = ""
    text_format: str = ""  # the format file that its readings were parsed by, if they were text

    @property
    def columns(self) -> tuple[str, ...]:
        return self.channels

    def only(self, channels: tuple[str, ...]) -> "Dataset":
        """The same recordings with only these channels, in this order."""
        if channels == self.channels:
            return self
        columns = [self.channels.index(name) for name in channels]
        recordings = tuple(
            replace(
                each,
                values=each.values[:, columns],
                faults={name: code for name, code in each.faults.items() if name in channels},
            )
            for each in self.recordings
        )
        units = self.units and tuple(self.units[column] for column in columns)
        return replace(self, channels=channels, recordings=recordings, units=units)
