"""How well a subset of features classifies, under each of the ARGWO paper's three classifiers."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from enose.selection.splits import Split

N_NEIGHBOURS = 5
SVM_PENALTY = 10.0
N_TREES = 50  # the forest is the slowest part of a trial, and more trees change little
MAX_TRAINING_ROWS_SCORED = 1000  # evenly spaced; scoring them all would outlast the fit


class Score(msgspec.Struct, frozen=True):
    confusion: list[list[int]]  # test rows, by true class and then by predicted class
    training_accuracy: float


def make_classifier(name: str, n_rows: int, seed: int, svm: tuple[float, float | None]) -> Any:
    penalty, gamma = svm
    if name == "knn":
        return KNeighborsClassifier(min(N_NEIGHBOURS, n_rows), algorithm="brute")
    if name == "svm":
        return SVC(C=penalty, gamma=gamma or "auto")
    return RandomForestClassifier(N_TREES, random_state=seed)


def score_classifier(
    classifier: Any, values: NDArray[np.float64], classes: NDArray[np.intp], splits: list[Split]
) -> Score:
    """Fit on each split's training rows, and pool the predictions."""
    confusion = np.zeros((classes.max() + 1,) * 2, np.int64)
    training_accuracies = []
    for train, test in splits:
        seen = train[:: -(-len(train) // MAX_TRAINING_ROWS_SCORED)]
        classifier.fit(values[train], classes[train])
        predicted = classifier.predict(values[np.concatenate([test, seen])])
        np.add.at(confusion, (classes[test], predicted[: len(test)]), 1)
        training_accuracies.append(np.mean(predicted[len(test) :] == classes[seen]))
    return Score(confusion.tolist(), float(np.mean(training_accuracies)))


def accuracy(confusion: NDArray[np.int64]) -> float:
    return float(np.trace(confusion) / confusion.sum())


def macro_f1(confusion: NDArray[np.int64]) -> float:
    """Equation 19, over the classes that occur or are predicted."""
    true_and_predicted = confusion.sum(axis=0) + confusion.sum(axis=1)
    present = true_and_predicted > 0
    return float(np.mean(2 * np.diag(confusion)[present] / true_and_predicted[present]))
