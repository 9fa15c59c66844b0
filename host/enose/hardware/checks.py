"""What can be wrong with a board whose file is well formed. Each check yields its complaints."""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator

from enose.hardware.board import BoardFile
from enose.hardware.chips import CHIPS
from enose.hardware.parts import Channel
from enose.hardware.sensor_chips import ForeignAdc
from enose.hardware.sensors import find_sensor
from enose_device.sensors import CLAMP_V, LOGIC_V
from enose_shared import climate
from enose_shared.board_json import VOLT

_Check = Callable[[BoardFile], Iterator[str]]
_MIN_PHASE_SAMPLES = 2
_MAX_LOAD_OHM = 1e8
_SUPPLY_HEADROOM = 1.1  # the firmware reports a supply that is further off


def problems(board: BoardFile) -> list[str]:
    """All complaints of the first stage that has any. A stage relies on those before it."""
    stages: list[tuple[_Check, ...]] = [(_names, _chips), (_keys,), (_voltages, _inputs)]
    if board.chip in CHIPS:
        stages[-1] += (_bus, _pins, _timing)
    for stage in stages:
        if found := [problem for check in stage for problem in check(board)]:
            return found
    return []


def _clashes(users: Iterable[tuple[str, Hashable]], what: str) -> Iterator[str]:
    first_user: dict[Hashable, str] = {}
    for user, used in users:
        if used in first_user:
            yield f"{first_user[used]} and {user} both have {what} {used}. Give each its own."
        first_user.setdefault(used, user)


def _choice(numbers: Collection[int], form: str = "d") -> str:
    if not numbers:
        return "another chip, since this one has none"
    if len(numbers) > 2 and len(numbers) == max(numbers) - min(numbers) + 1:
        return f"{min(numbers):{form}} to {max(numbers):{form}}"
    return " or ".join(format(number, form) for number in sorted(numbers))


def _names(board: BoardFile) -> Iterator[str]:
    for name in (board.name, *board.channel_names):
        if not name.isprintable() or name != name.strip():
            yield f"The name {name!r} has an invisible character or a space at one end. Remove it."
    named = [(f"channel {number}", name) for number, name in enumerate(board.channel_names, 1)]
    if board.climate_chip is not None:
        named += [(f"adcs.{board.climate_chip}", name) for name in climate.CHANNELS]
    yield from _clashes(named, "the name")


def _chips(board: BoardFile) -> Iterator[str]:
    for name, source in board.inputs.items():
        if source.adc not in board.adcs:
            known = ", ".join(board.adcs)
            yield f"{name} has adc = {source.adc!r}, which is not in [adcs]. Use one of: {known}."
    for name, chip in board.adcs.items():
        yield from (f"adcs.{name}: {problem}" for problem in chip.problems())
        if chip.addresses and chip.bus_address not in chip.addresses:
            allowed = _choice(chip.addresses, "#x")
            yield f"adcs.{name}: the address is {chip.bus_address:#x}. Use {allowed}."
        if isinstance(chip, ForeignAdc) and board.chip in CHIPS:
            yield f'adcs.{name}: the firmware cannot read a "foreign" ADC. Set chip = "other".'
        if chip.inputs_are_pins and board.chip not in CHIPS:
            yield f'adcs.{name}: with chip = "{board.chip}", describe the ADC as kind = "foreign".'


def _keys(board: BoardFile) -> Iterator[str]:
    """Only an ADC's input has a circuit, and that must be described."""
    for name, source in board.inputs.items():
        if not board.adcs[source.adc].is_adc:
            if not isinstance(source, Channel):
                yield f"{name} is on adcs.{source.adc}, which is no ADC. Wire it to one."
            elif source.load_ohm or source.supply_v or source.divider:
                yield (
                    f"{name} is on adcs.{source.adc}, which has its own circuit. "
                    "Remove load_ohm, supply_v and divider."
                )
        elif source.supply_v is None:
            yield f"{name} has no supply_v. Give the highest voltage that it can put out."
    for channel, unit in zip(board.channels, board.units, strict=True):
        name = f"channel {channel.name}"
        if board.adcs[channel.adc].is_adc and not channel.load_ohm and channel.unit != VOLT:
            yield f'{name} has no load_ohm. Give it, or unit = "V" to record the voltage itself.'
        elif channel.unit not in (None, unit):
            yield f'{name} gives values in {unit}. Remove unit = "{channel.unit}".'
        if (channel.effective_load_ohm or 0) > _MAX_LOAD_OHM:
            yield f"{name} has next to no load. Give a smaller load_ohm, or a divider."


def _voltages(board: BoardFile) -> Iterator[str]:
    for name, source in board.inputs.items():
        # A sensor's resistance can fall to almost nothing, which puts its supply on the output.
        supply_v, adc_supply_v = source.supply_v or 0, board.adcs[source.adc].power_v
        if round(supply_v / source.gain - adc_supply_v, 6) >= CLAMP_V:
            top_ohm = math.ceil(10 * (supply_v / adc_supply_v - 1)) * 1000
            yield (
                f"{name} can put {supply_v / source.gain:.2f} V on an ADC that runs on "
                f"{adc_supply_v:g} V, which would harm it. "
                f"Fit a divider = {{ top_ohm = {top_ohm}, bottom_ohm = 10000 }}."
            )
    monitor = board.supply_monitor
    for channel in board.channels:
        if not (load_ohm := channel.effective_load_ohm) or not channel.supply_v:
            continue
        sensor = find_sensor(channel.sensor)
        if sensor and sensor.max_element_mw:
            # The element dissipates most when its resistance equals the load's.
            least_ohm = channel.supply_v**2 / (4 * sensor.max_element_mw / 1000)
            if load_ohm < least_ohm:
                yield (
                    f"channel {channel.name}: a load of {load_ohm:.0f} ohms can overheat a "
                    f"{channel.sensor}. Raise load_ohm above {math.ceil(least_ohm)}."
                )
        if monitor and channel.supply_v != monitor.supply_v:
            yield (
                f"channel {channel.name} has another supply_v than supply_monitor. "
                "Put all sensors on the monitored supply, or remove the monitor."
            )
    if monitor and monitor.supply_v and (scale := board.adcs[monitor.adc].scale):
        usual_v, top_v = monitor.supply_v / monitor.gain, scale.top_count * scale.volts_per_count
        if usual_v * _SUPPLY_HEADROOM > top_v or usual_v >= board.adcs[monitor.adc].power_v:
            yield "supply_monitor would read full scale. Give it a divider that halves the supply."


def _inputs(board: BoardFile) -> Iterator[str]:
    for name, source in board.inputs.items():
        allowed = board.adcs[source.adc].inputs(CHIPS.get(board.chip))
        if source.input not in allowed:
            yield f"{name}: input is {source.input}. On adcs.{source.adc}, use {_choice(allowed)}."
    wired = ((name, f"{each.input} of {each.adc}") for name, each in board.inputs.items())
    yield from _clashes(wired, "input")


def _bus(board: BoardFile) -> Iterator[str]:
    on_bus = {f"adcs.{name}": chip for name, chip in board.adcs.items() if chip.addresses}
    yield from _clashes(((name, hex(chip.bus_address)) for name, chip in on_bus.items()), "address")
    if board.i2c is None:
        if on_bus:
            yield f"{next(iter(on_bus))} needs a bus. Add [i2c] with its sda and scl pins."
        return
    for name, chip in on_bus.items():
        if chip.power_v > LOGIC_V + CLAMP_V and not board.i2c.level_shifter:
            yield (
                f"{name} runs on {chip.power_v:g} V, which would harm the {board.chip}'s I2C pins. "
                "Fit a level shifter and set level_shifter = true in [i2c]."
            )
    sda, scl = board.i2c.sda, board.i2c.scl
    if CHIPS[board.chip].platform == "rp2" and (sda % 2 or scl % 4 != sda % 4 + 1):
        yield f"i2c: on a {board.chip}, sda is an even pin and scl the next one, such as 4 and 5."


def _pins(board: BoardFile) -> Iterator[str]:
    chip = CHIPS[board.chip]
    roles = ("pump", "valve", "led", "button")
    wanted = {f"pins.{role}": getattr(board.pins, role) for role in roles}
    if board.i2c:
        wanted |= {"i2c.sda": board.i2c.sda, "i2c.scl": board.i2c.scl}
    bus_lines = set()
    for name, settings in board.adcs.items():
        for key, pin in settings.pins().items():
            if (key, pin) not in bus_lines:
                wanted[f"adcs.{name}.{key}"] = pin
            if key in settings.shared_pins:
                bus_lines.add((key, pin))
    used = {name: pin for name, pin in wanted.items() if pin is not None}
    for name, pin in used.items():
        if pin not in chip.pins and (pin, chip.platform) != ("LED", "rp2"):
            yield f"{name} is {pin}. Use one of the {board.chip}'s pins {sorted(chip.pins)}."
        if name in ("pins.pump", "pins.valve") and pin in chip.pins_active_at_boot:
            allowed = sorted(chip.pins - chip.pins_active_at_boot)
            yield f"{name} is {pin}, which the {board.chip} uses as it boots. Use one of {allowed}."
    for name, source in board.inputs.items():
        if board.adcs[source.adc].inputs_are_pins:
            used[name] = source.input
    yield from _clashes(used.items(), "pin")
    if board.cycle.mode == "button" and board.pins.button is None:
        yield 'cycle: mode = "button" needs a button. Add its pin to [pins].'


def _timing(board: BoardFile) -> Iterator[str]:
    if board.rate_hz > (most_hz := board.max_rate_hz()):
        allowed_hz = math.floor(most_hz) if most_hz >= 10 else math.floor(most_hz * 100) / 100
        yield (
            f"rate_hz is {board.rate_hz:g}, faster than these channels can be read. "
            f"Use {allowed_hz:g} or less, or give the board less to do for each sample."
        )
    for phase in () if board.cycle.mode == "window" else ("baseline_s", "exposure_s"):
        if getattr(board.cycle, phase) * board.rate_hz < _MIN_PHASE_SAMPLES:
            least_s = _MIN_PHASE_SAMPLES / board.rate_hz
            yield f"cycle: {phase} is too short to measure at this rate. Use {least_s:g} or more."
