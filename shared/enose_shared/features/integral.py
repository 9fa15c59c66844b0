"""The area under the response from gas-on to gas-off, by trapezoids."""

from enose_shared.features import Feature
from enose_shared.portable import Micros
from enose_shared.response import Step, Track
from enose_shared.timing import Plan

MODE = "cycle"
FEATURES = (Feature("integral"),)


class State:
    twice_area: float
    until_us: Micros


def start(state: State) -> None:
    state.twice_area = 0.0
    state.until_us = 0


def add(state: State, step: Step, plan: Plan) -> None:
    state.twice_area += (step.response + step.before) * (step.time_us - state.until_us)
    state.until_us = step.time_us


def value(state: State, track: Track, plan: Plan, kind: int) -> float:
    return (0.5 * state.twice_area + track.end * (plan.exposure_us - state.until_us)) * 1e-6
