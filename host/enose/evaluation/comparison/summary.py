"""From trials to the figures of the papers' tables: one row a selector, and Wilcoxon tests."""

from dataclasses import dataclass
from itertools import combinations, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata, wilcoxon

from enose.evaluation.comparison.scoring import accuracy, macro_f1
from enose.evaluation.comparison.trial import Trial

Figures = dict[str, Any]

MAX_EXACT_RUNS = 50


@dataclass(frozen=True)
class Outcome:
    """All the runs of one selector."""

    selector: str
    fitness_name: str  # the classifier in its fitness, "knn" or "svm"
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
        fitness = self.column("fitness")
        return {
            "selector": self.selector,
            **{name: float(self.column(name).mean()) for name in self.runs[0] if name != "fitness"},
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


def summarise(trials: list[Trial]) -> Outcome:
    """The outcome of one selector's trials."""
    trials = sorted(trials, key=lambda trial: (trial.run, trial.fold))
    runs = [list(folds) for _, folds in groupby(trials, lambda trial: trial.run)]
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
    mean_accuracy = np.mean(list(accuracies.values()))
    figures = {
        "accuracy": accuracies.get(folds[0].fitness_name, mean_accuracy),
        **{f"accuracy_{name}": share for name, share in accuracies.items()},
        "accuracy_average": mean_accuracy,
        "f1": np.mean([macro_f1(confusion) for confusion in pooled.values()]),
        **{
            f"training_accuracy_{name}": np.mean([f.scores[name].training_accuracy for f in folds])
            for name in pooled
        },
        "n_features": np.mean([len(fold.features) for fold in folds]),
        "n_sensors": np.mean([fold.n_sensors for fold in folds]),
        "fitness": np.mean([fold.fitness for fold in folds]),
        "n_evaluations": np.mean([fold.n_evaluations for fold in folds]),
        "time_s": np.mean([fold.time_s for fold in folds]),
    }
    return {name: float(figure) for name, figure in figures.items()}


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
    """Each two selectors, on average accuracy and, where they share a fitness, on fitness."""
    return [
        {
            "first": first.selector,
            "second": second.selector,
            "p_accuracy": signed_rank_p(*(o.column("accuracy_average") for o in (first, second))),
            "p_fitness": signed_rank_p(first.column("fitness"), second.column("fitness"))
            if fitness_kinds[first.selector] == fitness_kinds[second.selector]
            else None,
        }
        for first, second in combinations(outcomes, 2)
    ]
