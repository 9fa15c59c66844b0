"""The splits of the rows that a fitness is scored on."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose.errors import EnoseError

Indices = NDArray[np.intp]
Split = tuple[Indices, Indices]

_NEVER_TESTED = -1


def deal(strata: Indices, n_folds: int, rng: np.random.Generator) -> Indices:
    """Each unit's fold. They are dealt in turn, those of one stratum one after another."""
    return np.argsort(np.lexsort((rng.permutation(len(strata)), strata))) % n_folds


def default_splits(
    classes: Indices, groups: Indices | None, rng: np.random.Generator, n_folds: int = 10
) -> list[Split]:
    """Folds that hold out whole groups, or stratified folds where there are no groups.

    A class that lies within one fold could never be classified, and would have no say in the
    choice of features. Its rows are cut into runs instead, one to a fold. A class with a single
    row is always trained on.
    """
    if groups is None:
        groups = np.arange(len(classes))
    n_groups = groups.max() + 1
    class_of_group = np.zeros(n_groups, np.intp)
    class_of_group[groups] = classes
    folds = deal(class_of_group, n_folds, rng)[groups]

    by_class = np.argsort(classes, kind="stable")
    for rows in np.split(by_class, np.cumsum(np.bincount(classes))[:-1]):
        if len(rows) == 1:
            folds[rows] = _NEVER_TESTED
        elif len(rows) and np.ptp(folds[rows]) == 0:
            folds[rows] = np.arange(len(rows)) * n_folds // len(rows)
    if folds.max() == _NEVER_TESTED:
        raise EnoseError("Every class has only 1 sample. Give two or more rows for each class.")
    return [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds[folds != _NEVER_TESTED])
    ]


def even_sample(classes: Indices, count: int, rng: np.random.Generator) -> Indices:
    """At most `count` rows, in order. Large classes give up rows first, so that none is lost."""
    by_class = np.lexsort((rng.permutation(len(classes)), classes))
    ordered = classes[by_class]
    place_in_class = np.arange(len(classes)) - np.searchsorted(ordered, ordered)
    return np.sort(by_class[np.argsort(place_in_class, kind="stable")[:count]])


def thin_tests(
    splits: list[Split], classes: Indices, max_queries: int, rng: np.random.Generator
) -> list[Split]:
    """The same splits with at most `max_queries` test rows, shared evenly among the classes."""
    rows = np.concatenate([test for _, test in splits])
    if len(rows) <= max_queries:
        return splits
    kept = np.zeros(len(rows), np.bool_)
    kept[even_sample(classes[rows], max_queries, rng)] = True
    parts = np.split(kept, np.cumsum([len(test) for _, test in splits])[:-1])
    return [(training, test[part]) for (training, test), part in zip(splits, parts, strict=True)]


def check_splits(splits: Iterable[tuple[ArrayLike, ArrayLike]], n_rows: int) -> list[Split]:
    """Splits as arrays of row numbers, without those that test nothing."""
    every_row = np.arange(n_rows)
    try:
        checked = [
            (every_row[np.asarray(training)], every_row[np.asarray(test)])
            for training, test in splits
            if np.size(test)
        ]
    except (IndexError, TypeError) as error:
        raise EnoseError(
            f"`cv` must give pairs of training and test row numbers below {n_rows}: {error}."
        ) from None
    if not checked or not all(training.size for training, _ in checked):
        raise EnoseError("`cv` must give at least one split, each with training and test rows.")
    return checked
