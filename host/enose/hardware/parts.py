"""The tables of a board file. Each refuses keys that it does not know."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from enose.hardware.sensor_chips import Volts

Name = Annotated[str, Meta(min_length=1, max_length=32)]
Ohms = Annotated[float, Meta(ge=100, le=1e8)]  # so that kilohms typed as ohms are caught
Seconds = Annotated[float, Meta(ge=0, le=86_400)]
Number = Annotated[int, Meta(ge=0)]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Cycle(Table, frozen=True):
    mode: Literal["timed", "button", "onset", "window"] = "timed"
    baseline_s: Seconds = 10
    exposure_s: Seconds = 30
    recovery_s: Seconds = 60
    warmup_s: Seconds = 300


class I2c(Table, frozen=True):
    sda: Number
    scl: Number
    frequency_hz: Annotated[int, Meta(ge=100_000, le=400_000)] = 400_000
    level_shifter: bool = False


class Pins(Table, frozen=True):
    pump: Number | None = None
    valve: Number | None = None
    led: Number | Literal["LED"] | None = None
    button: Number | None = None
    active_low: tuple[Literal["pump", "valve", "led"], ...] = ()


class Divider(Table, frozen=True):
    """Two resistors in series from the measured point to ground, with the ADC between them."""

    top_ohm: Ohms
    bottom_ohm: Ohms

    @property
    def total_ohm(self) -> float:
        return self.top_ohm + self.bottom_ohm


class Input(Table, frozen=True, kw_only=True):
    """A value that a chip reads. Only an ADC's input has a supply and a divider."""

    adc: str
    input: Number
    supply_v: Volts | None = None
    divider: Divider | None = None

    @property
    def gain(self) -> float:
        """Volts at the measured point for each volt at the ADC."""
        return self.divider.total_ohm / self.divider.bottom_ohm if self.divider else 1.0


class Channel(Input, frozen=True, kw_only=True):
    """On an ADC it is a resistance over `load_ohm`, or with `unit = "V"` the voltage itself."""

    name: Name
    sensor: Name
    load_ohm: Annotated[float, Meta(ge=100)] | None = None  # inf where the divider is the load
    unit: Literal["ohm", "V"] | None = None

    @property
    def effective_load_ohm(self) -> float | None:
        """The load resistor in parallel with the divider."""
        if self.load_ohm is None or self.divider is None:
            return self.load_ohm
        return 1 / (1 / self.load_ohm + 1 / self.divider.total_ohm)
