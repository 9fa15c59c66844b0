"""Draws the reference design and the starter from their board files.

python hardware/schematic.py [FOLDER]
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import schemdraw
from schemdraw import elements as elm

from enose.hardware.board import BoardFile
from enose.hardware.board_file import load_board
from enose.hardware.parts import Channel

Point = tuple[float, float]
NET_COLOUR = "#1a56a0"
PICO_HEADER = {17: 22, 26: 31, 27: 32, 28: 34}  # the pin of each GPIO
ADDRESS_NETS = {0x48: "GND", 0x49: "+5V", 0x4A: "SDA5", 0x4B: "SCL5"}


def kilohms(ohms: float) -> str:
    return f"{ohms / 1000:g}k"


def text(at: Point, words: str, size: int = 11, colour: str = "black", align: str = "left") -> None:
    placing: dict[str, Any] = {"halign": align, "valign": "center", "ofst": (0, 0)}
    elm.Label().at(at).theta(0).label(words, fontsize=size, color=colour, **placing)


def net(at: Point, name: str, side: str) -> None:
    """A short wire that ends in a net's name. Wires with the same name are joined."""
    step = 0.5 if side == "right" else -0.5
    elm.Line().at(at).to((at[0] + step, at[1]))
    text((at[0] + 1.3 * step, at[1]), name, 10, NET_COLOUR, "left" if step > 0 else "right")


def box(at: Point, size: Point, title: str) -> None:
    """Its top left corner is `at`."""
    elm.Rect((0, 0), (size[0], -size[1]), fill="#f6f3e8").at(at).theta(0)
    text((at[0] + size[0] / 2, at[1] + 0.4), title, align="center")


def module(at: Point, title: str, left: dict[str, str], right: dict[str, str]) -> None:
    """A box with its top left corner `at`, and on each side its pins with their nets."""
    x, y = at
    width, height = 3.6, 0.65 * (max(len(left), len(right)) + 1)
    box(at, (width, height), title)
    for side, pins, edge, inset in (("left", left, x, 0.15), ("right", right, x + width, -0.15)):
        for row, (pin, name) in enumerate(pins.items(), 1):
            text((edge + inset, y - 0.65 * row), pin, 9, align=side)
            net((edge, y - 0.65 * row), name, side)


def rail(at: Point, name: str = "+5V") -> None:
    elm.Vdd().at(at).theta(0).label(name, color=NET_COLOUR, fontsize=10)


def ground(at: Point) -> None:
    elm.Ground().at(at).theta(0)


def filtered_output(at: Point, resistor: str, capacitor: str, name: str) -> None:
    """A resistor and a capacitor from `at` to ground, and the net that an ADC reads."""
    x, y = at
    elm.Dot().at(at)
    elm.Resistor().at(at).to((x, y - 2.4))
    text((x - 0.45, y - 1.2), resistor, 10, align="right")
    elm.Line().at(at).to((x + 1, y)).dot()
    elm.Capacitor().to((x + 1, y - 2.4))
    text((x + 1.4, y - 1.2), f"{capacitor}\n100n", 10)
    net((x + 1, y), name, "right")
    ground((x, y - 2.4))
    ground((x + 1, y - 2.4))


def sensors(board: BoardFile, y: float) -> None:
    text((-2, y + 2.4), "Sensors: heater on the left, sensing layer on the right", 13)
    for number, channel in enumerate(board.channels, 1):
        x = (number - 1) % 4 * 6.6 + 1
        top = y - (number - 1) // 4 * 8
        heater_x = x - 2
        elm.Rect((0, 0), (3, -1.9), ls="--", lw=1).at((heater_x - 0.5, top - 0.3)).theta(0)
        text((x + 0.7, top - 1.2), f"S{number}\n{channel.sensor}")
        rail((heater_x, top))
        elm.ResistorIEC().at((heater_x, top)).to((heater_x, top - 2.5))
        ground((heater_x, top - 2.5))
        rail((x, top))
        elm.ResistorVar().at((x, top)).to((x, top - 2.7))
        load = f"R{number}\n{kilohms(channel.load_ohm)}"
        filtered_output((x, top - 2.7), load, f"C{number}", f"OUT{number}")


def supply_monitor(board: BoardFile, at: Point) -> None:
    assert board.supply_monitor and board.supply_monitor.divider
    divider = board.supply_monitor.divider
    x, y = at
    text((x - 1.5, y + 2.4), "Supply monitor", 13)
    rail(at)
    elm.Resistor().at(at).to((x, y - 2.7))
    text((x - 0.45, y - 1.3), f"R9\n{kilohms(divider.top_ohm)}", 10, align="right")
    filtered_output((x, y - 2.7), f"R10\n{kilohms(divider.bottom_ohm)}", "C9", "VMON")


def converters(board: BoardFile, y: float) -> None:
    text((-2, y + 1.5), "Converters, on the 5 V side of the bus", 13)
    nets = {(each.adc, each.input): f"OUT{n}" for n, each in enumerate(board.channels, 1)}
    assert board.supply_monitor
    nets[board.supply_monitor.adc, board.supply_monitor.input] = "VMON"
    for index, (name, adc) in enumerate(item for item in board.adcs.items() if item[1].is_adc):
        inputs = {f"A{number}": nets.get((name, number), "GND") for number in range(4)}
        bus = {"VDD": "+5V", "SDA": "SDA5", "SCL": "SCL5", "ADDR": ADDRESS_NETS[adc.address]}
        title = f"U{index + 2} ADS1115, {adc.address:#x}"
        module((index * 8.3, y), title, inputs, bus | {"GND": "GND"})
    text((14.6, y - 4.6), "Take U4's 10k from ADDR to ground off its breakout.", 10)
    low = {"LV": "+3V3", "LV1": "SDA", "LV2": "SCL", "GND": "GND"}
    high = {"HV": "+5V", "HV1": "SDA5", "HV2": "SCL5", "GND": "GND"}
    module((24.9, y), "U5 I2C level shifter", low, high)


def controller(board: BoardFile, y: float) -> None:
    assert board.i2c and board.climate_chip
    text((-2, y + 1.5), "Controller, climate sensor, LED and button", 13)
    pins = {board.i2c.sda: "SDA", board.i2c.scl: "SCL"}
    pins |= {getattr(board.pins, role): role.upper() for role in ("pump", "valve", "led", "button")}
    power = {"VSYS": "VSYS", "3V3 OUT": "+3V3", "GND": "GND"}
    module((0, y), "U1 Raspberry Pi Pico", power, {f"GP{pin}": name for pin, name in pins.items()})
    power = {"VDD": "+3V3", "ADDR": "GND", "GND": "GND"}
    module(
        (8.9, y),
        f"U6 SHT31, {board.adcs[board.climate_chip].address:#x}",
        power,
        {"SDA": "SDA", "SCL": "SCL"},
    )
    net((18, y - 0.8), "LED", "left")
    elm.Resistor().right(2.4).at((18, y - 0.8)).label("R15 1k")
    ground(elm.LED().right(2.4).label("D4", loc="bottom").end)
    net((18, y - 3.4), "BUTTON", "left")
    ground(elm.Button().right(4.8).at((18, y - 3.4)).label("SW1 start").end)


def power(y: float) -> None:
    """The regulator comes after the cable and the fuse, so their drops never reach the heaters."""
    text((-2, y + 2.4), "Power", 13)
    elm.Dot(open=True).at((-1.5, y))
    text((-2, y + 0.8), "J1\n12 V, 1.5 A", 10)
    elm.Fuse().right(3).at((-1.5, y)).label("F1 1.25 A slow", loc="bottom")
    box((1.5, y + 0.6), (3, 4), "U7 regulator")
    text((3, y - 1.4), "step-down, 3 A\nset to 5.00 V\nat the heaters", 9, align="center")
    elm.Line().at((1.5, y - 2.8)).to((-1.5, y - 2.8)).dot(open=True)
    elm.Line().at((4.5, y)).to((5.7, y)).dot()
    rail((5.7, y))
    elm.Capacitor2(polar=True).down(2.8).at((5.7, y)).label("C10\n470µ", loc="bottom").dot()
    ground((5.7, y - 2.8))
    elm.Line().at((5.7, y - 2.8)).to((4.5, y - 2.8))
    net(elm.Schottky().right(3).at((5.7, y)).label("D3 1N5817").end, "VSYS", "right")


def driver(at: Point, number: int, name: str, load: type[elm.Element2Term], title: str) -> None:
    """A low-side switch with a flyback diode, held off by a pull-down while the Pico boots."""
    x, y = at
    text((x - 6, y + 2.4), f"{name.capitalize()} driver", 13)
    rail(at)
    elm.Dot().at(at)
    load().at(at).to((x, y - 2.4)).dot()
    text((x - 0.8, y - 1.2), title, 10, align="right")
    elm.Line().at((x, y - 2.4)).to((x + 1.4, y - 2.4))
    elm.Schottky().to((x + 1.4, y))
    text((x + 1.9, y - 1.2), f"D{number}\n1N5817", 10)
    elm.Line().at((x + 1.4, y)).to(at)
    switch = elm.NFet().reverse().at((x, y - 2.4)).theta(0)
    text((x + 0.3, y - 3.2), f"Q{number}\nAO3400A", 10)
    ground(switch.source)
    elm.Dot().at(switch.gate)
    pull_down = elm.Resistor().down(2.2).at(switch.gate).label(f"R{10 + 2 * number} 10k")
    ground(pull_down.end)
    series = elm.Resistor().left(2.4).at(switch.gate).label(f"R{9 + 2 * number} 220")
    net(series.end, name, "left")


def reference(board: BoardFile) -> None:
    text((-2, 5), "enose reference design", 18)
    text((-2, 4), "Not yet built. Not a safety alarm. Wires of the same blue name are joined.")
    sensors(board, 0)
    supply_monitor(board, (27, 0))
    converters(board, -17)
    controller(board, -24.3)
    power(-32.8)
    driver((18, -32.8), 1, "PUMP", elm.Motor, "M1\npump")
    driver((28, -32.8), 2, "VALVE", elm.Inductor2, "Y1\n3-way valve")


def wire(colour: str, *points: Point) -> None:
    for start, end in itertools.pairwise(points):
        elm.Line().at(start).to(end).color(colour).linewidth(2)


def starter_module(channel: Channel, y: float) -> None:
    """A module at the height `y`, wired to the supply on its left and the Pico on its right."""
    assert channel.divider
    box((3, y + 0.6), (5, 2.8), f"{channel.sensor} module")
    text((5.5, y - 0.8), "take off the\n1k from AO\nto GND", 9, "#b00020", "center")
    for name, colour, x, height in (("VCC", "red", 0, y), ("GND", "black", 1.5, y - 1.6)):
        text((3.15, height), name, 9)
        wire(colour, (x, height), (3, height))
        elm.Dot().at((x, height)).color(colour)
    text((7.85, y), "AO", 9, align="right")
    elm.Resistor().at((8, y)).to((12, y)).label(kilohms(channel.divider.top_ohm)).dot()
    elm.Resistor().at((12, y)).to((12, y - 2.8)).dot()
    text((12.5, y - 1.4), kilohms(channel.divider.bottom_ohm), 10)
    wire("black", (12, y - 2.8), (1.5, y - 2.8))
    elm.Dot().at((1.5, y - 2.8))
    wire(NET_COLOUR, (12, y), (15, y))
    text((15.15, y), f"GP{channel.input}, pin {PICO_HEADER[channel.input]}", 10)


def starter(board: BoardFile) -> None:
    assert board.pins.button is not None
    text((-3, 6.4), "enose starter", 18)
    text((-3, 5.5), "Not yet built. Not a safety alarm. Wires join only at dots.")
    box((-1, 4), (3.5, 1.4), "5.0 V supply, 1 A")
    text((0, 3), "+", 13, "red", "center")
    text((1.5, 3), "-", 13, align="center")
    heights = [-4.6 * row for row in range(len(board.channels))]
    ground_y, button_y = heights[-1] - 5.4, heights[-1] - 4.1
    box((15, 0.6), (4.6, 1.2 - ground_y), "Raspberry Pi Pico")
    text((17.3, -2.3), "powered by USB", 9, align="center")
    wire("red", (0, 2.6), (0, heights[-1]))
    wire("black", (1.5, 2.6), (1.5, ground_y), (15, ground_y))
    text((15.15, ground_y), "AGND, pin 33", 10)
    for channel, y in zip(board.channels, heights, strict=True):
        starter_module(channel, y)
    elm.Button().at((1.5, button_y)).to((15, button_y)).idot().label(
        "start button, optional", loc="bottom"
    )
    text((15.15, button_y), f"GP{board.pins.button}, pin {PICO_HEADER[board.pins.button]}", 10)


def draw(folder: Path) -> None:
    for name, file, parts in (
        ("reference", "schematic", reference),
        ("starter", "starter", starter),
    ):
        with schemdraw.Drawing(canvas="svg", show=False) as sheet:
            sheet.config(fontsize=10, lw=1.3, bgcolor="white", margin=0.6, inches_per_unit=0.45)
            parts(load_board(name))
        sheet.save(str(folder / f"{file}.svg"))


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
