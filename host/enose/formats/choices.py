"""What the user says of the columns. It overrules what is inferred, and a format file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from enose.errors import EnoseError
from enose.formats.names import Role, choose_columns, find_column
from enose.formats.sheet import Sheet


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
    runs: str | None = None  # their names, with commas between, where they stand side by side


def as_chosen(sheet: Sheet, choices: Choices) -> Sheet:
    """The sheet with the roles that the user's options give."""
    roles: dict[int, Role] = {}
    if choices.channels is not None and (chosen := _chosen_fields(sheet, choices.channels)):
        roles = dict.fromkeys(sheet.having(Role.GAS), Role.IGNORE) | dict.fromkeys(chosen, Role.GAS)
    for role in (Role.TIME, Role.LABEL, Role.GROUP, Role.PHASE, Role.AMOUNT):
        if (word := getattr(choices, f"{role}_column")) is not None:
            column = find_column(word, sheet.names, f"`{role}_column`", sheet.source)
            if {role, roles.get(column)} == {Role.LABEL, Role.GROUP}:
                raise EnoseError("`label_column` and `group_column` are the same. Change one.")
            if role == Role.AMOUNT and np.isnan(sheet.values[:, column]).all():
                raise EnoseError(f"{sheet.source}: `amount_column` {word} holds no number.")
            roles = dict.fromkeys(sheet.having(role), Role.IGNORE) | roles | {column: role}
    sheet = sheet.with_roles(roles)
    if not choices.time_unit:
        return sheet
    times = sheet.having(Role.TIME) or sheet.having(Role.INDEX)[:1]
    timed = {"role": Role.TIME, "unit": choices.time_unit}
    fields = enumerate(sheet.fields)
    return sheet.with_fields([structs.replace(f, **timed) if c in times else f for c, f in fields])


def _chosen_fields(sheet: Sheet, channels: str | Sequence[str | int]) -> list[int]:
    """The columns that `channels` means, or none if it means those that keys or runs will give."""
    with suppress(EnoseError):
        return choose_columns(channels, [f.column or f.name for f in sheet.fields], sheet.source)
    if sheet.having(Role.KEY) or any(each.run for each in sheet.fields):
        return []
    return choose_columns(channels, sheet.names, sheet.source)


def channel_columns(
    sheet: Sheet, names: Sequence[str], gas: list[int], channels: str | Sequence[str | int] | None
) -> list[int]:
    """The channels among the `names` of a sheet's samples, in the order of `channels` if given."""
    chosen = [] if channels is None else _chosen_fields(sheet, channels)
    if channels is not None and not chosen:
        return choose_columns(channels, names, sheet.source)
    return list(filter({*gas}.__contains__, chosen)) if chosen and names == sheet.names else gas
