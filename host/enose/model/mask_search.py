"""The searches for a mask."""

from dataclasses import dataclass, replace

import numpy as np

from enose.datasets.table import sensor_of
from enose.model.embedding import LEAST_DRIFT, drift_variance, fit_scaling
from enose.model.options import DEFAULT_MAX_FEATURES, DEFAULT_SELECTOR, ModelOptions
from enose.model.search_timer import SearchTimer
from enose.model.separation import SeparationSelector, most_telling
from enose.model.training_set import Indices, TrainingSet
from enose.selection.base import FitnessSelector
from enose.selection.catalogue import make_selector
from enose.selection.selectors import ARGWOSelector

_MOST_SEPARATION_COLUMNS = 1024  # their scatter matrix is held whole
_SEPARATION_POLISH = 12_000
_MOST_SEARCH_ROWS = 8_000
_MOST_QUERIES = 1_500


@dataclass(frozen=True)
class Mask:
    """The columns that a search chose, and how it got there."""

    columns: Indices
    fitness: str
    convergence: tuple[float, ...]
    score: float


class Searches:
    """Runs searches under the user's options."""

    def __init__(self, options: ModelOptions, timer: SearchTimer) -> None:
        self.options = options
        self._timer = timer
        self._is_default = options.selector == DEFAULT_SELECTOR and options.fitness is None

    def first(self, rows: TrainingSet) -> Mask:
        """The named selector's mask or, by default, the one that best stands the likely drift."""
        if self._is_default:
            return self._by_separation(rows, drift_variance(rows))
        return self._by_errors(rows)

    def for_challengers(self, rows: TrainingSet, first: Mask) -> list[Mask]:
        """Masks for classifiers that allow for little drift, the steadiest first."""
        if not self._is_default:
            return [first]
        if drift_variance(rows) > LEAST_DRIFT:
            first = self._by_separation(rows, LEAST_DRIFT)
        return [first, self._by_errors(rows)]

    def _by_separation(self, rows: TrainingSet, drift: float) -> Mask:
        scaled = fit_scaling(rows).apply(rows.X)
        columns = most_telling(scaled, rows.y, _MOST_SEPARATION_COLUMNS)
        selector = SeparationSelector(drift=drift, polish_evaluations=_SEPARATION_POLISH)
        mask = self._run(selector, rows.columns(columns), "separation")
        return replace(mask, columns=columns[mask.columns])

    def _by_errors(self, rows: TrainingSet) -> Mask:
        """The mask with the fewest errors across groups, which suits classes of any shape."""
        name, fitness = self.options.selector, self.options.fitness
        selector: FitnessSelector = ARGWOSelector(fitness=fitness or "knn")
        if name != DEFAULT_SELECTOR:
            selector = make_selector(name, fitness=fitness)
        selector.max_queries = _MOST_QUERIES
        some = rows.at_most(_MOST_SEARCH_ROWS, self.options.random_state)
        return self._run(selector, some, selector.fitness)

    def _run(self, selector: FitnessSelector, rows: TrainingSet, fitness: str) -> Mask:
        options = self.options
        default_cap = DEFAULT_MAX_FEATURES if options.selector == DEFAULT_SELECTOR else None
        selector.set_params(
            max_features=options.max_features or default_cap,
            max_sensors=options.max_sensors,
            sensors=[sensor_of(name) for name in rows.features],
            random_state=options.random_state,
        )
        scaled = fit_scaling(rows).apply(rows.X)
        groups = rows.groups if rows.n_groups > 1 else rows.recordings
        self._timer.fit(selector, scaled, rows.y, groups, share=1 / 3 if self._is_default else 1)
        columns = np.flatnonzero(selector.get_support())
        return Mask(
            columns, fitness, tuple(selector.convergence_.tolist()), float(selector.fitness_)
        )
