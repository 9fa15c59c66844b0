"""The check that every engine gives the host's verdicts, without which no model is written."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose.backends import backends, host, onnx
from enose.errors import EnoseError
from enose.model.deployment.deployed import DeployedModel
from enose.model.folder import ONNX_FILE, REPORT_FILE, StoredModel, check_writable, write_model

_MOST_ROWS = 2000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Agreement:
    rows: int
    agreed: dict[str, int]  # by engine: the rows on which it gave the host's verdict
    runtimes: dict[str, str]
    largest_confidence_gap: float

    @property
    def complete(self) -> bool:
        return set(self.agreed.values()) == {self.rows}

    def fields(self) -> dict[str, Any]:
        """As model.json has it."""
        runtimes = {f"{engine}_runtime": runtime for engine, runtime in self.runtimes.items()}
        gap = self.largest_confidence_gap
        return {"rows": self.rows, **self.agreed, **runtimes, "largest_confidence_gap": gap}


def check_agreement(model: DeployedModel, values: ArrayLike) -> Agreement:
    """Run an even sample of the rows, and some awkward ones made from them, on every engine."""
    others = {name: each for name, each in backends().items() if each is not host}
    runtimes = {name: runtime for name, each in others.items() if (runtime := each.runtime())}
    most_rows = min(
        getattr(others[name], "MOST_CHECKED_ROWS", {}).get(runtime, _MOST_ROWS)
        for name, runtime in runtimes.items()
    )
    rows = model.as_singles(values)
    rows = rows[:: max(1, -(-len(rows) // most_rows))]
    rows = np.concatenate([rows, model.as_singles(_awkward_rows(rows[:8].astype(np.float64)))])
    expected, agreed, largest_gap = host.answers(model, rows), {}, 0
    with ThreadPoolExecutor() as pool:  # most wait for a process of their own
        answers = list(pool.map(lambda name: others[name].answers(model, rows), runtimes))
    for name, found in zip(runtimes, answers, strict=True):
        same = (found["nearest"] == expected["nearest"]) & (found["unknown"] == expected["unknown"])
        same &= found["has_amount"] == expected["has_amount"]
        # Amounts are floats, so engines may round them differently.
        size = np.abs(expected["amount_low"]) + np.abs(expected["amount_high"])
        same &= np.abs(found["amount"] - expected["amount"]) <= 1e-3 * (size + size.mean())
        agreed[name] = int(same.sum())
        gaps = np.abs(found["confidence_permille"] - expected["confidence_permille"])
        largest_gap = max(largest_gap, int(gaps.max()))
        log.info("%s agrees with the host on %d of %d rows", name, agreed[name], len(rows))
    return Agreement(len(rows), agreed, runtimes, largest_gap / 1000)


def export_model(
    path: str | Path,
    model: DeployedModel,
    check_values: ArrayLike,
    details: Mapping[str, Any],
    extra_files: Mapping[str, bytes],
    force: bool = False,
    report: Callable[[Agreement], str] | None = None,
) -> StoredModel:
    """Write a model folder, if the engines agree on the rows `check_values`."""
    check_writable(path, force)
    onnx_bytes = onnx.graph_bytes(model)
    agreement = check_agreement(replace(model, read_onnx=lambda: onnx_bytes), check_values)
    if not agreement.complete:
        raise EnoseError(
            f"{path} was not written, because the engines do not agree on model "
            f"{model.model_id}: {agreement}. This is a fault in enose: please report it."
        )
    files = {**extra_files, ONNX_FILE: onnx_bytes}
    if report:
        files[REPORT_FILE] = report(agreement).encode()
    return write_model(path, model, agreement.fields(), details, files)


def _awkward_rows(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows between the given ones, far from them, and not finite."""
    not_finite = np.zeros((3, rows.shape[1]))
    not_finite[:, -1] = np.nan, np.inf, -np.inf
    return np.concatenate([(rows + rows[::-1]) / 2, 5 * rows, -1e9 * rows, not_finite])
