"""Print the papers' tables beside ours, from the folders that paper_experiments.py leaves."""

from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from paper_experiments import RESULTS, TABULAR_NAMES

CLASSIFIERS = ("knn", "svm", "forest")

# Zhang, Wang and Pan 2020. Test accuracy under KNN, SVM and random forest in percent (Table 6),
# F1 (Table 8), features (Table 9), and training accuracy under the same three (Table 7).
PUBLISHED = {
    "wine": {
        "mrmr": (84.93, 89.04, 86.30, 0.7866, 36, 93.33, 95.23, 96.67),
        "svm-rfe": (86.30, 90.41, 86.30, 0.7697, 19, 95.54, 98.13, 93.81),
        "ga": (91.78, 90.41, 89.04, 0.8571, 55, 95.54, 94.20, 96.67),
        "bpso": (90.41, 90.41, 87.67, 0.8438, 48, 94.20, 93.81, 95.23),
        "bgwo": (91.78, 90.41, 89.04, 0.8583, 55, 95.54, 94.20, 96.67),
        "argwo1": (93.15, 90.41, 90.41, 0.8572, 7, 94.20, 94.20, 94.20),
        "argwo2": (94.52, 91.78, 90.41, 0.8770, 10, 98.24, 99.12, 94.20),
        "all": (76.71, 87.67, 87.67, 0.7746, 96, 85.12, 88.45, 94.20),
    },
    "drift": {
        "mrmr": (63.93, 71.28, 65.31, 0.6750, 25, 76.63, 86.46, 76.76),
        "svm-rfe": (75.59, 83.17, 64.85, 0.7376, 27, 81.21, 86.29, 71.72),
        "ga": (73.32, 74.38, 67.46, 0.7193, 51, 80.84, 87.70, 74.98),
        "bpso": (75.50, 72.75, 60.43, 0.6911, 75, 81.38, 86.60, 70.44),
        "bgwo": (74.30, 75.04, 60.45, 0.6951, 59, 79.65, 89.08, 72.11),
        "argwo1": (74.87, 81.04, 65.39, 0.7324, 69, 81.62, 89.53, 70.49),
        "argwo2": (77.69, 81.45, 68.01, 0.7597, 8, 82.15, 87.68, 73.98),
        "all": (65.45, 64.88, 62.52, 0.6466, 128, 78.47, 70.49, 71.53),
    },
}
# Table 10: p against ARGWO2, on accuracy and on fitness.
PUBLISHED_P = {
    "mrmr": (0.0199, 0.0072),
    "svm-rfe": (0.0358, 0.0127),
    "ga": (0.0268, 0.0193),
    "bpso": (0.0082, 0.0024),
    "bgwo": (0.0085, 0.0039),
    "argwo1": (0.1326, 0.1103),
}
# Sections 4.3 and 4.4: what each variant is said to improve on, and the p on fitness.
PUBLISHED_ABLATIONS = {
    "gwo1": ("bgwo", 0.0081),
    "gwo2": ("bgwo", 0.0076),
    "argwo1": ("gwo1", 0.0288),
    "argwo2": ("gwo2", 0.0036),
}


def results(experiment: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / experiment / "results.csv", index_col="selector")


def runs(experiment: str) -> int:
    return pd.read_csv(RESULTS / experiment / "runs.csv")["run"].max()


def verdict(experiment: str, selector: str, rival: str, measure: str) -> str:
    """How `selector` did on "accuracy" or "fitness", if Wilcoxon's p is under 0.05, and p."""
    tests = pd.read_csv(RESULTS / experiment / "wilcoxon.csv")
    pair = tests[tests[["first", "second"]].isin([selector, rival]).all(axis=1)]
    rows = results(experiment)
    merit = rows["accuracy_average"] if measure == "accuracy" else -rows["fitness_mean"]
    p = pair[f"p_{measure}"].item()
    word = "unclear" if p >= 0.05 else "better" if merit[selector] > merit[rival] else "worse"
    return "" if pd.isna(p) else f"{word}, {p:.2g}"


def markdown(caption: str, headings: str, rows: Iterable[Iterable[object]]) -> str:
    titles = headings.split("|")
    lines = [titles, ["---"] * len(titles), *rows]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return f"{caption}\n\n{table}"


def best_runs(data: str) -> str:
    experiment = f"{data}-paper"
    columns = [
        *((f"accuracy_{name}", 100, ".1f") for name in CLASSIFIERS),
        ("f1", 1, ".3f"),
        ("n_features", 1, ".0f"),
        *((f"training_accuracy_{name}", 100, ".1f") for name in CLASSIFIERS),
    ]
    rows = [
        [f"`{name}`"]
        + [
            f"{scale * row[f'best_run.{field}']:{style}} ({published:{style}})"
            for (field, scale, style), published in zip(columns, PUBLISHED[data][name], strict=True)
        ]
        for name, row in results(experiment).iterrows()
    ]
    return markdown(
        f"`{experiment}`: the best of {runs(experiment)} runs, and the paper's in brackets.",
        "Selector|KNN %|SVM %|Forest %|F1|Features|Training: KNN %|SVM %|Forest %",
        rows,
    )


def significance() -> str:
    rows = [
        [f"`{rival}`"]
        + [
            cell
            for measure, p in zip(("accuracy", "fitness"), published, strict=True)
            for cell in (p, *(verdict(f"{d}-paper", "argwo2", rival, measure) for d in PUBLISHED))
        ]
        for rival, published in PUBLISHED_P.items()
    ]
    return markdown(
        f"How ARGWO2 did, and p, from `wine-paper` ({runs('wine-paper')} "
        f"runs) and `drift-paper` ({runs('drift-paper')} runs).",
        "Against|Accuracy: paper|wine|drift|Fitness: paper|wine|drift",
        rows,
    )


def ablations(data: str) -> str:
    experiment = f"{data}-ablations"
    rows = []
    for name, row in results(experiment).iterrows():
        rival, published_p = PUBLISHED_ABLATIONS.get(name, (None, ""))
        fitness = [f"{row[f'fitness_{of}']:.4f}" for of in ("best", "mean", "worst", "std")]
        test = f"`{rival}`: {verdict(experiment, name, rival, 'fitness')}" if rival else ""
        rows.append([f"`{name}`", *fitness, f"{row['n_features']:.0f}", test, published_p])
    return markdown(
        f"`{experiment}`: fitness over {runs(experiment)} runs; lower is better.",
        "Selector|Best|Mean|Worst|Deviation|Features|Against, and p|Paper's p",
        rows,
    )


def held_out(experiment: str) -> str:
    several = runs(experiment) > 1
    rows = [
        [
            f"`{name}`",
            f"{100 * row['accuracy_knn']:.1f}"
            + (f" ± {100 * row['accuracy_std']:.1f}" if several else ""),
            *(f"{100 * row[f'accuracy_{classifier}']:.1f}" for classifier in CLASSIFIERS[1:]),
            f"{row['f1']:.3f}",
            f"{row['n_features']:.0f}",
            f"{row['n_sensors']:.1f}",
            "" if name == "argwo2" else verdict(experiment, "argwo2", name, "accuracy"),
        ]
        for name, row in results(experiment).iterrows()
    ]
    return markdown(
        f"`{experiment}`: " + (f"the mean of {runs(experiment)} runs." if several else "one run."),
        "Selector|KNN %|SVM %|Forest %|F1|Features|Sensors|ARGWO2 is, and p",
        rows,
    )


def tabular(protocol: str, prefix: str, caption: str) -> str:
    rows = []
    for data in TABULAR_NAMES:
        found = results(f"{data}-{protocol}")
        figures = zip(found[f"{prefix}accuracy"], found[f"{prefix}n_features"], strict=True)
        cells = [f"{100 * accuracy:.1f} ({size:.0f})" for accuracy, size in figures]
        rows.append([data, runs(f"{data}-{protocol}"), *cells])
    return markdown(
        f"`NAME-{protocol}`: {caption} SVM accuracy in percent, with features kept in brackets.",
        "|".join(["Data", "Runs", *(f"`{name}`" for name in found.index)]),
        rows,
    )


TABLES: dict[str, Callable[[], str]] = {
    **{f"{data}-paper": partial(best_runs, data) for data in PUBLISHED},
    **{f"{data}-ablations": partial(ablations, data) for data in PUBLISHED},
    **{n: partial(held_out, n) for n in ("wine-held-out", "drift-held-out", "drift-random")},
    "significance": significance,
    "tabular-best": partial(tabular, "paper", "best_run.", "the best run's"),
    "tabular-mean": partial(tabular, "paper", "", "the mean"),
    "tabular-held-out": partial(tabular, "held-out", "", "the mean"),
}


if __name__ == "__main__":
    for name, table in TABLES.items():
        try:
            print(table(), end="\n\n")
        except FileNotFoundError as missing:
            print(f"No table {name}: there is no {missing.filename}\n")
