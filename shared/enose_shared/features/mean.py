"""The mean of a window."""

from enose_shared.features import Feature
from enose_shared.timing import Plan
from enose_shared.window import Track

MODE = "window"
FEATURES = (Feature("mean"),)


def value(track: Track, plan: Plan, kind: int) -> float:
    return track.first + track.sum / track.count
