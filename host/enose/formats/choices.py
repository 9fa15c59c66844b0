"""What the user says of the columns. It overrules what is inferred, and a format file."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Choices:
    """Each column is given by its name or its position."""

    channels: str | Sequence[str | int] | None = None
    label_column: str | None = None
    group_column: str | None = None
    phase_column: str | None = None
    amount_column: str | None = None
    time_column: str | None = None
    time_unit: str | None = None
