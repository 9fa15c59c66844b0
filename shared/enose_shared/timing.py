"""The lengths that features are measured over. Times are integers, so host and board agree.

Shared code never sees a clock, only the time from one sample to the next, so a clock may wrap.
"""

from enose_shared.portable import Micros


class Plan:
    """A cycle's lengths, or a window's. Those that do not apply are 0."""

    period_us: Micros
    baseline_us: Micros
    exposure_us: Micros
    recovery_us: Micros
    window_us: Micros
    hole_us: Micros  # a longer step between two readings covers only one period
    ready_us: Micros  # after gas-on, when the last of the features is final


def new_plan(times_us: "tuple[int, ...]", ready_us: int = 0) -> Plan:
    """The plan of a period and a window, or of a period and three phases."""
    plan = Plan()
    plan.period_us, plan.ready_us = times_us[0], ready_us
    lengths_us = times_us[1:] + (0,) if len(times_us) == 4 else (0, 0, 0, times_us[1])
    plan.baseline_us, plan.exposure_us, plan.recovery_us, plan.window_us = lengths_us
    plan.hole_us = max(3 * plan.period_us, (plan.exposure_us + plan.window_us) // 10)
    return plan


def is_last(elapsed_us: Micros, length_us: Micros, period_us: Micros) -> bool:
    """Whether a sample ends a span, allowing it half a period of jitter."""
    return elapsed_us >= length_us - period_us - (period_us >> 1)


def covered_by(step_us: Micros, plan: Plan) -> Micros:
    """The time that a reading accounts for: all since the one before, unless that is a hole."""
    return plan.period_us if step_us > plan.hole_us else step_us


def is_enough(covered_us: Micros, length_us: Micros) -> bool:
    """Whether readings cover the three quarters of a span that a feature needs."""
    return covered_us > 0 and covered_us >= length_us - (length_us >> 2)
