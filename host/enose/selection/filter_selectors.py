"""Selectors that rank the columns, and ask the fitness only how many of the first to keep."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from enose.checks import check_choice
from enose.selection.base import FitnessSelector, Problem
from enose.selection.candidates import leading_columns, prefixes
from enose.selection.filters.mkmd import rank_by_mkmd
from enose.selection.filters.mrmr import rank_by_mrmr
from enose.selection.filters.svm_rfe import rank_by_svm_rfe
from enose.selection.names import FILTERS
from enose.selection.search import Run

DEFAULT_LENGTH = 100  # the most features that a filter keeps, unless max_features says otherwise
SVM_KERNELS = {
    "svm-rfe": ("linear", "rbf"),
    "svm-rfe-linear": ("linear",),
    "svm-rfe-gaussian": ("rbf",),
}


@dataclass(kw_only=True, repr=False, eq=False)
class FilterSelector(FitnessSelector):
    """Keeps the best-scoring start of `method`'s ranking. `ranking_` has the columns in play."""

    method: str = "mrmr"

    def _rankings(self, problem: Problem, length: int) -> Iterable[Iterable[int]]:
        """One or more orders of the columns, best first, of which `length` will be tried."""
        check_choice("method", self.method, FILTERS)
        X, y = problem.values, problem.classes
        if self.method in SVM_KERNELS:
            return (rank_by_svm_rfe(X, y, kernel) for kernel in SVM_KERNELS[self.method])
        return [rank_by_mrmr(X, y) if self.method == "mrmr" else rank_by_mkmd(X, y, length)]

    def _search(self, run: Run, problem: Problem) -> None:
        length = min(self.max_features or DEFAULT_LENGTH, run.n_features)
        for ranking in self._rankings(problem, length):
            columns, best_before = leading_columns(ranking, length, run), run.best_score
            try:
                run.score(prefixes(columns, run.n_features), best_before, best=1)
            finally:  # Ctrl-C keeps the best so far, and so its ranking too
                if run.best_score < best_before:
                    self.ranking_ = columns


@dataclass(kw_only=True, repr=False, eq=False)
class AllSelector(FitnessSelector):
    """Keeps every feature or, under a cap, as many as it allows, in mRMR's order."""

    def _search(self, run: Run, problem: Problem) -> None:
        mask = np.ones((1, run.n_features), np.bool_)
        if self.max_features or self.max_sensors:
            ranking = rank_by_mrmr(problem.values, problem.classes)
            mask = np.isin([range(run.n_features)], leading_columns(ranking, run.n_features, run))
        run.score(mask)
