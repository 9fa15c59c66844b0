"""What every selector shares: scikit-learn's interface, input checks, scaling and limits."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from enose.checks import check_choice, check_count, check_positive
from enose.datasets.table import sensor_of
from enose.errors import EnoseError
from enose.selection.fitness import KnnFitness, Masks, SvmFitness
from enose.selection.limits import Limits
from enose.selection.search import Run, Scorer, run_search
from enose.selection.splits import Split, check_splits, default_splits, thin_tests
from enose.selection.stepwise import polish


@dataclass(frozen=True)
class Problem:
    """Checked input. Classes and groups are numbered from 0."""

    values: NDArray[np.float64]  # each column standardised
    classes: NDArray[np.intp]
    groups: NDArray[np.intp] | None
    rng: np.random.Generator


def standardise(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Zero mean and unit variance in any unit, however large or small. Flat columns become 0."""
    scaled = values - values[0]
    spans = np.maximum(scaled.max(axis=0), -scaled.min(axis=0))
    scaled /= np.where(spans > 0, spans, 1)
    scaled -= scaled.mean(axis=0)
    deviations = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled))
    scaled /= np.where(deviations > 0, deviations, 1)
    return scaled


def numbered_column(name: str, given: ArrayLike, count: int, item: str) -> NDArray[np.intp]:
    """Names as numbers from 0. `name` is the parameter's, and `item` what each belongs to."""
    import pandas as pd  # it is slow to import, and `train` has no other need of it

    column = np.asarray(given)
    if column.shape != (count,) or pd.isna(column).any():
        raise EnoseError(f"`{name}` needs a value for each {item}, {count} in all, none missing.")
    return pd.factorize(column, sort=True)[0]


@dataclass(kw_only=True, repr=False, eq=False)
class FitnessSelector(SelectorMixin, BaseEstimator):
    """A scikit-learn selector that scores masks with a classifier. A subclass has `_search`.

    Selectors are dataclasses: the constructor only stores its arguments, as scikit-learn asks,
    and a subclass lists only the parameters that it adds or changes.
    """

    max_features: int | None = None
    max_sensors: int | None = None
    sensors: ArrayLike | None = None
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    cv: Any = None
    fitness: str = "knn"
    n_neighbors: int = 5
    C: float = 1.0
    gamma: float | None = None
    error_weight: float = 0.99
    balanced: bool | None = None
    max_queries: int | None = None
    polish: bool = False
    polish_evaluations: int = 4000
    time_limit_s: float | None = None
    n_jobs: int | None = -1

    # Under metadata routing, groups reach `fit` unasked, as they reach a group splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    @abstractmethod
    def _search(self, run: Run, problem: Problem) -> None:
        """Score masks through `run`, which keeps the best."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose features.

        Parameters
        ----------
        X : an array or DataFrame, with a row of features for each sample.
        y : each row's label.
        groups : each row's day, bottle or batch. The rows of a group are held out together.

        Returns
        -------
        The fitted selector.
        """
        values, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        names, classes = np.unique(labels, return_inverse=True)
        if len(names) < 2:
            raise EnoseError("`y` has only one class. Give rows of two classes or more.")
        self._check_parameters()
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = int(seed.randint(2**31 - 1))
        if not isinstance(seed, np.random.Generator):
            check_count("random_state", seed, least=0, optional=True)
        problem = Problem(
            standardise(values),
            classes,
            None if groups is None else numbered_column("groups", groups, len(values), "row"),
            np.random.default_rng(seed),
        )

        def search_and_polish(run: Run) -> None:
            self._search(run, problem)
            if self.polish:
                polish(run, self.polish_evaluations)

        result = run_search(
            search_and_polish,
            self._fitness(problem),
            seed=problem.rng,
            limits=self._limits(),
            time_limit_s=self.time_limit_s,
        )
        self.support_, self.fitness_ = result.mask, result.score
        self.convergence_, self.n_evaluations_ = result.convergence, result.n_evaluations
        self.interrupted_ = result.interrupted
        return self

    def _limits(self) -> Limits:
        check_count("max_features", self.max_features, optional=True)
        check_count("max_sensors", self.max_sensors, optional=True)
        if self.max_sensors is None:
            return Limits(self.max_features)
        sensors = self.sensors
        if sensors is None:
            if not hasattr(self, "feature_names_in_"):
                raise EnoseError(
                    "`max_sensors` needs each column's sensor. Give `sensors`, or a DataFrame "
                    "with columns named SENSOR.FEATURE."
                )
            sensors = [sensor_of(name) for name in self.feature_names_in_]
        numbers = numbered_column("sensors", sensors, self.n_features_in_, "column")
        return Limits(self.max_features, self.max_sensors, numbers)

    def _get_support_mask(self) -> Masks:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _check_parameters(self) -> None:
        check_choice("fitness", self.fitness, ("knn", "svm"))
        check_choice("polish", self.polish, (True, False))
        check_choice("balanced", self.balanced, (True, False, None))
        check_count("n_neighbors", self.n_neighbors)
        check_count("max_queries", self.max_queries, optional=True)
        check_count("polish_evaluations", self.polish_evaluations, least=0)
        check_positive("C", self.C)
        check_positive("gamma", self.gamma, optional=True)
        check_positive("error_weight", self.error_weight)
        if self.time_limit_s != 0:
            check_positive("time_limit_s", self.time_limit_s, optional=True)

    def _splits(self, problem: Problem) -> list[Split]:
        classes, groups, rng = problem.classes, problem.groups, problem.rng
        if self.cv is None:
            splits = default_splits(classes, groups, rng)
        elif isinstance(self.cv, Integral) and groups is not None:
            check_count("cv", self.cv, least=2)
            splits = default_splits(classes, groups, rng, int(self.cv))
        else:
            splitter = check_cv(self.cv, classes, classifier=True)
            splits = check_splits(splitter.split(problem.values, classes, groups), len(classes))
        return thin_tests(splits, classes, self.max_queries, rng) if self.max_queries else splits

    def _fitness(self, problem: Problem) -> Scorer:
        data = (problem.values, problem.classes, self._splits(problem))
        options: dict[str, Any] = {
            "error_weight": self.error_weight,
            "balanced": self.cv is None if self.balanced is None else self.balanced,
            "n_jobs": self.n_jobs,
        }
        if self.fitness == "svm":
            return SvmFitness(*data, self.C, self.gamma, **options)
        k = self.n_neighbors
        if self.cv is None:
            # A typical class, less the row held out, must be able to fill most of the vote.
            others = math.ceil(np.median(np.bincount(problem.classes))) - 1
            k = min(k, max(1, 2 * others - 1))
        return KnnFitness(*data, k, **options)


@dataclass(kw_only=True, repr=False, eq=False)
class SearchSelector(FitnessSelector):
    """A selector that moves a population of masks for a number of iterations."""

    n_wolves: int = 40
    n_iterations: int = 30

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_wolves", self.n_wolves)
        check_count("n_iterations", self.n_iterations, least=0)
