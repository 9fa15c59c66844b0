"""Pins and an I2C bus with nothing on them. A pin prints its changes, which `enose live` shows."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def unique_id() -> bytes:
    return b"\x00sim"


class Pin:
    IN, OUT, OPEN_DRAIN = 0, 1, 2
    PULL_UP, PULL_DOWN = 1, 2

    def __init__(self, id: "int | str", mode: int = IN, pull: int = 0, value: int = 0) -> None:
        self._id = id
        self._level = int(pull == Pin.PULL_UP)
        if mode == Pin.OUT:
            self.value(value)

    def value(self, level: object = None) -> int:
        if level is not None and bool(level) != self._level:
            self._level = int(bool(level))
            print("pin", self._id, "on" if level else "off")
        return self._level

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    def toggle(self) -> None:
        self.value(not self._level)


class I2C:
    def __init__(self, *bus: int, **wiring: "Any") -> None:
        pass

    def writeto(self, address: int, data: bytes) -> None:
        pass

    def writevto(self, address: int, pieces: "list[bytes]") -> None:
        pass
