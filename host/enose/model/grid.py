"""The integer grid that a board's heads work on, and the form of a stage's section of its file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose_shared.embedding import MIDDLE

# `stage` is its tag. A value that is a NumPy array is stored in binary, in that array's type.
Section = dict[str, Any]


@dataclass(frozen=True)
class Grid:
    origin: NDArray[np.float64]  # the embedded point at the grid's middle
    steps_per_unit: float
    origin_row: NDArray[np.float64]  # the standardised features there, where `scaled` is 0
    scaling: NDArray[np.int32]  # the board's table from features to `scaled`
    scaled_per_sd: NDArray[np.float64]

    def place(self, points: NDArray[np.float64]) -> NDArray[np.int64]:
        """`points` may have only the first axes."""
        steps = (points - self.origin[: points.shape[1]]) * self.steps_per_unit
        return np.floor(steps + MIDDLE + 0.5).astype(np.int64)

    def points_at(self, places: NDArray[np.int64]) -> NDArray[np.float64]:
        return (places - MIDDLE) / self.steps_per_unit + self.origin[: places.shape[1]]


def shorts(numbers: ArrayLike) -> NDArray[np.uint16]:
    return np.rint(numbers).astype("<u2")


def ints(numbers: ArrayLike) -> NDArray[np.int32]:
    return np.rint(numbers).astype("<i4")


def singles(numbers: ArrayLike) -> NDArray[np.float32]:
    largest = np.finfo(np.float32).max
    return np.clip(numbers, -largest, largest).astype("<f4")
