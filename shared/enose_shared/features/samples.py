"""The response at each ninth of the exposure, interpolated."""

from enose_shared.features import Feature
from enose_shared.portable import Floats, Index, Micros, const
from enose_shared.response import Step, Track
from enose_shared.timing import Plan

_PARTS = const(9)

MODE = "cycle"
# The last is the track's last response, and takes no slot.
FEATURES = tuple(
    Feature("sample_" + str(part), at=(part, _PARTS), slots=part % _PARTS)
    for part in range(1, _PARTS + 1)
)


class State:
    slots: Index
    kept: Floats
    taken: Index
    due_us: Micros


def start(state: State) -> None:
    state.taken = state.due_us = 0


def add(state: State, step: Step, plan: Plan) -> None:
    if step.time_us < state.due_us:
        return
    before_us = step.time_us - step.step_us if step.time_us > step.step_us else 0
    while state.taken < state.slots:
        part = state.taken + 1  # times the exposure, it could overflow
        state.due_us = (
            plan.exposure_us // _PARTS * part + plan.exposure_us % _PARTS * part // _PARTS
        )
        if step.time_us < state.due_us:
            return
        share = (state.due_us - before_us) / (step.time_us - before_us)
        state.kept[state.taken] = step.before + share * (step.response - step.before)
        state.taken += 1
    state.due_us = plan.exposure_us


def value(state: State, track: Track, plan: Plan, kind: int) -> float:
    return state.kept[kind] if kind < state.taken else track.end
