"""What a board tells the host, as typed values."""

from typing import Literal

from msgspec import Struct

from enose_shared import health

Climate = tuple[float, float]  # degrees Celsius, percent relative humidity


class Cycle(Struct, frozen=True):
    """How the board records a sniff."""

    mode: str = "timed"  # or button, onset, window
    baseline_s: float = 0
    exposure_s: float = 0
    recovery_s: float = 0
    warmup_s: float = 0


class Fault(Struct, frozen=True):
    """Something that stops samples and verdicts. The board tries again by itself.

    The exception is the code `app`: the board goes on, whatever its app gets wrong.
    """

    code: str
    channel: str | None = None
    detail: str = ""

    @property
    def stops_sampling(self) -> bool:
        return self.code != "app"

    @property
    def explanation(self) -> str:
        if self.code in health.NAMES[1:]:
            from enose.datasets.faults import fault_text

            return fault_text(health.NAMES.index(self.code), self.channel or "")
        text = _FAULT_TEXTS.get(self.code, '{who} has the fault "{code}". Check its wiring.')
        who = f"Sensor {self.channel}" if self.channel else "The board"
        return text.format(who=who, code=self.code, detail=self.detail.removeprefix("ValueError: "))


_FAULT_TEXTS = {
    "zero": "{who} reads zero. Check that it sits in its socket and has its supply.",
    "full_scale": "{who} reads full scale. Check its load and divider, or weaken the smell.",
    "missing": "{who} has a chip that does not answer. Check its wiring and its address.",
    "timeout": "{who} has a chip that does not finish measuring. Check the chip and its supply.",
    "heater": "{who} does not reach its temperature. Lengthen that step of the heater profile.",
    "supply": "The sensors' supply is far from the board file's. Check the power supply.",
    "model": "The board cannot use its model: {detail}. Give it another with `enose flash MODEL`.",
    "board": "The board cannot use its board file: {detail}. Run `enose flash --board BOARD`.",
    "app": "The app failed in {detail}. The board goes on sniffing.",
    "app_stalled": "The app's {detail} took seconds, so the pump stopped and the sniff is lost.",
    "restart": "The board restarted. If that recurs, check its power supply.",
    "lost": "The board was unplugged, or fell silent.",
    "crash": "The firmware met an error, and switched pump and valve off: {detail}.",
}


class Hello(Struct, frozen=True):
    """The board's description of itself."""

    protocol: int
    firmware: str
    board: str
    channels: tuple[str, ...]
    rate_hz: float
    cycle: Cycle
    value_type: Literal["f", "d"]
    simulated: bool = False
    climate: Climate | None = None
    model_id: str | None = None
    labels: tuple[str, ...] = ()
    state: str = "idle"
    faults: tuple[Fault, ...] = ()
    request: int = 0  # the command that this answers
    units: tuple[str, ...] = ()  # of the channels; firmware that gives none measures ohms
    records_climate: bool = False  # whether its samples have a `climate`
    levels: tuple[tuple[float | None, ...] | None, ...] = ()  # for advice on the ADC's range
    app: bool = False  # whether it runs an app


class Status(Struct, frozen=True):
    """What the board is doing now.

    `state` is idle, starting, warming, settling, waiting (for the button or a response), fault,
    or the name of a phase.
    """

    state: str
    duration_s: float | None = None  # how long the state will last, where that is known
    channel: str | None = None  # while settling, a sensor that is still moving
    request: int = 0  # the command that the board is carrying out
    climate: Climate | None = None


class Sample(Struct, frozen=True):
    """A reading of every channel, in a recording."""

    time_s: float  # on the board's clock, since the recording began
    phase: int
    values: tuple[float, ...]
    climate: Climate | None = None  # NaN where the board's sensor did not answer


class Reading(Struct, frozen=True):
    """A reading while the board warms up, settles or waits. It belongs to no recording."""

    values: tuple[float, ...]
    climate: Climate | None = None


class Begin(Struct, frozen=True):
    """The samples from here to the next `End` are one recording."""


class End(Struct, frozen=True):
    complete: bool  # False when a fault or a restart cut the recording short
    missed_samples: int  # lost on the way, or not taken in time


class Verdict(Struct, frozen=True):
    label: str
    nearest: str | None  # the nearest class, even for `unknown`; None if not measurable
    confidence_permille: int
    baseline_moved: bool = False
    truth: str | None = None  # what a simulated board presented
    fault: Fault | None = None  # the bad reading for which it names no class
    missed_samples: int = 0  # that were not taken in time
    climate: Climate | None = None
    amount: tuple[float, float, float, bool] | None = None  # with low, high, and if it is in range
    amount_unit: str = ""

    @property
    def confidence(self) -> float:
        return self.confidence_permille / 1000


class Gap(Struct, frozen=True):
    """Frames that never arrived, or arrived corrupt."""

    frames: int


class Restart(Struct, frozen=True):
    """The board was reset: its clock began again, and it forgot what it was asked."""


Message = Hello | Status | Sample | Reading | Begin | End | Verdict | Fault | Gap | Restart
