"""The dataset that a capture writes to: a board's samples in its terms, from the very first."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from enose.board.foreign.board import ForeignBoard
from enose.board.messages import Sample
from enose.board.source import Source
from enose.datasets.conforming import MAX_RATE_RATIO, amount_factor, respelled, unit_factors
from enose.datasets.index import Entry, Kind
from enose.datasets.part import Part
from enose.datasets.sittings import sitting_name
from enose.datasets.units import unit_named
from enose.datasets.wording import listed, tidy
from enose.datasets.writer import DatasetWriter, destination, locked
from enose.errors import EnoseError


class Destination:
    """Refuses a wrong or busy folder when it is made, since opening a port resets some boards."""

    writer: DatasetWriter  # inside `writing`

    def __init__(
        self, path: Path, group: str, unit: str, amount: float | None, amount_unit: str
    ) -> None:
        self.path = path
        self.channels: tuple[str, ...] = ()
        self._group, self._unit = tidy(group), unit_named(unit)
        self.amount, self._amount_unit = amount, unit_named(amount_unit)
        self._draft: Entry | None = None
        self._draft_samples = 0
        self._stored = destination(path)
        self.text_format = self._stored.text_format() if self._stored else ""
        if self._stored:
            with locked(path):
                self.channels = self._stored.header.channels
            held = self._stored.header.amount_unit
            scale = amount_factor(self._amount_unit, held, "The capture", str(path))
            self.amount = amount and amount * scale

    def check_rate(self, source: Source) -> None:
        rate_hz = self._stored and self._stored.rate_hz()
        if rate_hz and not 1 / MAX_RATE_RATIO <= source.rate_hz / rate_hz <= MAX_RATE_RATIO:
            raise EnoseError(
                f"The board samples at {source.rate_hz:.3g} Hz, and {self.path} at {rate_hz:g} Hz. "
                "Change the board's rate, or give another `out`. `enose import` can then add the "
                "faster dataset to the slower one."
            )

    @contextmanager
    def writing(self, source: Source, kind: Kind) -> Iterator[None]:
        channels = self.channels or source.channels
        names = respelled(source.channels, channels)
        if sorted(names) != sorted(channels):
            raise EnoseError(
                f"{self.path} has the channels {listed(channels)}, and the board has "
                f"{listed(names)}. Give another `out`."
            )
        places = [names.index(name) for name in channels]
        own_units = [source.units[place] or self._unit for place in places]
        units = (self._stored and self._stored.units(self._unit)) or own_units
        factors = unit_factors(channels, own_units, units, "The board", str(self.path))
        self._columns = list(zip(places, factors.tolist(), strict=True))
        with DatasetWriter(
            self.path,
            channels,
            source.simulated,
            kind,
            self._draft,
            units=units,
            amount_unit=self._amount_unit,
            text_format=source.text_format if isinstance(source, ForeignBoard) else "",
        ) as self.writer:
            if source.simulated and not self._group:
                self._group = self._new_day()
            yield

    def begin(self, label: str) -> Part:
        return self.writer.begin(label, self._group, self.amount)

    def append(self, part: Part, sample: Sample) -> None:
        values = [sample.values[place] * factor for place, factor in self._columns]
        part.append(sample.time_s, sample.phase, values, sample.climate)
        if part.samples >= self._draft_samples:
            self.discard_draft()

    def keep_draft(self, label: str, board: ForeignBoard) -> None:
        """Store the rows of a board that is still being understood, as a cut recording."""
        samples = board.first_samples()
        if len(samples) > self._draft_samples:
            with self.writing(board, "streams"):
                part = self.begin(label)
                try:
                    for sample in samples:
                        self.append(part, sample)
                finally:
                    part.close()
                    self.discard_draft()
                    self._draft, self._draft_samples = part.entry, part.samples

    def discard_draft(self) -> None:
        if self._draft:
            self.writer.discard(self._draft)
            self._draft = None

    def give_up(self) -> None:
        """Leave no draft of a capture that is refused."""
        if self._draft:
            header = self.writer.header
            self.writer = DatasetWriter(self.path, header.channels, draft=self._draft)
            with self.writer:
                self.discard_draft()

    def _new_day(self) -> str:
        """The simulated board ages by a day for each capture, however soon that comes."""
        name = sitting_name(datetime.now())
        while any(entry.group == name for entry in self.writer.folder.entries):
            name += "b"
        return name
