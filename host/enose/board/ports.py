"""Finding the serial ports that boards are on."""

import logging
from typing import NamedTuple

from serial.tools import list_ports

from enose.errors import EnoseError

# By USB vendor id. The makers of boards come before the makers of USB-to-serial chips.
BOARD_VENDORS = {
    0x2E8A: "Raspberry Pi Pico",
    0xF055: "MicroPython board",
    0x303A: "ESP32",
    0x2341: "Arduino",
    0x2A03: "Arduino",
    0x239A: "Adafruit board",
    0x2886: "Seeed board",
    0x1B4F: "SparkFun board",
    0x16C0: "Teensy",
    0x0483: "STM32 board",
    0x10C4: "ESP32 or other board behind a CP210x",
    0x1A86: "ESP32 or Arduino behind a CH34x",
    0x0403: "board behind an FTDI chip",
}

_log = logging.getLogger(__name__)


class Port(NamedTuple):
    port: str
    board: str | None  # a guess from the USB vendor
    description: str


def all_ports() -> list[Port]:
    """Every serial port, the likeliest boards first. None is opened, since that resets some."""
    ranks = {vendor: rank for rank, vendor in enumerate(BOARD_VENDORS)}
    found = sorted(list_ports.comports())
    _log.info("the system lists %s", [f"{info.device}: {info.hwid}" for info in found])
    found.sort(key=lambda info: ranks.get(info.vid, len(ranks)))
    return [
        Port(
            info.device,
            None if info.vid is None else BOARD_VENDORS.get(info.vid, "USB serial device"),
            "" if info.description == "n/a" else info.description,
        )
        for info in found
    ]


def likely_ports() -> list[Port]:
    """The ports on USB."""
    return [port for port in all_ports() if port.board]


def choose_port(port: str | None) -> str:
    """The given port, or else the only likely one."""
    if port is not None:
        return port
    likely = likely_ports()
    if not likely:
        raise EnoseError(
            "No board found on USB. Plug it in with a cable that carries data, or name it with "
            "`port`. `enose sim` starts a simulated board."
        )
    if len(likely) > 1:
        listed = ", ".join(f"{found.port} ({found.board})" for found in likely)
        raise EnoseError(f"Several boards are plugged in: {listed}. Choose one with `port`.")
    return likely[0].port


def usb_serial_number(port: str) -> str | None:
    return next((info.serial_number for info in list_ports.comports() if info.device == port), None)


def find_again(port: str, serial_number: str | None) -> str:
    """Where a board is after it was plugged in anew, which can change the port's name."""
    same = [
        info.device
        for info in list_ports.comports()
        if serial_number and info.serial_number == serial_number
    ]
    return same[0] if len(same) == 1 else port
