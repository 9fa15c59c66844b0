"""The pictures in a model's report."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import blended_transform_factory

from enose.datasets.recording import Dataset
from enose.evaluation.result import SearchTrace, Tradeoff
from enose.features.catalogue import Mark
from enose.model.embedding import fit_scaling
from enose.model.training_set import TrainingSet
from enose.report.curves import draw_curves
from enose.report.scores import pca_scores, score_figure
from enose.report.style import COLOURS, styled

_WIDTH_IN = 9.6
_TITLE_IN = 0.5  # above a panel of curves
_CURVES_IN = 1.8
_TIME_AXIS_IN = 0.5
_LANE_IN = 0.17


def selected_scores(data: TrainingSet, amount_unit: str) -> Figure:
    scores = pca_scores(fit_scaling(data).apply(data.X))
    if len(data.labels) == 1:
        return score_figure(scores, data.amounts, scale=amount_unit or "amount")
    return score_figure(scores, np.array(data.labels)[data.y])


@styled()
def features_on_curves(dataset: Dataset, marks: Mapping[str, Mapping[str, Mark]]) -> Figure:
    """Each sensor's curves, and under them the time that each of its features is taken from."""
    lanes = [len(own) for own in marks.values()]
    rows_in = [
        _TITLE_IN + _CURVES_IN + _TIME_AXIS_IN + _LANE_IN * max(lanes[first : first + 2])
        for first in range(0, len(lanes), 2)
    ]
    *tops_in, height_in = accumulate(rows_in, initial=0.3)
    figure = Figure(figsize=(_WIDTH_IN, height_in))
    for number, (sensor, own) in enumerate(marks.items()):
        # Placed by hand: a layout engine draws everything twice.
        bottom_in = height_in - tops_in[number // 2] - _TITLE_IN - _CURVES_IN
        place = 0.08 + 0.49 * (number % 2), bottom_in / height_in, 0.41, _CURVES_IN / height_in
        axes = figure.add_axes(place)
        draw_curves(axes, dataset, sensor)
        _draw_marks(axes, own, bottom_in - _TIME_AXIS_IN)
    handles, names = figure.axes[0].get_legend_handles_labels()
    if len(names) <= 14:
        figure.legend(handles, names, loc="upper center", ncols=7)
    return figure


def _draw_marks(axes: Axes, marks: Mapping[str, Mark], top_in: float) -> None:
    """A lane for each feature, from `top_in` above the figure's edge downward."""
    first_s, last_s = axes.get_xlim()
    lanes = blended_transform_factory(axes.transData, axes.figure.dpi_scale_trans)
    nudge_s = (last_s - first_s) / 100  # also the width of an instant
    heights_in = top_in - _LANE_IN * (np.arange(len(marks)) + 0.5)
    starts_s, ends_s = np.transpose([(mark.start_s, mark.end_s) for mark in marks.values()])
    ends_s = np.maximum(ends_s, starts_s + nudge_s)
    axes.set_autoscale_on(False)
    axes.hlines(heights_in, starts_s, ends_s, "#a9cbee", lw=10, transform=lanes, clip_on=False)
    for name, start_s, height_in in zip(marks, starts_s, heights_in, strict=True):
        side, at_s = ("right", -nudge_s) if start_s > 0.8 * last_s else ("left", 2 * nudge_s)
        feature = name.rpartition(".")[2]
        axes.text(start_s + at_s, height_in, feature, ha=side, va="center", size=8, transform=lanes)


@styled()
def convergence(search: SearchTrace) -> Figure:
    figure = Figure(figsize=(6, 2.6))
    axes = figure.add_axes((0.14, 0.18, 0.82, 0.76), xlabel="iteration", ylabel="best fitness")
    scores = search.convergence
    axes.step(range(1, len(scores) + 1), scores, where="post", color=COLOURS[0], label="search")
    axes.axhline(search.score, color=COLOURS[1], linestyle="--", label="final mask")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    return figure


@styled()
def tradeoff_curves(curves: Mapping[str, Sequence[Tradeoff]]) -> Figure:
    figure = Figure(figsize=(_WIDTH_IN, 2.8))
    figure.subplots_adjust(left=0.08, right=0.98, bottom=0.17, top=0.95, wspace=0.2)
    for axes, (unit, points) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        counts = [point.count for point in points]
        places = np.log(counts)  # they double
        accuracies = [point.accuracy for point in points]
        axes.plot(places, accuracies, "o-", color=COLOURS[0], clip_on=False)
        axes.set(xlabel=unit, ylabel="held-out accuracy", ylim=(0, 1))
        axes.set_xticks(places, map(str, counts))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", color="#e6eaf0")
    return figure
