"""The three engines behind one form of answer."""

import json
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import enose_shared
from enose.backends.micropython import find_micropython
from enose.errors import EnoseError
from enose.model.deployed import DeployedModel

if TYPE_CHECKING:
    from enose.features.extraction import Samples

# A row for each verdict. Its columns are these, and confidences are in thousandths.
Answers = NDArray[np.int64]
NEAREST, UNKNOWN, CONFIDENCE, NEAREST_CONFIDENCE = range(4)

_ONNX_NUMBERS_PER_BATCH = 1 << 19  # the graph holds a distance for every row and vector
_BYTES_PER_PROCESS = 1 << 20


def host_answers(deployed: DeployedModel, values: ArrayLike) -> Answers:
    verdicts = deployed.classify(values)
    confidences = (verdicts.confidence, verdicts.nearest_confidence)
    return _answers(verdicts.nearest, verdicts.unknown, confidences)


def onnx_session(onnx_bytes: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the steps are too small to repay waking threads
    return onnxruntime.InferenceSession(onnx_bytes, options, providers=["CPUExecutionProvider"])


def onnx_answers(deployed: DeployedModel, onnx_bytes: bytes, values: ArrayLike) -> Answers:
    session = onnx_session(onnx_bytes)
    rows = deployed.as_singles(values)
    width = deployed.n_vectors * (len(deployed.labels) if deployed.kind == "svm" else 1)
    batch = max(1, _ONNX_NUMBERS_PER_BATCH // width)
    number_of = {label: number for number, label in enumerate(deployed.labels)}
    blocks = [np.empty((0, 4), np.int64)]
    for start in range(0, len(rows), batch):
        feed = {session.get_inputs()[0].name: rows[start : start + batch]}
        labels, nearest, *confidences = session.run(None, feed)
        classes = [number_of.get(name, -1) for name in nearest]
        blocks.append(_answers(classes, labels != nearest, confidences))
    return np.concatenate(blocks)


def device_runtime() -> str:
    """What the device code runs on here."""
    return "MicroPython" if find_micropython() else "CPython"


def device_answers(deployed: DeployedModel, values: ArrayLike) -> Answers:
    rows = [row.tobytes() for row in deployed.as_singles(values).astype("<f4")]
    return np.array(_run_device_code(deployed, "rows", rows), np.int64).reshape(-1, 4)


def device_replay(deployed: DeployedModel, recordings: Sequence["Samples"]) -> list[Answers]:
    """The answers to each recording, fed to the board's code one sample at a time."""
    width = len(deployed.device.channels)
    sample_type = np.dtype([("readings", "<f8", (width,)), ("time_us", "<i8"), ("phase", "u1")])
    packed = []
    for samples in recordings:
        records = np.empty(len(samples.times_us), sample_type)
        records["time_us"], records["phase"], records["readings"] = samples
        packed.append(struct.pack("<I", len(records)) + records.tobytes())
    return [np.array(each, np.int64) for each in _run_device_code(deployed, "recordings", packed)]


def _answers(nearest: ArrayLike, unknown: ArrayLike, confidences: Sequence[np.ndarray]) -> Answers:
    permille = [np.rint(1000 * confidence) for confidence in confidences]
    return np.column_stack([nearest, unknown, *permille]).astype(np.int64)


def _run_device_code(deployed: DeployedModel, job: str, items: list[bytes]) -> list[Any]:
    if not items:
        return []
    micropython = find_micropython()
    heap_bytes = 2**23 + 4 * deployed.heap_bytes  # with room for a long stream's verdicts
    interpreter = (
        [micropython, "-X", f"heapsize={heap_bytes}"] if micropython else [sys.executable, "-S"]
    )
    script = Path(__file__).with_name("device_script.py")
    shared_parent = Path(enose_shared.__file__).parents[1]
    processes = min(os.cpu_count() or 1, 1 + sum(map(len, items)) // _BYTES_PER_PROCESS)
    share = -(-len(items) // processes)

    with tempfile.TemporaryDirectory() as folder:
        model_path = Path(folder, "model.bin")
        model_path.write_bytes(deployed.device_bytes)

        def run(start: int) -> list[Any]:
            input_path = Path(folder, f"input-{start}")
            input_path.write_bytes(b"".join(items[start : start + share]))
            words = [*interpreter, *map(str, (script, shared_parent, model_path, job, input_path))]
            done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
            if done.returncode:
                raise EnoseError(
                    f"The device code failed on {interpreter[0]}: {done.stderr.strip()[-300:]}\n"
                    "If that is a MicroPython older than 1.25, upgrade it or take it off the PATH."
                )
            return [json.loads(line) for line in done.stdout.splitlines()]

        with ThreadPoolExecutor(processes) as pool:
            return [line for lines in pool.map(run, range(0, len(items), share)) for line in lines]
