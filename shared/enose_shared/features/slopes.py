"""The fastest rise and fall between neighbouring readings, a second."""

from enose_shared.features import Feature
from enose_shared.phases import EXPOSURE, RECOVERY
from enose_shared.portable import INFINITY
from enose_shared.response import Step, Track
from enose_shared.timing import Plan

MODE = "cycle"
FEATURES = (Feature("max_slope", (EXPOSURE, RECOVERY)), Feature("min_slope", (EXPOSURE, RECOVERY)))


class State:
    high_per_us: float
    low_per_us: float


def start(state: State) -> None:
    state.high_per_us = -INFINITY
    state.low_per_us = INFINITY


def add(state: State, step: Step, plan: Plan) -> None:
    per_us = step.change * (1 / step.step_us)  # stored comparisons hash the last bit of this
    if per_us > state.high_per_us:
        state.high_per_us = per_us
    if per_us < state.low_per_us:
        state.low_per_us = per_us


def value(state: State, track: Track, plan: Plan, kind: int) -> float:
    return (state.high_per_us if kind == 0 else state.low_per_us) * 1e6
