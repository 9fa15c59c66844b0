"""Following the baseline of a stream, which has no phase of clean air to measure it in.

Each sensor has a gain that brings its readings back to those of training. While the levels look
like clean air, the gains creep toward those that would make them its levels. A smell is a step too
large and too quick for that, and holds them still.
"""

from math import exp, isfinite, log

from enose_shared.guard import ALL_SOUND, Guard, first_faulty, is_unusual
from enose_shared.portable import INFINITY, NAN, Floats, FloatTable, Ints, Micros, const
from enose_shared.timing import Plan

NO_CLEAN_AIR = const(-1)
INTERVAL_US = const(300_000_000)  # between two moves of the gains
LARGEST_MOVE = 0.005  # in logs. 6% an hour outruns what a day's swing of humidity does
NEAR = 0.2  # the log of a level over a class's, up to which it is like that class
PATIENCE = const(72)  # intervals: levels like no class for six hours are the new clean air


class Follower:
    sensors: int
    classes: int
    clean_class: int  # or NO_CLEAN_AIR, and then the gains stay 1
    class_levels: FloatTable  # classes x sensors; 0 for a sensor that is not followed
    spreads: FloatTable  # how far each sensor's level was from its class's in training, in logs
    gains: Floats
    sums: Floats  # of the readings of the window in the first lane
    counts: Ints
    waited_us: Micros
    strange_intervals: int


def new_follower(sensors: int, limits: dict) -> Follower:
    """From the section `limits` of a model file. One with no `spreads` withholds no label."""
    follower = Follower()
    follower.class_levels, follower.clean_class = limits["class_levels"], limits["clean_class"]
    follower.sensors, follower.classes = sensors, len(follower.class_levels) // sensors
    follower.spreads = limits.get("spreads", [INFINITY] * sensors)
    follower.gains, follower.sums, follower.counts = [1.0] * sensors, [0.0] * sensors, [0] * sensors
    return follower


def start_follower(follower: Follower) -> None:
    follower.waited_us = follower.strange_intervals = 0
    for sensor in range(follower.sensors):
        follower.gains[sensor] = 1.0


def start_levels(follower: Follower) -> None:
    for sensor in range(follower.sensors):
        follower.sums[sensor] = 0.0
        follower.counts[sensor] = 0


def add_to_level(follower: Follower, sensor: int, reading: float) -> None:
    if isfinite(reading):
        follower.sums[sensor] += reading
        follower.counts[sensor] += 1


def end_window(follower: Follower, guard: Guard, plan: Plan) -> bool:
    """Take the levels of the window that has closed in the first lane. True if the gains moved."""
    for sensor in range(follower.sensors):
        count = follower.counts[sensor]
        guard.levels[sensor] = follower.sums[sensor] / count if count > 0 else NAN
    due = is_due(follower, plan)
    return due and first_faulty(guard) == ALL_SOUND and follow(follower, guard.levels)


def is_due(follower: Follower, plan: Plan) -> bool:
    """Count a window of the first lane, and say whether it ends an interval."""
    follower.waited_us += plan.window_us
    if follower.waited_us < INTERVAL_US:
        return False
    follower.waited_us = 0
    return follower.clean_class != NO_CLEAN_AIR


def follow(follower: Follower, levels: Floats) -> bool:
    """Move the gains if these levels, of sound sensors, are of clean air. Says whether they are."""
    nearest = _nearest(follower, levels)
    least = _distance(follower, levels, nearest, 0.0)
    if least <= NEAR and nearest == follower.clean_class:
        follower.strange_intervals = 0
    elif follower.strange_intervals < PATIENCE:
        if least > NEAR:
            follower.strange_intervals += 1
        return False
    for sensor in range(follower.sensors):
        if follower.class_levels[sensor] > 0.0:
            excess = _log_ratio(follower, levels, follower.clean_class, sensor)
            follower.gains[sensor] *= exp(-max(-LARGEST_MOVE, min(excess, LARGEST_MOVE)))
    return True


def has_moved(follower: Follower, guard: Guard) -> bool:
    """Whether the baseline may have moved further than the gains have followed it."""
    for sensor in range(follower.sensors):
        if is_unusual(guard, sensor, guard.levels[sensor] * follower.gains[sensor]):
            return True
    if follower.classes == 0:
        return False
    least = _distance(follower, guard.levels, _nearest(follower, guard.levels), 0.0)
    return least > NEAR and _common_shift(follower, guard.levels) > NEAR


def is_displaced(follower: Follower, levels: Floats) -> bool:
    """Whether all sensors have moved alike, out of the reach of every class.

    A strong new smell does that, and so does a jump of the baseline. The heads allow for much
    drift, so they may take either for a trained smell. Such a window gets no label.
    """
    for number in range(follower.classes):
        if _is_within_reach(follower, levels, number):
            return False
    steadiest = INFINITY
    for sensor in range(follower.sensors):
        steadiest = min(steadiest, follower.spreads[sensor])
    return _common_shift(follower, levels) > NEAR + steadiest


def _is_within_reach(follower: Follower, levels: Floats, number: int) -> bool:
    for sensor in range(follower.sensors):
        if abs(_log_ratio(follower, levels, number, sensor)) > max(NEAR, follower.spreads[sensor]):
            return False
    return True


def _common_shift(follower: Follower, levels: Floats) -> float:
    """How far all sensors have moved alike, in logs, from the class whose pattern they show.

    It is 0 unless that explains most of the difference, since a smell moves sensors unequally.
    It is 0 too between a smell and clean air, where that smell is only weak.
    """
    shift = 0.0
    least = INFINITY
    for number in range(follower.classes):
        mean = _mean_log_ratio(follower, levels, number)
        rest = _distance(follower, levels, number, mean)
        if rest < least:
            shift = mean
            least = rest
    clean = follower.clean_class
    if clean != NO_CLEAN_AIR and shift * _mean_log_ratio(follower, levels, clean) < 0.0:
        return 0.0
    return abs(shift) if least < abs(shift) / 2 else 0.0


def _mean_log_ratio(follower: Follower, levels: Floats, number: int) -> float:
    total = 0.0
    followed = 0
    for sensor in range(follower.sensors):
        total += _log_ratio(follower, levels, number, sensor)
        followed += follower.class_levels[sensor] > 0.0
    return total / max(followed, 1)


def _nearest(follower: Follower, levels: Floats) -> int:
    nearest = 0
    least = INFINITY
    for number in range(follower.classes):
        distance = _distance(follower, levels, number, 0.0)
        if distance < least:
            nearest = number
            least = distance
    return nearest


def _distance(follower: Follower, levels: Floats, number: int, shift: float) -> float:
    """How far the sensor that differs most is from a class, in logs, less a common shift."""
    distance = 0.0
    for sensor in range(follower.sensors):
        if follower.class_levels[sensor] > 0.0:
            distance = max(distance, abs(_log_ratio(follower, levels, number, sensor) - shift))
    return distance


def _log_ratio(follower: Follower, levels: Floats, number: int, sensor: int) -> float:
    """A sensor's level, after its gain, over a class's. It is 0 where either has no log."""
    level = levels[sensor] * follower.gains[sensor]
    of_class = follower.class_levels[number * follower.sensors + sensor]
    return log(level / of_class) if level > 0.0 and of_class > 0.0 else 0.0
