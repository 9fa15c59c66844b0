"""The MKMDIGWO paper's selectors: a filter names candidates, and a swarm searches among them.

Wang and Wang, PLoS ONE 2021, 16(8):e0255307, rebuilt from its prose, with its formula numbers.
docs/selectors.md says which parts are its own and which are ours.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, product, repeat

import numpy as np
from numpy.typing import NDArray

from enose.checks import check_choice, check_count
from enose.selection.base import Problem, SearchSelector
from enose.selection.candidates import Among, leading_columns, prefixes
from enose.selection.filters.mkmd import Mkmd
from enose.selection.filters.mrmr import rank_by_mrmr
from enose.selection.fitness import Fitness, Masks, SvmFitness
from enose.selection.search import Run
from enose.selection.searches import find_search
from enose.selection.searches.bgwo import binary_steps

CANDIDATE_SHARE = 0.8
MAX_CANDIDATES = 50
C_GRID = (0.5, 2.0, 8.0, 32.0)
GAMMA_GRID = (None, 2.0**-7, 2.0**-5, 2.0**-3, 2.0**-1)
AMPLITUDE = 25.0
DAMPING = 0.015
PEAK_TIMES = np.linspace(0, 100, 6)  # where |cos(pi t / 20)| is 1


def patience(n_iterations: int, rng: np.random.Generator) -> list[int]:
    """The six peaks of y = ceil(|A exp(-n t) cos(pi t / 20)| + rand) (42), scaled from T = 100."""
    peaks = AMPLITUDE * np.exp(-DAMPING * PEAK_TIMES) * n_iterations / 100
    return np.ceil(peaks + rng.random(len(peaks))).astype(int).tolist()


def improved_move(
    leaders: Masks, wolves: Masks, progress: float, rng: np.random.Generator
) -> Masks:
    """X = [t1 thrg(x1, x2, x3) + t2 xpre > rand] (37), at l / T = `progress`."""
    t = 1 - progress  # (40)
    x = leaders[:, None].astype(np.int8) - binary_steps(leaders, wolves, 2 * t, rng)
    thrg = np.abs(x.sum(axis=0)) > 3 * np.sin(np.pi * rng.random(wolves.shape))  # (41)
    t2 = t * rng.random(wolves.shape)  # (39)
    t1 = 1 - t2  # (38)
    return t1 * thrg + t2 * wolves > rng.random(wolves.shape)


@dataclass(kw_only=True, repr=False, eq=False)
class HybridSelector(SearchSelector):
    """What MKMDIGWO and its rivals share: the paper's settings, and the grid search."""

    n_wolves: int = 30
    n_iterations: int = 100
    fitness: str = "svm"
    balanced: bool | None = False
    error_weight: float = 1 - 1e-6  # accuracy alone, with ties going to the smaller subset
    n_candidates: int | None = None
    grid_search: bool = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_candidates", self.n_candidates, optional=True)
        check_choice("grid_search", self.grid_search, (True, False))

    def _candidates(self, ranking: Iterable[int]) -> NDArray[np.intp]:
        by_default = min(math.ceil(CANDIDATE_SHARE * self.n_features_in_), MAX_CANDIDATES)
        return np.fromiter(islice(ranking, self.n_candidates or by_default), np.intp)

    def _tune_svm(self, run: Run, candidates: NDArray[np.intp]) -> None:
        """Give the run the C and gamma that suit the better half of the candidates."""
        untuned = run.fitness
        if not isinstance(untuned, SvmFitness):
            return
        self.C_, self.gamma_ = self.C, self.gamma
        if not self.grid_search:
            return
        columns = leading_columns(candidates, math.ceil(len(candidates) / 2), run)
        mask = prefixes(columns, run.n_features)[-1:]
        for C, gamma in [(self.C, self.gamma), *product(C_GRID, GAMMA_GRID)]:
            run.fitness, best_before = untuned.with_settings(C, gamma), run.best_score
            if run.score(mask, bound=best_before)[0] < best_before:
                self.C_, self.gamma_ = C, gamma
        run.fitness = untuned.with_settings(self.C_, self.gamma_)


@dataclass(kw_only=True, repr=False, eq=False)
class MKMDIGWOSelector(HybridSelector):
    """Feature selection by the MKMD filter and an improved grey wolf search, in turns.

    The filter names candidates and wolves search among them. When accuracy stalls for longer than
    a damped oscillation allows, the filter runs again, with more weight on unlike features.

    Parameters and attributes are those of `ARGWOSelector`, without its `transform_approach` and
    `restart`. The defaults are the paper's: 30 wolves, 100 iterations, and the accuracy of an RBF
    SVM under ten folds. It also has these.

    Parameters
    ----------
    n_candidates : the features that the filter names. By default 80% of them, and at most 50.
    grid_search : before the search, replace `C` and `gamma` by a point of a grid that does better.

    Attributes
    ----------
    C_, gamma_ : the SVM's settings; a gamma of None is one over the number of features kept.
    filter_reruns_ : the iterations at which the filter ran again.
    """

    def _search(self, run: Run, problem: Problem) -> None:
        """The paper's Figure 10."""
        mkmd = Mkmd(problem.values, problem.classes)

        def new_pack(progress: float) -> tuple[Among, Masks]:
            pack = Among(run, self._candidates(mkmd.rank(repeat(progress))))
            wolves = pack.random_masks(self.n_wolves)
            pack.score_for_leaders(wolves)
            return pack, wolves

        self.filter_reruns_: list[int] = []
        self._tune_svm(run, self._candidates(mkmd.rank(repeat(0))))
        assert isinstance(run.fitness, Fitness), "the schedule watches a classifier's error"
        peaks = patience(self.n_iterations, run.rng)
        pack, wolves = new_pack(0)
        least_error, stalled = np.inf, 0  # the paper's savemax
        for t in run.iterations(self.n_iterations):
            if stalled > peaks[min(len(self.filter_reruns_), len(peaks) - 1)]:
                self.filter_reruns_.append(t)
                (pack, wolves), stalled = new_pack(t / self.n_iterations), 0
            else:
                wolves = improved_move(pack.leaders, wolves, t / self.n_iterations, run.rng)
                pack.score_for_leaders(wolves)
            error = run.fitness.error_rates(run.best_mask)[0]
            least_error, stalled = (error, 1) if error < least_error else (least_error, stalled + 1)


@dataclass(kw_only=True, repr=False, eq=False)
class MRMRSwarmSelector(HybridSelector):
    """MKMDIGWO's rivals: mRMR names the candidates once, and `search` chooses among them."""

    search: str = "bpso"

    def _search(self, run: Run, problem: Problem) -> None:
        candidates = self._candidates(rank_by_mrmr(problem.values, problem.classes))
        self._tune_svm(run, candidates)
        find_search(self.search)(Among(run, candidates), self.n_wolves, self.n_iterations)
