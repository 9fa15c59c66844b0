"""From trials to the figures of the papers' tables: one row a selector, and Wilcoxon tests."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata, wilcoxon

from enose.evaluation.comparison.scoring import accuracy, macro_f1
from enose.evaluation.comparison.trial import Trial
from enose.model.options import DEFAULT_SELECTOR

Figures = dict[str, Any]

MAX_EXACT_RUNS = 50


@dataclass(frozen=True)
class Outcome:
    """All the runs of one selector."""

    selector: str
    fitness_name: str  # "knn", "svm" or "separation"
    runs: list[Figures]
    features: list[list[str]]  # for each run; with folds, those of its first fold
    convergence: NDArray[np.float64]  # the mean best fitness at each iteration; empty for a filter

    def column(self, name: str) -> NDArray[np.float64]:
        return np.array([run[name] for run in self.runs], dtype=float)

    @property
    def best_run(self) -> int:
        """The ARGWO paper's choice: the most accurate run, and of those the smallest."""
        return int(np.lexsort((self.column("n_features"), -self.column("accuracy")))[0])

    def row(self) -> Figures:
        """The mean of each figure over the runs, the spread of some, and the best run."""
        fitness, names = self.column("fitness"), [n for n in self.runs[0] if n != "fitness"]
        return {
            "selector": self.selector,
            **{name: _mean([run[name] for run in self.runs]) for name in names},
            "accuracy_std": float(self.column("accuracy").std()),
            "fitness_classifier": self.fitness_name,
            "fitness_best": float(fitness.min()),
            "fitness_mean": float(fitness.mean()),
            "fitness_worst": float(fitness.max()),
            "fitness_std": float(fitness.std()),  # equation 25, which divides by the runs
            "best_run": {
                "run": self.best_run + 1,
                **self.runs[self.best_run],
                "features": self.features[self.best_run],
            },
        }


def _mean(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return float(np.mean(known)) if known else None


def summarise(trials: list[Trial], n_runs: int) -> Outcome:
    """The outcome of one selector's trials, given run after run."""
    n_folds = len(trials) // n_runs
    runs = [trials[start : start + n_folds] for start in range(0, len(trials), n_folds)]
    # A search that ended sooner than the others stays at its last value.
    longest = max(len(trial.convergence) for trial in trials)
    curves = [
        trial.convergence + trial.convergence[-1:] * (longest - len(trial.convergence))
        for trial in trials
        if trial.convergence
    ]
    return Outcome(
        trials[0].selector,
        trials[0].fitness_name,
        [_run_figures(folds) for folds in runs],
        [folds[0].features for folds in runs],
        np.mean(curves, axis=0) if curves else np.empty(0),
    )


def _run_figures(folds: list[Trial]) -> Figures:
    """One run's figures. Predictions are pooled over its folds, and the rest is averaged."""
    pooled = {
        name: np.sum([fold.scores[name].confusion for fold in folds], axis=0)
        for name in folds[0].scores
    }
    accuracies = {name: accuracy(confusion) for name, confusion in pooled.items()}
    average = _mean(accuracies.values())
    own = accuracies.get(folds[0].fitness_name, average)
    if of_model := [fold.model_score.confusion for fold in folds if fold.model_score]:
        own = accuracy(np.sum(of_model, axis=0))
    return {
        "accuracy": own,
        **{f"accuracy_{name}": share for name, share in accuracies.items()},
        "accuracy_average": average,
        "f1": _mean(map(macro_f1, pooled.values())),
        **{
            f"training_accuracy_{name}": _mean(f.scores[name].training_accuracy for f in folds)
            for name in pooled
        },
        "n_features": _mean(len(fold.features) for fold in folds),
        **{
            name: _mean(getattr(fold, name) for fold in folds)
            for name in ("n_sensors", "fitness", "n_evaluations", "time_s")
        },
    }


def signed_rank_p(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    """Wilcoxon's two-sided p for paired runs. One run has none."""
    # Rounded, so that differences that are equal on paper tie in rank too.
    differences = (first - second).round(12)
    if len(differences) < 2:
        return None
    differences = differences[differences != 0]
    if len(differences) > MAX_EXACT_RUNS:
        return float(wilcoxon(differences).pvalue)
    # With ties, SciPy either approximates or takes up to a second, so count the sums here.
    doubled_ranks = (2 * rankdata(np.abs(differences))).astype(int)
    chance_of_sum = np.ones(1)
    for rank in doubled_ranks:
        chance_of_sum = (np.pad(chance_of_sum, (0, rank)) + np.pad(chance_of_sum, (rank, 0))) / 2
    smaller_sum = min(doubled_ranks[differences > 0].sum(), doubled_ranks[differences < 0].sum())
    return min(1.0, float(2 * chance_of_sum[: smaller_sum + 1].sum()))


def wilcoxon_tests(outcomes: list[Outcome], fitness_kinds: dict[str, tuple]) -> list[Figures]:
    """Each two selectors, on accuracy and, where they share a fitness, on fitness."""

    def test(first: Outcome, second: Outcome) -> Figures:
        names = first.selector, second.selector
        # The whole model is set against a selector with the classifier that it selected for.
        measure = "accuracy" if DEFAULT_SELECTOR in names else "accuracy_average"
        p_accuracy, p_fitness = (
            signed_rank_p(first.column(name), second.column(name)) for name in (measure, "fitness")
        )
        shared = fitness_kinds[names[0]] == fitness_kinds[names[1]]
        pair = {"first": names[0], "second": names[1]}
        return {**pair, "p_accuracy": p_accuracy, "p_fitness": p_fitness if shared else None}

    return [test(first, second) for first, second in combinations(outcomes, 2)]
