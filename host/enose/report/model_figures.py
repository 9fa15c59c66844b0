"""The pictures in a model's report."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from enose.datasets.recording import Dataset
from enose.evaluation.result import SearchTrace, Tradeoff
from enose.features.catalogue import mark_of
from enose.features.plan import SniffPlan
from enose.report.curves import draw_curves

MOST_SENSORS_DRAWN = 8
_CURVES = 24
_INK = "#2b6cb0"


def features_on_curves(dataset: Dataset, plan: SniffPlan, features: Sequence[str]) -> Figure:
    """Each sensor's curves, and under them the time that each of its features is taken from."""
    marks = {name: mark_of(name, plan) for name in features}
    sensors = list(dict.fromkeys(mark.channel for mark in marks.values()))[:MOST_SENSORS_DRAWN]
    owned = {
        sensor: [name for name, mark in marks.items() if mark.channel == sensor][:12]
        for sensor in sensors
    }
    n_rows = math.ceil(len(sensors) / 2)
    lanes = max(map(len, owned.values()))
    lanes_in = 0.2 * lanes + 0.05
    height_in = n_rows * (2.7 + lanes_in) + 0.5
    figure = Figure(figsize=(9.6, height_in))
    # Placed by hand: a layout engine draws everything twice.
    grid = figure.add_gridspec(
        n_rows,
        2,
        left=0.08,
        right=0.98,
        top=1 - 0.8 / height_in,
        bottom=0.5 / height_in,
        wspace=0.2,
        hspace=0.9 / (1.8 + lanes_in),
    )
    n_labels = len({recording.label for recording in dataset.recordings})
    for number, (sensor, names) in enumerate(owned.items()):
        cell = grid[number].subgridspec(2, 1, height_ratios=(1.8, lanes_in), hspace=0.04)
        curves = figure.add_subplot(cell[0])
        draw_curves(curves, dataset, sensor, most_per_label=max(1, _CURVES // n_labels))
        strip = figure.add_subplot(cell[1], xlim=curves.get_xlim(), xlabel=curves.get_xlabel())
        curves.set(xlabel="", xticks=[])
        strip.set(ylim=(lanes - 0.5, -0.5), yticks=[])
        for lane, name in enumerate(names):
            span_s = marks[name].start_s, marks[name].end_s
            strip.plot(
                span_s,
                (lane, lane),
                "|-",
                color="#b9d3ee",
                mec=_INK,
                lw=9,
                ms=9,
                solid_capstyle="butt",
            )
            late = span_s[0] > 0.8 * curves.get_xlim()[1]
            strip.annotate(
                name.rpartition(".")[2],
                (span_s[0], lane),
                xytext=(-4 if late else 4, 0),
                textcoords="offset points",
                ha="right" if late else "left",
                va="center",
                fontsize=8,
            )
        if number == 0 and n_labels <= 12:
            figure.legend(*curves.get_legend_handles_labels(), loc="upper center", ncols=7)
    return figure


def convergence(search: SearchTrace) -> Figure:
    figure = Figure(figsize=(6, 2.6))
    axes = figure.add_axes((0.14, 0.18, 0.82, 0.76), xlabel="iteration", ylabel="best fitness")
    scores = search.convergence
    axes.step(range(1, len(scores) + 1), scores, where="post", color=_INK, label="search")
    axes.axhline(search.score, color="#c77700", linestyle="--", label="final mask")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


def tradeoff_curves(curves: Mapping[str, Sequence[Tradeoff]]) -> Figure:
    figure = Figure(figsize=(9.6, 2.8))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.17, top=0.95, wspace=0.2)
    for axes, (unit, points) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        counts = [point.count for point in points]
        axes.plot(counts, [point.accuracy for point in points], "o-", color=_INK, clip_on=False)
        axes.set(xlabel=unit, ylabel="held-out accuracy", xticks=counts, ylim=(0, 1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color="#e6eaf0")
    return figure
