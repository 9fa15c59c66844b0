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
    """The embedding's origin is at its middle, where every scaled feature is 0."""

    steps_per_unit: float
    scaling: NDArray[np.int32]  # the board's table from features to `scaled`
    scaled_per_sd: NDArray[np.float64]

    def place(self, points: NDArray[np.float64]) -> NDArray[np.int64]:
        return np.floor(points * self.steps_per_unit + MIDDLE + 0.5).astype(np.int64)


def shorts(numbers: ArrayLike) -> NDArray[np.uint16]:
    return np.rint(numbers).astype("<u2")


def ints(numbers: ArrayLike) -> NDArray[np.int32]:
    return np.rint(numbers).astype("<i4")


def singles(numbers: ArrayLike) -> NDArray[np.float32]:
    largest = np.finfo(np.float32).max
    return np.clip(numbers, -largest, largest).astype("<f4")
