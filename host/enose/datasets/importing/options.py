"""What a user can tell the importer, and the public data sets that it knows."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from enose.errors import EnoseError
from enose.formats.choices import Choices
from enose.formats.names import SECONDS_IN


@dataclass(frozen=True)
class ImportOptions(Choices):
    """The options of `enose import`. docs/importing.md explains each."""

    rate_hz: float | None = None
    baseline_s: float | None = None
    exposure_s: float | None = None
    label: str | None = None  # a regular expression
    group: str | None = None  # likewise
    set_label: str | None = None
    set_group: str | None = None
    amount: str | None = None  # a regular expression
    amount_unit: str | None = None
    unit: str | None = None  # of readings that name none
    decimal: Literal["point", "comma"] | None = None
    format: str | Path | None = None
    save_format: str | Path | None = None
    stream: bool = False
    table: bool = False
    board: str | Path | None = None
    preset: str | None = None

    def __post_init__(self) -> None:
        if self.baseline_s == 0:  # the first sample is then the baseline
            object.__setattr__(self, "baseline_s", 1e-6)
        numbers = {"rate": self.rate_hz, "baseline": self.baseline_s, "exposure": self.exposure_s}
        for option, number in numbers.items():
            if number is not None and not (number > 0 and math.isfinite(number)):
                raise EnoseError(f"--{option} is {number}. Give a number above 0.")
        patterns = {"label": self.label, "group": self.group, "amount": self.amount}
        for option, pattern in patterns.items():
            try:
                re.compile(pattern or "")
            except re.error as error:
                raise EnoseError(
                    f"--{option} {pattern!r} is no regular expression ({error}). "
                    "Give one such as '([a-z]+)-'."
                ) from error
        if self.amount and self.amount_column:
            raise EnoseError("`amount` and `amount_column` exclude each other. Give one.")
        if self.time_unit not in (None, *SECONDS_IN):
            raise EnoseError(f"--time-unit must be one of {', '.join(SECONDS_IN)}.")
        if self.stream + self.table + self.timed > 1:
            raise EnoseError(
                "--stream, --table and --baseline/--exposure exclude each other. Give one."
            )
        if self.table and (self.rate_hz or self.board):
            raise EnoseError("--rate and --board are for logs, not for a --table. Leave them out.")

    @property
    def timed(self) -> bool:
        return self.baseline_s is not None or self.exposure_s is not None

    @property
    def are_for_logs(self) -> bool:
        timing = (self.rate_hz, self.time_column, self.time_unit, self.phase_column)
        return self.timed or self.stream or any(timing) or self.board is not None
