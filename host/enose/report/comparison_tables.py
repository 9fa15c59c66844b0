"""A comparison's figures as tables of text, for the terminal and the page alike."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from enose.evaluation.comparison.experiment import Comparison
from enose.evaluation.comparison.summary import Figures

CLASSIFIER_TITLES = {"knn": "KNN", "svm": "SVM", "forest": "forest", "separation": "separation"}

Column = tuple[str, str, Callable[[Any], str]]  # a title, a field, and how to write it

_percent = "{:.2%}".format
_fitness = "{:.5f}".format


def _count(mean: float) -> str:
    return f"{mean:.1f}".removesuffix(".0")


def _p_value(p: float | None) -> str:
    return "-" if p is None else f"{p:.2g}"


class TextTable(NamedTuple):
    title: str
    cells: pd.DataFrame  # a row for each selector


def _table(title: str, rows: list[Figures], columns: list[Column]) -> TextTable:
    cells = {heading: [write(row[field]) for row in rows] for heading, field, write in columns}
    return TextTable(title, pd.DataFrame(cells, index=[row["selector"] for row in rows]))


def _accuracies(comparison: Comparison, prefix: str) -> list[Column]:
    names = comparison.settings.classifiers
    return [(CLASSIFIER_TITLES[name], f"{prefix}_{name}", _percent) for name in names]


def main_tables(comparison: Comparison) -> list[TextTable]:
    """The means, the papers' best run where that is the protocol, and the fitness."""
    rows, n_runs = comparison.rows, len(comparison.outcomes[0].runs)
    subset: list[Column] = [
        ("own classifier", "accuracy", _percent),
        *_accuracies(comparison, "accuracy"),
        ("macro F1", "f1", "{:.3f}".format),
        ("features", "n_features", _count),
        ("sensors", "n_sensors", _count),
    ]
    runs = f"{n_runs} runs" if n_runs > 1 else "1 run"
    time: Column = ("time (s)", "time_s", "{:.2f}".format)
    tables = [_table(f"Accuracy and size, mean of {runs}", rows, [*subset, time])]
    if comparison.settings.protocol == "paper" and n_runs > 1:
        best = [{"selector": row["selector"], **row["best_run"]} for row in rows]
        tables.append(_table(f"The best of {runs}, as the papers report it", best, subset))
    fitness: list[Column] = [
        ("under", "fitness_classifier", CLASSIFIER_TITLES.__getitem__),
        *((which, f"fitness_{which}", _fitness) for which in ("best", "mean", "worst")),
        ("deviation", "fitness_std", _fitness),
    ]
    tables.append(_table("Fitness (lower is better)", rows, fitness))
    if comparison.tests and n_runs > 1:
        tables.append(_wilcoxon_table(comparison))
    return tables


def training_table(comparison: Comparison) -> TextTable:
    columns = _accuracies(comparison, "training_accuracy")
    return _table("Accuracy on the training rows, mean", comparison.rows, columns)


def _wilcoxon_table(comparison: Comparison) -> TextTable:
    """Each selector against a paper's own method, or else against the first."""
    names = [outcome.selector for outcome in comparison.outcomes]
    reference = next(name for name in ("argwo2", "mkmdigwo", names[0]) if name in names)
    rows = [
        {**test, "selector": test["second" if test["first"] == reference else "first"]}
        for test in comparison.tests
        if reference in (test["first"], test["second"])
    ]
    columns: list[Column] = [
        ("accuracy", "p_accuracy", _p_value),
        ("fitness", "p_fitness", _p_value),
    ]
    return _table(f"Wilcoxon p-values against {reference}", rows, columns)


def comparison_text(comparison: Comparison) -> str:
    return "\n\n".join(
        [
            f"{comparison.data_summary}\n{comparison.describe()}",
            *(
                f"{title}\n{cells.to_string(col_space=8)}"
                for title, cells in main_tables(comparison)
            ),
            *(f"Warning: {warning}" for warning in comparison.warnings),
        ]
    )
