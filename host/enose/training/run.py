"""One training run: the model, then the same procedure in every fold to score it."""

import os
from dataclasses import asdict

from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable
from enose.hardware.chips import model_budget_bytes
from enose.terminal import progress
from enose.training.calibration import share_worth_losing
from enose.training.choice import mixes_sessions
from enose.training.costs import heater_costs
from enose.training.fitting import fit_model
from enose.training.folds import make_folds
from enose.training.options import TrainOptions
from enose.training.outcome import Outcome, conclude
from enose.training.preparation import prepare
from enose.training.recipes import Target
from enose.training.rows import Rows
from enose.training.searches import Searches
from enose.training.tradeoffs import baseline_accuracy, tradeoffs
from enose.training.validation import hold_out


def train_model(
    data: Dataset | FeatureTable, options: TrainOptions, finish_on_interrupt: bool = False
) -> Outcome:
    """With `finish_on_interrupt`, the first Ctrl-C ends the searches with their best so far."""
    budget_bytes = model_budget_bytes(options.board)
    prepared = prepare(data, options)
    table, seed = prepared.table, options.seed
    target = Target(budget_bytes, prepared.plan)
    folds = make_folds(table, options.validation == "forward", seed)
    searches = Searches(options, len(folds.splits) + 1)
    with (
        searches.hurried_by_interrupt(finish_on_interrupt),
        progress("Selecting, fitting and validating", len(folds.splits) + 2) as advance,
    ):
        final = fit_model(Rows.of(table), searches, target)
        advance()
        fits = []
        for training, _ in folds.splits:
            fold_rows = Rows.of(table.rows(training))
            fits.append(fit_model(fold_rows, searches, target, final.unknown_share))
            advance()
        held = hold_out(table, folds.splits, [fit.fitted for fit in fits])
        curves = tradeoffs(table, folds, fits, final, target, seed)
    share = final.unknown_share
    if options.unknown_share is None and mixes_sessions(final.rows, target):
        share = share_worth_losing(final, held)
    facts = {
        "options": asdict(options) | {"board": os.path.basename(options.board)},
        "budget_bytes": budget_bytes,
        "candidate_features": len(table.names),
        "projection": final.recipe.projection,
        "search": {
            "fitness": final.mask.fitness,
            "convergence": list(final.mask.convergence),
            "score": final.mask.score,
        },
        "cut_short": searches.cut_short,
        "baseline_accuracy": prepared.baselines
        and baseline_accuracy(prepared.baselines, folds, target, seed),
        "tradeoffs": curves,
        "heater_mw": heater_costs(table.names, options.board),
    }
    return conclude(prepared, final.rows, final.fitted, (folds, held), share, facts, final.trials)
