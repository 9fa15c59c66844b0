"""From a user's data to a table that can be trained on, with what was left out and why."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from enose.datasets.faults import without_faults
from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable
from enose.datasets.wording import counted, listed
from enose.errors import EnoseError
from enose.features.catalogue import ready_at_s
from enose.features.extraction import extract_features
from enose.features.limits import with_limits, without_limits
from enose.features.plan import SniffPlan, plan_for

MAX_CLASSES = 200
_MOST_MISSING_IN_A_COLUMN = 0.05
_LARGEST_VALUE = 1e30  # the board's single floats end at 3e38


@dataclass(frozen=True)
class Prepared:
    table: FeatureTable
    left_out: tuple[str, ...] = ()
    dataset: Dataset | None = None
    plan: SniffPlan | None = None

    @property
    def baselines(self) -> FeatureTable | None:
        """The columns that hold each gas channel's level before a sniff."""
        sensors = [each.channel for each in self.plan.limits] if self.plan else []
        names = [name for sensor in sensors if (name := f"{sensor}.baseline") in self.table.names]
        return self.table.only(tuple(names)) if names else None


def prepare(
    data: Dataset | FeatureTable, window_s: float | None, max_seconds: float | None
) -> Prepared:
    """Compute the features, and keep the rows and columns that training can use."""
    if isinstance(data, FeatureTable):
        if max_seconds or window_s:
            raise EnoseError(
                "`max_seconds` and `window_s` need recordings, and this is a feature table. "
                "Leave them out, or train on the dataset that the table came from."
            )
        prepared = Prepared(data)
    else:
        sound = without_faults(data)
        prepared = from_recordings(sound, plan_for(sound, window_s))
        if max_seconds:
            prepared = _in_time(prepared, max_seconds)
    missing = missing_values(prepared.table)
    if missing.all():
        raise EnoseError("The data holds no numbers to train on. Check it with `enose info`.")
    # A row that lacks most features is at fault itself, and must not cost the others a column.
    lacking = missing[:, ~missing.all(axis=0)].mean(axis=1) > 0.5
    prepared = _without_patchy_columns(without_rows(prepared, lacking))
    _check_labels(prepared.table)
    return prepared


def from_recordings(
    dataset: Dataset, plan: SniffPlan, features: tuple[str, ...] | None = None
) -> Prepared:
    """The features as the sensors gave them, and the plan with these recordings' limits."""
    table = extract_features(dataset, without_limits(plan), features)
    return Prepared(table, (), dataset, with_limits(plan, dataset))


def missing_values(table: FeatureTable) -> np.ndarray:
    return ~(np.abs(table.values) < _LARGEST_VALUE)


def without_rows(prepared: Prepared, lacking: np.ndarray) -> Prepared:
    """Leave out the rows that lack features, and those that lack a label."""
    table, left_out = prepared.table, list(prepared.left_out)
    unlabelled = table.labels == ""
    if unlabelled.all() and table.amounts is not None:  # amounts alone
        unlabelled = np.zeros_like(unlabelled)
    for rows, reason in ((unlabelled, "no label"), (lacking, "too few readings")):
        if rows.any():
            left_out.append(f"{counted(int(rows.sum()), 'row')} with {reason}")
    kept = ~(unlabelled | lacking)
    if not kept.any():
        raise EnoseError(
            f"Nothing is left to learn from, without {' and '.join(left_out)}. "
            "Give labelled sniffs of the full length."
        )
    if kept.all():
        return prepared
    return replace(prepared, table=table.rows(kept), left_out=tuple(left_out))


def _in_time(prepared: Prepared, max_seconds: float) -> Prepared:
    assert prepared.plan is not None
    ready_s = np.array([ready_at_s(name, prepared.plan) for name in prepared.table.names])
    # A baseline is ready at once, but tells nothing of the gas.
    first_s = ready_s[ready_s > 0].min()
    if first_s > max_seconds:
        raise EnoseError(
            f"No feature is ready within {max_seconds:g} s. "
            f"Give a `max_seconds` of {np.ceil(first_s * 10) / 10:g} or more."
        )
    return replace(prepared, table=_columns(prepared.table, ready_s <= max_seconds))


def _without_patchy_columns(prepared: Prepared) -> Prepared:
    """The board gives no label when a feature is missing, so such a feature is of no use."""
    table = prepared.table
    missing = missing_values(table)
    if not missing.any():
        return prepared
    table = replace(table, values=np.where(missing, np.nan, table.values))
    patchy = missing.mean(axis=0) > _MOST_MISSING_IN_A_COLUMN
    if patchy.all():
        raise EnoseError(
            f"Every feature is missing in more than {_MOST_MISSING_IN_A_COLUMN:.0%} of the rows. "
            "Fill in the gaps, or remove those rows."
        )
    left_out = prepared.left_out
    if patchy.any():
        names = listed(list(compress(table.names, patchy)), 5)
        left_out += (f"{counted(int(patchy.sum()), 'feature')} often missing ({names})",)
    return replace(prepared, table=_columns(table, ~patchy), left_out=left_out)


def _columns(table: FeatureTable, kept: np.ndarray) -> FeatureTable:
    return table.only(tuple(compress(table.names, kept)))


def _check_labels(table: FeatureTable) -> None:
    labels = np.unique(table.labels).tolist()
    amounts = () if table.amounts is None else np.unique(table.amounts[np.isfinite(table.amounts)])
    if len(labels) < 2 and len(amounts) < 2:
        raise EnoseError(
            f"The data has only one class, {labels[0]!r}. "
            "Add recordings of at least one more; clean air will do."
        )
    if len(labels) > MAX_CLASSES:
        raise EnoseError(
            f"The data has {len(labels):,} different labels, and the limit is {MAX_CLASSES}. "
            "Check that `label_column` names the class, and not an id. A concentration is "
            "an `amount_column`."
        )
