"""Classifying stored data with a stored model, on any engine."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from enose.backends import Answers, answers_of, backend
from enose.datasets.loading import load_for_model
from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.features.extraction import columns_of, extract_features, samples_of
from enose.model.folder import StoredModel, read_model
from enose.terminal import verdict_words
from enose_shared.phases import EXPOSURE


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
    """Classify stored data. Channels and columns are matched by name.

    Parameters
    ----------
    model : a model folder, or what `read_model` returned.
    data : a dataset, a feature table, a raw log or a folder of them, or a DataFrame.
    engine : "host", "onnx", "device" or "c". All give the same labels.
    no_unknown : label each sniff with its nearest class, wherever there is one.
    reading_options : those of `import_files`, such as `label_column` and `board`.

    Returns
    -------
    The fields that `enose predict --json` prints, as attributes.
    """
    runner = backend(engine)
    stored = model if isinstance(model, StoredModel) else read_model(model)
    deployed, plan = stored.deployed, stored.deployed.plan
    loaded = load_for_model(
        data,
        plan.channels if plan else None,
        features=deployed.features,
        rate_hz=plan.rate_hz if plan else None,
        phases_s=(plan.baseline_s, plan.exposure_s) if plan and plan.mode == "cycle" else None,
        known_format=plan.text_format if plan else "",
        **reading_options,
    )
    if isinstance(loaded, FeatureTable):
        columns = columns_of(loaded.names, deployed.features, "feature")
        answers = runner.answers(deployed, loaded.values[:, columns])
        names = [f"row {number + 1}" for number in range(len(answers))]
        given_labels = loaded.labels.tolist()
    else:
        by_recording = _classify_recordings(stored, loaded, runner)
        answers = np.concatenate([_pooled(windows, no_unknown) for windows in by_recording])
        names = [recording.name for recording in loaded.recordings]
        given_labels = [recording.label for recording in loaded.recordings]

    nearest = [deployed.labels[number] if number >= 0 else None for number in answers["nearest"]]
    withheld = answers["nearest"] < 0 if no_unknown else answers["unknown"]
    permille = answers["nearest_confidence_permille" if no_unknown else "confidence_permille"]
    return Prediction(
        model_id=deployed.model_id,
        engine=engine,
        runtime=runner.runtime(),
        names=names,
        labels=[
            deployed.unknown_label if unknown else deployed.labels[number]
            for number, unknown in zip(answers["nearest"], withheld, strict=True)
        ],
        nearest=nearest,
        confidence=(permille / 1000).tolist(),
        given_labels=given_labels,
    )


def _classify_recordings(
    stored: StoredModel, dataset: Dataset, runner: ModuleType
) -> list[Answers]:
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
    if not hasattr(runner, "replay"):
        table = extract_features(dataset, plan, deployed.features)
        starts = np.flatnonzero(np.diff(np.asarray(table.recordings))) + 1
        return np.split(runner.answers(deployed, table.values), starts)

    # The board ignores the channels that the model does not use, so any column will do for them.
    column_of = dict(zip(deployed.sensors, columns, strict=True))
    board_order = [column_of.get(channel, 0) for channel in plan.channels]
    recordings = (samples_of(recording, plan) for recording in dataset.recordings)
    return runner.replay(
        deployed, [each._replace(readings=each.readings[:, board_order]) for each in recordings]
    )


def _pooled(windows: Answers, no_unknown: bool) -> Answers:
    """One answer for a stream, by the vote of its windows. Confidence breaks a tie."""
    valid = windows[windows["nearest"] >= 0]
    if len(valid) <= 1:
        return valid if len(valid) else windows[:1]
    unknown = valid["unknown"]
    is_unknown = 2 * unknown.sum() > len(valid)
    voters = valid if is_unknown or no_unknown else valid[~unknown]
    support = np.bincount(voters["nearest"], voters["nearest_confidence_permille"])
    nearest = np.lexsort((support, np.bincount(voters["nearest"])))[-1]
    # Windows that said otherwise count as no confidence at all.
    of_class = support[nearest] // len(valid)
    of_label = valid["confidence_permille"][unknown].sum() // len(valid) if is_unknown else of_class
    return answers_of([(nearest, is_unknown, of_label, of_class)])


def prediction_text(prediction: Prediction) -> str:
    """A line for each recording or row, and then the totals."""
    width, lines = max(map(len, prediction.names), default=0), []
    verdicts = list(zip(prediction.labels, prediction.nearest, prediction.confidence, strict=True))
    counts = Counter[str]()
    for name, verdict, given in zip(
        prediction.names, verdicts, prediction.given_labels, strict=True
    ):
        label, nearest, _ = verdict
        remark = f"  [labelled {given}]" if given and given != label else ""
        lines.append(f"{name:{width}}  {verdict_words(*verdict)}{remark}")
        named = "named" if not given else "right" if given == label else "wrong"
        counts["unknown" if label != nearest else named] += 1
    kinds = ("right", "unknown", "wrong") if any(prediction.given_labels) else ("named", "unknown")
    totals = ", ".join(f"{counts[kind]:,} {kind}" for kind in dict.fromkeys([*kinds, *counts]))
    engine = f"{prediction.engine} engine, on {prediction.runtime}"
    return "\n".join([*lines, f"Model {prediction.model_id} ({engine}): {totals}."])
