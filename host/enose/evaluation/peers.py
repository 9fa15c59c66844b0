"""Plain scikit-learn classifiers on all the features, to set beside a model on the same folds."""

import warnings

import numpy as np

from enose.datasets.table import FeatureTable
from enose.evaluation.folds import Folds
from enose.model.scatter import class_means
from enose.model.training_set import TrainingSet, filled
from enose.selection.splits import Split

# They are a yardstick, and must not take longer than the model does.
MOST_ROWS = 1500
MOST_FEATURES = 400
TREES = 30


def peer_accuracies(table: FeatureTable, folds: Folds, seed: int) -> dict[str, float]:
    """The share of the held-out rows that each names rightly, if every fold can fit it."""
    with warnings.catch_warnings():
        # That a class has one row, or that there are few rows for so many classes.
        warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
        right = [_count_right(table, split, seed) for split in folds.splits]
    tested = sum(len(test) for _, test in folds.splits)
    names = [name for name in right[0] if all(name in of_fold for of_fold in right)]
    return {name: sum(of_fold[name] for of_fold in right) / tested for name in names}


def _count_right(table: FeatureTable, split: Split, seed: int) -> dict[str, int]:
    """How many of one fold's test rows each of them names rightly."""
    from sklearn import config_context, discriminant_analysis, ensemble, preprocessing  # slow

    training, test = split
    rows = TrainingSet.of(table.rows(training)).at_most(MOST_ROWS, seed)
    lda = discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    forest = ensemble.RandomForestClassifier(TREES, random_state=seed)
    peers = {"shrinkage LDA": lda, "random forest": forest}
    if len(rows) == len(rows.labels):  # no class has a spread
        del peers["shrinkage LDA"]
    right = {}
    with config_context(assume_finite=True):
        scaler = preprocessing.StandardScaler().fit(rows.X)
        X = scaler.transform(rows.X)
        asked = scaler.transform(filled(table.values[test], scaler.mean_)).clip(-1e30, 1e30)
        kept = np.argsort(-class_means(X, rows.y).var(axis=0), kind="stable")[:MOST_FEATURES]
        for name, peer in peers.items():
            named = np.array(rows.labels)[peer.fit(X[:, kept], rows.y).predict(asked[:, kept])]
            right[name] = int(np.sum(named == table.labels[test]))
    return right
