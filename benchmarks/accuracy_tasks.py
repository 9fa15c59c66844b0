"""The rows of the accuracy table: for each, a data set and its splits under a seed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
from sklearn.model_selection import train_test_split

from enose.evaluation.folds import make_folds
from enose.features.extraction import columns_of
from enose.jobs.preparation import prepare
from enose.model.estimator import EnoseClassifier
from enose.model.training_set import TrainingSet
from public_data import imported

DRAWS = 20  # for each seed
BATCHES = [f"batch{number}" for number in range(1, 11)]


@cache
def prepared(name):
    return prepare(imported(name), None, None)


@dataclass(frozen=True)
class Task:
    data: str
    make_splits: Callable
    pooled: bool = False  # rows count equally, as in `train`; otherwise splits do
    grouped: bool = True
    options: dict = field(default_factory=dict)

    @property
    def table(self):
        table = prepared(self.data).table
        return table if self.grouped else replace(table, groups=None)

    def splits(self, seed):
        return self.make_splits(prepared(self.data).table, seed)

    def model(self, training, seed):
        """The one that `train` would write for a Pico from these rows."""
        estimator = EnoseClassifier(random_state=seed, **self.options)
        rows = TrainingSet.of(self.table.rows(training))
        return estimator.fit_set(rows, prepared(self.data).plan).deployed_

    def mean(self, shares, splits):
        """In percent, of a share or a row of shares for each split."""
        weights = [len(test) for _, test in splits] if self.pooled else None
        return 100 * np.average(shares, axis=0, weights=weights)


def judged(model, table):
    """Whether each row's nearest class is the true one, and the model's verdicts."""
    found = model.classify(table.values[:, columns_of(table.names, model.features)])
    return np.array([*model.labels, ""])[found.nearest] == table.labels, found


def own_folds(table, seed):
    return make_folds(table, False, seed).splits


def random_rows(table, seed):
    rows = np.arange(len(table.labels))
    parts = train_test_split(rows, test_size=0.3, stratify=table.labels, random_state=seed)
    return [tuple(map(np.sort, parts))]


def between(table, training_groups, test_groups):
    return tuple(np.flatnonzero(np.isin(table.groups, g)) for g in (training_groups, test_groups))


def from_previous_batches(table, _, count=1):
    return [between(table, BATCHES[k - count : k], BATCHES[k]) for k in range(count, len(BATCHES))]


def from_first_batch(table, _):
    return [between(table, BATCHES[0], batch) for batch in BATCHES[1:]]


def small_draws(choose_groups, table, seed):
    """5 to 10 rows a class from 1 to 3 groups, tested on other groups."""
    rng, splits = np.random.default_rng(seed), []
    for _ in range(DRAWS):
        known, test = between(table, *choose_groups(table, rng.integers(1, 4), rng))
        known, count = rng.permutation(known), rng.integers(5, 11)
        labels = np.unique(table.labels[known])
        training = np.concatenate([known[table.labels[known] == each][:count] for each in labels])
        splits.append((np.sort(training), test[np.isin(table.labels[test], labels)]))
    return splits


def some_bottles(table, count, rng):
    of_classes = (np.unique(table.groups[table.labels == c]) for c in np.unique(table.labels))
    chosen = np.concatenate([rng.choice(each, count, replace=False) for each in of_classes])
    return chosen, np.setdiff1d(table.groups, chosen)


def batches_in_a_row(_, count, rng):
    end = rng.integers(count, len(BATCHES))
    return BATCHES[end - count : end], BATCHES[end]


WHOLE_SETS = ("wine", "kitchen_smells", "coffee", "vanilla", "home_activity", "beef")
TASKS = {name: Task(name, own_folds, pooled=True) for name in WHOLE_SETS} | {
    "wine, small draws": Task("wine", partial(small_draws, some_bottles)),
    "drift, small draws": Task("drift", partial(small_draws, batches_in_a_row)),
    "drift, random 30%": Task("drift", random_rows),
    "drift, K-1 to K": Task("drift", from_previous_batches),
    "drift, 1 to K": Task("drift", from_first_batch),
}
