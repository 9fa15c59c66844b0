"""Streaming tests of a sensor array: has it settled, and has a response begun?

Both take one sample at a time, watch the first `count` channels in `indices`, and judge a change
against the channel's own level and noise, so the unit does not matter. A NaN is passed over.
"""

from math import sqrt

from enose_shared.portable import NAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_shared.portable import Floats, Ints, IntTable

SETTLING_BLOCK_S = 5
SETTLING_DRIFT_PER_S = 0.001  # of the level
ONSET_THRESHOLD = 0.03  # of the level; a drift that passes as settled stays well under it
ONSET_MEMORY_S = 10
ONSET_HOLD_S = 0.3
ONSET_NOISE_STEPS = 5
NO_CHANNEL = -1


class Settling:
    """Settled means that each channel's mean over a block is that over the block before."""

    indices: "IntTable"
    count: int
    block_samples: int
    tolerance: float  # of the level, from one block to the next
    settled: bool
    moving: int  # a channel that failed the last comparison, or NO_CHANNEL
    samples: int  # in this block so far
    means: "Floats"  # over the block before
    sums: "Floats"
    steps: "Floats"  # the summed changes from sample to sample, which measure the noise
    last: "Floats"
    readings: "Ints"


class Onset:
    """A response has begun when some channel is far from its recent level for `lag` samples.

    So the response's first sample is the first of the last `lag` that were added.
    """

    indices: "IntTable"
    count: int
    lag: int
    learning_samples: int
    memory_samples: int
    departed_samples: int
    levels: "Floats"
    noise: "Floats"  # the mean step between samples
    last: "Floats"
    readings: "Ints"


def new_settling(
    indices: "list[int]", rate_hz: float, block_s: float = SETTLING_BLOCK_S
) -> Settling:
    test, count = Settling(), len(indices)
    test.indices, test.count = indices, count
    test.block_samples = max(3, round(block_s * rate_hz))
    test.tolerance = SETTLING_DRIFT_PER_S * block_s
    test.means, test.sums, test.steps, test.last = ([0.0] * count for _ in range(4))
    test.readings = [0] * count
    reset_settling(test)
    return test


def new_onset(indices: "list[int]", rate_hz: float) -> Onset:
    test, count = Onset(), len(indices)
    test.indices, test.count = indices, count
    test.lag = max(2, round(ONSET_HOLD_S * rate_hz))
    test.learning_samples = max(3, min(10, round(rate_hz)))
    test.memory_samples = max(5, round(ONSET_MEMORY_S * rate_hz))
    test.levels, test.noise, test.last = ([0.0] * count for _ in range(3))
    test.readings = [0] * count
    reset_onset(test)
    return test


def reset_settling(test: Settling) -> None:
    test.settled = False
    test.moving = NO_CHANNEL
    for place in range(test.count):
        test.means[place] = NAN
    _start_block(test)


def has_settled(test: Settling, values: "Floats") -> bool:
    """Take a sample, and say whether the array has settled."""
    for place in range(test.count):
        value = values[test.indices[place]]
        if value == value:
            test.sums[place] += value
            if test.readings[place] > 0:
                test.steps[place] += abs(value - test.last[place])
            test.readings[place] += 1
            test.last[place] = value
    test.samples += 1
    if test.samples == test.block_samples:
        _compare_blocks(test)
        _start_block(test)
    return test.settled


def _start_block(test: Settling) -> None:
    test.samples = 0
    for place in range(test.count):
        test.sums[place] = 0.0
        test.steps[place] = 0.0
        test.readings[place] = 0


def _compare_blocks(test: Settling) -> None:
    test.moving = NO_CHANNEL
    compared = False
    for place in range(test.count):
        readings = float(test.readings[place])
        if readings > 0.0:
            compared = True
            mean = test.sums[place] / readings
            # Three standard errors of the difference, and no more than a ramp would explain.
            noise = min(4.0 / sqrt(readings), readings / 4.0) * test.steps[place] / readings
            if not abs(mean - test.means[place]) <= test.tolerance * abs(mean) + noise:
                test.moving = test.indices[place]
            test.means[place] = mean
    test.settled = compared and test.moving == NO_CHANNEL


def reset_onset(test: Onset) -> None:
    test.departed_samples = 0
    for place in range(test.count):
        test.levels[place] = 0.0
        test.noise[place] = 0.0
        test.readings[place] = 0


def has_begun(test: Onset, values: "Floats") -> bool:
    """Take a sample, and say whether a response has begun."""
    departed = False
    for place in range(test.count):
        value = values[test.indices[place]]
        if value != value:
            continue
        readings = test.readings[place]
        level = test.levels[place]
        limit = max(ONSET_THRESHOLD * abs(level), ONSET_NOISE_STEPS * test.noise[place])
        if readings >= test.learning_samples and abs(value - level) > limit:
            departed = True  # and the level must not follow the response
            continue
        if readings > 0:
            test.noise[place] += (abs(value - test.last[place]) - test.noise[place]) / readings
        test.levels[place] = level + (value - level) / (readings + 1)
        test.last[place] = value
        test.readings[place] = min(readings + 1, test.memory_samples)
    test.departed_samples = test.departed_samples + 1 if departed else 0
    return test.departed_samples >= test.lag
