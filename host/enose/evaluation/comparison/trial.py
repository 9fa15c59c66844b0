"""One trial: a selector fitted on one split, and its subset scored."""

import time
from functools import cache

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from enose.datasets.table import sensor_of
from enose.evaluation.comparison.protocol import Sample, Settings, make_splits
from enose.evaluation.comparison.scoring import (
    SVM_PENALTY,
    Score,
    make_classifier,
    score_classifier,
)
from enose.selection.base import FitnessSelector
from enose.selection.catalogue import make_selector
from enose.selection.splits import Indices


class Trial(msgspec.Struct, frozen=True):
    selector: str
    run: int
    fold: int
    features: list[str]
    n_sensors: int
    fitness_name: str
    fitness: float
    convergence: list[float]
    n_evaluations: int
    time_s: float  # of the selection alone, on one thread
    scores: dict[str, Score]  # by classifier


def configure(name: str, settings: Settings) -> FitnessSelector:
    return make_selector(
        name,
        fitness=settings.fitness,
        n_wolves=settings.n_wolves,
        n_iterations=settings.n_iterations,
        max_features=settings.max_features,
        max_sensors=settings.max_sensors,
        max_queries=settings.max_queries,
        polish=settings.polish,
        C=SVM_PENALTY,
        n_jobs=1,  # trials run side by side
    )


def fitness_kind(name: str, settings: Settings) -> tuple:
    """Two selectors' fitness values can be compared only if this is the same for both."""
    selector = configure(name, settings)
    return selector.fitness, selector.error_weight, selector.balanced


@cache
def _load_kernels(name: str, fitness: str) -> None:
    """A toy fit, so that no trial's time includes loading or compiling the kernels."""
    toy = make_selector(name, fitness=fitness, n_wolves=1, n_iterations=1, n_jobs=1)
    toy.fit(np.eye(4, 2), [0, 0, 1, 1])


def run_trial(sample: Sample, settings: Settings, name: str, run: int, fold: int) -> Trial:
    """Select and score. Held out, the selector sees only one fold's training rows.

    Under the paper protocol it sees every row, and all the test folds are its fitness.
    """
    splits = make_splits(sample, settings, run)
    sensors = np.array([sensor_of(feature) for feature in sample.names])
    selector = configure(name, settings).set_params(
        sensors=sensors, random_state=np.random.default_rng([settings.seed, run, fold, 1])
    )
    if settings.protocol == "paper":
        seen, groups = np.arange(len(sample.classes)), None
        selector.set_params(cv=splits)
    else:
        splits = [splits[fold]]
        seen = splits[0][0]
        groups = sample.units[seen]
    values = _filled(sample.values, seen)

    _load_kernels(name, selector.fitness)
    start_s = time.perf_counter()
    selector.fit(values[seen], sample.classes[seen], groups)
    time_s = time.perf_counter() - start_s
    if selector.interrupted_:
        raise KeyboardInterrupt  # half a search must not be stored as a whole one

    kept = selector.get_support(indices=True)
    # First to about 1, so that the squares of values in extreme units stay in range.
    scaled = np.ldexp(values[:, kept], -np.frexp(np.abs(values[np.ix_(seen, kept)]).max(0))[1])
    scaled = StandardScaler().fit(scaled[seen]).transform(scaled)
    svm = (getattr(selector, "C_", SVM_PENALTY), getattr(selector, "gamma_", None))
    scores: dict[str, Score] = {
        classifier: score_classifier(
            make_classifier(classifier, min(len(train) for train, _ in splits), settings.seed, svm),
            scaled,
            sample.classes,
            splits,
        )
        for classifier in settings.classifiers
    }
    return Trial(
        name,
        run,
        fold,
        [sample.names[column] for column in kept],
        len(set(sensors[kept])),
        selector.fitness,
        selector.fitness_,
        selector.convergence_.tolist(),
        selector.n_evaluations_,
        time_s,
        scores,
    )


def _filled(values: NDArray[np.float64], seen: Indices) -> NDArray[np.float64]:
    """Values that are missing or infinite become their column's median among the rows seen."""
    finite = np.isfinite(values)
    if finite.all():
        return values
    gappy = np.where(finite, values, np.nan)
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return imputer.fit(gappy[seen]).transform(gappy)
