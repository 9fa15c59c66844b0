"""A session at the bench: labelled recordings from a board, into a dataset."""

import math
import random
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from enose.board.bench_view import BenchView
from enose.board.destination import Destination
from enose.board.messages import Begin, End, Fault, Sample, Status
from enose.board.source import LOST, Connection, OwnBoard, PortOptions
from enose.datasets.folder import DatasetFolder
from enose.datasets.index import Entry
from enose.datasets.part import Part
from enose.datasets.store import describe_dataset
from enose.datasets.wording import counted, tidy
from enose.errors import EnoseError
from enose.terminal import note

DEFAULT_CYCLES = 5
MAX_CYCLES = 100_000
MAX_TRIES = 4  # of one recording
SETTLE_S = 900.0


def capture(
    port: str | None,
    out: str | Path,
    labels: str | Sequence[str],
    cycles: int | None = None,
    seconds: float | None = None,
    group: str | None = None,
    *,
    shuffle: bool = True,
    seed: int | None = None,
    guided: bool = False,
    settle_s: float = SETTLE_S,
    baseline_s: float | None = None,
    exposure_s: float | None = None,
    recovery_s: float | None = None,
    onset: bool = False,
    amount: float | None = None,
    amount_unit: str | None = None,
    unit: str | None = None,
    **port_options: Any,
) -> dict[str, Any]:
    """Record `cycles` sniffs of each label, or streams of `seconds`, and describe the dataset.

    `guided` waits for Enter before each. `settle_s` is the longest wait for a settled baseline,
    and 0 is none. Each recording gets the `amount`. The phases' lengths, `onset` and the `unit` of
    readings that name none are for foreign boards. `port_options` are the fields of `PortOptions`.
    `flagged` in the result has the `number` and `sensors` of each recording with a dead sensor.
    """
    out = Path(out)
    if cycles is None:
        cycles = DEFAULT_CYCLES if seconds is None else 1
    order = plan_order([labels] if isinstance(labels, str) else labels, cycles, shuffle, seed)
    timing = _timing(
        seconds, onset, baseline_s=baseline_s, exposure_s=exposure_s, recovery_s=recovery_s
    )
    if amount is not None and not math.isfinite(amount):
        raise EnoseError(f"Give `amount` a number, not {amount}.")
    destination = Destination(out, group or "", unit or "", amount, amount_unit or "")
    keep_draft = None if seconds is None else partial(destination.keep_draft, order[0])
    options = PortOptions(**port_options)
    with ExitStack() as stack:
        try:
            connection = stack.enter_context(
                Connection(
                    port,
                    options,
                    destination.channels,
                    timing,
                    seconds,
                    keep_draft,
                    destination.text_format,
                )
            )
            source = connection.source
            if timing and isinstance(source, OwnBoard):
                raise EnoseError(
                    f"The board on {connection.port} times its own sniffs. Leave out `baseline_s`, "
                    "`exposure_s`, `recovery_s` and `onset`, or flash it with another board file."
                )
            if seconds is None and source.cycle.mode == "window" and not timing:
                seconds = source.cycle.exposure_s
            destination.check_rate(source)
            stack.enter_context(
                destination.writing(source, "cycles" if seconds is None else "streams")
            )
        except EnoseError:
            destination.give_up()
            raise
        view = stack.enter_context(BenchView(source))
        session = _Session(connection, destination, view, seconds, settle_s, guided)
        taken = [
            session.take(label, f"{label} ({number} of {len(order)})")
            for number, label in enumerate(order, 1)
        ]
    summary = _session_summary(destination.writer.folder, {entry.file for entry in taken})
    return describe_dataset(out) | summary | {"warnings": list(view.warnings)}


def _session_summary(folder: DatasetFolder, files: set[str]) -> dict[str, Any]:
    folder.notes.tell()
    own = {number: entry for number, entry in enumerate(folder.entries, 1) if entry.file in files}
    sensors = {number: list(folder.faults_of(entry)) for number, entry in own.items()}
    return {
        "group": own[max(own)].group,
        "flagged": [{"number": n, "sensors": names} for n, names in sensors.items() if names],
    }


def plan_order(labels: Sequence[str], cycles: int, shuffle: bool, seed: int | None) -> list[str]:
    """Rounds that each hold every label once, so that drift falls on all labels alike."""
    distinct = list(dict.fromkeys(map(tidy, labels)))
    if not distinct or not all(distinct):
        raise EnoseError("Name each smell to record with `labels`.")
    if not 1 <= cycles <= MAX_CYCLES:
        raise EnoseError(f"Give `cycles` from 1 to {MAX_CYCLES:,}, not {cycles}.")
    if not shuffle:
        return [label for label in distinct for _ in range(cycles)]
    chance = random.Random(seed)
    return [label for _ in range(cycles) for label in chance.sample(distinct, len(distinct))]


def _timing(seconds: float | None, onset: bool, **lengths_s: float | None) -> dict[str, Any]:
    given = {name: length_s for name, length_s in lengths_s.items() if length_s is not None}
    for name, length_s in {"seconds": 1 if seconds is None else seconds, **given}.items():
        if not (0 < length_s < math.inf or (name, length_s) == ("recovery_s", 0)):
            raise EnoseError(f"Give `{name}` a time above 0, not {length_s:g}.")
    if seconds is not None and (given or onset):
        raise EnoseError(
            "`seconds` records a stream with no phases. Leave it out to record sniffs, "
            "or leave out `baseline_s`, `exposure_s`, `recovery_s` and `onset`."
        )
    return given | ({"mode": "onset"} if onset else {})


@dataclass
class _Session:
    connection: Connection
    destination: Destination
    view: BenchView
    seconds: float | None
    settle_s: float
    guided: bool

    def take(self, label: str, title: str) -> Entry:
        """Record one label, again if the recording is cut."""
        self.view.title = title
        for tries_left in reversed(range(MAX_TRIES)):
            try:
                if self.guided:
                    for _ in self.view.until_enter():
                        for message in self.connection.source.idle():
                            self.view.show(message)
                if entry := self._record(label):
                    note(f"{title}: {_outcome(entry)}")
                    return entry
            except LOST as lost:
                if not tries_left:
                    raise
                self.connection.reconnect(lost)
            if tries_left:
                note(f"{title}: interrupted, so it is taken again.")
        last_warning = next(reversed(self.view.warnings), "Check the board's power and cable.")
        raise EnoseError(f"Gave up on {title} after {MAX_TRIES} tries. {last_warning}")

    def _record(self, label: str) -> Entry | None:
        """None if the recording was cut."""
        part: Part | None = None
        entry, status, faults, cut = None, Status("idle"), 0, False
        source, amount, since_s = self.connection.source, self.destination.amount, time.monotonic()
        try:
            for message in source.record(label, self.seconds, self.settle_s > 0, amount):
                self.view.show(message)
                if cut:  # and the message after the cut has shown its cause
                    return None
                match message:
                    case Sample() if part:
                        self.destination.append(part, message)
                    case Begin():
                        part = self.destination.begin(label)
                    case End() if part and message.complete:
                        entry = part.finish(message.missed_samples)
                        self.destination.discard_draft()
                    case End():
                        cut = True
                    case Fault() if (faults := faults + 1) >= MAX_TRIES and not self.guided:
                        raise EnoseError(f"{message.explanation} Mend that, and capture again.")
                    case Status():
                        if message.state != status.state:
                            since_s = time.monotonic()
                        status = message
                if status.state == "settling" and time.monotonic() - since_s > self.settle_s > 0:
                    raise EnoseError(
                        f"{status.channel or 'The baseline'} has not settled in {self.settle_s:g} "
                        "s. Let the sensors warm up in clean air, give a longer `settle_s`, or "
                        "record as they are with `settle_s=0`."
                    )
        except LOST:
            if entry is None:  # else it is whole, and the next recording finds the board gone
                raise
        finally:
            if part:
                part.close()
        return entry


def _outcome(entry: Entry) -> str:
    outcome = counted(entry.samples, "sample")
    if entry.missed_samples:
        outcome += f", {entry.missed_samples:,} lost"
    return outcome + (": too many gaps to train on" if entry.status == "gaps" else "")
