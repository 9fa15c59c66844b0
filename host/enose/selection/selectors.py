"""ARGWO, the other population searches and forward selection, as scikit-learn selectors."""

from dataclasses import dataclass

from enose.checks import check_choice
from enose.selection.base import FitnessSelector, Problem, SearchSelector
from enose.selection.search import Run
from enose.selection.searches import find_search
from enose.selection.searches.gwo import grey_wolves
from enose.selection.stepwise import forward


@dataclass(kw_only=True, repr=False, eq=False)
class ARGWOSelector(SearchSelector):
    """Feature selection by adaptive restart grey wolf optimisation, followed by a polish.

    It minimises `error_weight` * error rate + (1 - `error_weight`) * share of features kept.
    Columns are standardised for scoring; `transform` returns them as they came.

    Parameters
    ----------
    n_wolves, n_iterations : the size of the pack, and its moves after the first random masks.
    transform_approach : 1 or 2, the paper's two ways from a position to a mask.
    restart : scatter some wolves after an iteration that brought nothing.
    polish : then drop, add and swap single features, for up to `polish_evaluations` masks.
    cv : what scikit-learn takes. By default up to ten folds, across groups if `fit` gets any.
    balanced : count each class equally. By default, only when `cv` is None.
    max_queries : score on at most this many held-out rows, to cap the time.
    fitness : "knn" with `n_neighbors`, or "svm" with `C` and `gamma`.
    max_features, max_sensors : caps that every mask obeys.
    sensors : each column's sensor. By default, from column names `SENSOR.FEATURE`.
    time_limit_s : stop then with the best so far, as Ctrl-C does.
    random_state : a seed gives the same mask for any `n_jobs`.
    n_jobs : threads; -1 for one on each core.

    Attributes
    ----------
    support_ : the mask.
    fitness_ : its score. The search chose by it, so it is no estimate of accuracy.
    convergence_ : the best score after each iteration, before the polish.
    n_evaluations_ : masks proposed.
    interrupted_ : whether Ctrl-C or the time limit ended the search.
    """

    transform_approach: int = 2
    restart: bool = True
    polish: bool = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("transform_approach", self.transform_approach, (1, 2))
        check_choice("restart", self.restart, (True, False))

    def _search(self, run: Run, problem: Problem) -> None:
        grey_wolves(
            run, self.n_wolves, self.n_iterations, self.transform_approach, bool(self.restart)
        )


@dataclass(kw_only=True, repr=False, eq=False)
class ForwardSelector(FitnessSelector):
    """Forward selection. Its parameters and attributes are among `ARGWOSelector`'s."""

    def _search(self, run: Run, problem: Problem) -> None:
        forward(run)


@dataclass(kw_only=True, repr=False, eq=False)
class SwarmSelector(SearchSelector):
    """Selection by the `search` of a file in searches/, with `n_wolves` agents."""

    search: str = "bpso"

    def _search(self, run: Run, problem: Problem) -> None:
        find_search(self.search)(run, self.n_wolves, self.n_iterations)
