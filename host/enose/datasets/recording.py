"""Recordings and datasets in memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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


@dataclass(frozen=True)
class Dataset:
    """The recordings that are fit to train on: cut, gappy and excluded ones are left out."""

    channels: tuple[str, ...]
    recordings: tuple[Recording, ...]
    simulated: bool = False
    units: tuple[str, ...] = ()  # of each channel, or none if the source names none
    amount_unit: str = ""
    text_format: str = ""  # the format file that its readings were parsed by, if they were text
