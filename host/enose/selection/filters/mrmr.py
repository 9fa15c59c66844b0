"""Maximum relevance, minimum redundancy (Peng, Long and Ding, 2005), in its difference form."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from scipy.stats import rankdata

from enose.features.compiled import batch_loop


def discretise(values: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Each column as 3 to 8 equally full bins, more with more rows. Equal values share a bin."""
    n_bins = np.clip(int(np.sqrt(len(values) / 10)), 3, 8)
    return ((rankdata(values, axis=0) - 0.5) * n_bins / len(values)).astype(np.uint8)


@batch_loop
def _count_bins(bins: NDArray[np.uint8], rows: NDArray[np.intp], counts: NDArray[np.intp]) -> None:
    for index in range(len(rows)):
        for column in range(bins.shape[1]):
            counts[column, bins[rows[index], column]] += 1


class MutualInformation:
    """The information, in nats, that a discrete variable shares with each column of a table."""

    def __init__(self, bins: NDArray[np.uint8]) -> None:
        self.bins = np.ascontiguousarray(bins)
        self.n_bins = int(bins.max()) + 1
        self.entropy_of_count = entr(np.arange(len(bins) + 1) / len(bins))
        self.entropy = self._entropy_among(np.arange(len(bins)))

    def _entropy_among(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        counts = np.zeros((self.bins.shape[1], self.n_bins), np.intp)
        _count_bins(self.bins, rows, counts)
        return self.entropy_of_count[counts] @ np.ones(self.n_bins)

    def shared_with(self, variable: NDArray[np.integer]) -> NDArray[np.float64]:
        """I(X; V) = H(X) + H(V) - H(X, V) for each column X."""
        states, counts = np.unique(variable, return_counts=True)
        joint = sum(self._entropy_among(np.flatnonzero(variable == state)) for state in states)
        return self.entropy + self.entropy_of_count[counts].sum() - joint


def rank_by_mrmr(values: NDArray[np.float64], classes: NDArray[np.integer]) -> Iterator[int]:
    """Columns, best first: the next has the most I(column; class) - mean I(column; chosen)."""
    bins = discretise(values)
    information = MutualInformation(bins)
    relevance = information.shared_with(classes)
    # A constant column repeats nothing, which would put it ahead of useful ones.
    relevance[np.ptp(values, axis=0) == 0] = -1e6
    redundancy = np.zeros_like(relevance)
    for n_chosen in range(values.shape[1]):
        # Rounded, so that the order of a sum never decides between equal scores.
        column = int(np.argmax((relevance - redundancy / max(n_chosen, 1)).round(9)))
        yield column
        relevance[column] = -np.inf
        redundancy += information.shared_with(bins[:, column])
