"""What features cost a board, so that a search can keep within its memory and its time.

benchmarks/pico_model.py sets these estimates beside what it measures on an emulated Pico.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from types import ModuleType
from typing import NamedTuple, get_type_hints

from enose.features.catalogue import families_of
from enose.features.plan import SniffPlan
from enose_shared import response, window
from enose_shared.layout import Layout

# MicroPython's heap, beside the records: the lists and tuples that lead to each thing.
_METER_BYTES = 800
_SENSOR_BYTES = 160
_TRACK_BYTES = 80
_STATE_BYTES = 48
_OUTPUT_BYTES = 40
_NAME_BYTES = 28  # beside its text

# One sample on a Pico at 125 MHz.
_SAMPLE_US = 200
_SENSOR_US = 40
_LOG_US = 50
_STEP_US = {"cycle": 90, "window": 120}  # of a track or a state; a stream has two of each


def state_bytes(names: Sequence[str], plan: SniffPlan) -> int:
    """The most heap that measuring these features takes on a 32-bit MicroPython board."""
    costs = _sensor_costs(names, plan)
    classes = max((len(each.class_levels) for each in plan.limits), default=0)
    lanes = 1 if plan.mode == "cycle" else 2
    lane = _METER_BYTES + sum(cost.lane_bytes for cost in costs)
    text = _NAME_BYTES * len(names) + len("".join(names).encode())
    return lanes * lane + (_SENSOR_BYTES + 4 * classes) * len(costs) + text


def sample_cost_us(names: Sequence[str], plan: SniffPlan) -> int:
    """About how long a Pico takes over one sample of an exposure or a stream."""
    return _SAMPLE_US + sum(cost.sample_us for cost in _sensor_costs(names, plan))


class _SensorCost(NamedTuple):
    lane_bytes: int
    sample_us: int


def _sensor_costs(names: Sequence[str], plan: SniffPlan) -> list[_SensorCost]:
    """Sensors share nothing. So of the many masks that a search prices, few parts are new."""
    by_sensor, families = defaultdict(list), families_of(plan)
    for name in names:
        sensor, _, feature = name.rpartition(".")
        by_sensor[sensor].append(feature)
    return [_sensor_cost(frozenset(features), families) for features in by_sensor.values()]


@lru_cache(maxsize=1 << 14)
def _sensor_cost(features: frozenset[str], families: tuple[ModuleType, ...]) -> _SensorCost:
    layout, mode = Layout([f"any.{feature}" for feature in features], families), families[0].MODE
    specs = [spec for of_track in layout.states for spec in of_track]
    track_bytes = _TRACK_BYTES + _record_bytes(response.Track if mode == "cycle" else window.Track)
    lane_bytes = track_bytes * len(layout.tracks) + _OUTPUT_BYTES * len(features)
    for spec in specs:
        kept_bytes = 48 + 4 * spec.slots if "kept" in spec.family.State.__annotations__ else 0
        lane_bytes += _STATE_BYTES + _record_bytes(spec.family.State) + kept_bytes
    logs = sum(logged for _, logged in layout.tracks)
    steps = len(layout.tracks) + len(specs)
    return _SensorCost(lane_bytes, _SENSOR_US + _LOG_US * logs + _STEP_US[mode] * steps)


@cache
def _record_bytes(record: type) -> int:
    """An object, its table of fields with room to spare, and a block for each float."""
    kinds = Counter(get_type_hints(record).values())
    return 24 + 9 * kinds.total() + 16 * kinds[float]
