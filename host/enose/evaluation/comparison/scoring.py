"""How well a subset of features classifies, under each of the ARGWO paper's three classifiers."""

from collections.abc import Callable, Iterable, Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from enose.evaluation.comparison.protocol import Settings
from enose.selection.splits import Indices, Split

Predictor = Callable[[Indices], Indices]  # from row numbers to classes

N_NEIGHBOURS = 5
SVM_PENALTY = 10.0
N_TREES = 50  # the forest is the slowest part of a trial, and more trees change little
MAX_TRAINING_ROWS_SCORED = 1000  # evenly spaced; scoring them all would outlast the fit


class Score(msgspec.Struct, frozen=True):
    confusion: list[list[int]]  # test rows, by true class and then by predicted class
    training_accuracy: float


def score_subset(
    values: NDArray[np.float64],
    seen: Indices,
    classes: Indices,
    splits: list[Split],
    settings: Settings,
    svm: tuple[float, float | None] = (SVM_PENALTY, None),
) -> dict[str, Score]:
    """Each classifier's score on these columns, standardised over the rows `seen`."""
    # First to about 1, so that the squares of values in extreme units stay in range.
    values = np.ldexp(values, -np.frexp(np.abs(values[seen]).max(axis=0))[1])
    values = StandardScaler().fit(values[seen]).transform(values)
    n_neighbours = min(N_NEIGHBOURS, *(len(train) for train, _ in splits))
    classifiers = {
        "knn": KNeighborsClassifier(n_neighbours, algorithm="brute"),
        "svm": SVC(C=svm[0], gamma=svm[1] or "auto"),
        "forest": RandomForestClassifier(N_TREES, random_state=settings.seed),
    }

    def fitted(name: str) -> Iterator[Predictor]:
        for train, _ in splits:
            classifiers[name].fit(values[train], classes[train])
            yield lambda rows: classifiers[name].predict(values[rows])

    return {name: pooled_score(fitted(name), classes, splits) for name in settings.classifiers}


def pooled_score(predictors: Iterable[Predictor], classes: Indices, splits: list[Split]) -> Score:
    """The score over all the splits, each with the predictor that was fitted to it."""
    confusion = np.zeros((classes.max() + 1,) * 2, np.int64)
    training_accuracies = []
    for predict, (train, test) in zip(predictors, splits, strict=True):
        seen = train[:: -(-len(train) // MAX_TRAINING_ROWS_SCORED)]
        predicted = predict(np.concatenate([test, seen]))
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
