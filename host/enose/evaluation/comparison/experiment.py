"""A whole comparison: every selector, run and fold, resumed where it stopped."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from joblib import delayed

from enose.checks import check_count
from enose.datasets.faults import without_faults
from enose.datasets.loading import load_data
from enose.datasets.recording import Dataset
from enose.datasets.table import FeatureTable
from enose.errors import EnoseError
from enose.evaluation.comparison.journal import Journal, default_folder, make_header, open_journal
from enose.evaluation.comparison.protocol import (
    Sample,
    Settings,
    make_sample,
    make_settings,
    make_splits,
)
from enose.evaluation.comparison.spreading import workers
from enose.evaluation.comparison.summary import Figures, Outcome, summarise, wilcoxon_tests
from enose.evaluation.comparison.trial import Trial, fitness_kind, run_trial
from enose.selection.base import SearchSelector
from enose.selection.catalogue import make_selector
from enose.selection.names import ARGWO_PAPER, SELECTOR_NAMES
from enose.terminal import note, progress

MAX_RUNS = 1000


@dataclass(frozen=True)
class Comparison:
    settings: Settings
    data_summary: str
    outcomes: list[Outcome]
    tests: list[Figures]  # Wilcoxon's, for each two selectors
    warnings: list[str]
    folder: Path | None

    @property
    def rows(self) -> list[Figures]:
        """One for each selector. `pandas.DataFrame(comparison.rows)` makes them a table."""
        return [outcome.row() for outcome in self.outcomes]

    def fields(self) -> Figures:
        """Everything, as plain values for JSON."""
        return {
            **msgspec.to_builtins(self.settings),
            "optimistic": self.settings.protocol == "paper",
            "description": self.settings.describe(),
            "runs": len(self.outcomes[0].runs),
            "rows": self.rows,
            "wilcoxon": self.tests,
            "warnings": self.warnings,
        }


def compare(
    data: Any,
    selectors: Sequence[str] = ARGWO_PAPER,
    runs: int = 20,
    *,
    label_column: str | None = None,
    group_column: str | None = None,
    out: str | Path | bool = False,
    force: bool = False,
    n_jobs: int = -1,
    scheduler: str | None = None,
    **options: Any,
) -> Comparison:
    """Compare selectors on a dataset, a feature table or a DataFrame.

    `options` are the fields of `Settings`, such as `protocol="paper"` or `max_features=10`.
    With a folder as `out`, each trial is stored as it ends, and a later call resumes from there.
    `out=True` names the folder after the data and the options.
    """
    names = tuple(dict.fromkeys([selectors] if isinstance(selectors, str) else selectors))
    if not names:
        raise EnoseError(f"Name at least one selector, from {', '.join(SELECTOR_NAMES)}.")
    is_random = {name: isinstance(make_selector(name), SearchSelector) for name in names}
    check_count("runs", runs)
    if runs > MAX_RUNS:
        raise EnoseError(f"runs is {runs}. Give at most {MAX_RUNS}.")
    whole_table = _feature_table(load_data(data, label_column, group_column))
    table = whole_table.rows(np.flatnonzero(np.isfinite(whole_table.values).any(axis=1)))
    settings = make_settings(options, table, names)
    sample = make_sample(table, by_group=settings.split == "group")
    n_folds = len(make_splits(sample, settings, run=0))
    trials_a_run = 1 if settings.protocol == "paper" else n_folds
    slots = list(product(range(runs), range(trials_a_run)))
    # On the paper protocol's one split, runs that leave nothing to chance are all alike.
    alike = settings.protocol == "paper" and not settings.polish and not settings.max_queries
    once = {name for name in names if alike and not is_random[name]}

    with ExitStack() as stack:
        spread = stack.enter_context(workers(n_jobs, scheduler, sample))
        folder, journal = None, Journal()
        if out:
            header = make_header(table, settings)
            folder = default_folder(header, names, int(runs)) if out is True else Path(out)
            journal = stack.enter_context(open_journal(folder, header, force))
        wanted = [(n, run, fold) for run, fold in slots for n in names if not (run and n in once)]
        missing = [key for key in wanted if key not in journal.trials]
        if len(missing) < len(wanted):
            note(
                f"Resuming {folder}: {len(wanted) - len(missing)} of {len(wanted)} trials are done."
            )
        jobs = (delayed(run_trial)(sample, settings, *key) for key in missing)
        try:
            with progress("Comparing", len(missing)) as advance:
                for trial in spread(jobs):
                    journal.add(trial)
                    advance()
        except KeyboardInterrupt:
            if folder:
                note(f"The finished trials are in {folder}. The same command resumes from there.")
            raise

    def trials_of(name: str) -> list[Trial]:
        return [
            msgspec.structs.replace(journal.trials[name, 0 if name in once else run, fold], run=run)
            for run, fold in slots
        ]

    outcomes = [summarise(trials_of(name)) for name in names]
    summary = f"{len(sample.classes):,} rows, {len(sample.names):,} features"
    summary += f", {len(sample.labels)} labels"
    warnings = _warnings(table, sample, settings, trials_of(names[0]))
    if n_folds < (settings.folds or 0):
        warnings.append(f"There are too few groups or rows for more than {n_folds} folds.")
    if n_empty := len(whole_table.labels) - len(table.labels):
        warnings.append(f"Rows with no value for any feature were left out: {n_empty}.")
    tests = wilcoxon_tests(outcomes, {name: fitness_kind(name, settings) for name in names})
    return Comparison(settings, summary, outcomes, tests, warnings, folder)


def _feature_table(data: Dataset | FeatureTable) -> FeatureTable:
    """A sniff gives the features of the ARGWO paper's Table 2, and a window its usual ones."""
    if isinstance(data, FeatureTable):
        return data
    from enose.features.catalogue import PAPER_FEATURES  # a table has no need of the kernels
    from enose.features.extraction import extract_features
    from enose.features.plan import plan_for

    data = without_faults(data)
    plan = plan_for(data)
    names = [f"{channel}.{feature}" for channel in data.channels for feature in PAPER_FEATURES]
    return extract_features(data, plan, names if plan.mode == "cycle" else None)


def _warnings(
    table: FeatureTable, sample: Sample, settings: Settings, trials: list[Trial]
) -> list[str]:
    warnings = []
    if settings.split == "random" and table.groups is not None:
        warnings.append(
            "Rows of one group are on both sides of the split, which flatters accuracy."
        )
    tested = sum(
        np.sum(trial.scores[settings.classifiers[0]].confusion, axis=1) for trial in trials
    )
    if untested := np.array(sample.labels)[tested == 0].tolist():
        warnings.append(
            f"No run held out {', '.join(untested)}, so the figures say nothing of that. "
            "Record it more often and in more groups, or give more --runs."
        )
    return warnings
