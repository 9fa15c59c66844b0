"""Which rows each fold of the validation trains on, and which it is scored on."""

from dataclasses import dataclass

import numpy as np
from natsort import index_natsorted

from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.evaluation.result import HeldOutUnit
from enose.model.training_set import Indices, in_runs, numbered, runs_of_each_class
from enose.selection.splits import Split, deal

_SMALL_TABLE_ROWS = 1000  # below this, a fold can't spare a fifth of the data, and fits are quick
_TOO_FEW = (
    "There are too few different recordings to hold any out: one recording a class can't "
    "show that a model works. Give at least 2 of each class, and better 10."
)


@dataclass(frozen=True)
class Folds:
    splits: list[Split]
    held_out: HeldOutUnit
    units: Indices  # of each row: what is held out whole
    duplicates: int  # test rows that had a copy in training, which was removed


def make_folds(table: FeatureTable, forward: bool, seed: int, least_classes: int = 2) -> Folds:
    """Hold out whole groups wherever they allow it, and else runs of whole recordings.

    A fold must train on `least_classes`, unless the table has fewer.
    """
    classes = numbered(table.labels)
    if len(classes) < 2:
        raise EnoseError(_TOO_FEW)
    least_classes = min(least_classes, classes.max() + 1)
    n_folds = 10 if len(classes) <= _SMALL_TABLE_ROWS else 5
    units = np.zeros_like(classes) if table.groups is None else _in_natural_order(table.groups)
    held_out: HeldOutUnit
    if _repeated_classes(classes, units) >= least_classes:
        if forward:
            held_out, folds = "later groups", in_runs(units, n_folds + 1)
        else:
            held_out, folds = "groups", _dealt(classes, units, n_folds, seed)
    elif forward:
        raise EnoseError(
            '`validation="forward"` needs classes that were each recorded in two groups or more. '
            "Add a later session, name the groups with `group_column`, or leave the option out."
        )
    else:
        held_out = "recordings"
        units = np.arange(len(classes)) if table.recordings is None else numbered(table.recordings)
        folds = runs_of_each_class(classes, units, n_folds)

    copies = _copy_numbers(table)
    splits, duplicates = [], 0
    for fold in np.unique(folds):
        test = np.flatnonzero(folds == fold)
        training = np.flatnonzero(folds < fold if forward else folds != fold)
        copied = np.count_nonzero(np.isin(copies[test], copies[training]))
        training = training[~np.isin(copies[training], copies[test])]
        learnt = np.unique(classes[training])
        test = test[np.isin(classes[test], learnt)]
        if len(learnt) >= least_classes and len(test):
            splits.append((training, test))
            duplicates += int(copied)
    if not splits or _repeated_classes(classes, units) < least_classes:
        raise EnoseError(_TOO_FEW)
    return Folds(splits, held_out, units, duplicates)


def _repeated_classes(classes: Indices, units: Indices) -> int:
    """How many classes are in two units or more."""
    cells = np.unique(units * (classes.max() + 1) + classes)
    return int(np.count_nonzero(np.bincount(cells % (classes.max() + 1)) > 1))


def _in_natural_order(groups: np.ndarray) -> Indices:
    names, numbers = np.unique(groups, return_inverse=True)
    return np.argsort(index_natsorted(names.tolist()))[numbers]


def _dealt(classes: Indices, units: Indices, n_folds: int, seed: int) -> Indices:
    """Spread the units that have the same rarest class over the folds."""
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))[classes]
    rarest = np.full(units.max() + 1, rarity.max())
    np.minimum.at(rarest, units, rarity)
    return deal(rarest, n_folds, np.random.default_rng(seed))[units]


def _copy_numbers(table: FeatureTable) -> Indices:
    """The same number for identical rows, unless the features are so coarse that chance does it."""
    values = np.ascontiguousarray(table.values)
    numbers = numbered(values.view(f"V{values.itemsize * values.shape[1]}").ravel())
    different = numbers.max() + 1
    fine = different == len(values) or any(
        len(np.unique(column)) >= max(10, different // 2) for column in values.T
    )
    return numbers if fine else np.arange(len(values))
