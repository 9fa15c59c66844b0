"""Maximum Kendall coefficient, maximum distance (Wang and Wang, 2021), rebuilt from its prose."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.preprocessing import minmax_scale

from enose.features.compiled import batch_loop

WEIGHTS_CROSS_AT = 0.7  # the paper's Figure 6: t = 70 of 100


@batch_loop
def tied_pairs(ascending: NDArray[np.float64]) -> int:
    """N1 and N2 of formulas 22 and 23: the pairs of equal values in a sorted vector."""
    pairs = equal_before = 0
    for row in range(1, len(ascending)):
        equal_before = equal_before + 1 if ascending[row] == ascending[row - 1] else 0
        pairs += equal_before
    return pairs


@batch_loop
def _count_pairs(
    ascending: NDArray[np.float64],
    classes: NDArray[np.intp],
    lower: NDArray[np.int64],
    above: NDArray[np.int64],
) -> None:
    """Count in above[i, j] the pairs in which a row of class i exceeds a row of class j.

    `lower` counts the rows of each class below the current one. Both start at 0.
    """
    n_lower = 0
    for row in range(len(ascending)):
        while ascending[n_lower] < ascending[row]:
            lower[classes[n_lower]] += 1
            n_lower += 1
        for other in range(len(lower)):
            above[classes[row], other] += lower[other]


def kendall_relevance(
    values: NDArray[np.float64], classes: NDArray[np.integer], ordered_classes: bool = False
) -> NDArray[np.float64]:
    """|tau-b| between each column and the classes (formulas 20 and 25).

    Smells have no order, so each pair of classes counts in whichever direction the column puts
    it. With two classes that changes nothing. `ordered_classes` trusts their numbering instead.
    """
    _, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    columns = np.ascontiguousarray(values.T, dtype=np.float64)
    higher, lower = np.tril_indices(len(sizes), -1)
    above = np.zeros((len(sizes), len(sizes)), np.int64)
    n_pairs = len(classes) * (len(classes) - 1) // 2
    untied_in_class = float(n_pairs - tied_pairs(np.sort(classes).astype(np.float64)))
    tau = np.zeros(len(columns))
    for index, column in enumerate(columns):
        order = column.argsort()
        ascending = column[order]
        above.fill(0)
        _count_pairs(ascending, classes[order], np.zeros(len(sizes), np.int64), above)
        surplus = (above - above.T)[higher, lower]  # concordant less discordant pairs
        untied = (n_pairs - tied_pairs(ascending)) * untied_in_class
        if untied:
            tau[index] = abs((surplus if ordered_classes else abs(surplus)).sum()) / untied**0.5
    return tau


def weights(progress: float) -> tuple[float, float]:
    """a, which falls from 1 to 0, and b, which rises from 0 to 1, at t / T = `progress`."""
    b = progress ** (np.log(0.5) / np.log(WEIGHTS_CROSS_AT))
    return 1 - b, b


class Mkmd:
    """The filter for one table. It can rank many times, at the cost of the distances alone."""

    def __init__(self, values: NDArray[np.float64], classes: NDArray[np.integer]) -> None:
        self.relevance = kendall_relevance(values, classes)
        self.n_rows = len(values)
        self.columns = np.ascontiguousarray(minmax_scale(values).T)

    def distances_from(self, column: int) -> NDArray[np.float64]:
        """Formula 30: the Euclidean distance to each column, all scaled to run from 0 to 1."""
        return cdist(self.columns[column, None], self.columns)[0]

    def rank(self, progress: Iterable[float]) -> Iterator[int]:
        """Columns, best first: the next has the most a MK + b MD, at the next t / T given."""
        # A constant column is far from every other, and of no use.
        barred = np.where(self.columns.any(axis=1), 0.0, 1e6)
        distance = np.zeros(len(barred))
        for n_chosen, (a, b) in zip(range(len(barred)), map(weights, progress), strict=False):
            mean_distance = distance / max(n_chosen, 1)
            column = int(np.argmax(a * self.relevance + b * mean_distance - barred))
            yield column
            barred[column] = np.inf
            # Over the largest distance possible, so that MD runs from 0 to 1 as MK does.
            distance += self.distances_from(column) / np.sqrt(self.n_rows)


def rank_by_mkmd(
    values: NDArray[np.float64], classes: NDArray[np.integer], length: int
) -> Iterator[int]:
    """The filter on its own, where t counts the columns chosen and T is the `length` wanted."""
    return Mkmd(values, classes).rank(np.minimum(np.arange(values.shape[1]) / length, 1))
