"""The model's ONNX graph, on onnxruntime."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from enose.backends import ANSWER, Answers
from enose.model.deployment.deployed import DeployedModel

ENGINE = "onnx"

_NUMBERS_PER_BATCH = 1 << 19  # the graph holds a distance for every row and vector


def runtime() -> str:
    return "onnxruntime"


def graph_bytes(model: DeployedModel) -> bytes:
    if model.read_onnx:
        return model.read_onnx()
    from enose.model.onnx.stages import build_onnx

    return build_onnx(model)


def session(onnx_bytes: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the steps are too small to repay waking threads
    return onnxruntime.InferenceSession(onnx_bytes, options, providers=["CPUExecutionProvider"])


def answers(model: DeployedModel, rows: ArrayLike) -> Answers:
    running, singles = session(graph_bytes(model)), model.as_singles(rows)
    width = model.n_vectors * (len(model.labels) if model.kind == "svm" else 1)
    batch = max(1, _NUMBERS_PER_BATCH // width)
    number_of = {label: number for number, label in enumerate(model.labels)}
    names = [output.name for output in running.get_outputs()]
    found = np.zeros(len(singles), ANSWER)
    for start in range(0, len(singles), batch):
        feed = {running.get_inputs()[0].name: singles[start : start + batch]}
        outputs = dict(zip(names, running.run(None, feed), strict=True))
        block = found[start : start + batch]
        block["unknown"] = outputs["label"] == model.unknown_label
        block["nearest"] = [number_of.get(name, -1) for name in outputs["nearest"]]
        block["nearest"][block["unknown"] & (outputs["confidence"] == 0)] = -1  # a label may be ""
        for name in "confidence", "nearest_confidence":
            block[f"{name}_permille"] = np.rint(1000 * outputs[name])
        if "amount" in outputs:
            block["has_amount"] = ~np.isnan(outputs["amount"])
            for name in "amount", "amount_low", "amount_high", "amount_in_range":
                block[name] = np.nan_to_num(outputs[name])
    return found
