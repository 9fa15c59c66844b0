"""Small fitted models and sniffs to test with, made without training."""

from dataclasses import replace

import msgspec
import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from enose.datasets.recording import Dataset, Recording
from enose.features.plan import OPEN_RANGE, SensorLimits
from enose.model.embedding import Embedding
from enose.model.heads.confidence import Confidence
from enose.model.heads.knn import Knn
from enose.model.heads.novelty import Novelty
from enose.model.heads.svm import Svm
from enose.model.pipeline import Pipeline
from enose_shared.guard import NEVER_STUCK
from enose_shared.phases import STREAM


def pipeline_of(*stages, unknown_distance=np.inf, confidence_curve=(0.5, 1.0)):
    return Pipeline(*stages, Confidence(confidence_curve), Novelty(unknown_distance))


def with_limit(pipeline, limit):
    return replace(pipeline, novelty=replace(pipeline.novelty, limits=limit))


def with_usual_levels(plan, ranges):
    """The plan of sensors that are never at fault, whose baselines stay within these ranges."""
    if ranges is None:
        return plan
    usual = zip(plan.channels, map(tuple, ranges.tolist()), strict=True)
    limits = tuple(SensorLimits(name, NEVER_STUCK, OPEN_RANGE, levels) for name, levels in usual)
    return msgspec.structs.replace(plan, limits=limits)


def fit(values, labels, kind="knn", *, names=None, log=False, project=False, k=5, C=10.0, **fields):
    names_of_classes, classes = np.unique(labels, return_inverse=True)
    width = values.shape[1]
    knee = np.median(np.abs(values), axis=0) / 10 if log else np.zeros(width)
    warped = Embedding(knee, np.zeros(width), np.ones(width)).apply(values)
    centre, scale = warped.mean(axis=0), np.where(warped.std(axis=0) > 0, warped.std(axis=0), 1)
    projection = None
    if project:
        lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.05)
        projection = lda.fit((warped - centre) / scale, classes).scalings_[:, : classes.max()]
    embedding = Embedding(knee, centre, scale, projection)
    points = embedding.apply(values)
    if kind == "knn":
        classifier = Knn(points, classes, k)
    else:
        gamma = 1 / points.var(axis=0).sum()
        classifier = Svm.of(SVC(C=C, gamma=gamma).fit(points, classes))
    names = tuple(names or (f"s{column}.x" for column in range(width)))
    return pipeline_of(tuple(map(str, names_of_classes)), names, embedding, classifier, **fields)


def blobs(rows=200, features=6, classes=4, seed=0, spread=1.0):
    """Overlapping clouds, with features of very different sizes."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    values = rng.normal(size=(classes, features))[labels] + spread * rng.normal(
        size=(rows, features)
    )
    return values * np.logspace(-3, 5, features), labels


def sniffs(repeats=6, seed=0, stream=False):
    """Three smells on three channels at 5 Hz: 2 s of air, 9 s of gas, 5 s of recovery."""
    rng = np.random.default_rng(seed)
    depths = {"coffee": (0.6, 0.2, -0.3), "tea": (0.2, 0.6, 0.1), "café ☕": (0.4, 0.4, 0.6)}
    time_s = np.arange(80) / 5
    phase = np.digitize(time_s, [1.99, 10.99]).astype(np.uint8)
    shape = (1 - np.exp(-(time_s - 2).clip(0, 9) / 2)) * np.exp(-(time_s - 11).clip(0) / 3)
    if stream:
        phase, shape = np.full_like(phase, STREAM), np.ones_like(shape)
    recordings = []
    for repeat in range(repeats):
        for label, depth in depths.items():
            response = np.outer(shape, depth * rng.normal(1, 0.05, 3))
            values = 20_000 * (1 - response) + rng.normal(0, 20, response.shape)
            name = f"{label}-{repeat}"
            recordings.append(Recording(name, label, f"day{repeat % 3}", time_s, phase, values))
    return Dataset(("MQ-3", "v1.2 ü", "TGS"), tuple(recordings))
