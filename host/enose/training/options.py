"""What a user can ask of training."""

import os
from dataclasses import dataclass

from enose.checks import check_choice, check_count, check_positive
from enose.errors import EnoseError
from enose.training.defaults import (
    CLASSIFIERS,
    DEFAULT_SELECTOR,
    MAX_UNKNOWN_SHARE,
    SELECTORS,
    VALIDATIONS,
)


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The options of `enose train`, under their Python names."""

    selector: str = DEFAULT_SELECTOR
    fitness: str | None = None
    classifier: str = "auto"
    max_features: int | None = None
    max_sensors: int | None = None
    max_seconds: float | None = None
    window_s: float | None = None
    board: str | os.PathLike[str] = "pico"
    validation: str = "groups"
    unknown_share: float | None = None
    time_limit_s: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("selector", self.selector, SELECTORS)
        check_choice("fitness", self.fitness, ("knn", "svm", None))
        check_choice("classifier", self.classifier, CLASSIFIERS)
        check_choice("validation", self.validation, VALIDATIONS)
        check_count("max_features", self.max_features, optional=True)
        check_count("max_sensors", self.max_sensors, optional=True)
        check_count("seed", self.seed, least=0)
        check_positive("max_seconds", self.max_seconds, optional=True)
        check_positive("window_s", self.window_s, optional=True)
        check_positive("time_limit_s", self.time_limit_s, optional=True)
        if self.unknown_share is not None and not 0 <= self.unknown_share <= MAX_UNKNOWN_SHARE:
            raise EnoseError(
                f"unknown_share is {self.unknown_share}. Give 0 to {MAX_UNKNOWN_SHARE}."
            )
