"""Selectors that rank the columns, and ask the fitness only how many of the first to keep."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from enose.checks import check_choice
from enose.selection.base import FitnessSelector, Problem
from enose.selection.filters.mkmd import rank_by_mkmd
from enose.selection.filters.mrmr import rank_by_mrmr
from enose.selection.filters.svm_rfe import rank_by_svm_rfe
from enose.selection.search import Run
from enose.selection.searches.candidates import leading_columns, prefixes

DEFAULT_LENGTH = 100  # the most features that a filter keeps, unless max_features says otherwise
KERNELS = {"linear": ("linear",), "gaussian": ("rbf",), "both": ("linear", "rbf")}


@dataclass(kw_only=True, repr=False, eq=False)
class FilterSelector(FitnessSelector):
    """Keeps the best-scoring start of a ranking. `ranking_` has the columns that were in play."""

    @abstractmethod
    def _rankings(self, problem: Problem, length: int) -> Iterable[Iterable[int]]:
        """One or more orders of the columns, best first, of which `length` will be tried."""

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
class MRMRSelector(FilterSelector):
    """Maximum relevance and minimum redundancy, both by mutual information."""

    def _rankings(self, problem: Problem, length: int) -> Iterable[Iterable[int]]:
        yield rank_by_mrmr(problem.values, problem.classes)


@dataclass(kw_only=True, repr=False, eq=False)
class MKMDSelector(FilterSelector):
    """Maximum Kendall coefficient with the classes, and maximum distance between features."""

    def _rankings(self, problem: Problem, length: int) -> Iterable[Iterable[int]]:
        yield rank_by_mkmd(problem.values, problem.classes, length)


@dataclass(kw_only=True, repr=False, eq=False)
class SVMRFESelector(FilterSelector):
    """Recursive elimination with a "linear" or "gaussian" `kernel`, or the better of "both"."""

    kernel: str = "both"

    def _rankings(self, problem: Problem, length: int) -> Iterable[Iterable[int]]:
        check_choice("kernel", self.kernel, tuple(KERNELS))
        for kernel in KERNELS[self.kernel]:
            yield rank_by_svm_rfe(problem.values, problem.classes, kernel)


@dataclass(kw_only=True, repr=False, eq=False)
class AllSelector(FitnessSelector):
    """Keeps every feature or, under a cap, as many as it allows, in mRMR's order."""

    def _search(self, run: Run, problem: Problem) -> None:
        mask = np.ones((1, run.n_features), np.bool_)
        if self.max_features or self.max_sensors:
            ranking = rank_by_mrmr(problem.values, problem.classes)
            mask = np.isin([range(run.n_features)], leading_columns(ranking, run.n_features, run))
        run.score(mask)
