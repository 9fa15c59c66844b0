"""Adapting a model to today's sensors with a few labelled sniffs. The mask stays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable
from enose.datasets.wording import listed
from enose.errors import EnoseError
from enose.export.fitted import Fitted
from enose.features.extraction import columns_of
from enose.model.deployed import DeployedModel
from enose.selection.splits import even_sample
from enose.training.defaults import USUAL_UNKNOWN_SHARE
from enose.training.embedding import class_means, class_scatter, fit_scaling, with_projection
from enose.training.folds import make_folds
from enose.training.outcome import Outcome, conclude
from enose.training.preparation import Prepared, from_recordings, missing_values, without_rows
from enose.training.recipes import RECIPES, Recipe, Target, fit_classifier, room_for_vectors
from enose.training.rows import Rows
from enose.training.validation import hold_out

_DRIFT = 0.01  # little, since the new sniffs show where the sensors are now
_DRIFT_TO_COME = 0.05  # for `unknown`, which must still hold in the days after
_REACH = 3.5  # the limit for `unknown`, in radii of a class
_NEW_WEIGHT = 3  # of all new rows against all old ones, and of each new row's vote


def recalibrate_model(
    model: DeployedModel, old: Rows, old_facts: Mapping[str, Any], data: Dataset | FeatureTable
) -> Outcome:
    """`old` are the rows that `model` was fitted to."""
    prepared = _prepare(model, data)
    table, seed = prepared.table, old_facts["options"]["seed"]
    target = Target(old_facts["budget_bytes"], model.plan)
    recipe = next(recipe for recipe in RECIPES if recipe.classifier == model.kind)

    def fit(new: FeatureTable) -> Fitted:
        return adapt(_joined(old, new), len(old), recipe, target, seed)

    try:
        folds = make_folds(table, False, seed)
    except EnoseError:
        validation = None  # one sniff a class is enough to adapt, though not to validate
    else:
        models = [fit(table.rows(training)) for training, _ in folds.splits]
        validation = folds, hold_out(table, folds.splits, models)
    named_before = np.array(model.labels)[model.classify(table.values).nearest]
    facts = {key: old_facts[key] for key in ("options", "budget_bytes", "heater_mw", "simulated")}
    facts |= {
        "projection": recipe.projection,
        "recalibrated_from": model.model_id,
        "accuracy_before": float(np.mean(named_before == table.labels)),
    }
    share = old_facts["options"]["unknown_share"]
    share = USUAL_UNKNOWN_SHARE if share is None else share
    return conclude(prepared, _joined(old, table), fit(table), validation, share, facts)


def adapt(rows: Rows, n_old: int, recipe: Recipe, target: Target, seed: int) -> Fitted:
    """Move each class's first `n_old` rows to where its later ones are, and refit on both.

    The old rows know a class's shape, such as how it changes with concentration; the new ones
    know its place. A class with no new row moves as the others do on average.
    """
    old, new = np.arange(n_old), np.arange(n_old, len(rows))
    classes = rows.classes
    scaling = fit_scaling(rows.take(old))
    scaled = scaling.apply(rows.values)
    seen, among_seen, counts = np.unique(classes[new], return_inverse=True, return_counts=True)
    moves = class_means(scaled[new], among_seen) - class_means(scaled[old], classes[old])[seen]
    shifts = np.tile(moves.mean(axis=0), (len(rows.labels), 1))
    shifts[seen] += (counts / (counts + 0.5))[:, None] * (moves - shifts[seen])
    scaled[old] += shifts[classes[old]]

    weighted = np.r_[old, np.repeat(new, max(1, round(_NEW_WEIGHT * n_old / len(new))))]
    embedding = with_projection(scaling, scaled[weighted], classes[weighted], "lda", _DRIFT)
    # For `unknown`, a class has unit spread with the drift to come, which few new rows understate.
    projection = np.asarray(embedding.projection)
    within = class_scatter(scaled, classes, _DRIFT_TO_COME)[1]
    projection = projection / np.sqrt(np.diag(projection.T @ within @ projection).mean())
    embedding = replace(embedding, projection=projection)
    voters = np.repeat(new, _NEW_WEIGHT if len(new) < n_old else 1)
    if recipe.classifier == "knn":
        room = max(room_for_vectors(rows, recipe, target) - len(voters), len(rows.labels))
        old = even_sample(classes[old], room, np.random.default_rng(seed))
    voters = np.r_[voters, old]
    points = scaled[voters] @ projection
    fitted = fit_classifier(rows.take(voters), points, embedding, recipe, target, seed, True)
    return replace(fitted, unknown_distance=_REACH * points.shape[1] ** 0.5)


def _prepare(model: DeployedModel, data: Dataset | FeatureTable) -> Prepared:
    if isinstance(data, FeatureTable):
        values = data.values[:, columns_of(data.names, model.features, "feature")]
        prepared = Prepared(replace(data, values=values, names=model.features), plan=model.plan)
    elif model.plan is None:
        raise EnoseError("This model was trained on a feature table. Give a table like that one.")
    else:
        prepared = from_recordings(data, model.plan, model.features)
    prepared = without_rows(prepared, missing_values(prepared.table).sum(axis=1) > 0)
    if strangers := sorted(set(prepared.table.labels.tolist()) - set(model.labels)):
        raise EnoseError(
            f"The model does not know {listed(strangers)}. It knows {listed(model.labels)}. "
            "Mend the label with `enose recordings`, or add a new smell with `enose train`."
        )
    return prepared


def _joined(old: Rows, new: FeatureTable) -> Rows:
    """The new rows come last, as one more group."""
    count = len(new.labels)
    return replace(
        old,
        values=np.r_[old.values, new.values],
        classes=np.r_[old.classes, [old.labels.index(label) for label in new.labels.tolist()]],
        groups=np.r_[old.groups, np.full(count, old.n_groups)],
        recordings=np.arange(len(old) + count),
    )
