"""The slope of a window by least squares, a second."""

from enose_shared.features import Feature
from enose_shared.timing import Plan
from enose_shared.window import Step, Track

MODE = "window"
FEATURES = (Feature("slope"),)


class State:
    sum_times: float
    sum_time_squares: float
    sum_products: float


def start(state: State) -> None:
    state.sum_times = state.sum_time_squares = state.sum_products = 0.0


def add(state: State, step: Step, plan: Plan) -> None:
    time_s = step.time_us * 1e-6
    state.sum_times += time_s
    state.sum_time_squares += time_s * time_s
    state.sum_products += time_s * step.response


def value(state: State, track: Track, plan: Plan, kind: int) -> float:
    spread = state.sum_time_squares - state.sum_times * state.sum_times / track.count
    covariance = state.sum_products - state.sum_times * (track.sum / track.count)
    return covariance / spread if spread > 0.0 else 0.0
