"""A finished model with what is known of it, as training and recalibration both end."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from enose.export.fitted import Fitted
from enose.model.deployed import DeployedModel, deploy
from enose.training.calibration import calibrated, share_called_unknown
from enose.training.defaults import USUAL_UNKNOWN_SHARE
from enose.training.findings import controls, verdict
from enose.training.folds import Folds
from enose.training.preparation import Prepared
from enose.training.rows import Rows
from enose.training.strangers import Trials
from enose.training.validation import HeldOut, scores


@dataclass(frozen=True)
class Outcome:
    deployed: DeployedModel
    facts: dict[str, Any]
    rows: Rows  # what it was fitted to, in its own features
    prepared: Prepared


def conclude(
    prepared: Prepared,
    rows: Rows,
    fitted: Fitted,
    validation: tuple[Folds, HeldOut] | None,
    unknown_share: float,
    facts: dict[str, Any],
    trials: Trials | None = None,
) -> Outcome:
    """Calibrate and deploy the model, and add the scores and the controls to its facts."""
    table = prepared.table
    scored: dict[str, Any] = {"accuracy": None, "balanced_accuracy": None}
    if validation:
        folds, held = validation
        fitted = calibrated(fitted, held, unknown_share)
        scored = scores(table, folds, held)
        scored["unknown_share"] = share_called_unknown(held, unknown_share)
    groups = np.zeros(len(table.labels)) if table.groups is None else table.groups
    facts = scored | facts
    facts |= {
        "rows": len(table.labels),
        "groups": len(np.unique(groups)),
        "single_group_labels": [
            label
            for label in np.unique(table.labels).tolist()
            if len(np.unique(groups[table.labels == label])) == 1
        ],
        "simulated": facts.get("simulated")
        or bool(prepared.dataset and prepared.dataset.simulated),
        "strangers_caught": trials and trials.strangers_caught(fitted.unknown_distance),
        "strict_unknown": facts["options"]["unknown_share"] is None
        and unknown_share > USUAL_UNKNOWN_SHARE,
        "left_out": list(prepared.left_out),
        "logged_features": np.array(fitted.features)[fitted.embedding.log_knee > 0].tolist(),
    }
    facts |= {"verdict": verdict(facts), "controls": controls(facts)}
    return Outcome(deploy(fitted, prepared.plan, prepared.baseline_range), facts, rows, prepared)
