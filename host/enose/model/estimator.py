"""The whole pipeline as a scikit-learn classifier."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from enose.errors import EnoseError
from enose.features.plan import SniffPlan
from enose.hardware.budget import memory_budget
from enose.model.deployment.budget import Budget
from enose.model.deployment.deployed import Verdicts
from enose.model.masks.search_timer import SearchTimer
from enose.model.method import fit_pipeline
from enose.model.options import ModelOptions
from enose.model.pipeline import deploy
from enose.model.training_set import TrainingSet, filled
from enose.selection.base import numbered_column


@dataclass(kw_only=True, repr=False, eq=False)
class EnoseClassifier(ClassifierMixin, BaseEstimator, ModelOptions):
    """Select features, embed them, and classify in the integer arithmetic of a board.

    It is the model that `enose train` fits and validates. `skl2onnx.to_onnx` converts it, to a
    graph with the outputs `label` (as `predict`), `unknown` and `confidence` (of `label`).

    Parameters
    ----------
    selector : "argwo", or the name of a selector as published (see `make_selector`).
    fitness : "knn" or "svm" steers the search by that classifier's errors alone.
    classifier : "knn" or "svm". "auto" is KNN.
    max_features, max_sensors : caps on the mask. A column `SENSOR.FEATURE` names its sensor.
    board : the chip, board or board file whose memory the model must fit.
    unknown_share : the share of known smells that may be `unknown` in a new group.
    time_limit_s : the searches then end with their best so far.
    random_state : the same data and seed give the same model. None or a RandomState draws one.

    Attributes
    ----------
    classes_ : the labels.
    support_ : the mask of the selected columns.
    fit_ : the fitted `pipeline` with its stages, and how it was chosen.
    deployed_ : the model as a board has it.
    """

    # Under metadata routing, groups reach `fit` unasked, as they reach a group splitter.
    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit every stage.

        Parameters
        ----------
        X : an array or DataFrame with a row of features for each sniff. NaN is a missing value.
        y : each row's label.
        groups : each row's day, bottle or batch. The model is chosen to hold on a new one.

        Returns
        -------
        The fitted classifier.
        """
        values, labels = validate_data(
            self, X, y, dtype=np.float64, ensure_all_finite="allow-nan", ensure_min_samples=2
        )
        check_classification_targets(labels)
        classes = np.unique(labels)
        if len(classes) < 2:
            raise EnoseError("y has only one class. Give rows of two classes or more.")
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(values.shape[1])])
        if groups is not None:
            groups = numbered_column("groups", groups, len(values), "row")
        self.fit_set(TrainingSet.from_arrays(values, tuple(names), labels, groups))
        self.classes_ = classes
        return self

    def fit_set(
        self,
        data: TrainingSet,
        plan: SniffPlan | None = None,
        timer: SearchTimer | None = None,
    ) -> Self:
        """As `fit`. With a `plan`, the board's memory must hold the features' state too."""
        options = self
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            seed = check_random_state(self.random_state).randint(2**31 - 1)
            options = replace(self, random_state=seed)
        options.check_parameters()
        memory = memory_budget(self.board)
        budget = Budget(memory.ram_bytes, plan, memory.flash_bytes)
        self.fit_ = fit_pipeline(data, options, budget, timer or SearchTimer(self.time_limit_s))
        self.classes_ = np.array(data.labels)
        self.n_features_in_ = len(data.features)
        self.support_ = np.isin(np.arange(len(data.features)), self.fit_.mask.columns)
        self.medians_ = np.median(self.fit_.data.X, axis=0)
        self.deployed_ = deploy(self.fit_.pipeline)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The nearest class of each row of `X`. A missing value counts as its training median."""
        rows = filled(self._selected(X), self.medians_)
        return self.classes_[self.deployed_.classify(rows).nearest]

    def verdicts(self, X: ArrayLike) -> Verdicts:
        """What a board would make of each row of `X`: `unknown`, `confidence` and more."""
        rows = self._selected(X)
        return self.deployed_.classify(rows)

    def _selected(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self, "deployed_")
        values = validate_data(
            self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False
        )
        largest = np.finfo(np.float32).max
        return values[:, self.support_].clip(-largest, largest)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    # skl2onnx asks an estimator for these three, so it need not be imported until it is used.
    def onnx_parser(self) -> Any:
        from enose.model.onnx.sklearn_converter import declare_outputs, register

        register(type(self))
        return lambda scope, inputs: declare_outputs(scope, self.classes_)

    def onnx_shape_calculator(self) -> Any:
        return lambda operator: None

    def onnx_converter(self) -> Any:
        from enose.model.onnx.sklearn_converter import convert

        return convert
