"""The reading itself: in clean air, and at the end of the exposure."""

from enose_shared.features import Feature
from enose_shared.phases import BASELINE
from enose_shared.response import Track
from enose_shared.timing import Plan

MODE = "cycle"
FEATURES = (Feature("baseline", (BASELINE,), is_level=True), Feature("level", is_level=True))


def value(track: Track, plan: Plan, kind: int) -> float:
    return track.zero if kind == 0 else track.zero + track.end
