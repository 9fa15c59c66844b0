"""The families of features, one file each. docs/features.md shows how to write one.

A family has a MODE, "cycle" or "window", its FEATURES, and

    class State                            what it keeps of one track, as annotated fields
    start(state)                           before a sniff or a window
    add(state, step, plan)                 for each reading from gas-on, or of the window
    value(state, track, plan, kind)        the feature at position `kind` of FEATURES

One that needs nothing but the track has only `value(track, plan, kind)`.
"""

from math import log

from enose_shared.phases import EXPOSURE
from enose_shared.portable import NAN

LOG_PREFIX = "log_"


class Feature:
    """What a family says of one of its features.

    name: unique among all families. It has a `log_` form too, if `has_log`.
    phases: those of a cycle that it is measured in. `add` is called until the last has ended.
    at: (k, n) for the instant at k/n of the exposure, if it is final by then.
    is_level: it depends on the absolute reading, so it can mark the day.
    setting: features of one setting share a State, whose field `setting` is given it.
    slots: the floats that it needs in the State's field `kept`, whose length is in `slots`.
    """

    def __init__(
        self,
        name: str,
        phases: "tuple[int, ...]" = (EXPOSURE,),
        at: "tuple[int, int] | None" = None,
        has_log: bool = True,
        is_level: bool = False,
        setting: int = 0,
        slots: int = 0,
    ) -> None:
        self.name, self.phases, self.at, self.has_log = name, phases, at, has_log
        self.is_level, self.setting, self.slots = is_level, setting, slots

    def final_us(self, times_us: "tuple[int, ...]") -> int:
        """How long after gas-on, or after a window opens, it stops changing."""
        if len(times_us) == 2:
            return times_us[1]
        if self.at:
            return times_us[2] * self.at[0] // self.at[1]
        return sum(times_us[2 : 2 + self.phases[-1]])


def log_of(reading: float, offset: float) -> float:
    """A reading on the scale of the `log_` forms, or NaN if it has no log."""
    if offset:
        reading += offset
    return log(reading) if reading > 0.0 else NAN
