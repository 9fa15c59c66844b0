"""How well the novelty score tells a new smell from known ones, by leaving classes out."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from enose.datasets.table import FeatureTable
from enose.evaluation.folds import Folds
from enose.evaluation.tradeoffs import sample_of
from enose.model.method import Fit
from enose.model.pipeline import Pipeline, classify
from enose.model.stages import fit_stages

_TURNS = 10


def leave_classes_out(
    table: FeatureTable, folds: Folds, fits: Sequence[Fit], final: Pipeline
) -> tuple[float | None, float | None]:
    """The share of a left-out class beyond the `final` limits, and the AUROC against the rest.

    In each turn one fold refits its stages without one class, and scores all its test rows.
    Both figures are None with two classes, since one would be left.
    """
    is_novel, scores = [], []
    limit_of = dict(zip(final.labels, np.atleast_1d(final.novelty.limits), strict=True))
    for turn in range(_TURNS):
        fit, (_, test) = fits[turn % len(fits)], folds.splits[turn % len(fits)]
        rows, tested = sample_of(fit), np.unique(table.labels[test])
        if len(rows.labels) > 2:
            novel = tested[turn % len(tested)]
            known = rows.take(np.flatnonzero(rows.y != rows.labels.index(novel)))
            values = table.rows(test).only(rows.features).values
            verdicts = classify(fit_stages(known, fit.hyperparameters), values)
            is_novel += (table.labels[test] == novel)[~verdicts.invalid].tolist()
            limits = np.array([limit_of[label] for label in known.labels])[verdicts.nearest]
            scores += (verdicts.distance / limits)[~verdicts.invalid].tolist()
    if len(set(is_novel)) < 2:
        return None, None
    caught = np.mean(np.array(scores)[is_novel] > 1)
    return float(caught), float(roc_auc_score(is_novel, scores))
