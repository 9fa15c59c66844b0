"""The sensor chips that a board file can name: one for each file in `enose_device.sensors`."""

import importlib
import pkgutil
from collections.abc import Collection
from typing import Annotated, Any

import msgspec

from enose_device import sensors
from enose_device.sensors import ChipSettings, Scale
from enose_shared.board_json import sensor_chips

Volts = Annotated[float, msgspec.Meta(gt=0, le=24)]


class ForeignAdc(ChipSettings, frozen=True, tag_field="kind", tag="foreign"):
    """The ADC of a board that runs a program of its own, such as an Arduino. It has no driver."""

    bits: Annotated[int, msgspec.Meta(ge=8, le=32)]
    reference_v: Volts
    supply_v: Volts

    is_adc = True

    def inputs(self, microcontroller: Any) -> Collection[int]:
        return range(2**16)

    @property
    def scale(self) -> Scale:
        return Scale(self.reference_v / 2**self.bits, 2**self.bits - 1)


def _settings(kind: str) -> type:
    """A file's `Settings`, as the table whose `kind` is the file's name."""
    declared = importlib.import_module(f"{sensors.__name__}.{kind}").Settings
    return msgspec.defstruct(kind, [], bases=(declared,), frozen=True, tag_field="kind", tag=kind)


_DRIVERS = [module.name for module in pkgutil.iter_modules(sensors.__path__)]
KINDS = {kind: _settings(kind) for kind in _DRIVERS} | {"foreign": ForeignAdc}


def unused_files(config: dict[str, Any]) -> set[str]:
    """The drivers, by their paths on a board, of the chips that a board.json does not have."""
    used = {settings["kind"] for settings in sensor_chips(config).values()}
    folder = sensors.__name__.replace(".", "/")
    return {f"{folder}/{kind}.py" for kind in _DRIVERS if kind not in used}
