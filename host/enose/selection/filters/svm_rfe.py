"""Recursive feature elimination by a support vector machine (Guyon and others, 2002)."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from enose.selection.splits import even_sample

PENALTY = 2.0  # C and gamma are those of the ARGWO paper's Table 5
GAMMA = 0.2
DROPPED_SHARE = 0.1  # of the columns left, at each step; one at a time below 20
MAX_ROWS = 1500  # a fit takes time as the square of the rows, and there are dozens of fits
SERIES_TERMS = 7  # the series' argument is at most GAMMA / 2, so the next term is under 1e-10


def linear_importance(machine: SVC) -> NDArray[np.float64]:
    """Each column's share of |w|^2, summed over the one-against-one machines."""
    return (machine.coef_**2).sum(axis=0)


def gaussian_importance(machine: SVC) -> NDArray[np.float64]:
    """How much |w|^2 = sum of a_i a_j K(x_i, x_j) changes when a column leaves K.

    Leaving multiplies K by exp(g (u - v)^2) = exp(g u^2) exp(g v^2) exp(-2 g u v), where u and v
    are the two rows' values in the column. With the last factor as its power series, a few matrix
    products serve all the columns at once.
    """
    vectors = machine.support_vectors_
    weighted = rbf_kernel(vectors, gamma=GAMMA) * _coefficient_products(machine)
    without = np.zeros(vectors.shape[1])
    powers, factor = np.exp(GAMMA * vectors**2), 1.0
    for term in range(1, SERIES_TERMS + 1):
        without += factor * (powers * (weighted @ powers)).sum(axis=0)
        powers, factor = powers * vectors, factor * -2 * GAMMA / term
    return np.abs(weighted.sum() - without)


def _coefficient_products(machine: SVC) -> NDArray[np.float64]:
    """a_i a_j for each two support vectors, summed over the machines that hold both."""
    class_of = np.repeat(np.arange(len(machine.n_support_)), machine.n_support_)
    dual = machine.dual_coef_  # libsvm's layout: a row for each rival class
    by_machine = np.array(
        [
            dual[second - 1] * (class_of == first) + dual[first] * (class_of == second)
            for first, second in combinations(range(len(machine.n_support_)), 2)
        ]
    )
    return by_machine.T @ by_machine


def rank_by_svm_rfe(
    values: NDArray[np.float64], classes: NDArray[np.intp], kernel: str
) -> list[int]:
    """Columns, best first: the reverse of the order in which they are eliminated."""
    importance_in = {"linear": linear_importance, "rbf": gaussian_importance}[kernel]
    rows = even_sample(classes, MAX_ROWS, np.random.default_rng(0))
    scaled = minmax_scale(values[rows], feature_range=(-0.5, 0.5))
    left = np.arange(values.shape[1])
    eliminated: list[int] = []
    while len(left) > 1:
        machine = SVC(kernel=kernel, C=PENALTY, gamma=GAMMA).fit(scaled[:, left], classes[rows])
        left = left[np.argsort(importance_in(machine), kind="stable")]
        n_dropped = max(1, int(DROPPED_SHARE * len(left)))
        eliminated += left[:n_dropped].tolist()
        left = left[n_dropped:]
    return left.tolist() + eliminated[::-1]
