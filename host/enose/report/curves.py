"""A dataset's curves, coloured by label, with the phases shaded."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from enose.datasets.importing.onset import timing_of
from enose.datasets.recording import Dataset, Recording
from enose.formats.names import choose_columns
from enose.report.sampling import some_of_each_label
from enose.report.style import (
    MAX_PANELS,
    add_legend,
    panel_grid,
    save_figure,
    shortened,
    styled,
    styles_of,
)
from enose_shared import climate
from enose_shared.phases import BASELINE, NAMES, STREAM

PHASE_SHADES = ("#fafafa", "#e1e5ea", "#f3f1ec")  # near grey, so that no label's colour is lost
MAX_POINTS = 600
MAX_CURVES = 400  # in one panel


def draw_curves(axes: Axes, dataset: Dataset, channel: str | int, *, relative: bool = True) -> None:
    """Draw one channel, or the temperature or humidity. `axes.legend()` then names the labels.

    Parameters
    ----------
    axes : where to draw.
    dataset : sniffs are lined up so that the gas starts at 0 s. Streams are drawn as they are.
    channel : its name, or its position from 0.
    relative : divide each sniff by its baseline.
    """
    if channel in climate.CHANNELS and channel not in dataset.channels:
        dataset, relative = _climate_of(dataset), False
    column = dataset.channels.index(channel) if isinstance(channel, str) else channel
    recordings = some_of_each_label(dataset, MAX_CURVES).recordings
    sniffs = recordings[0].phase[0] != STREAM
    relative = relative and sniffs and all(abs(baseline_of(r, column)) > 0 for r in recordings)
    for label, style in styles_of(each.label for each in recordings).items():
        own = [each for each in recordings if each.label == label]
        layer = 2 + 1 / len(own)  # a label with few curves lies on top
        faint = max(0.4, 1 / math.sqrt(len(own)))
        for recording in own:
            time_s, values = _thinned(recording.time_s, recording.values[:, column])
            time_s = time_s - (_gas_on_s(recording) if sniffs else 0)
            values = values / baseline_of(recording, column) if relative else values
            axes.plot(time_s, values, linewidth=0.9, alpha=faint, zorder=layer, **style.line)
        axes.plot([], [], linewidth=1.6, label=style.legend, **style.line)
    axes.margins(x=0)
    if sniffs:
        _shade_phases(axes, recordings)
    # With no `y`, matplotlib would measure every tick to see whether the title must move.
    axes.set_title(shortened(dataset.channels[column], 40), loc="left", y=1)
    axes.set_xlabel("seconds after gas on" if sniffs else "seconds")
    unit = dataset.units[column] if dataset.units else ""
    axes.set_ylabel("reading / baseline" if relative else f"reading ({unit})".removesuffix(" ()"))


@styled()
def curves_figure(dataset: Dataset, relative: bool = True, title: str = "") -> Figure:
    """A panel for each channel."""
    figure = panel_grid(len(dataset.channels), 3.6, 2.7)
    for column, axes in enumerate(figure.axes):
        draw_curves(axes, dataset, column, relative=relative)
    figure.suptitle(title)
    add_legend(figure)
    return figure


def plot_dataset(
    dataset: Dataset,
    out: str | Path,
    channels: str | Sequence[str | int] | None = None,
    *,
    relative: bool = True,
    force: bool = False,
) -> Path:
    """Write a dataset's curves. `enose.plot` does more.

    Parameters
    ----------
    dataset : what `load_data` returned.
    out : a .png, .svg or .pdf file.
    channels : by name or position. By default all, up to MAX_PANELS.
    relative : divide each sniff by its baseline.
    force : replace `out` if it exists.

    Returns
    -------
    The file's path.
    """
    columns = choose_columns(channels or dataset.channels, dataset.channels, "the dataset")
    shown = dataset.only(tuple(dataset.channels[column] for column in columns[:MAX_PANELS]))
    return save_figure(curves_figure(shown, relative), out, force)


def _climate_of(dataset: Dataset) -> Dataset:
    """The recordings that have temperature and humidity, with those as their channels."""
    kept = (replace(r, values=r.climate) for r in dataset.recordings if r.climate is not None)
    return Dataset(climate.CHANNELS, tuple(kept))


def baseline_of(recording: Recording, column: int) -> float:
    values = recording.values[recording.phase == BASELINE, column]
    values = values[~np.isnan(values)]
    return float(values.mean()) if len(values) else math.nan


def _gas_on_s(recording: Recording) -> float:
    return min(timing_of(recording).baseline_s, float(recording.time_s[-1]))


def _thinned(time_s: NDArray[np.float64], values: NDArray[np.float64]) -> tuple[NDArray, NDArray]:
    """The lowest and highest sample of each stretch, so that a spike stays in sight."""
    size = 2 * len(values) // MAX_POINTS
    if size < 3:
        return time_s, values
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    starts = size * np.arange(len(stretches))
    kept = np.union1d(starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1))
    return time_s[kept], values[kept]


def _shade_phases(axes: Axes, recordings: Sequence[Recording]) -> None:
    start_s, end_s = axes.get_xlim()
    exposures_s = [timing_of(recording).exposure_s for recording in recordings]
    gas_off_s = min(sorted(exposures_s)[len(exposures_s) // 2], end_s)
    edges_s = (start_s, 0, gas_off_s, end_s)
    for name, shade, left_s, right_s in zip(
        NAMES, PHASE_SHADES, edges_s, edges_s[1:], strict=False
    ):
        if right_s > left_s:
            axes.axvspan(left_s, right_s, color=shade, linewidth=0, zorder=0, label=f" {name}")
    axes.set_xlim(start_s, end_s)
