"""What a user can ask of a model. It imports little, so that the command line starts quickly."""

import os
from dataclasses import dataclass

from enose.checks import check_choice, check_count, check_positive
from enose.errors import EnoseError
from enose.selection.names import SELECTOR_NAMES

DEFAULT_SELECTOR = "argwo"
SELECTORS = (DEFAULT_SELECTOR, *SELECTOR_NAMES)
CLASSIFIERS = ("auto", "knn", "svm")
MOST_FEATURES = 64  # of the default selector, unless `max_features` says otherwise
UNKNOWN_SHARE = 0.04
MAX_UNKNOWN_SHARE = 0.5


@dataclass(kw_only=True, repr=False, eq=False)
class ModelOptions:
    """The parameters of `EnoseClassifier`, which describes them."""

    selector: str = DEFAULT_SELECTOR
    fitness: str | None = None
    classifier: str = "auto"
    max_features: int | None = None
    max_sensors: int | None = None
    board: str | os.PathLike[str] = "pico"
    unknown_share: float | None = None
    time_limit_s: float | None = None
    random_state: int = 0

    @property
    def searches_by_errors(self) -> bool:
        """Whether a classifier's errors steer the search, and not the classes' separation."""
        return self.selector != DEFAULT_SELECTOR or bool(self.fitness)

    def check_parameters(self) -> None:
        check_choice("selector", self.selector, SELECTORS)
        check_choice("fitness", self.fitness, ("knn", "svm", None))
        check_choice("classifier", self.classifier, CLASSIFIERS)
        check_count("max_features", self.max_features, optional=True)
        check_count("max_sensors", self.max_sensors, optional=True)
        check_count("random_state", self.random_state, least=0)
        check_positive("time_limit_s", self.time_limit_s, optional=True)
        if self.unknown_share is not None and not 0 <= self.unknown_share <= MAX_UNKNOWN_SHARE:
            raise EnoseError(
                f"`unknown_share` is {self.unknown_share}. Give 0 to {MAX_UNKNOWN_SHARE}."
            )
