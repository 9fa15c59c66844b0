"""The check that host, onnxruntime and device code give the same verdicts."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose.export import runners
from enose.model.deployed import DeployedModel

MOST_ROWS = {"MicroPython": 2000, "CPython": 150}


class Agreement(msgspec.Struct, frozen=True):
    """On how many of `rows` each engine gave the host's label and nearest class."""

    model_id: str
    rows: int
    onnx: int
    device: int
    device_runtime: str
    largest_confidence_gap: float

    @property
    def complete(self) -> bool:
        return self.onnx == self.device == self.rows


def check_agreement(deployed: DeployedModel, values: ArrayLike, onnx_bytes: bytes) -> Agreement:
    """Run an even sample of the rows, and some awkward ones made from them, on all engines."""
    runtime = runners.device_runtime()
    rows = deployed.as_singles(values)
    rows = rows[:: max(1, -(-len(rows) // MOST_ROWS[runtime]))]
    rows = np.concatenate([rows, deployed.as_singles(_awkward_rows(rows[:8].astype(np.float64)))])
    host = runners.host_answers(deployed, rows)
    others = np.array(
        [
            runners.onnx_answers(deployed, onnx_bytes, rows),
            runners.device_answers(deployed, rows),
        ]
    )
    gaps = np.abs(others - host)
    onnx, device = (gaps[..., : runners.CONFIDENCE] == 0).all(axis=2).sum(axis=1).tolist()
    largest_gap = float(gaps[..., runners.CONFIDENCE :].max()) / 1000
    return Agreement(deployed.model_id, len(rows), onnx, device, runtime, largest_gap)


def _awkward_rows(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows between the given ones, far from them, and not finite."""
    not_finite = np.zeros((3, rows.shape[1]))
    not_finite[:, -1] = np.nan, np.inf, -np.inf
    return np.concatenate([(rows + rows[::-1]) / 2, 5 * rows, -1e9 * rows, not_finite])
