"""Things that are on or off: pump, valve and LED, and the start button."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PRESS_KEPT_MS = 2000


class Output:
    """Starts off. With no pin it stands for a part that the board does not have."""

    def __init__(self, pin: "Any", active_low: bool) -> None:
        self._pin = pin
        self._off_level = int(active_low)
        if pin is not None:
            pin.init(pin.OUT, value=self._off_level)

    def set(self, on: bool) -> None:
        if self._pin is not None:
            self._pin.value(self._off_level ^ bool(on))


class Button:
    """A switch from the pin to ground."""

    def __init__(self, pin: "Any", clock: "Any") -> None:
        self._pin = pin
        self._clock = clock
        self._pressed_ms = None
        pin.init(pin.IN, pin.PULL_UP)
        pin.irq(self._on_edge, pin.IRQ_FALLING)

    def _on_edge(self, pin: "Any") -> None:
        if not pin.value():  # a spike from the pump is over by now
            self._pressed_ms = self._clock.ticks_ms()

    def pressed(self) -> bool:
        """Whether it is down, or was tapped just now. An old tap must not start a new sniff."""
        pressed_ms, self._pressed_ms = self._pressed_ms, None
        if pressed_ms is not None:
            age_ms = self._clock.ticks_diff(self._clock.ticks_ms(), pressed_ms)
            if 0 <= age_ms <= _PRESS_KEPT_MS:
                return True
        return not self._pin.value()
