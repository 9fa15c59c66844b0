"""What a comparison is asked to do, and which rows each run trains and tests on."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.features.plan import SniffPlan
from enose.model.options import DEFAULT_SELECTOR
from enose.selection.names import MKMDIGWO_PAPER
from enose.selection.splits import Indices, Split, default_splits

TEST_SHARE = 0.3

Count = Annotated[int, msgspec.Meta(ge=1)]
Classifier = Literal["knn", "svm", "forest"]
CLASSIFIER_NAMES = get_args(Classifier)


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The options of `compare`. None leaves a choice to the data, or to a selector's paper."""

    protocol: Literal["held-out", "paper"] = "held-out"
    split: Literal["group", "random"] | None = None
    folds: Annotated[int, msgspec.Meta(ge=2)] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    classifiers: Annotated[tuple[Classifier, ...], msgspec.Meta(min_length=1)] = CLASSIFIER_NAMES
    fitness: Literal["knn", "svm"] | None = None
    n_wolves: Count | None = None
    n_iterations: Annotated[int, msgspec.Meta(ge=0)] | None = None
    max_features: Count | None = None
    max_sensors: Count | None = None
    max_queries: Count | None = None
    polish: bool = False

    def describe(self) -> str:
        shape = f"{self.folds} folds" if self.folds else "7:3 split"
        shape += " by group" if self.split == "group" else " at random"
        if self.protocol == "paper":
            return (
                f"Paper protocol, OPTIMISTIC: the test rows ({shape}, the same for every run) "
                "steer each search and then score it, so these are not held-out figures."
            )
        return f"Held out: selection and scaling never see the test rows ({shape}, new each run)."


def make_settings(options: dict[str, Any], table: FeatureTable, names: tuple[str, ...]) -> Settings:
    """Check the options, and settle the split and the folds."""
    try:
        plain = msgspec.to_builtins(options, enc_hook=lambda value: np.asarray(value).tolist())
        settings = msgspec.convert(plain, Settings)
    except msgspec.ValidationError as error:
        raise EnoseError(f"{str(error).replace('$.', '')}. See `enose compare --help`.") from None
    has_groups = table.groups is not None and len(np.unique(table.groups)) > 1
    if settings.split == "group" and not has_groups:
        raise EnoseError('`split="group"` needs two groups or more. Name their `group_column`.')
    as_paper = settings.protocol == "paper"
    searches = set(names) - {"all", "mkmd", "mrmr", DEFAULT_SELECTOR}
    ten_folds = as_paper and searches and searches <= set(MKMDIGWO_PAPER)
    return msgspec.structs.replace(
        settings,
        split=settings.split or ("group" if has_groups and not as_paper else "random"),
        folds=settings.folds or (10 if ten_folds else None),
        classifiers=tuple(name for name in CLASSIFIER_NAMES if name in settings.classifiers),
    )


@dataclass(frozen=True)
class Sample:
    """A feature table with its labels numbered, and the rows that a split must keep together."""

    values: NDArray[np.float64]
    names: tuple[str, ...]
    labels: tuple[str, ...]
    classes: Indices
    units: Indices  # each row's group, or else its recording, or else itself
    for_model: FeatureTable  # the same rows, with the features that `train` chooses from
    plan: SniffPlan | None


def make_sample(
    table: FeatureTable,
    by_group: bool,
    for_model: FeatureTable | None = None,
    plan: SniffPlan | None = None,
) -> Sample:
    labels, classes = np.unique(table.labels, return_inverse=True)
    if len(labels) < 2:
        raise EnoseError("The data has only one label. Add examples of at least one more.")
    together = table.groups if by_group else table.recordings
    units = (
        np.arange(len(classes)) if together is None else np.unique(together, return_inverse=True)[1]
    )
    for_model = replace(for_model or table, groups=table.groups if by_group else None, amounts=None)
    names = tuple(labels.tolist())
    return Sample(table.values, table.names, names, classes, units, for_model, plan)


def make_splits(sample: Sample, settings: Settings, run: int) -> list[Split]:
    """One run's folds, or its one 7:3 split. No unit is ever on both sides.

    Every selector gets the same, so that their runs can be compared in pairs.
    """
    rng = np.random.default_rng([settings.seed, 0 if settings.protocol == "paper" else run])
    strata = np.zeros(sample.units.max() + 1, np.intp)
    strata[sample.units] = sample.classes
    if np.any(strata[sample.units] != sample.classes):
        strata[:] = 0  # units hold several classes, so they can't be balanced by class
    if np.bincount(strata).max() < 2:
        raise _too_few(settings)
    tests = [test for _, test in default_splits(strata, None, rng, settings.folds or 10)]
    if not settings.folds:
        # Folds are dealt in turn, so those that are joined are spread out, from a random start.
        count = max(1, round(TEST_SHARE * len(tests)))
        joined = rng.integers(len(tests)) + np.arange(count) * len(tests) // count
        tests = [np.concatenate([tests[fold % len(tests)] for fold in joined])]
    tested = [np.isin(sample.units, test) for test in tests]
    splits = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]
    if any(np.ptp(sample.classes[train]) == 0 for train, _ in splits):
        raise _too_few(settings)
    return splits


def _too_few(settings: Settings) -> EnoseError:
    if settings.split == "group":
        return EnoseError(
            "Too few groups share a label for any to be held out. Record each label in more "
            'groups, or give `split="random"` and expect flattering figures.'
        )
    return EnoseError("Too few recordings or rows to hold any out. Give 2 or more of each label.")
