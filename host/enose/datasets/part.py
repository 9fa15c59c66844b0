"""A recording that is written sample by sample, as it is captured."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress

from enose.datasets.folder import DatasetFolder, kind_of
from enose.datasets.index import Entry
from enose.datasets.recording_file import header_line, sample_line
from enose.errors import EnoseError
from enose_shared import climate

# A recording that lost more than this share of its samples is kept, but not trained on.
MAX_MISSED_SHARE = 0.05


class Part:
    """A recording being captured. It counts as cut until `finish`."""

    def __init__(self, folder: DatasetFolder, entry: Entry) -> None:
        self.entry = entry
        self.samples = 0
        self._folder = folder
        self._has_climate = False
        self._file = folder.file_of(entry).open("xb")

    def append(
        self, time_s: float, phase: int, values: Sequence[float], air: Sequence[float] | None = None
    ) -> None:
        """Write a sample. `air` is its climate, which is kept if the first sample has one."""
        if not self.samples:
            self._folder.require_kind(kind_of(phase))
            channels = self._folder.header.channels
            self._has_climate = bool(air) and {*channels}.isdisjoint(climate.CHANNELS)
            self._write(header_line([*channels, *climate.CHANNELS * self._has_climate]))
        if self._has_climate:
            values = [*values, *(air or [math.nan] * len(climate.CHANNELS))]
        self._write(sample_line(time_s, phase, values))
        self.samples += 1

    def finish(self, missed_samples: int = 0) -> Entry:
        """Mark the recording whole. Its status is `gaps` if it missed too many samples."""
        os.fsync(self._file.fileno())
        self.close()
        self.entry.samples, self.entry.missed_samples = self.samples, missed_samples
        if self.samples:
            gappy = missed_samples > MAX_MISSED_SHARE * (self.samples + missed_samples)
            self.entry.status = "gaps" if gappy else "ok"
        self._folder.save([self.entry])
        return self.entry

    def close(self) -> None:
        """Stop writing. Without `finish`, the recording stays cut."""
        with suppress(OSError):  # a full disk, which the failed write has reported
            self._file.close()

    def _write(self, line: bytes) -> None:
        try:
            self._file.write(line)
            self._file.flush()
        except OSError as error:
            raise EnoseError(
                f"Cannot write {self._file.name}: {error.strerror}. The finished recordings are "
                "safe. Make room on the disk, then capture again."
            ) from error
