"""Model folders and boards to flash them to."""

import numpy as np

from enose.backends.agreement import export_model
from enose.board.messages import Begin, End, Sample
from enose.datasets.recording import Dataset, Recording
from enose.features.extraction import extract_features
from enose.features.plan import plan_for
from enose.model.pipeline import deploy
from support.models import fit, with_usual_levels


def deployed_on(dataset, names, kind="knn", baseline_range=None, **fields):
    """A model of these features, and their values in the dataset."""
    plan = plan_for(dataset)
    table = extract_features(dataset, plan, names)
    fitted = fit(table.values, table.labels, kind, names=names, k=3, **fields)
    return deploy(fitted, with_usual_levels(plan, baseline_range)), table.values


def model_folder(path, dataset, names, kind="knn", **fields):
    deployed, values = deployed_on(dataset, names, kind, **fields)
    return export_model(path, deployed, values, {}, {})


def recordings_in(messages, label=""):
    recordings = []
    for message in messages:
        if isinstance(message, Begin):
            samples = []
        elif isinstance(message, Sample):
            samples.append(message)
        elif isinstance(message, End):
            assert message == End(complete=True, missed_samples=0)
            recordings.append(
                Recording(
                    f"{label}-{len(recordings)}",
                    label,
                    None,
                    np.array([sample.time_s for sample in samples]),
                    np.array([sample.phase for sample in samples], np.uint8),
                    np.array([sample.values for sample in samples]),
                )
            )
    return recordings


def captured(link, labels, cycles):
    recordings = [r for label in labels for r in recordings_in(link.record(cycles, label), label)]
    return Dataset(link.hello.channels, tuple(recordings), simulated=True)
