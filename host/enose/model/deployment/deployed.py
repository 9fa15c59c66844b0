"""A model as the board has it."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose.datasets.table import sensor_of
from enose.errors import EnoseError
from enose.features.plan import SniffPlan
from enose.model.axes import Axes
from enose.model.deployment import budget
from enose_shared.model import Model


@dataclass(frozen=True)
class Verdicts:
    """One entry a row. A row with a feature that is not finite is unknown, and -1 is nearest."""

    nearest: NDArray[np.int64]  # an index into the model's labels
    unknown: NDArray[np.bool_]
    distance: NDArray[np.float64]  # the novelty score, in embedded units
    margin: NDArray[np.float64]  # 0 to 1: how clearly the nearest class won
    confidence: NDArray[np.float64]  # of the label shown: the class, or unknown
    nearest_confidence: NDArray[np.float64]
    amount: NDArray[np.float64]  # NaN where there is none
    amount_interval: NDArray[np.float64]  # rows x 2

    @property
    def invalid(self) -> NDArray[np.bool_]:
        return self.nearest < 0


@dataclass(frozen=True)
class DeployedModel:
    """The board's file, with what the host needs beside it. Every engine works from these bytes."""

    device_bytes: bytes
    features: tuple[str, ...]
    plan: SniffPlan | None
    steps_per_unit: float  # of the integer grid, in one embedded unit
    read_onnx: Callable[[], bytes] | None = None  # its graph, once that is written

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
    def kind(self) -> str:
        """The classifier: "knn" or "svm"."""
        return self.device.heads[0][0]

    @property
    def n_vectors(self) -> int:
        return self.device.heads[0][1].count

    @property
    def dimensions(self) -> int:
        """Those that the classifier reads."""
        return self.device.heads[0][1].dimensions

    @property
    def axes(self) -> Axes:
        amount = dict(self.device.heads).get("amount")
        total = self.device.embedding.dimensions
        return Axes(self.dimensions, amount.dimensions if amount else 0, total)

    @property
    def gives_amounts(self) -> bool:
        return "amount" in dict(self.device.heads)

    @property
    def heap_bytes(self) -> int:
        sizes = self.axes, self.labels, self.plan, self.n_vectors
        return budget.heap_bytes(
            self.kind, self.features, *sizes, self.device.embedding.projected, self.gives_amounts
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
        """Run the board's code under numba.

        Parameters
        ----------
        values : rows of the model's `features`, in that order.

        Returns
        -------
        The verdict on each row.
        """
        from enose.model.deployment.batch import judge_rows  # numba is slow to import

        judged = judge_rows(self.device, self.as_singles(values))
        distance = np.sqrt(judged["square_distance"]) / self.steps_per_unit
        amounts = np.column_stack([judged["amount" + end] for end in ("", "_low", "_high")])
        amounts[~judged["has_amount"]] = np.nan
        return Verdicts(
            nearest=judged["nearest"],
            unknown=judged["unknown"],
            distance=np.where(judged["nearest"] < 0, np.inf, distance),
            margin=judged["margin_permille"] / 1000,
            confidence=judged["confidence_permille"] / 1000,
            nearest_confidence=judged["nearest_confidence_permille"] / 1000,
            amount=amounts[:, 0],
            amount_interval=amounts[:, 1:],
        )
