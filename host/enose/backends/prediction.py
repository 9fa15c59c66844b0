"""Classifying stored data with a stored model, on any of the three engines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from enose.datasets.loading import load_for_model
from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.export import runners
from enose.export.runners import CONFIDENCE, NEAREST, NEAREST_CONFIDENCE, UNKNOWN, Answers
from enose.features.extraction import columns_of, extract_features, samples_of
from enose.model.folder import ONNX_FILE, StoredModel, read_model
from enose_shared.phases import EXPOSURE

ENGINES = ("host", "onnx", "device")


@dataclass(frozen=True)
class Prediction:
    """An entry in each list for each recording or table row, in the data's order."""

    model_id: str
    engine: str
    runtime: str  # what the engine ran on
    names: list[str]
    labels: list[str]
    nearest: list[str | None]  # None where a feature was missing or not finite
    confidence: list[float]  # of the label
    given_labels: list[str]  # the data's own, or empty text


def predict(
    model: str | Path | StoredModel,
    data: Any,
    engine: str = "host",
    no_unknown: bool = False,
    **reading_options: Any,
) -> Prediction:
    """Classify a dataset, a feature table or a raw log. Channels and columns are matched by name.

    With `no_unknown` the label is the nearest class, wherever there is one.
    `reading_options` are those of `load_for_model`, such as `label_column` and `board`.
    """
    if engine not in ENGINES:
        raise EnoseError(f"There is no engine {engine!r}. Choose from: {', '.join(ENGINES)}.")
    stored = model if isinstance(model, StoredModel) else read_model(model)
    deployed, plan = stored.deployed, stored.deployed.plan
    loaded = load_for_model(
        data,
        plan.channels if plan else None,
        features=deployed.features,
        rate_hz=plan.rate_hz if plan else None,
        phases_s=(plan.baseline_s, plan.exposure_s) if plan and plan.mode == "cycle" else None,
        **reading_options,
    )
    if isinstance(loaded, FeatureTable):
        columns = columns_of(loaded.names, deployed.features, "feature")
        answers = _classify(stored, loaded.values[:, columns], engine)
        names = [f"row {number + 1}" for number in range(len(answers))]
        given_labels = loaded.labels.tolist()
    else:
        by_recording = _classify_recordings(stored, loaded, engine)
        answers = np.array([_pooled(windows, no_unknown) for windows in by_recording])
        names = [recording.name for recording in loaded.recordings]
        given_labels = [recording.label for recording in loaded.recordings]

    nearest = [deployed.labels[number] if number >= 0 else None for number in answers[:, NEAREST]]
    rejected = answers[:, NEAREST] < 0 if no_unknown else answers[:, UNKNOWN]
    return Prediction(
        model_id=deployed.model_id,
        engine=engine,
        runtime={"host": "numba", "onnx": "onnxruntime"}.get(engine) or runners.device_runtime(),
        names=names,
        labels=[
            deployed.unknown_label if unknown else deployed.labels[number]
            for number, unknown in zip(answers[:, NEAREST], rejected, strict=True)
        ],
        nearest=nearest,
        confidence=(answers[:, NEAREST_CONFIDENCE if no_unknown else CONFIDENCE] / 1000).tolist(),
        given_labels=given_labels,
    )


def _classify(stored: StoredModel, values: np.ndarray, engine: str) -> Answers:
    if engine == "onnx":
        return runners.onnx_answers(stored.deployed, stored.read_file(ONNX_FILE), values)
    answers_to = runners.host_answers if engine == "host" else runners.device_answers
    return answers_to(stored.deployed, values)


def _classify_recordings(stored: StoredModel, dataset: Dataset, engine: str) -> list[Answers]:
    deployed, plan = stored.deployed, stored.deployed.plan
    if plan is None:
        raise EnoseError(
            f"{stored.path} was trained on a feature table, but the data is recordings. "
            "Give it a table with the same columns, such as one made by `enose features`."
        )
    if not dataset.recordings:
        raise EnoseError("The data has no usable recording. `enose recordings` says why.")
    columns = columns_of(dataset.channels, deployed.sensors)
    if plan.mode == "cycle" and not any(EXPOSURE in each.phase for each in dataset.recordings):
        raise EnoseError(
            f"{stored.path} needs sniffs with an exposure phase, and no recording has one. "
            "Capture cycles, or import the files with --baseline and --exposure."
        )
    if engine != "device":
        table = extract_features(dataset, plan, deployed.features)
        starts = np.flatnonzero(np.diff(np.asarray(table.recordings))) + 1
        return np.split(_classify(stored, table.values, engine), starts)

    # The board ignores the channels that the model does not use, so any column will do for them.
    column_of = dict(zip(deployed.sensors, columns, strict=True))
    board_order = [column_of.get(channel, 0) for channel in plan.channels]
    recordings = (samples_of(recording, plan) for recording in dataset.recordings)
    return runners.device_replay(
        deployed, [each._replace(readings=each.readings[:, board_order]) for each in recordings]
    )


def _pooled(windows: Answers, no_unknown: bool) -> Answers:
    """One answer for a stream, by the vote of its windows. Confidence breaks a tie."""
    valid = windows[windows[:, NEAREST] >= 0]
    if len(valid) <= 1:
        return valid[0] if len(valid) else windows[0]
    unknown = valid[:, UNKNOWN] > 0
    is_unknown = 2 * unknown.sum() > len(valid)
    voters = valid if is_unknown or no_unknown else valid[~unknown]
    support = np.bincount(voters[:, NEAREST], voters[:, NEAREST_CONFIDENCE])
    nearest = np.lexsort((support, np.bincount(voters[:, NEAREST])))[-1]
    # Windows that said otherwise count as no confidence at all.
    of_class = support[nearest] // len(valid)
    of_label = valid[unknown, CONFIDENCE].sum() // len(valid) if is_unknown else of_class
    return np.array([nearest, is_unknown, of_label, of_class], np.int64)
