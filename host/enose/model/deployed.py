"""The model as the board has it, and the host's engine for it."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose.datasets.table import sensor_of
from enose.errors import EnoseError
from enose.export import budget
from enose.export.device_file import build_device_file
from enose.export.fitted import Fitted
from enose.export.quantise import quantise
from enose.features.plan import SniffPlan
from enose_shared import classifier
from enose_shared.model import Model

_ROWS_PER_JOB = 2048


@dataclass(frozen=True)
class Verdicts:
    """One entry a row. An invalid row is also unknown, and its nearest class is -1."""

    nearest: NDArray[np.int64]
    unknown: NDArray[np.bool_]
    invalid: NDArray[np.bool_]  # a feature was not finite
    distance: NDArray[np.float64]  # to the nearest vector, stretched, in embedded units
    margin: NDArray[np.float64]  # 0 to 1: how clearly the nearest class won
    confidence: NDArray[np.float64]  # of the label shown: the class, or unknown
    nearest_confidence: NDArray[np.float64]


@dataclass(frozen=True)
class DeployedModel:
    """The device file, with what the host needs beside it. Every engine works from these bytes."""

    device_bytes: bytes
    features: tuple[str, ...]
    plan: SniffPlan | None
    steps_per_unit: float  # of the integer grid, in one embedded unit

    @cached_property
    def device(self) -> Model:
        return Model(io.BytesIO(self.device_bytes))

    @property
    def model_id(self) -> str:
        return self.device.model_id

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.device.labels)

    @property
    def unknown_label(self) -> str:
        return self.device.unknown_label

    @property
    def sensors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(sensor_of, self.features)))

    @property
    def kind(self) -> budget.Kind:
        return "knn" if self.device.shape[classifier.K] else "svm"

    @property
    def n_vectors(self) -> int:
        return self.device.shape[classifier.VECTORS]

    @property
    def dimensions(self) -> int:
        return self.device.shape[classifier.DIMENSIONS]

    @property
    def heap_bytes(self) -> int:
        return budget.heap_bytes(
            self.kind,
            self.features,
            self.dimensions,
            len(self.labels),
            self.plan,
            self.n_vectors,
            len(self.device.projection) > 0,
            len(self.device.centres) > 0,
        )

    def as_singles(self, values: ArrayLike) -> NDArray[np.float32]:
        """Rows of the model's features, in the single floats that every engine starts from."""
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(values, np.float32)
        if rows.ndim != 2 or rows.shape[1] != len(self.features):
            raise EnoseError(
                f"The model takes rows of {len(self.features)} features, but these have the shape "
                f"{rows.shape}. Give the columns in the model's `features`, in that order."
            )
        return rows

    def classify(self, values: ArrayLike) -> Verdicts:
        """The verdict on each row of the model's features, by the board's code under numba."""
        from enose.features.compiled import on_all_cores  # numba is slow to import

        rows = self.as_singles(values).astype(np.float64)
        results = np.tile(np.array([-1, 0, 0, 0, 0], np.int64), (len(rows), 1))
        jobs = [slice(start, start + _ROWS_PER_JOB) for start in range(0, len(rows), _ROWS_PER_JOB)]
        on_all_cores(lambda job: self._classify_into(rows[job], results[job]), jobs)
        nearest, margin, square_distance, nearest_confidence, confidence = results.T
        invalid = nearest < 0
        return Verdicts(
            nearest=nearest,
            unknown=invalid | (square_distance > self.device.shape[classifier.UNKNOWN_BEYOND]),
            invalid=invalid,
            distance=np.where(invalid, np.inf, np.sqrt(square_distance) / self.steps_per_unit),
            margin=margin / 1000,
            confidence=confidence / 1000,
            nearest_confidence=nearest_confidence / 1000,
        )

    @cached_property
    def _sections(self) -> tuple[np.ndarray, ...]:
        """Wide and signed, as the board's arithmetic is: numba would let unsigned gaps wrap."""
        device = self.device
        return (
            np.array(device.shape, np.int64),
            np.array(device.scaling, np.float64),
            np.array(device.projection, np.float64),
            np.array(device.vectors, np.int32),
            np.array(device.tables, np.int64),
            np.array(device.curve, np.int64),
            np.array(device.centres, np.int32),
            np.array(device.stretch, np.int64),
        )

    def _classify_into(self, rows: NDArray[np.float64], results: NDArray[np.int64]) -> None:
        from enose.export.drivers import classify_rows

        classes = len(self.labels)
        scratch = classifier.scratch_size(classes, self.device.shape[classifier.NEIGHBOURS])
        buffers = (
            np.empty(self.dimensions),
            np.empty(self.dimensions, np.int32),
            *(np.zeros(size, np.int64) for size in (classes, classes, scratch)),
        )
        classify_rows(rows, self._sections, buffers, results)


def deploy(
    fitted: Fitted, plan: SniffPlan | None = None, baseline_range: NDArray[np.float64] | None = None
) -> DeployedModel:
    """Quantise a fitted model.

    `baseline_range` has a row for each of the plan's channels: the lowest and highest level in
    clean air that does not count as moved.
    """
    sections, steps_per_unit = quantise(fitted)
    device_bytes = build_device_file(sections, fitted.features, fitted.labels, plan, baseline_range)
    return DeployedModel(device_bytes, tuple(fitted.features), plan, steps_per_unit)
