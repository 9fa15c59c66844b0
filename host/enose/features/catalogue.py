"""The names of the features, and what each needs."""

from collections.abc import Sequence
from typing import NamedTuple

from enose.errors import EnoseError
from enose.features.plan import SniffPlan
from enose_shared.cycle_features import final_at_us

LOG_PREFIX = "log_"
BASELINE_FEATURE = "baseline"

# The ARGWO paper's Table 2, without the sample at gas-on.
PAPER_FEATURES = (
    "max_response",
    "max_slope",
    "min_slope",
    "t30",
    "t60",
    "t90",
    "integral",
    *(f"sample_{number}" for number in range(1, 10)),
)
_EMA_RISE = ("ema_rise_10", "ema_rise_100", "ema_rise_1000")  # the number is 1 / alpha
_EMA_FALL = ("ema_fall_10", "ema_fall_100", "ema_fall_1000")

# A name's position is its kind in the shared steps.
KINDS = {
    "cycle": (*PAPER_FEATURES, "dr", "dr_norm", *_EMA_RISE, *_EMA_FALL, BASELINE_FEATURE),
    "window": ("mean", "std", "slope", "min", "max"),
}
_NO_LOG_FORM = ("dr_norm", BASELINE_FEATURE)


class Recipe(NamedTuple):
    """A feature as the shared steps know it."""

    channel: int
    logged: int
    kind: int


class Mark(NamedTuple):
    """Where a feature is measured, in seconds after gas-on. An instant starts where it ends."""

    channel: str
    start_s: float
    end_s: float


def channel_features(plan: SniffPlan, with_logs: bool = True) -> list[str]:
    """The default features of one channel, without the channel's name."""
    left_out = (BASELINE_FEATURE,) if plan.recovery_s else (BASELINE_FEATURE, *_EMA_FALL)
    plain = [name for name in KINDS[plan.mode] if name not in left_out]
    return plain + [LOG_PREFIX + name for name in plain if with_logs and name not in _NO_LOG_FORM]


def recipe_of(name: str, plan: SniffPlan) -> Recipe:
    channel, _, feature = name.rpartition(".")
    if channel not in plan.channels:
        raise EnoseError(
            f"The feature {name!r} is of no channel here. Write CHANNEL.feature, "
            f"with one of: {', '.join(plan.channels)}."
        )
    plain = feature.removeprefix(LOG_PREFIX)
    if plain not in KINDS[plan.mode] or (plain != feature and plain in _NO_LOG_FORM):
        raise EnoseError(
            f"{name!r} is not a {plan.mode} feature. Choose from: "
            f"{', '.join(channel_features(plan))}."
        )
    return Recipe(
        plan.channels.index(channel), int(plain != feature), KINDS[plan.mode].index(plain)
    )


def ready_at_s(name: str, plan: SniffPlan) -> float:
    """Seconds after gas-on (or after a window opens) at which the feature is final."""
    if plan.mode == "window":
        return plan.window_s
    return final_at_us(recipe_of(name, plan).kind, *plan.times_us[2:]) / 1e6


def state_bytes(names: Sequence[str], plan: SniffPlan) -> int:
    """The most heap that the state of these features takes on a 32-bit MicroPython board."""
    tracks = {recipe_of(name, plan)[:2] for name in names}
    return {"cycle": 1120, "window": 560}[plan.mode] * len(tracks)


def mark_of(name: str, plan: SniffPlan) -> Mark:
    """Where to draw a feature on its channel's curve."""
    recipe = recipe_of(name, plan)
    feature = KINDS[plan.mode][recipe.kind]
    end_s = ready_at_s(name, plan)
    start_s = 0.0
    if feature.startswith("sample_"):
        start_s = end_s
    elif feature in _EMA_FALL:
        start_s = plan.exposure_s
    return Mark(plan.channels[recipe.channel], start_s, end_s)
