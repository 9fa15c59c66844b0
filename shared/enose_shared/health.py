"""Whether a channel's readings can be believed: one rule for datasets, the host and the board.

Sound sensors rest on one count or touch a rail, some for long. So the limits are learnt for each
channel from its recordings, by `enose.datasets.faults`.
"""

from enose_shared.portable import NAN

SOUND = 0
NO_READING = 1
STUCK = 2  # at any value: zero, a rail, or the last one that it read
OUT_OF_RANGE = 3  # the baseline, or a window's level, is far from any in training

NAMES = ("sound", "no_reading", "stuck", "out_of_range")


class Watch:
    """What is kept of one channel's readings. `start_watch` fills it."""

    reading: float  # the latest that was not missing
    still_samples: int  # since the reading last changed, with that sample


def start_watch(watch: Watch) -> None:
    watch.reading = NAN
    watch.still_samples = 0


def watch_reading(watch: Watch, reading: float, stuck_samples: int) -> None:
    """Take a sample. A missing reading is no change."""
    if reading == reading and reading != watch.reading:
        watch.reading = reading
        watch.still_samples = 1
    elif watch.still_samples < stuck_samples:  # a board may run for years
        watch.still_samples += 1


def stillness_fault(watch: Watch, stuck_samples: int) -> int:
    """The fault of a channel that has not changed in its last `stuck_samples` samples."""
    if watch.reading != watch.reading:
        return NO_READING
    return STUCK if watch.still_samples >= stuck_samples else SOUND


def level_fault(level: float, lowest: float, highest: float) -> int:
    """The fault of a level outside a channel's limits. A level that is NaN has none."""
    return OUT_OF_RANGE if level < lowest or level > highest else SOUND
