"""Groups for recordings that the user has put in none: one for each sitting."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from enose.datasets.index import Entry

# Sensors drift from day to day. After a shorter pause, validation would see nothing new.
SITTING_PAUSE = timedelta(hours=4)
_NAME = "session-%Y%m%d-%H%M%S"
_AUTOMATIC_NAME = re.compile(r"(session-\d{8}-\d{6})b*")


def sitting_name(start: datetime) -> str:
    return start.strftime(_NAME)


def made_of(entry: Entry) -> datetime | None:
    """When the recording began. Format version 1 kept that only in the name of its session."""
    with suppress(ValueError, OverflowError, OSError):
        if entry.made:
            made = datetime.fromisoformat(entry.made)
            return made if made.tzinfo else made.astimezone()
        if found := _AUTOMATIC_NAME.fullmatch(entry.group):
            return datetime.strptime(found[1], _NAME).astimezone()
    return None


def group_sittings(entries: list[Entry], rate_hz: float | None) -> None:
    """Give recordings that follow each other closely one group, unless the user has named one."""
    timed = [
        (made, entry)
        for entry in entries
        if (not entry.group or _AUTOMATIC_NAME.fullmatch(entry.group)) and (made := made_of(entry))
    ]
    sittings: list[tuple[datetime, list[Entry]]] = []
    end = None
    for made, entry in sorted(timed, key=lambda pair: pair[0]):
        if end is None or made - end > SITTING_PAUSE:
            sittings.append((made, []))
        sittings[-1][1].append(entry)
        entry.made = made.isoformat(timespec="seconds")
        end = max(end or made, made + timedelta(seconds=entry.samples / rate_hz if rate_hz else 0))
    for start, members in sittings:
        name = next((entry.group for entry in members if entry.group), sitting_name(start))
        for entry in members:
            entry.group = name
