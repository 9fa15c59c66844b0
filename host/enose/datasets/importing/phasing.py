"""Phases for recordings that came without any: given as times, or found in the curves.

The choice between sniffs and streams is made for all recordings at once, and one with no response
gets the usual times. Otherwise the phases alone would tell clean air from the other labels.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from enose.datasets.importing.onset import (
    Response,
    Timing,
    find_timing,
    response_of,
    split_at_responses,
)
from enose.datasets.recording import Recording
from enose.datasets.wording import Notes
from enose.errors import EnoseError

AGREEMENT_SHARE = 0.1  # of the exposure: onsets this close are one and the same


def with_phases(recording: Recording, timing: Timing) -> Recording:
    ends_s = np.round([timing.baseline_s, timing.baseline_s + timing.exposure_s], 6)
    phase = np.searchsorted(ends_s, recording.time_s, "right").astype(np.uint8)
    return replace(recording, phase=phase)


def give_phases(
    logs: Sequence[Recording],
    baseline_s: float | None,
    exposure_s: float | None,
    usual: Timing | None,
    notes: Notes,
) -> list[list[Recording]]:
    """For each recording its sniffs, or else itself as the stream that it is.

    `usual` is the timing of the sniffs that these must join.
    """
    if baseline_s and exposure_s:
        notes.add(f"Phases as given: {_in_words(Timing(baseline_s, exposure_s))}")
        return [[with_phases(log, Timing(baseline_s, exposure_s))] for log in logs]
    parts = [[own] if baseline_s else split_at_responses(own) for own in map(response_of, logs)]
    responses = [part for own in parts for part in own]
    recordings, found = [each.recording for each in responses], list(map(find_timing, responses))
    if not (usual or baseline_s or _are_sniffs(recordings, found)):
        found = _timed_from_the_start(responses) or found
    clear = [timing for timing in found if timing]
    if not (usual or baseline_s or _are_sniffs(recordings, found) or (exposure_s and clear)):
        if exposure_s:
            raise EnoseError("No onset was found in the curves. Give `baseline_s` too.")
        notes.add(
            f"No phases, and a clear onset in {len(clear):,} of {len(found):,} recordings: all "
            "are plain streams. If they are sniffs, give `baseline_s` and `exposure_s`"
        )
        return [[log] for log in logs]
    if usual is None:
        usual = Timing(
            *np.quantile(clear or [Timing(0, np.inf)], 0.5, axis=0, method="lower").tolist()
        )
    usual = Timing(baseline_s or usual.baseline_s, exposure_s or usual.exposure_s)
    onsets_s = np.full(len(found), usual.baseline_s)
    if clear and not baseline_s:
        own_s = np.array([timing.baseline_s if timing else usual.baseline_s for timing in found])
        length_s = np.median([each.time_s[-1] for each in recordings]) - usual.baseline_s
        step_s = np.median(np.diff(recordings[0].time_s))
        slack_s = max(1.5 * step_s, min(AGREEMENT_SHARE * min(usual.exposure_s, length_s), 3.0))
        apart = np.abs(own_s - usual.baseline_s) > slack_s
        # A timed rig has one onset, and what differs is how soon each smell shows.
        onsets_s = own_s if apart.sum() > len(clear) / 4 else np.where(apart, own_s, onsets_s)
        earliest_s, latest_s = min(clear).baseline_s, max(clear).baseline_s
        notes.add(
            f"Found the onset in {len(clear):,} of {len(found):,} recordings, "
            f"at {earliest_s:.3g} to {latest_s:.3g} s"
        )
    others = int((onsets_s != usual.baseline_s).sum())
    but = f" ({others:,} with an onset of their own)" if others else ""
    notes.add(f"Phases: {_in_words(usual)}{but}")
    if several := [log.name for log, own in zip(logs, parts, strict=True) if len(own) > 1]:
        notes.add("Split at each response", *several)
    timings = (Timing(onset_s, usual.exposure_s) for onset_s in onsets_s.tolist())
    return [[with_phases(part.recording, next(timings)) for part in own] for own in parts]


def _are_sniffs(recordings: Sequence[Recording], found: Sequence[Timing | None]) -> bool:
    """Whether the labels respond, all but the few that may be clean air or too faint."""
    by_label = defaultdict(list)
    for recording, timing in zip(recordings, found, strict=True):
        by_label[recording.label].append(timing is not None)
    responding = sum(np.mean(clear) > 0.6 for clear in by_label.values())
    return bool(responding and len(by_label) - responding <= max(1, len(by_label) // 3))


def _timed_from_the_start(responses: Sequence[Response]) -> list[Timing | None] | None:
    """Sniffs with no baseline show that they are a rig's by all turning back at the same time."""
    found = [find_timing(each, from_start=True) for each in responses]
    exposures_s = np.array([timing.exposure_s for timing in found if timing])
    if not _are_sniffs([each.recording for each in responses], found):
        return None
    agree = np.isclose(exposures_s, np.median(exposures_s), rtol=2 * AGREEMENT_SHARE)
    return found if agree.mean() > 0.8 else None


def _in_words(timing: Timing) -> str:
    baseline = f"baseline {round(timing.baseline_s, 3):.4g} s"
    if np.isinf(timing.exposure_s):
        return f"{baseline}, then exposure to the end"
    return f"{baseline}, exposure {timing.exposure_s:.4g} s, then recovery"
