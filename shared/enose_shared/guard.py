"""Whether the sensors that a model uses can be believed, by the limits of its training."""

from enose_shared.health import SOUND, Watch, level_fault, stillness_fault
from enose_shared.portable import Floats, FloatTable, IntTable, const

ALL_SOUND = const(-1)
NEVER_STUCK = const(0x3FFFFFFF)  # as a sensor's `stuck_samples`


class Guard:
    sensors: int
    stuck_samples: IntTable
    credible: FloatTable  # each sensor's lowest and highest level that is no fault
    usual: FloatTable  # and those between which its baseline has not moved
    watches: "list[Watch]"
    levels: Floats  # R0, or the mean of the last window. NaN where there is none


def fault_of(guard: Guard, sensor: int) -> int:
    """One of the codes of enose_shared.health."""
    fault = stillness_fault(guard.watches[sensor], guard.stuck_samples[sensor])
    if fault != SOUND:
        return fault
    lowest = guard.credible[2 * sensor]
    return level_fault(guard.levels[sensor], lowest, guard.credible[2 * sensor + 1])


def first_faulty(guard: Guard) -> int:
    """The first sensor with a fault, or ALL_SOUND."""
    for sensor in range(guard.sensors):
        if fault_of(guard, sensor) != SOUND:
            return sensor
    return ALL_SOUND


def is_unusual(guard: Guard, sensor: int, level: float) -> bool:
    return level < guard.usual[2 * sensor] or level > guard.usual[2 * sensor + 1]


def has_moved(guard: Guard) -> bool:
    """Whether a sensor's baseline is outside those of training."""
    moved = False
    for sensor in range(guard.sensors):
        moved = moved or is_unusual(guard, sensor, guard.levels[sensor])
    return moved
