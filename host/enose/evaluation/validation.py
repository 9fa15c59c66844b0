"""What deployed models say of rows that they never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from enose.datasets.table import FeatureTable
from enose.features.extraction import columns_of
from enose.model.pipeline import Pipeline, classify
from enose.model.training_set import Indices, Values
from enose.selection.splits import Split


@dataclass(frozen=True)
class HeldOut:
    """One entry for each row that was tested."""

    rows: Indices
    fold: Indices
    truth: NDArray[np.str_]
    nearest: NDArray[np.str_]  # empty where a feature was missing
    unknown: NDArray[np.bool_]
    margin: Values
    novelty: Values
    amount: Values  # NaN where the model gave none
    amount_interval: Values
    amount_error: Values  # as `Amount.errors`

    @property
    def right(self) -> NDArray[np.bool_]:
        """Whether the nearest class is the true one."""
        return self.truth == self.nearest


def hold_out(table: FeatureTable, splits: Sequence[Split], models: Sequence[Pipeline]) -> HeldOut:
    """Classify each split's test rows with its model, in the board's own arithmetic."""
    parts = []
    amounts = np.full(len(table.labels), np.nan) if table.amounts is None else table.amounts
    for fold, ((_, test), pipeline) in enumerate(zip(splits, models, strict=True)):
        columns = columns_of(table.names, pipeline.features)
        verdicts = classify(pipeline, table.values[test][:, columns])
        parts.append(
            (
                test,
                np.full(len(test), fold),
                table.labels[test],
                np.array([*pipeline.labels, ""])[verdicts.nearest],
                verdicts.unknown,
                verdicts.margin,
                verdicts.distance,
                verdicts.amount,
                verdicts.amount_interval,
                pipeline.amount_errors(verdicts, amounts[test]),
            )
        )
    return HeldOut(*map(np.concatenate, zip(*parts, strict=True)))
